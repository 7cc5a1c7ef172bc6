//! An Events API v2 event. The alert's id is the deduplication key, so one alert is one incident.

use selvage_pipeline::{AlertSeverity, Notification, NotificationKind};
use serde_json::{Value, json};

use super::{clipped, generic};

const MAX_SUMMARY: usize = 1024;

pub(super) fn event(notification: &Notification, routing_key: Option<&str>) -> Value {
    let Notification { kind, tenant_id, at, alert } = notification;
    let action = match kind {
        NotificationKind::Raised | NotificationKind::Escalated | NotificationKind::Reminder => "trigger",
        NotificationKind::Acknowledged => "acknowledge",
        NotificationKind::Resolved => "resolve",
    };
    let severity = match alert.severity {
        AlertSeverity::Critical => "critical",
        AlertSeverity::Alert => "error",
        AlertSeverity::Warning => "warning",
        AlertSeverity::Info => "info",
    };
    json!({
        "routing_key": routing_key,
        "event_action": action,
        "dedup_key": alert.id,
        "client": "Selvage",
        "payload": {
            "summary": clipped(&alert.title, MAX_SUMMARY),
            "source": alert.connector_id.as_ref().map_or("selvage", |id| id.as_str()),
            "severity": severity,
            "timestamp": at,
            "group": tenant_id,
            "class": alert.event,
            "custom_details": generic::payload(notification),
        },
    })
}
