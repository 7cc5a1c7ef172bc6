//! Approving, rejecting, rescanning and rolling back: first as a dry run, then for real.

use axum::response::Redirect;
use maud::{Markup, html};
use selvage_domain::SyncId;
use selvage_pipeline::{ActionRequest, DecisionKind, RollbackCounts};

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
) -> Result<Page> {
    let mut request = ActionRequest::default();
    request.dry_run = true;
    let effect = visitor.service.decide_on_sync(&visitor.caller, &id, kind, request).await?;
    let connector = visitor.service.sync(visitor.tenant(), &id).await?.connector_id;
    let (title, button, meaning) = wording(kind);
    let body = html! {
        (block::card_with("What will change", "Nothing has changed yet", html! {
            (impact(&effect.impact, Tense::Previewed))
            @if let Some((claims, edges)) = effect.report.claims.zip(effect.report.edges) { (undone(claims, edges)) }
        }))
        (field::confirmation(&visitor, button, &urls::sync(&id)))
    };
    Ok(Page::new(Section::Syncs, title, body).under(urls::sync(&id), format!("Sync of {connector}")).lead(meaning))
}

pub(crate) async fn decide(
    visitor: Visitor,
    Segments((id, kind)): Segments<(SyncId, DecisionKind)>,
    Fields(reason): Fields<field::Reason>,
) -> Result<Redirect> {
    visitor.service.decide_on_sync(&visitor.caller, &id, kind, reason.into()).await?;
    Ok(Done::Decided.then(urls::sync(&id)))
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
