//! The one place where claims, edges and entities are written.

use std::collections::{BTreeMap, HashMap};

use selvage_circuit_breaker::Permitted;
use selvage_domain::{Claim, Edge, Entity, EntityId};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::entity_change::ChangeKind;
use selvage_rows::stored::Snapshot;
use selvage_rows::syncs::SyncMetrics;

use crate::changes::Changes;

/// Claims and edges that passed review, with the entities that change because of them.
#[derive(Default)]
pub struct GraphUpdate {
    claims: Vec<Claim>,
    edges: Vec<Edge>,
    entities: Vec<EntityChange>,
}

pub struct EntityChange {
    pub before: Option<Box<Entity>>,
    pub after: Entity,
}

impl GraphUpdate {
    pub(crate) async fn fold(snapshot: &Snapshot, permitted: Permitted) -> Result<Self> {
        let (claims, edges) = permitted.into_rows();
        Self::of_rows(snapshot, claims, edges).await
    }

    /// On paper: what some updates of one snapshot, each by another connector, come to together.
    #[boxed]
    pub async fn together(snapshot: &Snapshot, updates: Vec<Self>) -> Result<Self> {
        let (claims, edges): (Vec<_>, Vec<_>) = updates.into_iter().map(|it| (it.claims, it.edges)).unzip();
        Self::of_rows(snapshot, claims.concat(), edges.concat()).await
    }

    async fn of_rows(snapshot: &Snapshot, claims: Vec<Claim>, mut edges: Vec<Edge>) -> Result<Self> {
        // In key order, as the claims are, so that each batch goes to one stretch of the store's indexes.
        edges.sort_by_key(Edge::ends);
        let mut by_entity: BTreeMap<EntityId, Vec<&Claim>> = BTreeMap::new();
        for claim in &claims {
            by_entity.entry(claim.entity_id).or_default().push(claim);
        }

        let stored: Vec<Entity> = snapshot.get_many(by_entity.keys()).await?;
        // An entity that is not stored yet has no other claims, which spares a first load this read.
        let earlier: Vec<Claim> = snapshot.by_prefix(stored.iter().map(|entity| entity.id)).await?;
        for claim in &earlier {
            let claims = by_entity.entry(claim.entity_id).or_default();
            if claims.iter().all(|newer| newer.connector_id != claim.connector_id) {
                claims.push(claim);
            }
        }

        let mut stored: HashMap<_, _> = stored.into_iter().map(|entity| (entity.id, Box::new(entity))).collect();
        let entities = (by_entity.into_values().filter_map(|claims| Entity::fold(&claims)))
            .map(|after| EntityChange { before: stored.remove(&after.id), after })
            .filter(|change| change.before.as_deref() != Some(&change.after))
            .collect();
        Ok(Self { claims, edges, entities })
    }

    pub fn edges(&self) -> &[Edge] {
        &self.edges
    }

    pub fn entities(&self) -> &[EntityChange] {
        &self.entities
    }

    pub(crate) fn count_into(&self, metrics: &mut SyncMetrics) {
        for change in &self.entities {
            *match change.kind() {
                ChangeKind::Created | ChangeKind::Restored => &mut metrics.entities_created,
                ChangeKind::Updated | ChangeKind::SeenAgain => &mut metrics.entities_updated,
                ChangeKind::Stale => &mut metrics.entities_stale,
                ChangeKind::Removed => &mut metrics.entities_removed,
            } += 1;
        }
        metrics.edges_removed += self.edges.iter().filter(|edge| !edge.is_live()).count() as u64;
    }

    pub(crate) fn write_to(self, changes: &mut Changes) {
        changes.put_all(self.claims);
        changes.put_all(self.edges);
        changes.put_all(self.entities.into_iter().map(|change| change.after));
    }
}

impl EntityChange {
    pub(crate) fn kind(&self) -> ChangeKind {
        ChangeKind::between(self.before.as_deref(), &self.after)
    }
}
