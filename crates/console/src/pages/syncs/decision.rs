//! Approving, rejecting, rescanning and rolling back: first as a dry run, then for real.

use axum::response::{IntoResponse as _, Redirect, Response};
use maud::{Markup, html};
use selvage_domain::SyncId;
use selvage_pipeline::{ActionRequest, DecisionKind, Error, RollbackCounts};

use crate::extract::{Fields, Segments};
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls;
use crate::view::impact::{Tense, impact};
use crate::view::notice::Done;
use crate::view::{block, field, text};

pub(crate) async fn preview_decision(
    visitor: Visitor,
    Segments((id, kind)): Segments<(SyncId, DecisionKind)>,
) -> Result<Response> {
    let mut request = ActionRequest::default();
    request.dry_run = true;
    let effect = match visitor.service.decide_on_sync(&visitor.caller, &id, kind, request).await {
        Ok(effect) => effect,
        Err(error) => return Ok(already_made(&visitor, &id, kind, error).await?.into_response()),
    };
    let connector = visitor.service.sync(visitor.tenant(), &id).await?.connector_id;
    let (title, button, meaning) = wording(kind);
    let body = html! {
        (block::card_with("What will change", "Nothing has changed yet", html! {
            (impact(&effect.impact, Tense::Previewed))
            @if let Some((claims, edges)) = effect.report.claims.zip(effect.report.edges) { (undone(claims, edges)) }
        }))
        (field::confirmation(&visitor, button, &urls::sync(&id)))
    };
    let page = Page::new(Section::Syncs, title, body).under(urls::sync(&id), format!("Sync of {connector}"));
    Ok(page.lead(meaning).into_response())
}

pub(crate) async fn decide(
    visitor: Visitor,
    Segments((id, kind)): Segments<(SyncId, DecisionKind)>,
    Fields(reason): Fields<field::Reason>,
) -> Result<Redirect> {
    match visitor.service.decide_on_sync(&visitor.caller, &id, kind, reason.into()).await {
        Ok(_) => Ok(Done::Decided.then(urls::sync(&id))),
        Err(error) => already_made(&visitor, &id, kind, error).await,
    }
}

/// A decision that is refused because it has been made, as after a double click, is no failure.
async fn already_made(visitor: &Visitor, id: &SyncId, kind: DecisionKind, refusal: Error) -> Result<Redirect> {
    match visitor.service.sync(visitor.tenant(), id).await?.decisions.last() {
        Some(last) if last.kind == kind => Ok(Done::AlreadyDecided.then(urls::sync(id))),
        _ => Err(refusal.into()),
    }
}

/// The page's title, its button, and what the decision means.
fn wording(kind: DecisionKind) -> (&'static str, &'static str, &'static str) {
    match kind {
        DecisionKind::Approve => {
            ("Approve this scan?", "Approve", "It is applied as trusted, and what it lacks is removed at once.")
        }
        DecisionKind::Reject => {
            ("Reject this scan?", "Reject", "The review is closed, and what the scan marked stale is active again.")
        }
        DecisionKind::Rescan => {
            ("Ask for another scan?", "Reject and ask", "This scan is rejected, and an alert asks for a new one.")
        }
        DecisionKind::Rollback => (
            "Roll back this sync?",
            "Roll back",
            "What it removed is restored. If its connector has sent nothing since, the rest is undone too.",
        ),
    }
}

fn undone(claims: RollbackCounts, edges: RollbackCounts) -> Markup {
    let rows = html! {
        @for (name, counts) in [("Claims", claims), ("Edges", edges)] {
            tr {
                td.main { (name) }
                td data-label="Restored" { (text::number(counts.restored)) }
                td data-label="Reverted" { (text::number(counts.reverted)) }
                td data-label="Withdrawn" { (text::number(counts.withdrawn)) }
                td data-label="Left" { (text::number(counts.skipped)) }
            }
        }
    };
    let columns = ["", "Restored", "Reverted", "Withdrawn", "Left, because something later spoke for them"];
    html! { details.fold open { summary { "The connector's own records" } (block::table(&columns, rows)) } }
}
