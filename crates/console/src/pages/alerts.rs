//! The alerts, and acknowledging them.

use axum::response::Redirect;
use maud::{Markup, html};
use selvage_pipeline::{Alert, AlertId, AlertQuery, AlertSeverity, AlertStatus};

use crate::extract::{Params, Segments};
use crate::failure::Result;
use crate::gate::{KeyNames, Visitor};
use crate::page::{Page, Section};
use crate::urls;
use crate::view::badge::badge;
use crate::view::icon::Icon;
use crate::view::notice::Done;
use crate::view::{Tone, block, text};

pub(super) async fn list(visitor: Visitor, Params(mut query): Params<AlertQuery>) -> Result<Page> {
    query.limit = query.limit.or(block::page_limit());
    query.status = query.status.or(Some(AlertStatus::Open));
    let alerts = visitor.service.alerts(visitor.tenant(), query).await?;
    let (keys, summary) = (visitor.key_names().await?, visitor.service.alert_summary(visitor.tenant()).await?);
    let total = visitor.here.is_unfiltered().then_some(summary.open);
    let statuses = [(None, "Open"), (Some("acknowledged"), "Acknowledged"), (Some("resolved"), "Resolved")];
    let body = html! {
        div.filters { (block::choices(&visitor.here, "status", &statuses)) }
        (block::page_total(&visitor.here, &alerts, total, ["alert", "alerts"], "the newest first"))
        div.card {
            @if alerts.items.is_empty() {
                (block::empty(
                    Icon::Bell, "No alerts here", "A held scan, a silent connector or a stuck job raises one."
                ))
            }
            ul.rows { @for alert in &alerts.items { (row(&visitor, alert, &keys)) } }
        }
        (block::pager(&visitor.here, alerts.next_cursor.as_ref()))
    };
    Ok(Page::new(Section::Alerts, "Alerts", body).lead("An alert is resolved by itself once its cause is gone."))
}

pub(super) async fn acknowledge(visitor: Visitor, Segments(id): Segments<AlertId>) -> Result<Redirect> {
    visitor.service.acknowledge_alert(&visitor.caller, id).await?;
    Ok(Done::Acknowledged.then("/alerts"))
}

fn row(visitor: &Visitor, alert: &Alert, keys: &KeyNames) -> Markup {
    let tone = match alert.severity {
        AlertSeverity::Critical => Tone::Bad,
        AlertSeverity::Alert | AlertSeverity::Warning => Tone::Warn,
        AlertSeverity::Info => Tone::Info,
    };
    let now = visitor.now();
    html! {
        li {
            div.stack.tight {
                div.headline {
                    (badge(tone, format!("{} · {}", alert.tier, text::label(alert.severity)))) b { (alert.title) }
                }
                ul.notes { @for reason in &alert.reasons { li { (text::sentence(reason)) } } }
                @if alert.status != AlertStatus::Resolved {
                    p { (text::with_code(&text::sentence(&alert.recommended_action))) }
                }
                div.beneath {
                    "Raised " (text::ago(alert.created_at, now))
                    @if alert.occurrences > 1 {
                        " · " (alert.occurrences) " times, last " (text::ago(alert.last_occurred_at, now))
                    }
                    @if let Some(at) = alert.escalated_at { " · escalated " (text::ago(at, now)) }
                    @if let Some(by) = &alert.acknowledged_by { " · acknowledged by " (keys.of(by)) }
                    @if let Some(at) = alert.resolved_at { " · resolved " (text::ago(at, now)) }
                }
            }
            div.actions {
                @if let Some(sync) = &alert.sync_id { a.button href=(urls::sync(sync)) { "Open the sync" } }
                @if alert.status == AlertStatus::Open && visitor.is_admin() {
                    (visitor.post_button(&format!("/alerts/{}/acknowledge", alert.id), "Acknowledge"))
                }
            }
        }
    }
}
