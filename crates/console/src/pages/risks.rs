//! The ranked risks, and one of them with its route, its fix and its findings.

use axum::response::{IntoResponse as _, Response};
use maud::{Markup, html};
use selvage_pipeline::{Finding, FindingStatus, Risk, RiskCut, RiskList, RiskQuery};

use super::acceptance::{self, Typed};
use super::findings;
use crate::attention::all_clear;
use crate::extract::{Fields, Params, Segments};
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::removal::Removal;
use crate::urls;
use crate::view::notice::{Done, not_evaluated};
use crate::view::{block, finding, risk, text};

const FINDINGS_SHOWN: usize = 20;
/// What one what-if takes.
const MOST_CUTS: usize = 100;

pub(super) async fn list(visitor: Visitor, Params(mut query): Params<RiskQuery>) -> Result<Page> {
    query.limit = query.limit.or(block::page_limit());
    let (here, list) = (&visitor.here, visitor.service.risks(visitor.tenant(), query).await?);
    let severities = [(None, "Any severity"), (Some("high"), "High or more"), (Some("critical"), "Critical")];
    let exposures = [
        (None, "Any start"),
        (Some("public"), "Anyone"),
        (Some("external"), "Outside"),
        (Some("broad"), "Many"),
        (Some("agent"), "An agent"),
    ];
    let body = html! {
        div.filters {
            (block::choices(here, "min_severity", &severities)) (block::choices(here, "exposure", &exposures))
            (block::choices(here, "all", &[(None, "Ranked"), (Some("true"), "With the folded")]))
        }
        (block::total(list.total, ["risk", "risks"], "the worst first"))
        div.card { (ranking(&visitor, &list).await?) }
        (block::pager(here, list.next_cursor.as_ref()))
        (not_evaluated(&list.not_evaluated, list.items.is_empty()))
    };
    Ok(Page::new(Section::Risks, "Risks", body).lead("Each is the findings that one change would close."))
}

/// With what the list leaves out.
pub(super) async fn ranking(visitor: &Visitor, list: &RiskList) -> Result<Markup> {
    let folded = list.folded.iter().filter(|_| visitor.here.get("all") != Some("true"));
    let counted = |count| text::counted(count, "finding is", "findings are");
    let notes = html! {
        @for it in folded { a href="/risks?all=true" { (counted(it.findings)) " folded" } ": " (it.kind) ". " }
        @if list.accepted_findings > 0 {
            a href="/findings?status=accepted" { (counted(list.accepted_findings)) " accepted" } "."
        }
    };
    Ok(html! {
        @if list.items.is_empty() {
            (all_clear(visitor, "No open risks here", "Nothing in the scans so far calls for one.").await?)
        } @else { (risk::ranking(&list.items)) }
        @if !notes.0.is_empty() { p.footer.small.muted { (notes) } }
    })
}

pub(super) async fn show(visitor: Visitor, Segments(id): Segments<String>) -> Result<Page> {
    page(&visitor, &id, &Typed::default()).await
}

pub(super) async fn accept(
    visitor: Visitor,
    Segments(id): Segments<String>,
    Fields(typed): Fields<Typed>,
) -> Result<Response> {
    let accepted: Result<_> =
        async { Ok(visitor.service.accept_risk(&visitor.caller, &id, typed.request(visitor.now())?).await?) }.await;
    Ok(match accepted {
        Ok(_) => Done::Saved.then("/risks").into_response(),
        Err(failure) => page(&visitor, &id, &typed).await?.failed(&failure).into_response(),
    })
}

async fn page(visitor: &Visitor, id: &str, typed: &Typed) -> Result<Page> {
    let it = visitor.service.risk(visitor.tenant(), id, None).await?;
    let mut own: Vec<Finding> = Vec::new();
    for id in it.finding_ids.iter().take(FINDINGS_SHOWN) {
        own.push(visitor.service.finding(visitor.tenant(), &id.to_string(), None).await?);
    }
    let count = html! { @if own.len() < it.finding_ids.len() { (own.len()) " of " } (it.finding_ids.len()) };
    let body = html! {
        (fix(&it))
        @if let Some(lead) = own.first() { (findings::way(visitor, lead.id).await?) }
        (block::card_with("Findings that the fix closes", count, html! {
            ul.rows { @for it in &own { (finding::row(it)) } }
        }))
        @if visitor.is_admin() && own.iter().any(|it| it.status == FindingStatus::Open) {
            (acceptance::form(visitor, &urls::risk(it.id), typed))
        }
    };
    let lead = html! { (risk::badges(&it)) code { (format!("{:.12}", it.id)) } };
    Ok(Page::new(Section::Risks, risk::title(&it), body).under("/risks", "Risks").lead(lead))
}

fn fix(risk: &Risk) -> Markup {
    let removal = |cut: &RiskCut| match *cut {
        RiskCut::Edge { from, to } => Some(Removal::Step(from, to)),
        RiskCut::Entity(id) => Some(Removal::Entity(id)),
        _ => None,
    };
    let cuts: Option<Vec<_>> = risk.fix.remove.iter().map(removal).collect();
    let body = html! {
        ul.rows { li {
            div.stack.tight {
                p { (text::with_code(&risk.fix.title)) }
                (risk::route(risk))
                @for how in &risk.escalations { p.muted { (text::with_code(how)) } }
            }
            @if let Some(cuts) = cuts.filter(|cuts| (1..=MOST_CUTS).contains(&cuts.len())) {
                a.button.primary href=(urls::what_if(cuts)) { "Try the fix on paper" }
            }
        } }
    };
    block::card("To fix it", body)
}
