//! What is wrong, the evidence for it, and accepting a risk for a while.

use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Redirect, Response};
use itertools::Itertools as _;
use maud::{Markup, html};
use selvage_pipeline::{
    Finding, FindingId, FindingQuery, FindingStatus, FindingStatusFilter, FindingTally, FindingType, PackContent,
    PackRecord,
};
use strum::VariantArray as _;

use super::acceptance::{self, Typed};
use crate::attention::all_clear;
use crate::extract::{Fields, Params, Segments};
use crate::failure::Result;
use crate::gate::{KeyNames, Visitor};
use crate::page::{Page, Section};
use crate::removal::Removal;
use crate::urls::{self, Address};
use crate::view::entity::Names;
use crate::view::notice::{Done, notice};
use crate::view::{Tone, badge, block, entity, field, finding, text, trail};

pub(super) async fn list(visitor: Visitor, Params(mut query): Params<FindingQuery>) -> Page {
    query.limit = query.limit.or(block::page_limit());
    let here = &visitor.here;
    let answer = async {
        let tallied = tallied(&visitor, &query).await?;
        let findings = visitor.service.findings(visitor.tenant(), query).await?;
        let advice = html! {
            "Sensitive resources are known by their tags, and by the "
            a href="/settings/findings" { "patterns that you give" } "."
        };
        Ok(html! {
            (block::page_total(here, &findings, tallied, ["finding", "findings"], "the most severe first"))
            div.card {
                @if findings.items.is_empty() { (all_clear(&visitor, "No findings here", advice).await?) }
                ul.rows { @for it in &findings.items { (finding::row(it)) } }
            }
            (block::pager(here, findings.next_cursor.as_ref()))
        })
    };
    Page::answering(here, (Section::Findings, "Findings"), filters(here), answer.await)
        .lead("Everything that is wrong, one by one.")
        .actions(html! { a.button href="/risks" { "What to fix first" } })
}

/// How many the query has, where the posture keeps count of them.
async fn tallied(visitor: &Visitor, query: &FindingQuery) -> Result<Option<u64>> {
    let count: fn(&FindingTally) -> u64 = match query.status {
        _ if query.entity.is_some() || query.target.is_some() || query.since.is_some() => return Ok(None),
        None => |it| it.open + it.accepted,
        Some(FindingStatusFilter::Open) => |it| it.open,
        Some(FindingStatusFilter::Accepted) => |it| it.accepted,
        Some(_) => return Ok(None),
    };
    let fits = |it: &&FindingTally| {
        query.finding_type.is_none_or(|wanted| wanted == it.finding_type)
            && query.severity.is_none_or(|wanted| wanted == it.severity)
            && query.min_severity.is_none_or(|least| least <= it.severity)
    };
    let posture = visitor.service.posture(visitor.tenant(), query.as_of).await?;
    Ok(Some(posture.findings.iter().filter(fits).map(count).sum()))
}

pub(super) async fn show(visitor: Visitor, Segments(id): Segments<String>) -> Result<Page> {
    page(&visitor, &id, &Typed::default()).await
}

async fn page(visitor: &Visitor, id: &str, typed: &Typed) -> Result<Page> {
    // The evidence is as its stitch run left it, and knows of no acceptance since.
    let it = &visitor.service.finding(visitor.tenant(), id, None).await?;
    let (url, stands) = (urls::finding(it.id), it.status != FindingStatus::Resolved);
    let body = html! {
        (standing(visitor, it, &visitor.key_names().await?))
        (block::card("What to do", html! {
            ul.rows { li {
                div.stack.tight {
                    p { (text::with_code(&it.remediation)) }
                    (entity::link_by_id(it.remediation_entity_id, &it.entities))
                }
                @if stands {
                    a.button href=(urls::what_if([Removal::Entity(it.remediation_entity_id)])) { "What if it were gone?" }
                }
            } }
        }))
        (way(visitor, it.id).await?)
        @if it.status == FindingStatus::Open && visitor.is_admin() { (acceptance::form(visitor, &url, typed)) }
    };
    let lead = html! {
        (finding::severity(it.severity)) @if let Some(assurance) = it.assurance { (badge::assurance(assurance)) }
        span { (finding::type_name(it.finding_type)) } span { "Opened " (text::ago(it.opened_at, visitor.now())) }
    };
    let actions = html! {
        @if let Some(risk) = it.risk_id.filter(|_| stands) { a.button href=(urls::risk(risk)) { "Its risk" } }
        a.button href={ (url) "/evidence-pack" } download { "Download the evidence" }
    };
    Ok(Page::new(Section::Findings, finding::title(it), body)
        .under("/findings", "Findings")
        .lead(lead)
        .actions(actions))
}

/// A finding's route, drawn, with the evidence for each hop and the signs of its use.
pub(super) async fn way(visitor: &Visitor, id: FindingId) -> Result<Markup> {
    let pack = visitor.service.evidence_pack(visitor.tenant(), &id.to_string(), None).await?.content;
    let ends = pack.hops.iter().flat_map(|hop| [hop.from_id, hop.to_id]);
    let names = visitor.service.entity_summaries(visitor.tenant(), ends.collect()).await?;
    Ok(html! { (evidence(&pack, &names)) (uses(&pack.records)) })
}

pub(super) async fn download(visitor: Visitor, Segments(id): Segments<String>) -> Result<impl IntoResponse> {
    let pack = visitor.service.evidence_pack(visitor.tenant(), &id, None).await?;
    let file = format!("attachment; filename=\"finding-{}.md\"", pack.content.finding.id);
    Ok(([(CONTENT_TYPE, "text/markdown; charset=utf-8".to_owned()), (CONTENT_DISPOSITION, file)], pack.to_markdown()))
}

pub(super) async fn accept(
    visitor: Visitor,
    Segments(id): Segments<String>,
    Fields(typed): Fields<Typed>,
) -> Result<Response> {
    let accepted: Result<_> =
        async { Ok(visitor.service.accept_finding(&visitor.caller, &id, typed.request(visitor.now())?).await?) }.await;
    Ok(match accepted {
        Ok(finding) => Done::Saved.then(urls::finding(finding.id)).into_response(),
        Err(failure) => page(&visitor, &id, &typed).await?.failed(&failure).into_response(),
    })
}

pub(super) async fn reopen(visitor: Visitor, Segments(id): Segments<String>) -> Result<Redirect> {
    Ok(Done::Saved.then(urls::finding(visitor.service.reopen_finding(&visitor.caller, &id).await?.id)))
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

fn standing(visitor: &Visitor, finding: &Finding, keys: &KeyNames) -> Markup {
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
                " by " (keys.of(&risk.accepted_by)) ": " q { (risk.reason) }
            }))
            @if visitor.is_admin() {
                (visitor.post_button(&format!("{}/reopen", urls::finding(finding.id)), "Open it again"))
            }
        }
        @if finding.stale {
            (notice(Tone::Warn, html! {
                b { "Stale, going. " } "The latest scan lacks something that it rests on. It closes when that is removed."
            }))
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
