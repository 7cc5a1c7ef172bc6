//! How a scan measures up to its connector's baseline.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_diff_engine::{Comparison, Plan};
use selvage_domain::{EdgeType, EntityType};
use serde::{Deserialize, Serialize};

use crate::{History, SafetySettings};

const VOLUME_WEIGHT: f64 = 0.45;
const TYPE_WEIGHT: f64 = 0.35;
const DURATION_WEIGHT: f64 = 0.2;
const HEALTHY_SCORE: f64 = 0.8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct HealthReport {
    /// From 0 to 1. It is 1 when there is no baseline.
    pub health_score: f64,
    pub health_status: HealthStatus,
    pub metrics: HealthMetrics,
    pub deviations: Deviations,
    /// Shown and alerted on. It decides nothing.
    pub connector_reported: ConnectorReported,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HealthStatus {
    Healthy,
    Degraded,
    Critical,
    Failed,
}

/// What the whole scan has, references aside.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct HealthMetrics {
    pub node_count: u64,
    pub edge_count: u64,
    pub node_count_by_type: BTreeMap<EntityType, u64>,
    pub scan_duration_ms: Option<u64>,
}

/// How the part of the scan within its scope differs from the baseline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Deviations {
    pub baseline_node_count: u64,
    pub baseline_edge_count: u64,
    pub node_count_delta_percent: f64,
    pub edge_count_delta_percent: f64,
    pub missing_node_types: Vec<EntityType>,
    pub missing_edge_types: Vec<EdgeType>,
    /// Of the latest trusted scans, once there are three.
    pub median_duration_ms: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ConnectorReported {
    pub errors_encountered: u64,
    pub permission_denied: Vec<String>,
    pub partial_failures: Vec<String>,
}

pub(crate) fn assess(plan: &Plan<'_>, history: &History, settings: &SafetySettings) -> HealthReport {
    let Comparison { scanned, baseline, .. } = &plan.comparison;
    let median_duration_ms = history.median_duration_ms(&plan.scan.scan_scope);
    let health_score = score(&plan.comparison, plan.scan.scan_duration_ms.zip(median_duration_ms));
    let errors = plan.scan.scan_scope.errors.clone().unwrap_or_default();
    let mut node_count_by_type = BTreeMap::new();
    for reported in &plan.reported {
        *node_count_by_type.entry(reported.node.node_type).or_default() += 1;
    }

    HealthReport {
        health_score,
        health_status: match health_score {
            score if score < settings.reject_score => HealthStatus::Failed,
            score if score < settings.hold_score => HealthStatus::Critical,
            score if score < HEALTHY_SCORE => HealthStatus::Degraded,
            _ => HealthStatus::Healthy,
        },
        metrics: HealthMetrics {
            node_count: plan.reported.len() as u64,
            edge_count: plan.reported_edges.len() as u64,
            node_count_by_type,
            scan_duration_ms: plan.scan.scan_duration_ms,
        },
        deviations: Deviations {
            baseline_node_count: baseline.node_count(),
            baseline_edge_count: baseline.edge_count(),
            node_count_delta_percent: delta_percent(scanned.node_count(), baseline.node_count()),
            edge_count_delta_percent: delta_percent(scanned.edge_count(), baseline.edge_count()),
            missing_node_types: absent_keys(&baseline.nodes, &scanned.nodes),
            missing_edge_types: absent_keys(&baseline.edges, &scanned.edges),
            median_duration_ms,
        },
        connector_reported: ConnectorReported {
            errors_encountered: errors.errors_encountered.unwrap_or(0),
            permission_denied: errors.permission_denied.unwrap_or_default(),
            partial_failures: errors.partial_failures.unwrap_or_default(),
        },
    }
}

fn score(Comparison { scanned, baseline, .. }: &Comparison, duration_and_median: Option<(u64, u64)>) -> f64 {
    if baseline.node_count() == 0 && baseline.edge_count() == 0 {
        return 1.0;
    }
    let volume =
        reached(scanned.node_count(), baseline.node_count()).min(reached(scanned.edge_count(), baseline.edge_count()));
    let types_present = baseline.nodes.keys().filter(|node_type| scanned.nodes.contains_key(node_type)).count();
    let measured = VOLUME_WEIGHT * volume + TYPE_WEIGHT * reached(types_present as u64, baseline.nodes.len() as u64);
    let score = measured / (VOLUME_WEIGHT + TYPE_WEIGHT);
    // The duration is the connector's own word, so it may lower the score but never raise it.
    let timed = duration_and_median
        .map(|(taken, median)| measured + DURATION_WEIGHT * reached(taken.saturating_mul(2), median));
    // Rounding keeps a score that is exactly on a threshold from falling under it by a floating-point error.
    round(timed.map_or(score, |timed| timed.min(score)), 9)
}

/// How much of `expected` is there, up to 1.
fn reached(found: u64, expected: u64) -> f64 {
    if found >= expected { 1.0 } else { found as f64 / expected as f64 }
}

fn delta_percent(found: u64, expected: u64) -> f64 {
    if expected == 0 { 0.0 } else { round((found as f64 / expected as f64 - 1.0) * 100.0, 1) }
}

fn absent_keys<K: Ord + Clone>(before: &BTreeMap<K, u64>, now: &BTreeMap<K, u64>) -> Vec<K> {
    before.keys().filter(|key| !now.contains_key(key)).cloned().collect()
}

pub(crate) fn round(value: f64, places: i32) -> f64 {
    let scale = 10_f64.powi(places);
    (value * scale).round() / scale
}
