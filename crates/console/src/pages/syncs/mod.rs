//! The scans that have been sent, and what operators decide about them.

mod decision;
mod detail;

use std::time::Duration;

use maud::{Markup, html};
use selvage_domain::Time;
use selvage_pipeline::{ConnectorSync, Limit, SyncQuery};

pub(super) use self::decision::{decide, preview_decision};
pub(super) use self::detail::show;
use crate::extract::Params;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls;
use crate::view::icon::Icon;
use crate::view::{badge, block, text};

const COLUMNS: [&str; 8] = ["Connector", "Received", "Outcome", "Health", "Entities", "Paths", "Duration", "Problems"];

pub(super) async fn list(visitor: Visitor, Params(mut query): Params<SyncQuery>) -> Result<Page> {
    query.limit = query.limit.or(block::page_limit());
    let (here, connector) = (&visitor.here, query.connector_id.clone());
    let syncs = visitor.service.syncs(visitor.tenant(), query.clone()).await?;
    (query.limit, query.cursor) = (Some(Limit::MAX), None);
    let all = block::length(here, &syncs, visitor.service.syncs(visitor.tenant(), query)).await?;
    let body = html! {
        div.filters {
            (block::choices(here, "waiting_for_review", &[(None, "All"), (Some("true"), "Held for review")]))
            (block::choices(here, "status", &[(None, "Any outcome"), (Some("failed"), "Failed")]))
            @if let Some(connector) = connector { (block::lifted_filter(here, "connector_id", connector.as_str())) }
        }
        (block::page_total(here, &syncs, all, ["sync", "syncs"], "the newest first"))
        div.card {
            @if syncs.items.is_empty() {
                (block::empty(
                    Icon::Sync, "No syncs here", "Each scan is listed here, with what it changed."
                ))
            } @else {
                (block::table(&COLUMNS, html! { @for sync in &syncs.items { (row(sync, visitor.now())) } }))
            }
        }
        (block::pager(here, syncs.next_cursor.as_ref()))
    };
    Ok(Page::new(Section::Syncs, "Syncs", body).lead("Every scan. One that looks wrong is held, and removes nothing."))
}

fn row(sync: &ConnectorSync, now: Time) -> Markup {
    let (metrics, problems) = (&sync.metrics, problems(sync));
    html! {
        tr {
            td.main {
                a href=(urls::sync(&sync.sync_id)) { bdi { (sync.connector_id) } }
                div.beneath { bdi { (text::shortened(sync.sync_id.as_str(), 28)) } }
            }
            td.muted.whole { (text::ago(sync.received_at, now)) }
            td { (badge::sync_outcome(sync)) }
            td { (badge::sync_health(sync)) }
            td data-label="Entities" {
                (text::deltas(metrics.entities_created, metrics.entities_removed))
                @if metrics.entities_stale > 0 { div.beneath { (text::number(metrics.entities_stale)) " stale" } }
            }
            td data-label="Paths" {
                (text::deltas(metrics.authority_paths_created, metrics.authority_paths_removed))
                @if metrics.authority_paths_removal_blocked > 0 {
                    div.beneath { (text::number(metrics.authority_paths_removal_blocked)) " held" }
                }
            }
            td.whole data-label="Duration" { (duration(sync)) }
            td.remark {
                @if let Some(first) = problems.first() { (first) }
                @if problems.len() > 1 { span.muted { " +" (problems.len() - 1) " more" } }
            }
        }
    }
}

/// As the connector reported it, against the median of its trusted scans.
fn duration(sync: &ConnectorSync) -> Markup {
    let reported =
        sync.health.as_ref().and_then(|it| Some((it.metrics.scan_duration_ms?, it.deviations.median_duration_ms)));
    let Some((millis, median)) = reported else { return text::nothing() };
    html! {
        (text::duration(Duration::from_millis(millis)))
        @if let Some(median @ 1..) = median {
            div.beneath { (format!("{:.1}", millis as f64 / median as f64)) "× the median" }
        }
    }
}

/// Why it was held or failed, then what its connector complained of.
fn problems(sync: &ConnectorSync) -> Vec<String> {
    let reasons = sync.review.iter().flat_map(|review| &review.reasons).map(|reason| reason.message.clone());
    let failure = sync.error.clone().filter(|_| sync.review.is_none());
    let mut problems: Vec<_> = failure.into_iter().chain(reasons).collect();
    if let Some(reported) = sync.health.as_ref().map(|health| &health.connector_reported) {
        problems.extend(reported.permission_denied.iter().map(|what| format!("access denied: {what}")));
        problems.extend(reported.partial_failures.iter().map(|what| format!("not read: {what}")));
        if reported.errors_encountered > 0 {
            problems
                .push(format!("the connector met {}", text::counted(reported.errors_encountered, "error", "errors")));
        }
    }
    problems.iter().map(|problem| text::sentence(problem)).collect()
}
