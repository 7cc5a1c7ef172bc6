//! How routes and grants are stored.

use std::collections::BTreeMap;
use std::iter::once;
use std::sync::Arc;

use schemars::JsonSchema;
use selvage_domain::{CorrelationId, EntityId, SyncId};
use selvage_path_materializer::{Grant, Moment, Route, Spans, Step};
use selvage_revisions::error::Result;
use selvage_revisions::stamp::Stamp;
use selvage_storage::{Page, Select, Table, TableKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::stored::{Catalogued, Snapshot, Stored};

/// The one value of the `held` index.
pub const HELD: &str = "held";

/// A half that is, or once was, derived. It keeps the value that it had last.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct HalfRow<T> {
    pub value: Arc<T>,
    pub spans: Spans,
    /// The sync that last changed the value within a span.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_by: Option<SyncId>,
}

pub type RouteRow = HalfRow<Route>;

pub type GrantRow = HalfRow<Grant>;

/// What routes and grants have in common.
pub trait Half: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The halves that start at an entity are the rows under its id as a prefix. The first index has those that end
    /// at it.
    const TABLE: &'static Table;

    fn ends(&self) -> (EntityId, EntityId);

    fn holder_id(&self) -> EntityId;

    fn dependencies(&self) -> Dependencies;
}

/// What a half rests on.
pub struct Dependencies {
    pub entities: Vec<EntityId>,
    pub edges: Vec<(EntityId, EntityId)>,
    pub correlations: Vec<CorrelationId>,
}

impl<T: Half> Stored for HalfRow<T>
where
    Self: Catalogued,
{
    const TABLE: &Table = T::TABLE;

    fn key(&self) -> String {
        half_key(self.value.ends())
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.value.ends().1.to_string()), self.spans.held().map(|_| HELD.to_owned())]
    }
}

pub fn half_key((start, end): (EntityId, EntityId)) -> String {
    format!("{start}/{end}")
}

impl Half for Route {
    const TABLE: &Table = &Table { name: "routes", kind: TableKind::Revisioned, indexes: &["holder", "held"] };

    fn ends(&self) -> (EntityId, EntityId) {
        (self.origin_id, self.holder_id)
    }

    fn holder_id(&self) -> EntityId {
        self.holder_id
    }

    fn dependencies(&self) -> Dependencies {
        Dependencies::along(self.origin_id, &self.steps)
    }
}

impl Half for Grant {
    const TABLE: &Table = &Table { name: "grants", kind: TableKind::Revisioned, indexes: &["destination", "held"] };

    fn ends(&self) -> (EntityId, EntityId) {
        (self.holder_id, self.destination_id)
    }

    fn holder_id(&self) -> EntityId {
        self.holder_id
    }

    fn dependencies(&self) -> Dependencies {
        let mut dependencies = Dependencies::along(self.holder_id, &self.chain);
        dependencies.entities.extend(&self.via_roles);
        dependencies.edges.extend(self.via_roles.iter().map(|&role| (self.holder_id, role)));
        dependencies.entities.extend(self.definitions.values());
        dependencies.edges.extend(self.definitions.clone());
        dependencies.entities.extend(self.terms.limits.iter().map(|limit| limit.entity_id));
        dependencies
    }
}

impl Dependencies {
    pub fn along(start: EntityId, steps: &[Arc<Step>]) -> Self {
        let entities: Vec<_> = once(start).chain(steps.iter().map(|step| step.to_id)).collect();
        let mut edges: Vec<_> = entities.iter().copied().zip(steps.iter().map(|step| step.to_id)).collect();
        let granted: Vec<_> = entities.iter().zip(steps).flat_map(|(&from, step)| step.grant_edges(from)).collect();
        edges.extend(&granted);
        let judged = steps.iter().flat_map(|step| &step.judgement).flat_map(|judgement| &judgement.rests_on);
        let entities = entities.into_iter().chain(judged.copied()).chain(granted.iter().map(|&(_, to)| to)).collect();
        Self { entities, edges, correlations: steps.iter().flat_map(|step| step.correlation_ids()).collect() }
    }
}

/// What one stitch run did to the tenant's paths.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PathCounts {
    /// Active or stale. A path whose removal is held is not counted.
    pub live_before: u64,
    pub live_after: u64,
    pub opened: u64,
    pub closed: u64,
    /// They can no longer be derived, and wait for review.
    pub held: u64,
    /// Held by an earlier run, and removed by this one.
    pub released: u64,
    /// Whether the path breaker held them, and not only a held scan.
    pub breaker_tripped: bool,
    /// The part of `opened`, `closed` and `held` that each sync caused.
    pub by_sync: BTreeMap<SyncId, SyncPathCounts>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SyncPathCounts {
    pub opened: u64,
    pub closed: u64,
    pub held: u64,
}

pub async fn has_held_paths(snapshot: &Snapshot) -> Result<bool> {
    let (held, one) = (Select::Index("held", vec![HELD.to_owned()]), Page::first(1));
    let routes = snapshot.read::<RouteRow>(&held, &one).await?;
    Ok(!routes.is_empty() || !snapshot.read::<GrantRow>(&held, &one).await?.is_empty())
}

/// When a path or a finding opens, changes or ends in this job.
pub fn moment(stamp: &Stamp, sync_id: Option<SyncId>) -> Moment {
    Moment { revision: stamp.revision, at: stamp.now, stitch_run_id: stamp.run_id.to_string(), sync_id }
}
