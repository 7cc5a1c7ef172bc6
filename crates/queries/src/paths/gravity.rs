//! How much a stored path matters: by the findings that rest on it, then by its level and its assurance.

use std::collections::HashMap;

use selvage_domain::EntityId;
use selvage_findings::{FindingType, Severity};
use selvage_path_materializer::Path;
use selvage_revisions::error::Result;
use selvage_rows::findings::of_types;
use selvage_rows::stored::Snapshot;

use crate::paths::reach::{LEVEL_RANKS, level_rank};

const TYPES: [FindingType; 2] = [FindingType::AdminAccess, FindingType::ReachableSensitiveDomain];
const WITHOUT_FINDING: u8 = 8;

/// By workload and destination.
pub(super) struct Gravity(HashMap<(EntityId, EntityId), u8>);

impl Gravity {
    pub(super) async fn load(snapshot: &Snapshot) -> Result<Self> {
        let mut ranks = HashMap::new();
        for observation in of_types(snapshot, &TYPES).await?.iter().map(|row| &row.observation) {
            let is_admin = observation.finding_type() == FindingType::AdminAccess;
            let rank = (Severity::Critical as u8 - observation.severity as u8) * 2 + u8::from(!is_admin);
            for &destination in &observation.destination_ids {
                let known = ranks.entry((observation.entity_id, destination)).or_insert(rank);
                *known = rank.min(*known);
            }
        }
        Ok(Self(ranks))
    }

    /// Lower is more important.
    pub(super) fn rank(&self, path: Path<'_>) -> u8 {
        let by_finding = self.0.get(&(path.route.origin_id, path.grant.destination_id)).unwrap_or(&WITHOUT_FINDING);
        by_finding * LEVEL_RANKS + level_rank(path.grant.terms.levels.highest(), path.assurance())
    }
}
