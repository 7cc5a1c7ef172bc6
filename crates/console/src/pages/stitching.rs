//! What a breaker has stopped the stitcher from doing, and letting it go ahead.

use axum::response::Redirect;
use maud::{Markup, html};
use selvage_domain::SyncId;
use selvage_pipeline::{StitchRequest, StitchRun};

use crate::extract::Fields;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls;
use crate::view::icon::Icon;
use crate::view::notice::Done;
use crate::view::{block, field, text};

pub(super) async fn show(visitor: Visitor) -> Result<Page> {
    let status = visitor.service.status(visitor.tenant()).await?;
    let button = if status.halted_run.is_some() { "Accept the run" } else { "Remove the held paths" };
    let body = html! {
        @if let Some(run) = &status.halted_run { (halted(run)) }
        @if status.removals_held { (held(&status.removals_held_for)) }
        @if status.halted_run.is_none() && !status.removals_held {
            div.card { (block::empty(Icon::Check, "Nothing is stopped", "No breaker holds a run or a removal.")) }
        } @else if visitor.is_admin() {
            p.muted { "Going ahead overrides both breakers for one run, and removes every path that is held." }
            (field::confirmation(&visitor, button, "/"))
        } @else { p.muted { "Someone with an admin key can settle this." } }
    };
    Ok(Page::new(Section::Stitching, "Stitching", body).lead("A run that would change too much at once waits here."))
}

pub(super) async fn force(
    visitor: Visitor,
    Fields(field::Reason { reason }): Fields<field::Reason>,
) -> Result<Redirect> {
    let status = visitor.service.status(visitor.tenant()).await?;
    // A second click must not wave through whatever has arrived since.
    if status.halted_run.is_none() && !status.removals_held {
        return Ok(Done::AlreadyDecided.then(urls::STITCHING));
    }
    let mut request = StitchRequest::default();
    (request.force, request.reason) = (true, reason);
    visitor.service.stitch(&visitor.caller, request).await?;
    Ok(Done::Restitched.then("/"))
}

fn halted(run: &StitchRun) -> Markup {
    let body = html! {
        div.padded.stack {
            ul.notes { @for reason in &run.reasons { li { (text::sentence(&reason.message)) } } }
            p { "Accept it if the change is real. Otherwise roll back the scan, or switch the rule back." }
        }
        (syncs(&run.sync_ids))
    };
    block::card_with("The last run was halted", text::moment(run.started_at), body)
}

fn held(sync_ids: &[SyncId]) -> Markup {
    let body = html! {
        p.padded {
            "The scans no longer show " a href="/paths?status=removal_held" { "these paths" }
            ". If a scan was wrong, roll it back or send a good one, and they are active again."
        }
        (syncs(sync_ids))
    };
    block::card("The removal of some paths is held", body)
}

fn syncs(ids: &[SyncId]) -> Markup {
    html! { ul.rows.divided { @for id in ids { li { a href=(urls::sync(id)) { "Sync " bdi { (id) } } } } } }
}
