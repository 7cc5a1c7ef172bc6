//! When a path was last seen in use, and how much that shows.

use std::collections::HashMap;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_domain::{Entity, EntityId, EntityType, Time};
use selvage_findings::host_of;
use selvage_revisions::error::Result;
use selvage_rows::evidence::{EvidenceType, UsageRow};
use selvage_rows::stored::Snapshot;
use serde::{Deserialize, Serialize};

/// From the weakest to the strongest.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Proof {
    /// Nothing on the route has been seen in use.
    #[default]
    Configuration,
    /// A workload on the route ran, though not necessarily along it.
    LoggedRun,
    /// Another system saw an identity on the route sign in, or the destination get a request. It does not say from whom.
    Independent,
    /// The caller's own log has a call along the route.
    LoggedCall,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PathUsage {
    /// The strongest that any entity on the route has.
    pub proof: Proof,
    /// The latest evidence of that strength.
    pub last_seen_at: Option<Time>,
    pub evidence_type: Option<EvidenceType>,
    /// The entity that the evidence is about.
    pub seen_entity_id: Option<EntityId>,
}

/// The rollups of the entities on some routes.
pub(crate) struct Proofs {
    usage: HashMap<EntityId, Vec<UsageRow>>,
    /// Where their connections lead. It is read only when there is a call to compare.
    hosts: HashMap<EntityId, String>,
}

impl Proofs {
    pub(crate) async fn load(snapshot: &Snapshot, ids: Vec<EntityId>) -> Result<Self> {
        let usage: Vec<UsageRow> = snapshot.by_prefix(&ids).await?;
        let mut hosts = HashMap::new();
        if usage.iter().any(|usage| usage.host.is_some()) {
            let entities: Vec<Entity> = snapshot.get_many(&ids).await?;
            let connections = entities.iter().filter(|entity| entity.entity_type == EntityType::Connection);
            hosts.extend(connections.filter_map(|it| Some((it.id, host_of(&it.properties.text("endpoint_uri")?)?))));
        }
        Ok(Self { usage: usage.into_iter().into_group_map_by(|usage| usage.entity_id), hosts })
    }

    pub(crate) fn along(&self, route: &[EntityId]) -> PathUsage {
        let seen = route.iter().filter_map(|id| self.usage.get(id)).flatten();
        let best =
            seen.map(|usage| (self.proof(usage, route), usage)).max_by_key(|(proof, it)| (*proof, it.last_seen_at));
        best.map_or_else(PathUsage::default, |(proof, usage)| PathUsage {
            proof,
            last_seen_at: Some(usage.last_seen_at),
            evidence_type: Some(usage.evidence_type),
            seen_entity_id: Some(usage.entity_id),
        })
    }

    /// When any of these was last seen in use, and which.
    pub(crate) fn latest(&self, ids: &[EntityId]) -> Option<(Time, EntityId)> {
        ids.iter()
            .filter_map(|id| self.usage.get(id))
            .flatten()
            .map(|usage| (usage.last_seen_at, usage.entity_id))
            .max()
    }

    /// A call to a host that the route does not lead to shows only that the caller ran.
    fn proof(&self, usage: &UsageRow, route: &[EntityId]) -> Proof {
        let is_on_route = |host: &String| route.iter().any(|id| self.hosts.get(id) == Some(host));
        match usage.evidence_type {
            EvidenceType::OutboundHttpCall if usage.host.as_ref().is_none_or(is_on_route) => Proof::LoggedCall,
            EvidenceType::SignIn | EvidenceType::RoleLastUsed | EvidenceType::Receipt => Proof::Independent,
            _ => Proof::LoggedRun,
        }
    }
}
