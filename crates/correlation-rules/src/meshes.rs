//! Finds where so many entities can each enter so many others that a link for each pair would swamp the store.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use selvage_authority::CROWD;
use selvage_authority::linking::Candidate;
use selvage_domain::EntityId;

#[derive(Debug, Default)]
pub(crate) struct Meshes {
    /// Those that enter, and those that are entered.
    sides: HashMap<String, [BTreeSet<EntityId>; 2]>,
    /// As of the last `settle`.
    crowded: HashSet<String>,
    touched: HashSet<String>,
}

impl Meshes {
    pub(crate) fn join(&mut self, id: EntityId, candidate: &dyn Candidate) {
        self.edit(candidate, |side| side.insert(id));
    }

    pub(crate) fn leave(&mut self, id: EntityId, candidate: &dyn Candidate) {
        self.edit(candidate, |side| side.remove(&id));
    }

    /// Gives the entered side of each mesh that has become crowded, or is so no longer.
    pub(crate) fn settle(&mut self) -> Vec<EntityId> {
        let mut affected = Vec::new();
        for mesh in self.touched.drain() {
            let sides = &self.sides[&mesh];
            let is_crowded = sides.iter().all(|side| side.len() > CROWD);
            if if is_crowded { self.crowded.insert(mesh) } else { self.crowded.remove(&mesh) } {
                affected.extend(&sides[1]);
            }
        }
        affected
    }

    pub(crate) fn is_crowded(&self, caller: &dyn Candidate, target: &dyn Candidate) -> bool {
        shared_meshes(caller, target).any(|mesh| self.crowded.contains(mesh))
    }

    fn edit(&mut self, candidate: &dyn Candidate, edit: impl Fn(&mut BTreeSet<EntityId>) -> bool) {
        for (side, meshes) in candidate.meshes().into_iter().enumerate() {
            for mesh in meshes {
                edit(&mut self.sides.entry(mesh.clone()).or_default()[side]);
                self.touched.insert(mesh.clone());
            }
        }
    }
}

pub(crate) fn shared_meshes<'a>(
    caller: &'a dyn Candidate,
    target: &'a dyn Candidate,
) -> impl Iterator<Item = &'a String> {
    caller.meshes()[0].iter().filter(|mesh| target.meshes()[1].contains(mesh))
}
