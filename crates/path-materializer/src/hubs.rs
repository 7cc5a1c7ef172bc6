//! Steps from many entities to many, kept in proportion to the two sides and not to their product.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::Step;
use crate::graph::{Graph, Node};

/// It depends on the order of staging, so no result may.
pub(crate) type HubId = u64;

/// The same step from one entity to each member of a hub.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spoke {
    pub(crate) hub: HubId,
    /// Its `to_id` is filled in when it is taken.
    pub(crate) step: Arc<Step>,
    /// Its source administers the members' account.
    pub(crate) is_leaving: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Hubs {
    /// The one to prefer comes first.
    spokes: HashMap<Node, Vec<Spoke>>,
    hubs: HashMap<HubId, Hub>,
    #[serde(skip)]
    ids: HashMap<Arc<[Node]>, HubId>,
    #[serde(skip)]
    of_member: HashMap<Node, Vec<HubId>>,
    last_id: HubId,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Hub {
    /// Sorted.
    members: Arc<[Node]>,
    sources: BTreeSet<Node>,
}

impl Hubs {
    /// The one hub that has these members.
    pub(crate) fn of(&mut self, mut members: Vec<Node>) -> HubId {
        members.sort_unstable();
        members.dedup();
        if let Some(&id) = self.ids.get(members.as_slice()) {
            return id;
        }
        self.last_id += 1;
        let (id, members) = (self.last_id, Arc::<[Node]>::from(members));
        members.iter().for_each(|&member| self.of_member.entry(member).or_default().push(id));
        self.ids.insert(Arc::clone(&members), id);
        self.hubs.insert(id, Hub { members, sources: BTreeSet::new() });
        id
    }

    /// Works out what is not saved.
    pub(crate) fn reindex(&mut self) {
        for (&id, Hub { members, .. }) in &self.hubs {
            members.iter().for_each(|&member| self.of_member.entry(member).or_default().push(id));
            self.ids.insert(Arc::clone(members), id);
        }
    }

    /// Returns whether anything changed.
    pub(crate) fn replace(&mut self, from: Node, spokes: Vec<Spoke>) -> bool {
        let old = self.spokes.remove(&from).unwrap_or_default();
        old.iter().for_each(|spoke| _ = self.hubs.get_mut(&spoke.hub).map(|hub| hub.sources.remove(&from)));
        spokes.iter().for_each(|spoke| _ = self.hubs.get_mut(&spoke.hub).map(|hub| hub.sources.insert(from)));
        let has_changed = old != spokes;
        self.spokes.extend((!spokes.is_empty()).then_some((from, spokes)));
        has_changed
    }

    /// Forgets the hubs that no spoke leads to.
    pub(crate) fn sweep(&mut self) {
        for (id, Hub { members, .. }) in self.hubs.extract_if(|_, hub| hub.sources.is_empty()) {
            members.iter().for_each(|member| _ = self.of_member.get_mut(member).map(|ids| ids.retain(|&it| it != id)));
            self.ids.remove(&members);
        }
    }

    pub(crate) fn spokes(&self, from: Node) -> &[Spoke] {
        self.spokes.get(&from).map_or(&[], Vec::as_slice)
    }

    /// Those of an entity's spokes that lead to another.
    pub(crate) fn between(&self, from: Node, to: Node) -> impl Iterator<Item = &Spoke> {
        self.spokes(from).iter().filter(move |spoke| self.members(spoke.hub).binary_search(&to).is_ok())
    }

    pub(crate) fn members(&self, hub: HubId) -> &[Node] {
        self.hubs.get(&hub).map_or(&[], |hub| &hub.members)
    }

    pub(crate) fn sources(&self, hub: HubId) -> impl Iterator<Item = Node> {
        self.hubs.get(&hub).into_iter().flat_map(|hub| hub.sources.iter().copied())
    }

    pub(crate) fn having(&self, member: Node) -> &[HubId] {
        self.of_member.get(&member).map_or(&[], Vec::as_slice)
    }

    /// The resources and scopes that somebody can take control of. A ring of them does not keep itself up.
    pub(crate) fn controlled(&self, graph: &Graph) -> HashSet<Node> {
        let is_entered = |hub: &Hub| hub.sources.iter().any(|&source| graph.control(source).is_none());
        let mut waiting: Vec<_> = self.hubs.iter().filter(|(_, hub)| is_entered(hub)).map(|(&id, _)| id).collect();
        let (mut seen, mut controlled): (HashSet<_>, _) = (waiting.iter().copied().collect(), HashSet::default());
        while let Some(hub) = waiting.pop() {
            for &member in self.members(hub).iter().filter(|&&member| graph.control(member).is_some()) {
                if controlled.insert(member) {
                    waiting.extend(self.spokes(member).iter().map(|spoke| spoke.hub).filter(|&hub| seen.insert(hub)));
                }
            }
        }
        controlled
    }
}
