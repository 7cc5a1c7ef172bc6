//! What is wrong, the evidence for it, and accepting a risk for a while.

use std::time::Duration;

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Redirect};
use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_pipeline::{
    AcceptRequest, Finding, FindingId, FindingQuery, FindingStatus, FindingType, PackContent, PackRecord,
};
use serde::Deserialize;
use strum::VariantArray as _;

use crate::extract::{Fields, Params, Segments};
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::removal::Removal;
use crate::urls::{self, Address};
use crate::view::entity::Names;
use crate::view::icon::Icon;
use crate::view::notice::{Done, notice};
use crate::view::{Tone, badge, block, entity, field, finding, text, trail};

#[derive(Deserialize)]
pub(super) struct Acceptance {
    days: u16,
    #[serde(default)]
    reason: String,
}

pub(super) async fn list(visitor: Visitor, Params(mut query): Params<FindingQuery>) -> Page {
    query.limit = query.limit.or(block::page_limit());
    let here = &visitor.here;
    let answer = visitor.service.findings(visitor.tenant(), query).await.map_err(Into::into).map(|findings| {
        html! {
            div.card {
                @if findings.items.is_empty() {
                    (block::empty(Icon::Check, "No findings here", html! {
                        "Sensitive resources are known by their tags, and by the " a href="/settings/findings" {
                            "patterns that you give"
                        }
                        "."
                    }))
                }
                ul.rows { @for it in &findings.items { (finding::row(it)) } }
            }
            (block::pager(here, findings.next_cursor.as_ref()))
        }
    });
    Page::answering(Section::Findings, "Findings", filters(here), answer)
        .lead("What is wrong, the most severe first.")
        .actions(html! { a.button href="/what-if" { "What to fix first" } })
}

pub(super) async fn show(visitor: Visitor, Segments(id): Segments<FindingId>) -> Result<Page> {
    let pack = visitor.service.evidence_pack(visitor.tenant(), &id.to_string(), None).await?.content;
    // The pack is as its stitch run left it, and knows of no acceptance since.
    let it = &visitor.service.finding(visitor.tenant(), &id.to_string(), None).await?;
    let ends = pack.hops.iter().flat_map(|hop| [hop.from_id, hop.to_id]);
    let names = visitor.service.entity_summaries(visitor.tenant(), ends.collect()).await?;
    let what_if = html! {
        a.button href=(urls::what_if([Removal::Entity(it.remediation_entity_id)])) { "What if it were gone?" }
    };
    let body = html! {
        (standing(&visitor, it))
        (block::card("What to do", html! {
            ul.rows { li {
                div.stack.tight {
                    p { (text::with_code(&it.remediation)) }
                    (entity::link_by_id(it.remediation_entity_id, &it.entities))
                }
                @if it.status != FindingStatus::Resolved { (what_if) }
            } }
        }))
        (evidence(&pack, &names))
        (uses(&pack.records))
        @if it.status == FindingStatus::Open && visitor.is_admin() { (accept_form(&visitor, id)) }
    };
    let lead = html! {
        (finding::severity(it.severity)) @if let Some(assurance) = it.assurance { (badge::assurance(assurance)) }
        span { (finding::type_name(it.finding_type)) } span { "Opened " (text::ago(it.opened_at, visitor.now())) }
    };
    let download =
        html! { a.button href={ (urls::finding(id)) "/evidence-pack" } download { "Download the evidence" } };
    Ok(Page::new(Section::Findings, finding::title(it), body)
        .under("/findings", "Findings")
        .lead(lead)
        .actions(download))
}

pub(super) async fn download(visitor: Visitor, Segments(id): Segments<FindingId>) -> Result<impl IntoResponse> {
    let pack = visitor.service.evidence_pack(visitor.tenant(), &id.to_string(), None).await?;
    let file = format!("attachment; filename=\"finding-{id}.md\"");
    Ok(([(CONTENT_TYPE, "text/markdown; charset=utf-8".to_owned()), (CONTENT_DISPOSITION, file)], pack.to_markdown()))
}

pub(super) async fn accept(
    visitor: Visitor,
    Segments(id): Segments<FindingId>,
    Fields(Acceptance { days, reason }): Fields<Acceptance>,
) -> Result<Redirect> {
    let until = visitor.now().plus(Duration::from_secs(86_400) * days.into());
    visitor.service.accept_finding(&visitor.caller, &id.to_string(), AcceptRequest::new(until, reason)).await?;
    Ok(Done::Saved.then(urls::finding(id)))
}

pub(super) async fn reopen(visitor: Visitor, Segments(id): Segments<FindingId>) -> Result<Redirect> {
    visitor.service.reopen_finding(&visitor.caller, &id.to_string()).await?;
    Ok(Done::Saved.then(urls::finding(id)))
}

fn filters(here: &Address) -> Markup {
    let types = FindingType::VARIANTS.iter().map(|&it| (it.to_string(), finding::type_name(it)));
    let types = [(String::new(), "Any".to_owned())].into_iter().chain(types);
    let severities = [("", "Any"), ("critical", "Critical"), ("high", "High"), ("medium", "Medium"), ("low", "Low")];
    let statuses = [
        ("", "Open or accepted"),
        ("open", "Open"),
        ("accepted", "Accepted"),
        ("resolved", "Resolved"),
        ("all", "All"),
    ];
    html! {
        form.fields {
            div.grows { (field::text("entity", "About", here.get("entity"), "Exact name, id or ARN")) }
            (field::select("severity", "Severity", here.get("severity"), severities))
            (field::select("finding_type", "Type", here.get("finding_type"), types))
            (field::select("status", "Status", here.get("status"), statuses))
            button { "Filter" }
        }
    }
}

fn standing(visitor: &Visitor, finding: &Finding) -> Markup {
    html! {
        @if let Some(at) = finding.resolved_at {
            (notice(Tone::Good, html! {
                b { "Resolved" } " on " (text::moment(at)) ". "
                @if let Some(sync) = &finding.resolved_by_sync_id {
                    a href=(urls::sync(sync)) { "See the sync that resolved it" }
                }
            }))
        } @else if let Some(risk) = finding.acceptance.as_ref().filter(|_| finding.status == FindingStatus::Accepted) {
            (notice(Tone::Info, html! {
                b { "Accepted until " (text::moment(risk.until)) }
                " by " bdi { (risk.accepted_by) } ": " q { (risk.reason) }
            }))
            @if visitor.is_admin() {
                (visitor.post_button(&format!("{}/reopen", urls::finding(finding.id)), "Open it again"))
            }
        }
        @if finding.removal_held {
            (notice(Tone::Warn, "It stands only because the removal of a path that it rests on waits for review."))
        }
    }
}

fn evidence(pack: &PackContent, names: &Names) -> Markup {
    let count = pack.finding.path_count;
    html! {
        @if let Some(surest) = pack.paths.first() { (trail::in_full(&surest.trail)) }
        @else if !pack.hops.is_empty() { (trail::steps(&pack.hops, names)) }
        @if count > 1 {
            (block::card_with(
                "Its paths", format!("{} of {}", pack.paths.len(), text::number(count)), trail::paths_table(&pack.paths)
            ))
        }
    }
}

/// What the logs show of the entities that the finding names.
fn uses(records: &[PackRecord]) -> Markup {
    let uses = records.iter().flat_map(|record| record.evidence.iter().map(|row| (&record.entity, row))).collect_vec();
    let rows = html! {
        @for (used, row) in &uses {
            tr {
                td.main { (entity::link(&(*used).into())) }
                td { (text::label(row.evidence_type)) }
                td.whole { (text::moment(row.occurred_at)) }
                td { bdi { (row.connector_id) } }
            }
        }
    };
    html! {
        @if !uses.is_empty() {
            (block::card("Latest use", block::table(&["Entity", "Record", "When", "Connector"], rows)))
        }
    }
}

fn accept_form(visitor: &Visitor, id: FindingId) -> Markup {
    block::card_with(
        "Accept the risk",
        "It opens again when the time is up, or if it gets worse",
        html! {
            form.padded.fields method="post" action={ (urls::finding(id)) "/accept" } {
                (visitor.csrf_field())
                label.field.grows { span { "Reason" } input type="text" name="reason" maxlength="500" required; }
                (field::select(
                    "days", "For", Some("30"), [(7, "A week"), (30, "30 days"), (90, "90 days"), (365, "A year")]
                ))
                button { "Accept" }
            }
        },
    )
}
