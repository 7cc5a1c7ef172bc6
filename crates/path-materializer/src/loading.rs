//! What an estate that is loaded on demand says about the part of the graph that it still needs.

use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Reading, Surroundings, shelf};
use selvage_domain::{Entity, EntityId};
use selvage_systems::SYSTEMS;

use crate::graph::Leg;
use crate::lookups::{Need, Needs};
use crate::network::Direction;
use crate::{Estate, Step, Target};

/// Where a store files an entity, so that a [`Need`] finds it.
#[doc(hidden)]
pub fn shelves(entity: &Entity) -> [Option<String>; 3] {
    let reading = entity.is_live().then(|| selvage_systems::read(&selvage_authority::linking::Record::new(entity)));
    let keys = reading.flatten().map(|reading| reading.keys).unwrap_or_default();
    let mut shelves = keys.iter().map(|key| shelf(key).to_owned()).unique();
    [shelves.next(), shelves.next(), shelves.next()]
}

#[doc(hidden)]
impl Estate {
    /// An estate that notes what its systems look up.
    pub fn on_demand() -> Self {
        let mut estate = Self::default();
        estate.needs = Needs::noted();
        estate
    }

    /// Call it before anything is staged.
    pub fn ignore_escalation(&mut self) {
        self.passages_mut().ignores_escalation = true;
    }

    /// What has been looked up since the last call, whether it was there or not.
    pub fn take_needs(&self) -> Vec<Need> {
        self.needs.take()
    }

    pub fn reading(&self, id: EntityId) -> Option<&Reading> {
        self.graph.reading(self.graph.find(id)?)
    }

    /// The open steps of routes that leave an entity. Of those to one entity, an escalation comes last.
    pub fn steps_from(&self, id: EntityId) -> Vec<Arc<Step>> {
        let (Some(node), network) = (self.graph.find(id), self.network()) else { return Vec::new() };
        let own = network.neighbours(node, Leg::Route, Direction::Forward).into_iter().map(|(_, step)| step);
        let shared = network.all_through_hubs(node).filter(|&(to, _)| to != node);
        let shared = shared.map(|(to, step)| Step::towards(step, self.graph.id(to)));
        own.chain(shared).collect()
    }

    /// The entities that an open step leads to from one of these.
    pub fn next_after(&self, ids: &[EntityId]) -> Vec<EntityId> {
        self.beside(ids, Direction::Forward)
    }

    /// The entities that have an open step to one of these.
    pub fn next_before(&self, ids: &[EntityId]) -> Vec<EntityId> {
        self.beside(ids, Direction::Backward)
    }

    /// For the steps to these entities that no edge or link offers: who may have one, and what grants would give one.
    pub fn entrances_to(&self, ids: &[EntityId]) -> (Vec<EntityId>, Vec<(Target, Vec<String>)>) {
        let (around, escalates) = (self.around(), !self.passages().ignores_escalation);
        let entrances = ids.iter().filter_map(|&id| self.reading(id)).flat_map(|reading| {
            let escalators = escalates.then(|| reading.system.escalators(reading, &around));
            escalators.into_iter().flatten().chain(SYSTEMS.iter().map(|it| it.entrance_to(reading, &around)))
        });
        let (keys, needs): (Vec<_>, Vec<_>) = entrances.map(|entrance| (entrance.callers, entrance.needs)).unzip();
        let callers = keys.iter().flatten().unique().flat_map(|key| around.under(key)).map(|known| known.id);
        let needs = needs.into_iter().flatten().unique_by(|(it, actions)| (it.text.clone(), actions.clone()));
        (callers.collect(), needs.map(|(address, actions)| (Target(address), actions)).collect())
    }

    /// Whether it is a resource or scope that an escalation could lead to.
    pub fn is_controllable(&self, id: EntityId) -> bool {
        self.graph.find(id).is_some_and(|node| self.graph.control(node).is_some())
    }

    fn beside(&self, ids: &[EntityId], direction: Direction) -> Vec<EntityId> {
        let (network, mut spent, mut found) = (self.network(), Default::default(), Vec::new());
        for node in ids.iter().filter_map(|&id| self.graph.find(id)) {
            found.extend(network.neighbours(node, Leg::Route, direction).into_iter().map(|(next, _)| next));
            found.extend(network.through_hubs(node, direction, &mut spent, |_| true).into_iter().map(|(next, _)| next));
        }
        found.into_iter().unique().map(|node| self.graph.id(node)).collect()
    }

    /// False for a permission that surely gives none of the actions on the target.
    pub fn may_give(&self, permission: EntityId, target: &Target, actions: &[String]) -> bool {
        let permit = self.graph.find(permission).and_then(|node| self.graph.facts(node)?.own_permit());
        actions.is_empty() || permit.is_none_or(|permit| target.0.system.may_give(permit, actions))
    }
}
