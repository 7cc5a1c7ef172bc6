//! A connector's health, as a card.

use maud::{Markup, html};
use selvage_domain::Time;
use selvage_pipeline::{ConnectorHealth, ConnectorStatus};

use crate::drawing::chart::sparkline;
use crate::urls::Address;
use crate::view::badge::badge;
use crate::view::{Tone, text};

pub(super) fn card(connector: &ConnectorHealth, now: Time) -> Markup {
    let (count, delta) = (connector.entity_count, connector.entity_delta.filter(|&delta| delta != 0));
    html! {
        a.card.connector href=(Address::new("/syncs").with("connector_id", &connector.connector_id)) {
            div.spread { b { bdi { (connector.connector_id) } } (status(connector.status)) }
            div.spread {
                div {
                    @match count {
                        Some(count) => {
                            span.count { (text::number(count)) }
                            span.muted { @if count == 1 { " entity " } @else { " entities " } }
                        }
                        None => span.muted { "No full scan to count" },
                    }
                    @if let Some(delta) = delta {
                        (text::deltas(delta.max(0).unsigned_abs(), delta.min(0).unsigned_abs()))
                    }
                }
                (sparkline(&connector.entity_count_trend, "Entities in its last scans"))
            }
            div.spread.small.muted {
                span {
                    @if let Some(at) = connector.last_successful_sync_at { "Good scan " (text::ago(at, now)) }
                    @else { "No recent good scan" }
                }
                @if connector.waiting_for_review.is_some() { b { "Held for review" } }
                @else if let Some(last) = &connector.last_sync_metrics {
                    span { "Paths " (text::deltas(last.authority_paths_created, last.authority_paths_removed)) }
                }
            }
        }
    }
}

/// Those that need attention come first.
pub(super) fn urgency(status: ConnectorStatus) -> u8 {
    match status {
        ConnectorStatus::Failed => 0,
        ConnectorStatus::Stale => 1,
        ConnectorStatus::Degraded => 2,
        ConnectorStatus::Healthy => 3,
        ConnectorStatus::Retired => 4,
    }
}

pub(super) fn tone(status: ConnectorStatus) -> Tone {
    match status {
        ConnectorStatus::Healthy => Tone::Good,
        ConnectorStatus::Degraded | ConnectorStatus::Stale => Tone::Warn,
        ConnectorStatus::Failed => Tone::Bad,
        ConnectorStatus::Retired => Tone::Plain,
    }
}

fn status(status: ConnectorStatus) -> Markup {
    badge(tone(status), text::label(status))
}
