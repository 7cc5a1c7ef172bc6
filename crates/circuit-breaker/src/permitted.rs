use std::collections::HashMap;

use selvage_domain::{Claim, ConnectorId, Edge, EntityId, Removal, Time};

use crate::SafetySettings;

/// The new versions of claims and edges, as they passed review. Only this crate can build one.
#[derive(Debug, Default)]
#[must_use]
pub struct Permitted {
    pub(crate) claims: Vec<Claim>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) changes_values: bool,
    pub(crate) new_edges: u64,
}

impl Permitted {
    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    /// How many of the edges its connector did not have.
    pub fn new_edges(&self) -> u64 {
        self.new_edges
    }

    /// Whether it takes anything away or changes a value. Creations and stale marks do neither.
    pub fn alters(&self) -> bool {
        self.changes_values || !self.claims.iter().all(Claim::is_live) || !self.edges.iter().all(Edge::is_live)
    }

    pub fn into_rows(self) -> (Vec<Claim>, Vec<Edge>) {
        (self.claims, self.edges)
    }

    /// When the first grace period among these claims ends.
    pub fn next_expiry(&self, settings: &SafetySettings) -> Option<Time> {
        self.claims.iter().filter_map(|claim| settings.expiry(claim)).min()
    }

    /// A removed claim takes its connector's edges with it, but for those that only point at it as a reference.
    pub(crate) fn remove_edges_of_removed_claims(&mut self, edges: impl IntoIterator<Item = Edge>) {
        let removed: HashMap<(EntityId, &ConnectorId), &Claim> = self
            .claims
            .iter()
            .filter(|claim| !claim.is_live())
            .map(|claim| ((claim.entity_id, &claim.connector_id), claim))
            .collect();
        let removal_of = |edge: &Edge| -> Option<Removal> {
            let mut claimed_ends = edge.ends().into_iter().filter(|&end| edge.references.iter().all(|it| it.id != end));
            claimed_ends.find_map(|end| removed.get(&(end, &edge.connector_id)))?.removal.clone()
        };
        let removed_edges = edges.into_iter().filter(Edge::is_live).filter_map(|edge| {
            let removal = removal_of(&edge)?;
            Some(Edge { removal: Some(removal), ..edge })
        });
        self.edges.extend(removed_edges);
    }
}
