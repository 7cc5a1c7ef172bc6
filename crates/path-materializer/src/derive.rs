//! The halves that start at one entity.

use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::Question;
use selvage_domain::EntityType;

use crate::graph::{Leg, Node};
use crate::halves::Derived;
use crate::network::Direction;
use crate::offers::Offers;
use crate::search::Search;
use crate::{Estate, Grant, Route};

impl Estate {
    /// With the keys that they rest on.
    pub(crate) fn derive_grants(&self, holder: Node) -> (Derived<Grant>, Vec<Box<str>>) {
        let graph = &self.graph;
        let has_any = [Leg::Role, Leg::Permission].into_iter().any(|leg| graph.targets(holder, leg).next().is_some());
        let may_be_admitted = graph.reading(holder).is_some_and(|reading| reading.is_principal);
        let (around, mut grants) = (self.around(), Vec::new());
        if (has_any || may_be_admitted || self.passages().controlled.contains(&holder)) && graph.can_hold(holder) {
            let all = Offers::of(graph, holder).grants(&Question::default(), &around, |_| true).into_iter();
            grants.extend(all.filter_map(|grant| Some((graph.find(grant.destination_id)?, Arc::new(grant)))));
        }
        grants.sort_unstable_by_key(|(destination, _)| *destination);
        (grants, around.take_keys().collect())
    }

    /// Those to store.
    pub(crate) fn derive_routes(&self, node: Node, has_grants: impl Fn(Node) -> bool) -> Derived<Route> {
        if self.graph.facts(node).is_none_or(|facts| facts.entity_type != EntityType::Workload) {
            return Vec::new();
        }
        let search = Search::run(self.network(), node, Leg::Route, Direction::Forward);
        let holders = search.found().filter(|&holder| has_grants(holder));
        let (stored, others): (Vec<_>, Vec<_>) = holders.partition(|&holder| search.is_stored(holder));
        let route = |holder| (holder, Arc::new(Route { has_more: !others.is_empty(), ..search.route(holder) }));
        stored.into_iter().sorted_unstable().map(route).collect()
    }
}
