//! How routes and grants are stored.

use std::iter::once;
use std::sync::Arc;

use selvage_domain::{CorrelationId, EntityId, SyncId};
use selvage_path_materializer::{Grant, Route, Spans, Step};
use selvage_storage::{Table, TableKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::tables::Stored;

/// The one value of the `held` index.
pub(crate) const HELD: &str = "held";

/// A half that is, or once was, derived. It keeps the value that it had last.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct HalfRow<T> {
    pub(crate) value: Arc<T>,
    pub(crate) spans: Spans,
    /// The sync that last changed the value within a span.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) changed_by: Option<SyncId>,
}

pub(crate) type RouteRow = HalfRow<Route>;
pub(crate) type GrantRow = HalfRow<Grant>;

/// What routes and grants have in common.
pub(crate) trait Half: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// The halves that start at an entity are the rows under its id as a prefix. The first index has those that end
    /// at it.
    const TABLE: &'static Table;

    fn ends(&self) -> (EntityId, EntityId);

    fn holder_id(&self) -> EntityId;

    fn footing(&self) -> Footing;
}

/// What a half rests on.
pub(crate) struct Footing {
    pub(super) entities: Vec<EntityId>,
    pub(super) edges: Vec<(EntityId, EntityId)>,
    pub(super) correlations: Vec<CorrelationId>,
}

impl<T: Half> Stored for HalfRow<T> {
    const TABLE: &Table = T::TABLE;

    fn key(&self) -> String {
        half_key(self.value.ends())
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.value.ends().1.to_string()), self.spans.held().map(|_| HELD.to_owned())]
    }
}

pub(super) fn half_key((start, end): (EntityId, EntityId)) -> String {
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

    fn footing(&self) -> Footing {
        Footing::along(self.origin_id, &self.steps)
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

    fn footing(&self) -> Footing {
        let mut footing = Footing::along(self.holder_id, &self.chain);
        footing.entities.extend(&self.via_roles);
        footing.edges.extend(self.via_roles.iter().map(|&role| (self.holder_id, role)));
        footing.entities.extend(self.definitions.values());
        footing.edges.extend(self.definitions.clone());
        footing
    }
}

impl Footing {
    pub(super) fn along(start: EntityId, steps: &[Arc<Step>]) -> Self {
        let entities: Vec<_> = once(start).chain(steps.iter().map(|step| step.to_id)).collect();
        let edges = entities.iter().copied().zip(steps.iter().map(|step| step.to_id)).collect();
        Self { entities, edges, correlations: steps.iter().flat_map(|step| step.correlation_ids()).collect() }
    }
}
