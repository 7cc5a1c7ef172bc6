//! Keeps a tenant's routes and grants in step with its graph.

use std::collections::BTreeSet;
use std::iter::zip;
use std::mem::take;
use std::sync::Arc;

use selvage_domain::{EntityId, EntityType};

use crate::cores::{BATCH, on_all_cores};
use crate::graph::Node;
use crate::halves::Halves;
use crate::lookups::Readers;
use crate::resume::Resumed;
use crate::{Estate, Grant, HolderSize, PathChanges, Route, Salt};

/// Stage any number of changes on its [`Estate`], then [`settle`](Self::settle). A full run is everything staged on a
/// new one. The getters answer as of the last `settle`.
#[derive(Debug, Clone, Default)]
pub struct Materializer {
    pub(crate) estate: Estate,
    /// By workload and holder. Only routes to a holder with a grant are kept.
    pub(crate) routes: Halves<Route>,
    /// By holder and destination.
    pub(crate) grants: Halves<Grant>,
    pub(crate) live_paths: u64,
    pub(crate) revisited: Revisited,
    /// The holders whose grants rest on what is under each key.
    pub(crate) readers: Readers<Node>,
    pub(crate) salt: Salt,
    pub(crate) resumed: Arc<Resumed>,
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
            let derived = on_all_cores(batch, |&holder| {
                let (grants, keys) = self.estate.derive_grants(holder);
                self.grants.compare(holder, &grants, self.salt, &|it| self.resumed.grants(it));
                (grants, keys)
            });
            for (&holder, (grants, keys)) in zip(batch, derived) {
                self.revisited.holders.push(graph.id(holder));
                self.readers.note(&holder, keys);
                rerouted.extend((grants.is_empty() == self.grants.has_from(holder)).then_some(holder));
                self.grants.replace(graph, holder, grants, &mut changes.grants);
            }
        }
        // Searching the new graph is enough: the first broken step of an old route starts at a touched entity, and the
        // steps before it still stand.
        for batch in Vec::from_iter(self.estate.network().upstream(rerouted)).chunks(BATCH) {
            let derived = on_all_cores(batch, |&origin| {
                let routes = self.estate.derive_routes(origin, |holder| self.grants.has_from(holder));
                self.routes.compare(origin, &routes, self.salt, &|it| self.resumed.routes(it));
                routes
            });
            for (&origin, routes) in zip(batch, derived) {
                self.revisited.origins.push(graph.id(origin));
                self.routes.replace(graph, origin, routes, &mut changes.routes);
            }
        }
        changes.routes.sort_unstable_by_key(|change| change.key);
        changes.grants.sort_unstable_by_key(|change| change.key);
        self.count(&mut changes);
        changes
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
        let routes = |node| self.routes.starting_at(&self.estate.graph, node, &|it| self.resumed.routes(it));
        self.node(workload).map(routes).unwrap_or_default()
    }

    /// Sorted by workload.
    pub fn routes_to(&self, holder: EntityId) -> Vec<Arc<Route>> {
        let routes = |node| self.routes.ending_at(&self.estate.graph, node, &|it| self.resumed.routes(it));
        self.node(holder).map(routes).unwrap_or_default()
    }

    /// Sorted by destination.
    pub fn grants_of(&self, holder: EntityId) -> Vec<Arc<Grant>> {
        let grants = |node| self.grants.starting_at(&self.estate.graph, node, &|it| self.resumed.grants(it));
        self.node(holder).map(grants).unwrap_or_default()
    }

    /// Sorted by holder.
    pub fn grants_on(&self, destination: EntityId) -> Vec<Arc<Grant>> {
        let grants = |node| self.grants.ending_at(&self.estate.graph, node, &|it| self.resumed.grants(it));
        self.node(destination).map(grants).unwrap_or_default()
    }

    /// The holders of those, which takes no deriving.
    #[doc(hidden)]
    pub fn holders_on(&self, destination: EntityId) -> impl Iterator<Item = EntityId> {
        let graph = &self.estate.graph;
        self.node(destination).into_iter().flat_map(|node| self.grants.starts_of(graph, node)).map(|it| graph.id(it))
    }

    fn node(&self, id: EntityId) -> Option<Node> {
        self.estate.graph.find(id)
    }
}
