//! Selvage's own payload. Receivers are written against these names.

use selvage_pipeline::Notification;
use serde_json::{Value, json};

pub(super) fn payload(Notification { kind, tenant_id, at, alert }: &Notification) -> Value {
    let mut payload = json!({
        "event": alert.event,
        "severity": alert.severity,
        "connectorId": alert.connector_id,
        "syncId": alert.sync_id,
        "tenantId": tenant_id,
        "timestamp": at,
        "title": alert.title,
        "alertId": alert.id,
        "tier": alert.tier,
        "notification": kind,
        "details": {
            "healthScore": alert.details.health_score,
            "deviations": alert.details.deviations,
            "actionTaken": alert.details.action_taken,
            "recommendedAction": alert.recommended_action,
            "reasons": alert.reasons,
            "occurrences": alert.occurrences,
        },
    });
    if let Some(news) = &alert.details.risk {
        payload["details"]["risk"] = json!({
            "riskId": news.risk_id,
            "severity": news.severity,
            "exposure": news.exposure,
            "revision": news.revision,
            "opened": news.opened,
            "reopened": news.reopened,
            "resolved": news.resolved,
            "closed": news.is_closed,
        });
    }
    payload
}
