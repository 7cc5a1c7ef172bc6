//! Who owns what, and whether they are still there.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use selvage_domain::{ConnectorId, Edge, Entity, EntityId};

#[derive(Debug, Clone, Default)]
pub(crate) struct Ownership {
    /// By owned entity: whether each connector's edge to each owner is live.
    edges: HashMap<EntityId, BTreeMap<(EntityId, ConnectorId), bool>>,
    owned_by: HashMap<EntityId, BTreeSet<EntityId>>,
    /// An owner that is not here is active, or is one that no connector claims. Neither makes an orphan.
    absent: HashMap<EntityId, Absence>,
    affected: HashSet<EntityId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Absence {
    Disabled,
    Removed,
}

impl Ownership {
    pub(crate) fn stage_entity(&mut self, entity: &Entity) {
        let is_disabled = entity.properties.flag("enabled") == Some(false);
        let absence = if entity.is_live() { is_disabled.then_some(Absence::Disabled) } else { Some(Absence::Removed) };
        let before = match absence {
            Some(absence) => self.absent.insert(entity.id, absence),
            None => self.absent.remove(&entity.id),
        };
        if before != absence {
            self.affected.extend(self.owned_by.get(&entity.id).into_iter().flatten());
        }
    }

    pub(crate) fn stage_edge(&mut self, edge: &Edge) {
        self.edges.entry(edge.from_id).or_default().insert((edge.to_id, edge.connector_id.clone()), edge.is_live());
        self.owned_by.entry(edge.to_id).or_default().insert(edge.from_id);
        self.affected.insert(edge.from_id);
    }

    pub(crate) fn take_affected(&mut self) -> HashSet<EntityId> {
        std::mem::take(&mut self.affected)
    }

    /// The owners that an orphan has lost, sorted. `None` if it is not known to be an orphan.
    pub(crate) fn lost_owners(&self, id: EntityId, owners_reported: bool) -> Option<Vec<EntityId>> {
        let owners: Vec<_> =
            self.owners(id).map(|(owner, is_there)| (!is_there).then_some(owner)).collect::<Option<_>>()?;
        (owners_reported || !owners.is_empty()).then_some(owners)
    }

    /// Sorted, each with whether it is neither disabled nor removed.
    pub(crate) fn owners(&self, id: EntityId) -> impl Iterator<Item = (EntityId, bool)> {
        // A removed owner takes its edge with it, and still counts as an owner that is gone.
        let counts = |owner, is_live: bool| is_live || self.absent.get(owner) == Some(&Absence::Removed);
        let edges = self.edges.get(&id).into_iter().flatten();
        let owners = edges.filter(move |((owner, _), is_live)| counts(owner, **is_live)).map(|((owner, _), _)| *owner);
        owners.dedup().map(|owner| (owner, !self.absent.contains_key(&owner)))
    }
}
