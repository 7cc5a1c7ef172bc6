//! Narrow questions about one holder or one origin, for callers that keep their own conclusions up to date.

use itertools::Itertools;
use selvage_domain::EntityId;

use crate::grants::grants_of;
use crate::graph::Leg;
use crate::rights::Focus;
use crate::search::{Direction, Search, closure};
use crate::{Estate, Grant, Route, Target};

/// Which part of a holder's grants is asked about.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Probe<'a> {
    /// What the permissions marked `admin` give.
    Admin,
    /// One action on one destination.
    Action(EntityId, &'a str),
    /// What the grant on a pattern or scope gives on one resource that it covers.
    Target(EntityId, &'a Target),
}

impl Estate {
    /// The holder's grants with only the chains and actions that answer the probe. Sorted by destination.
    pub fn probe(&self, holder: EntityId, probe: Probe<'_>) -> Vec<Grant> {
        let focus = match probe {
            Probe::Admin => Some(Focus { admin: true, ..Focus::default() }),
            Probe::Action(on, action) => {
                self.focus_on(on, Focus { action: Some(action.to_owned()), ..Focus::default() })
            }
            Probe::Target(on, target) => self.focus_on(on, target.focus()),
        };
        let grants = self.graph.find(holder).zip(focus).map(|(holder, focus)| grants_of(&self.graph, holder, &focus));
        grants.into_iter().flatten().map(|(_, grant)| grant).sorted_by_key(|grant| grant.destination_id).collect()
    }

    /// The best route from a live entity to each wanted entity that it gets to, itself included. Sorted by their ids.
    pub fn routes_from(&self, origin: EntityId, wanted: impl Fn(EntityId) -> bool) -> Vec<Route> {
        let Some(origin) = self.graph.find(origin).filter(|&node| self.graph.facts(node).is_some()) else {
            return Vec::new();
        };
        let search = Search::run(&self.graph, origin, Leg::Route, Direction::Forward);
        let ends = search.found().filter(|&node| wanted(self.graph.id(node)));
        ends.map(|end| search.route(&self.graph, end)).sorted_by_key(|route| route.holder_id).collect()
    }

    /// The entities and all that have a route to one of them, in no order.
    pub fn upstream_of(&self, ids: impl IntoIterator<Item = EntityId>) -> Vec<EntityId> {
        let seeds = ids.into_iter().filter_map(|id| self.graph.find(id));
        closure(seeds, |node| self.graph.sources(node, Leg::Route))
            .into_iter()
            .map(|node| self.graph.id(node))
            .collect()
    }

    fn focus_on(&self, destination: EntityId, focus: Focus) -> Option<Focus> {
        Some(Focus { destination: Some(self.graph.find(destination)?), ..focus })
    }
}
