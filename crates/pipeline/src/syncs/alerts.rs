//! The alerts that a sync raises.

use selvage_circuit_breaker::HealthStatus;

use super::{ConnectorSync, SyncStatus};
use crate::stitch::stamp::Stamp;
use crate::{Alert, AlertEvent};

pub(super) fn raised_by(sync: &ConnectorSync, stamp: &Stamp) -> Vec<Alert> {
    let Some(health) = &sync.health else { return Vec::new() };
    let (connector, reported) = (&sync.connector_id, &health.connector_reported);
    let alert =
        |event, title, advice: &str| Alert::new(stamp, event, title, advice.to_owned()).about(connector, &sync.sync_id);
    let mut alerts = Vec::new();

    if let Some(review) = &sync.review {
        let (event, verdict) = match sync.status {
            SyncStatus::Failed => (AlertEvent::ScanFailed, "rejected"),
            _ => (AlertEvent::CircuitBreakerTriggered, "held"),
        };
        let advice = "Approve the sync if the change is real. Otherwise fix the connector and scan again.";
        alerts.push(alert(event, format!("A scan from {connector} was {verdict}"), advice).because(&review.reasons));
    }

    let low_score = (health.health_status == HealthStatus::Degraded && sync.review.is_none())
        .then(|| format!("the health score is {:.2}", health.health_score));
    let errors = (reported.errors_encountered > 0)
        .then(|| format!("the connector reports {} errors", reported.errors_encountered));
    let faults: Vec<_> = low_score.into_iter().chain(errors).chain(reported.partial_failures.iter().cloned()).collect();
    if !faults.is_empty() {
        let title = format!("A scan from {connector} may be incomplete");
        alerts.push(alert(AlertEvent::ScanDegraded, title, "Check the connector's log.").because(faults));
    }

    if !reported.permission_denied.is_empty() {
        let title = format!("{connector} was denied access to part of its source");
        let advice = "Give the connector's credential read access to what is listed.";
        alerts.push(alert(AlertEvent::PermissionDenied, title, advice).because(&reported.permission_denied));
    }
    alerts
}
