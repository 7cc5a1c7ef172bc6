//! One sync beside the one before it.

use std::collections::BTreeSet;

use maud::{Markup, html};
use selvage_domain::SyncId;
use selvage_pipeline::{ConnectorSync, DecisionKind, HealthReport, SyncImpact, SyncStatus};

use super::{duration, problems};
use crate::extract::Segments;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::urls;
use crate::view::impact::{Tense, impact};
use crate::view::notice::notice;
use crate::view::{Tone, badge, block, entity, system, text};

pub(crate) async fn show(visitor: Visitor, Segments(id): Segments<SyncId>) -> Result<Page> {
    let SyncImpact { sync, previous, impact: made, if_approved, .. } =
        visitor.service.sync_impact(visitor.tenant(), &id).await?;
    let body = html! {
        (trouble(&sync))
        div.columns {
            @if let Some(health) = &sync.health { (comparison(&sync, health, previous.as_ref())) }
            div.stack { (facts(&sync)) (decisions(&sync)) }
        }
        @if let Some(pending) = &if_approved { (block::card("If it is approved", impact(pending, Tense::Previewed))) }
        @if sync.revision.is_some() {
            @let all = html! { a href=(urls::Address::new("/changes").with("sync", &id)) { "All its changes to access" } };
            (block::card_with("What it changed", all, impact(&made, Tense::Made)))
        }
        (unresolved(&sync))
    };
    let lead = html! {
        (badge::sync_outcome(&sync)) (badge::sync_health(&sync)) span { "Received " (text::moment(sync.received_at)) }
    };
    let page =
        Page::new(Section::Syncs, format!("Sync of {}", sync.connector_id), body).under("/syncs", "Syncs").lead(lead);
    Ok(if visitor.is_admin() { page.actions(actions(&sync)) } else { page })
}

fn actions(sync: &ConnectorSync) -> Markup {
    let url = urls::sync(&sync.sync_id);
    let is_rolled_back = sync.decisions.iter().any(|decision| decision.kind == DecisionKind::Rollback);
    let is_applied = sync.status == SyncStatus::Completed && !sync.superseded;
    html! {
        @if is_applied && !is_rolled_back { a.button href={ (url) "/rollback" } { "Roll back" } }
        @if sync.is_waiting_for_review() {
            a.button href={ (url) "/rescan" } { "Rescan" }
            a.button href={ (url) "/reject" } { "Reject" }
            a.button.primary href={ (url) "/approve" } { "Approve" }
        }
    }
}

fn trouble(sync: &ConnectorSync) -> Markup {
    let problems = problems(sync);
    let (tone, headline) = match sync.status {
        SyncStatus::Pending | SyncStatus::Running => {
            return notice(Tone::Info, "It has not finished. Reload to see how it went.");
        }
        _ if sync.superseded => {
            return notice(Tone::Info, "Its connector had already sent a newer scan, so it changed nothing.");
        }
        _ if problems.is_empty() => return html! {},
        SyncStatus::Failed if sync.decisions.is_empty() => (Tone::Bad, "This scan was not applied."),
        _ if sync.is_waiting_for_review() => {
            (Tone::Warn, "This scan is held. What it would remove stays until you approve it.")
        }
        _ if sync.review.is_some() => (Tone::Plain, "This scan was held."),
        _ => (Tone::Warn, "The connector reported problems."),
    };
    let advice = sync.review.as_ref().filter(|it| it.is_waiting()).and_then(|it| it.advice(&sync.connector_id));
    let message = html! {
        b { (headline) } ul { @for problem in &problems { li { (problem) } } }
        @if let Some(advice) = advice { p { (text::with_code(&advice)) } }
    };
    notice(tone, message)
}

fn comparison(sync: &ConnectorSync, health: &HealthReport, previous: Option<&ConnectorSync>) -> Markup {
    let earlier = previous.and_then(|previous| previous.health.as_ref());
    let reports = || earlier.into_iter().chain([health]);
    let types: BTreeSet<_> = reports().flat_map(|report| report.metrics.node_count_by_type.keys()).collect();
    let counts = |name: Markup, count: &dyn Fn(&HealthReport) -> u64| {
        html! {
            tr {
                th scope="row" { (name) }
                td { (earlier.map_or_else(text::nothing, |earlier| html! { (text::number(count(earlier))) })) }
                td { (text::number(count(health))) }
                td { @if let Some(earlier) = earlier { (text::change(count(earlier), count(health))) } }
            }
        }
    };
    let both = |name: &str, value: &dyn Fn(&ConnectorSync) -> Markup| {
        html! {
            tr {
                th scope="row" { (name) } td { (previous.map_or_else(text::nothing, value)) } td { (value(sync)) } td {}
            }
        }
    };
    let table = html! {
        table.compared {
            thead {
                tr { td {} th scope="col" { "Previous" } th scope="col" { "This sync" } th scope="col" { "Change" } }
            }
            tbody {
                (counts(html! { "Entities" }, &|report| report.metrics.node_count))
                @for of in types {
                    (counts(html! { span.part { (entity::type_name(*of)) } },
                        &|report| report.metrics.node_count_by_type.get(of).copied().unwrap_or_default()))
                }
                (counts(html! { "Edges" }, &|report| report.metrics.edge_count))
                (both("Health score", &|sync| html! {
                    @if let Some(it) = &sync.health { (format!("{:.2}", it.health_score)) }
                }))
                (both("Duration", &duration))
            }
        }
    };
    let aside = html! {
        @if let Some(previous) = previous { a href=(urls::sync(&previous.sync_id)) { "Previous sync" } }
        @else { "The connector's first" }
    };
    block::card_with("Beside the previous sync", aside, table)
}

fn facts(sync: &ConnectorSync) -> Markup {
    let of_connector = urls::Address::new("/syncs").with("connector_id", &sync.connector_id);
    block::card(
        "Details",
        html! {
            dl.facts.padded {
                (block::fact("Sync id", html! { code { (sync.sync_id) } }))
                (block::fact("Connector", html! {
                    a href=(of_connector) { bdi { (sync.connector_id) } }
                    @if let Some(version) = &sync.connector_version { span.muted { " version " (version) } }
                }))
                (block::fact("Mode", text::label(sync.sync_mode)))
                (block::fact("Scanned", text::moment(sync.scanned_at)))
                (block::fact("Sent by", text::principal(&sync.submitter)))
                @if let Some(revision) = sync.revision { (block::fact("Revision", revision.to_string())) }
                (block::fact("Size", text::counted(sync.payload_bytes, "byte", "bytes")))
                (block::fact("SHA-256", html! { code { (sync.payload_sha256) } }))
            }
        },
    )
}

fn decisions(sync: &ConnectorSync) -> Markup {
    if sync.decisions.is_empty() {
        return html! {};
    }
    block::card(
        "Decisions",
        html! {
            ul.rows {
                @for decision in &sync.decisions {
                    li { div {
                        b { (text::decided(decision.kind)) } " by " bdi { (text::principal(&decision.action.by)) }
                        @if let Some(reason) = &decision.action.reason { div { q { (reason) } } }
                        div.beneath { (text::moment(decision.at)) }
                    } }
                }
            }
        },
    )
}

fn unresolved(sync: &ConnectorSync) -> Markup {
    if sync.unresolved.is_empty() {
        return html! {};
    }
    let rows = html! {
        @for reference in &sync.unresolved {
            tr {
                td.main { code { (reference.source_id) } }
                td { (entity::type_name(reference.entity_type)) }
                td { (system::chips([&reference.source_system])) }
            }
        }
    };
    let table = block::table(&["Source id", "Type", "System"], rows);
    block::card_with("References that no scan had covered", "Their edges count once one does", table)
}
