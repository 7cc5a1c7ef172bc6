//! Every tenant at a glance, for whoever runs the deployment.

use std::time::Duration;

use maud::{Markup, html};
use selvage_domain::Time;
use selvage_pipeline::{ConnectorCounts, ConnectorStatus, QueueDepth, TenantOverview};

use super::connectors;
use crate::failure::Result;
use crate::gate::Visitor;
use crate::page::{Page, Section};
use crate::view::badge::badge;
use crate::view::icon::Icon;
use crate::view::{Tone, block, text};

const COLUMNS: [&str; 8] =
    ["Tenant", "Entities", "Paths", "Connectors", "Last scan", "Jobs", "Stitch lag", "Needs attention"];

pub(super) async fn show(visitor: Visitor) -> Result<Page> {
    let system = visitor.service.system_overview(&visitor.caller).await?;
    let sum = |count: fn(&TenantOverview) -> u64| system.tenants.iter().map(count).sum();
    let body = html! {
        dl.card.figures {
            (block::figure("Tenants", sum(|_| 1), ""))
            (block::figure("Entities", sum(|it| it.entities), ""))
            (block::figure("Paths", sum(|it| it.paths), ""))
            (block::figure("Jobs due", sum(|it| it.sync_queue.due + it.stitch_queue.due), ""))
            (block::figure("Dead letters", sum(|it| it.sync_queue.dead + it.stitch_queue.dead), ""))
            (block::figure("Deliveries pending", sum(|it| it.deliveries_pending), ""))
        }
        div.card {
            @if system.tenants.is_empty() {
                (block::empty(Icon::Stack, "No tenants yet", "A tenant appears with its first scan."))
            }
            @else { (block::table(&COLUMNS, html! { @for tenant in &system.tenants { (row(tenant, system.now)) } })) }
        }
    };
    Ok(Page::new(Section::System, "System", body).lead(format!("Selvage {} on {}", system.version, system.store)))
}

fn row(tenant: &TenantOverview, now: Time) -> Markup {
    let lag = Duration::from_secs(tenant.stitch_lag_seconds);
    html! {
        tr {
            td.main { b { bdi { (tenant.tenant_id) } } div.beneath { "revision " (tenant.revision) } }
            td data-label="Entities" { (text::number(tenant.entities)) }
            td data-label="Paths" { (text::number(tenant.paths)) }
            td { (connector_counts(tenant.connectors)) }
            td.whole data-label="Last scan" {
                (tenant.last_sync_at.map_or_else(text::nothing, |at| text::ago(at, now)))
            }
            td.whole { (queue("Sync", tenant.sync_queue)) (queue("Stitch", tenant.stitch_queue)) }
            td data-label="Stitch lag" { @if lag.is_zero() { span.muted { "None" } } @else { (text::duration(lag)) } }
            td {
                (tallies([
                    (Tone::Bad, tenant.critical_alerts, "critical".to_owned()),
                    (Tone::Bad, tenant.sync_queue.dead + tenant.stitch_queue.dead, "dead".to_owned()),
                    (Tone::Warn, tenant.waiting_for_review, "held".to_owned()),
                    (
                        Tone::Plain, tenant.open_alerts, "unanswered".to_owned()
                    ),
                ]))
            }
        }
    }
}

fn connector_counts(counts: ConnectorCounts) -> Markup {
    let counts = [
        (ConnectorStatus::Failed, counts.failed),
        (ConnectorStatus::Stale, counts.stale),
        (ConnectorStatus::Degraded, counts.degraded),
        (ConnectorStatus::Healthy, counts.healthy),
        (ConnectorStatus::Retired, counts.retired),
    ];
    tallies(counts.map(|(status, count)| (connectors::tone(status), count, status.to_string())))
}

fn tallies(counts: impl IntoIterator<Item = (Tone, u64, String)>) -> Markup {
    html! {
        span.badges {
            @for (tone, count, what) in counts { @if count > 0 { (badge(tone, format!("{count} {what}"))) } }
        }
    }
}

fn queue(name: &str, depth: QueueDepth) -> Markup {
    html! {
        div.small {
            span.muted { (name) " " }
            @if depth.due + depth.running == 0 { "idle" } @else { (depth.due) " due, " (depth.running) " running" }
        }
    }
}
