//! Keeps a tenant's routes and grants in step with its graph.

use std::collections::BTreeSet;
use std::iter::zip;
use std::mem::take;
use std::sync::Arc;

use selvage_authority::Question;
use selvage_domain::{EntityId, EntityType};

use crate::cores::{BATCH, on_all_cores};
use crate::graph::{Leg, Node};
use crate::halves::Halves;
use crate::lookups::Readers;
use crate::network::Direction;
use crate::offers::Offers;
use crate::search::Search;
use crate::{Estate, Grant, HolderSize, PathChanges, Route};

/// Stage any number of changes on its [`Estate`], then [`settle`](Self::settle). A full run is everything staged on a
/// new one. The getters answer as of the last `settle`.
#[derive(Debug, Clone, Default)]
pub struct Materializer {
    estate: Estate,
    /// By workload and holder. Only routes to a holder with a grant are kept.
    routes: Halves<Route>,
    /// By holder and destination.
    grants: Halves<Grant>,
    live_paths: u64,
    revisited: Revisited,
    /// The holders whose grants rest on what is under each key.
    readers: Readers<Node>,
}

/// What one `settle` had to look at again, whether or not a half changed. Each list is in no order.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Revisited {
    /// A chain of theirs may differ.
    pub holders: Vec<EntityId>,
    /// Entities of any type from which a route may differ.
    pub origins: Vec<EntityId>,
    /// Something that is filed under each came, went or changed.
    #[doc(hidden)]
    pub keys: Vec<String>,
    /// The entities whose own steps may differ, but for live workloads.
    #[doc(hidden)]
    pub stepping: Vec<EntityId>,
}

impl Materializer {
    pub fn estate(&self) -> &Estate {
        &self.estate
    }

    pub fn estate_mut(&mut self) -> &mut Estate {
        &mut self.estate
    }

    /// Derives again the grants of the holders, and the routes of the workloads, that lead to something staged.
    pub fn settle(&mut self) -> PathChanges {
        let mut changes = PathChanges::default();
        let touched = take(&mut self.estate.touched);
        let mut rerouted = touched.routes;
        self.revisited = Revisited::default();
        self.estate.network();
        rerouted.extend(take(&mut self.estate.passages_mut().changed));
        let recontrolled = take(&mut self.estate.passages_mut().recontrolled);
        let graph = &self.estate.graph;
        let can_step = |node: &Node| {
            let types = [EntityType::Workload, EntityType::Permission, EntityType::Resource];
            graph.facts(*node).is_none_or(|facts| !types.contains(&facts.entity_type))
        };
        self.revisited.stepping.extend(rerouted.iter().copied().filter(can_step).map(|node| graph.id(node)));
        let mut holders = self.estate.graph.holders_above(touched.grants);
        holders.extend(self.readers.take(&touched.keys).into_iter().chain(recontrolled));
        self.revisited.keys.extend(touched.keys);
        for batch in Vec::from_iter(holders).chunks(BATCH) {
            for (&holder, (grants, keys)) in zip(batch, on_all_cores(batch, |&holder| self.derive_grants(holder))) {
                self.revisited.holders.push(graph.id(holder));
                self.readers.note(&holder, keys);
                rerouted.extend((grants.is_empty() != (self.grants.count_from(holder) == 0)).then_some(holder));
                self.grants.replace(graph, holder, grants, &mut changes.grants);
            }
        }
        // Searching the new graph is enough: the first broken step of an old route starts at a touched entity, and the
        // steps before it still stand.
        for batch in Vec::from_iter(self.estate.network().upstream(rerouted)).chunks(BATCH) {
            for (&origin, routes) in zip(batch, on_all_cores(batch, |&origin| self.derive_routes(origin))) {
                self.revisited.origins.push(graph.id(origin));
                self.routes.replace(graph, origin, routes, &mut changes.routes);
            }
        }
        changes.routes.sort_unstable_by_key(|change| change.key);
        changes.grants.sort_unstable_by_key(|change| change.key);
        self.count(&mut changes);
        changes
    }

    /// By destination, and with the keys that they rest on.
    fn derive_grants(&self, holder: Node) -> (Vec<(Node, Grant)>, Vec<Box<str>>) {
        let graph = &self.estate.graph;
        let has_any = [Leg::Role, Leg::Permission].into_iter().any(|leg| graph.targets(holder, leg).next().is_some());
        let may_be_admitted = graph.reading(holder).is_some_and(|reading| reading.is_principal);
        let around = self.estate.around();
        let mut grants = Vec::new();
        if (has_any || may_be_admitted || self.estate.passages().controlled.contains(&holder)) && graph.can_hold(holder)
        {
            let all = Offers::of(graph, holder).grants(&Question::default(), &around, |_| true).into_iter();
            grants.extend(all.filter_map(|grant| Some((graph.find(grant.destination_id)?, grant))));
        }
        (grants, around.take_keys().collect())
    }

    /// Those to store, by holder.
    fn derive_routes(&self, node: Node) -> Vec<(Node, Route)> {
        let graph = &self.estate.graph;
        let mut routes = Vec::new();
        if graph.facts(node).is_some_and(|facts| facts.entity_type == EntityType::Workload) {
            let search = Search::run(self.estate.network(), node, Leg::Route, Direction::Forward);
            let holders = search.found().filter(|&holder| self.grants.count_from(holder) > 0);
            let (stored, others): (Vec<_>, Vec<_>) = holders.partition(|&holder| search.is_stored(holder));
            let route = |holder| (holder, Route { has_more: !others.is_empty(), ..search.route(holder) });
            routes.extend(stored.into_iter().map(route));
        }
        routes
    }

    fn count(&mut self, changes: &mut PathChanges) {
        let holders = changes.routes.iter().map(|change| change.key.1);
        let holders: BTreeSet<_> = holders.chain(changes.grants.iter().map(|change| change.key.0)).collect();
        changes.holders = holders.into_iter().map(|holder| (holder, self.size_of(holder))).collect();
        let (opened, closed) = changes.opened_and_closed();
        self.live_paths = self.live_paths + opened - closed;
        changes.live_paths = self.live_paths;
    }

    pub fn revisited(&self) -> &Revisited {
        &self.revisited
    }

    pub fn live_paths(&self) -> u64 {
        self.live_paths
    }

    fn size_of(&self, holder: EntityId) -> HolderSize {
        let size = |node| HolderSize { routes: self.routes.count_to(node), grants: self.grants.count_from(node) };
        self.node(holder).map(size).unwrap_or_default()
    }

    /// Sorted by holder.
    pub fn routes_of(&self, workload: EntityId) -> Vec<Arc<Route>> {
        self.node(workload).map(|node| self.routes.starting_at(&self.estate.graph, node)).unwrap_or_default()
    }

    /// Sorted by workload.
    pub fn routes_to(&self, holder: EntityId) -> Vec<Arc<Route>> {
        self.node(holder).map(|node| self.routes.ending_at(&self.estate.graph, node)).unwrap_or_default()
    }

    /// Sorted by destination.
    pub fn grants_of(&self, holder: EntityId) -> Vec<Arc<Grant>> {
        self.node(holder).map(|node| self.grants.starting_at(&self.estate.graph, node)).unwrap_or_default()
    }

    /// Sorted by holder.
    pub fn grants_on(&self, destination: EntityId) -> Vec<Arc<Grant>> {
        self.node(destination).map(|node| self.grants.ending_at(&self.estate.graph, node)).unwrap_or_default()
    }

    fn node(&self, id: EntityId) -> Option<Node> {
        self.estate.graph.find(id)
    }
}
