//! The live edges of one kind, found from either end.

use std::collections::BTreeSet;

use foldhash::HashMap;
use itertools::Itertools;
use selvage_domain::{ConnectorId, Edge, EdgeType, EntityId};

/// The other end of an edge, and what tells it from others between the same two.
type End = (EntityId, EdgeType, ConnectorId);

#[derive(Debug, Clone, Default)]
pub(crate) struct Joins {
    by_target: HashMap<EntityId, BTreeSet<End>>,
    by_source: HashMap<EntityId, Vec<EntityId>>,
}

impl Joins {
    /// Returns whether anything changed.
    pub(crate) fn stage(&mut self, edge: &Edge) -> bool {
        let end = (edge.from_id, edge.edge_type.clone(), edge.connector_id.clone());
        let (sources, targets) =
            (self.by_target.entry(edge.to_id).or_default(), self.by_source.entry(edge.from_id).or_default());
        if edge.is_live() && !edge.is_inert() {
            return sources.insert(end).then(|| targets.push(edge.to_id)).is_some();
        }
        let position = sources.remove(&end).then(|| targets.iter().position(|&id| id == edge.to_id)).flatten();
        position.map(|index| targets.swap_remove(index)).is_some()
    }

    /// Sorted.
    pub(crate) fn sources(&self, target: EntityId) -> impl Iterator<Item = EntityId> {
        self.by_target.get(&target).into_iter().flatten().map(|(id, ..)| *id).dedup()
    }

    /// In no order, and with repeats.
    pub(crate) fn targets(&self, source: EntityId) -> impl Iterator<Item = EntityId> {
        self.by_source.get(&source).into_iter().flatten().copied()
    }
}
