//! The alerts that a sync raises.

use selvage_circuit_breaker::{HealthReport, HealthStatus};
use selvage_domain::Time;
use selvage_domain::scan::ScanMode;

use crate::alerts::{Alert, AlertCause};
use crate::syncs::{SyncRow, SyncStatus};

const NOTABLE_DROP_PERCENT: f64 = 30.0;

pub fn raised_by(sync: &SyncRow, now: Time) -> Vec<Alert> {
    let verdict = sync.review.as_ref().map(|review| {
        let (cause, verdict) = match sync.status {
            SyncStatus::Failed => (AlertCause::ScanRejected, "rejected"),
            _ => (AlertCause::ScanHeld, "held"),
        };
        let title = format!("A scan from {} was {verdict}", sync.connector_id);
        let advice = "Approve the sync if the change is real. Otherwise fix the connector and scan again.";
        let advice = [advice.to_owned()].into_iter().chain(review.advice(&sync.connector_id));
        Alert::new(cause, title, Vec::from_iter(advice).join(" "), now).about(sync).because(&review.reasons)
    });
    verdict.into_iter().chain(faults(sync, now)).collect()
}

/// What is wrong with a scan, besides the verdict on it.
pub fn faults(sync: &SyncRow, now: Time) -> Vec<Alert> {
    let Some(health) = &sync.health else { return Vec::new() };
    let (connector, reported) = (&sync.connector_id, &health.connector_reported);
    let mut alerts = Vec::new();

    let mut signs = if sync.review.is_none() { shortfalls(sync, health) } else { Vec::new() };
    let errors = reported.errors_encountered;
    signs.extend((errors > 0).then(|| format!("the connector reports {errors} errors")));
    signs.extend(reported.partial_failures.iter().cloned());
    if !signs.is_empty() {
        let title = format!("A scan from {connector} may be incomplete");
        let alert = Alert::new(AlertCause::ScanIncomplete, title, "Check the connector's log.", now);
        alerts.push(alert.about(sync).because(signs));
    }

    if !reported.permission_denied.is_empty() {
        let title = format!("{connector} was denied access to part of its source");
        let advice = "Give the connector's credential read access to what is listed.";
        let alert = Alert::new(AlertCause::AccessDenied, title, advice, now);
        alerts.push(alert.about(sync).because(&reported.permission_denied));
    }
    alerts
}

/// What is worth a look, though it was not enough to hold the scan.
fn shortfalls(sync: &SyncRow, health: &HealthReport) -> Vec<String> {
    let drop = -health.deviations.node_count_delta_percent;
    let shrank = (sync.sync_mode != ScanMode::Incremental && drop > NOTABLE_DROP_PERCENT)
        .then(|| format!("it has {drop}% fewer entities than the baseline"));
    let low_score = (health.health_status != HealthStatus::Healthy)
        .then(|| format!("the health score is {:.2}", health.health_score));
    shrank.into_iter().chain(low_score).collect()
}
