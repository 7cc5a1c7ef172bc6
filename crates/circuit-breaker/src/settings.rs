//! A tenant's thresholds and grace periods.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use selvage_domain::EntityType;
use selvage_domain::scan::Scan;
use selvage_wildcards::glob_matches;
use serde::{Deserialize, Serialize};

const MAX_RETENTION_DAYS: u32 = 36_500;
const MAX_GRACE_HOURS: f64 = 10.0 * 365.0 * 24.0;

/// Whatever is left out has its default. A ratio trips its guard when it is strictly over, or under, the limit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SafetySettings {
    /// The share of a connector's known entities that may be missing.
    pub deletion_threshold: f64,
    /// The same for each type. `human_identity` follows `owner` unless it is given.
    pub type_thresholds: BTreeMap<EntityType, f64>,
    /// The share of edges between present entities that may be dropped.
    pub edge_threshold: f64,
    /// The share of the last seven days' largest trusted scan that a scan must reach.
    pub erosion_threshold: f64,
    /// The share of the baseline's nodes that a scan must reach.
    pub volume_threshold: f64,
    /// How many times the baseline's nodes a scan may have.
    pub growth_limit: f64,
    /// The share of the median duration that a scan must take.
    pub duration_threshold: f64,
    /// A scan whose health score is under this is held.
    pub hold_score: f64,
    /// A scan whose health score is under this is rejected.
    pub reject_score: f64,
    /// The share of the tenant's live paths that one stitch run may remove.
    pub path_threshold: f64,
    /// The share of the tenant's entities whose links one stitch run may change.
    pub stitch_threshold: f64,
    /// No guard trips over fewer entities, edges or paths than this.
    pub minimum_count: u64,
    /// The same for some connectors' scans, by a connector's type or a pattern for its id, such as `aws-*-lambda`. The
    /// longest that fits counts.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub minimum_counts: BTreeMap<String, u64>,
    /// How many days of history to keep. With none, all is kept.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retention_days: Option<u32>,
    /// How long a missing entity stays stale, by type. `human_identity` follows `owner` unless it is given.
    pub grace_hours: BTreeMap<EntityType, f64>,
}

impl Default for SafetySettings {
    fn default() -> Self {
        Self {
            deletion_threshold: 0.5,
            type_thresholds: BTreeMap::new(),
            edge_threshold: 0.5,
            erosion_threshold: 0.5,
            volume_threshold: 0.5,
            growth_limit: 3.0,
            duration_threshold: 0.1,
            hold_score: 0.5,
            reject_score: 0.2,
            path_threshold: 0.5,
            stitch_threshold: 0.5,
            minimum_count: 0,
            minimum_counts: BTreeMap::new(),
            retention_days: None,
            grace_hours: BTreeMap::new(),
        }
    }
}

impl SafetySettings {
    pub fn type_threshold(&self, entity_type: EntityType) -> f64 {
        by_type(&self.type_thresholds, entity_type).unwrap_or(match entity_type {
            EntityType::Identity => 0.3,
            EntityType::Workload | EntityType::Role | EntityType::Permission => 0.4,
            EntityType::Resource => 0.6,
            _ => 0.5,
        })
    }

    pub(crate) fn minimum_count_for(&self, scan: &Scan) -> u64 {
        let fits =
            |kind: &str| scan.connector_type.as_deref() == Some(kind) || glob_matches(kind, scan.connector_id.as_str());
        let fitting = self.minimum_counts.iter().filter(|(kind, _)| fits(kind));
        fitting.max_by_key(|(kind, _)| kind.len()).map_or(self.minimum_count, |(_, &count)| count)
    }

    pub fn grace(&self, entity_type: EntityType) -> Duration {
        let hours = by_type(&self.grace_hours, entity_type).unwrap_or(match entity_type {
            EntityType::Role | EntityType::Permission | EntityType::Resource => 24.0,
            EntityType::Owner | EntityType::HumanIdentity => 72.0,
            _ => 48.0,
        });
        Duration::try_from_secs_f64(hours * 3600.0).unwrap_or(Duration::MAX)
    }

    pub fn validate(&self) -> Result<(), InvalidSettings> {
        let shares = [
            ("deletion_threshold", self.deletion_threshold),
            ("edge_threshold", self.edge_threshold),
            ("erosion_threshold", self.erosion_threshold),
            ("volume_threshold", self.volume_threshold),
            ("duration_threshold", self.duration_threshold),
            ("hold_score", self.hold_score),
            ("reject_score", self.reject_score),
            ("path_threshold", self.path_threshold),
            ("stitch_threshold", self.stitch_threshold),
        ];
        let shares = (shares.into_iter().map(|(name, share)| (name.to_owned(), share)))
            .chain(self.type_thresholds.iter().map(|(of, &share)| (format!("type_thresholds.{of}"), share)))
            .filter(|(_, share)| !(0.0..=1.0).contains(share))
            .map(|(name, share)| format!("{name}: {share} is not a share from 0 to 1"));
        let graces = (self.grace_hours.iter())
            .filter(|(_, hours)| !(0.0..=MAX_GRACE_HOURS).contains(*hours))
            .map(|(of, hours)| format!("grace_hours.{of}: {hours} is not from 0 to {MAX_GRACE_HOURS}"));
        let growth = (!(1.0..f64::INFINITY).contains(&self.growth_limit))
            .then(|| format!("growth_limit: {} is not 1 or more", self.growth_limit));
        let retention = (self.retention_days.filter(|days| !(1..=MAX_RETENTION_DAYS).contains(days))).map(|days| {
            format!("retention_days: {days} is not from 1 to {MAX_RETENTION_DAYS}; leave it out to keep all")
        });

        let problems: Vec<_> = shares.chain(graces).chain(growth).chain(retention).collect();
        if problems.is_empty() { Ok(()) } else { Err(InvalidSettings(problems)) }
    }
}

fn by_type(values: &BTreeMap<EntityType, f64>, entity_type: EntityType) -> Option<f64> {
    let owners = || values.get(&EntityType::Owner).filter(|_| entity_type == EntityType::HumanIdentity);
    values.get(&entity_type).or_else(owners).copied()
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InvalidSettings(Vec<String>);

impl fmt::Display for InvalidSettings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("; "))
    }
}

impl std::error::Error for InvalidSettings {}
