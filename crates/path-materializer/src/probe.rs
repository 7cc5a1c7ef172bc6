//! Narrow questions about one holder or one origin, for callers that keep their own conclusions up to date.

use crate::network::{Direction, Network};
use crate::offers::{Chain, Offers};
use itertools::Itertools;
use selvage_authority::linking::Record;
use selvage_authority::{Controls, Question};
use selvage_domain::{Entity, EntityId};
use selvage_systems::SYSTEMS;

use crate::graph::Leg;

use crate::search::Search;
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
        let Some(holder) = self.graph.find(holder) else { return Vec::new() };
        let (on, question) = match probe {
            Probe::Admin => (None, Question::default()),
            Probe::Action(on, action) => (Some(on), Question { action: Some(action), ..Question::default() }),
            Probe::Target(on, target) => (Some(on), Question { address: Some(&target.0), ..Question::default() }),
        };
        let is_admin = |chain: &Chain<'_>| {
            self.graph.facts(chain.permission).and_then(|it| it.own_permit()).is_some_and(|it| it.admin)
        };
        let offers = Offers::of(&self.graph, holder);
        let is_chosen =
            |chain: &Chain<'_>| on.map_or_else(|| is_admin(chain), |on| self.graph.id(chain.destination) == on);
        let chosen = offers
            .chains
            .iter()
            .filter(|chain| is_chosen(chain))
            .map(|chain| self.graph.id(chain.destination))
            .collect_vec();
        let mut grants =
            if chosen.is_empty() { Vec::new() } else { offers.grants(&question, &self.around(), is_chosen) };
        grants.retain(|grant| chosen.contains(&grant.destination_id));
        grants
    }

    /// For each target, the holder's grants narrowed to it, as `who_can` has them.
    #[doc(hidden)]
    pub fn probe_each(&self, holder: EntityId, targets: &[&Target]) -> Vec<Vec<Grant>> {
        let Some(holder) = self.graph.find(holder).filter(|_| !targets.is_empty()) else { return Vec::new() };
        let (offers, around) = (Offers::of(&self.graph, holder), self.around());
        let hearings = offers.systems().into_iter().map(|it| (it, offers.hearing(it, &around, |_| true))).collect_vec();
        let narrowed = |target: &&Target| {
            let hearing = hearings.iter().find(|(system, _)| *system == target.0.system);
            hearing
                .map(|(_, it)| it.grants(&Question { address: Some(&target.0), ..Question::default() }))
                .unwrap_or_default()
        };
        targets.iter().map(narrowed).collect()
    }

    /// The best route from a live entity to each wanted entity that it gets to, itself included. Sorted by their ids.
    pub fn routes_from(&self, origin: EntityId, wanted: impl Fn(EntityId) -> bool) -> Vec<Route> {
        self.routes_in(self.network(), origin, wanted)
    }

    /// The same without the steps that give only what some code chooses to do.
    #[doc(hidden)]
    pub fn own_routes_from(&self, origin: EntityId, wanted: impl Fn(EntityId) -> bool) -> Vec<Route> {
        self.routes_in(Network { follows_code: false, ..self.network() }, origin, wanted)
    }

    /// Either of those, without the origin's edges and links to some entities.
    #[doc(hidden)]
    pub fn routes_avoiding(
        &self,
        (origin, avoided): (EntityId, &[EntityId]),
        follows_code: bool,
        wanted: &dyn Fn(EntityId) -> bool,
    ) -> Vec<Route> {
        let avoided = avoided.iter().filter_map(|&id| self.graph.find(id)).collect_vec();
        let shut = self.graph.find(origin).map(|from| (from, avoided.as_slice()));
        self.routes_in(Network { follows_code, shut, ..self.network() }, origin, wanted)
    }

    /// The same as [`Estate::routes_from`] for an origin that calls none of some workloads.
    #[doc(hidden)]
    pub fn routes_around(
        &self,
        origin: EntityId,
        is_uncalled: &dyn Fn(EntityId) -> bool,
        wanted: &dyn Fn(EntityId) -> bool,
    ) -> Vec<Route> {
        self.routes_without((origin, &[]), is_uncalled, true, wanted)
    }

    /// [`Estate::routes_avoiding`] and [`Estate::routes_around`] at once.
    #[doc(hidden)]
    pub fn routes_without(
        &self,
        (origin, avoided): (EntityId, &[EntityId]),
        is_uncalled: &dyn Fn(EntityId) -> bool,
        follows_code: bool,
        wanted: &dyn Fn(EntityId) -> bool,
    ) -> Vec<Route> {
        let avoided = avoided.iter().filter_map(|&id| self.graph.find(id)).collect_vec();
        let shut = self.graph.find(origin).map(|from| (from, avoided.as_slice()));
        let is_uncalled = |node| is_uncalled(self.graph.id(node));
        self.routes_in(Network { follows_code, shut, uncalled: Some(&is_uncalled), ..self.network() }, origin, wanted)
    }

    /// The best route to a live entity from each that gets there without escalation. Sorted by their ids.
    #[doc(hidden)]
    pub fn plain_routes_to(&self, id: EntityId) -> Vec<Route> {
        let Some(end) = self.live_node(id) else { return Vec::new() };
        let search = Search::run(self.network(), end, Leg::Route, Direction::Backward);
        search.found().filter_map(|origin| search.plain_route(origin)).sorted_by_key(|it| it.origin_id).collect()
    }

    /// The rights by which a workload is called or changed, and what they are on.
    #[doc(hidden)]
    pub fn controls(&self, workload: &Entity) -> (Option<Target>, Controls) {
        let (record, around) = (Record::new(workload), self.around());
        let mut controls = SYSTEMS.iter().find_map(|system| system.controls(&record, &around)).unwrap_or_default();
        (controls.address.take().map(Target), controls)
    }

    fn routes_in(&self, network: Network<'_>, origin: EntityId, wanted: impl Fn(EntityId) -> bool) -> Vec<Route> {
        let Some(origin) = self.live_node(origin) else { return Vec::new() };
        let search = Search::run(network, origin, Leg::Route, Direction::Forward);
        let ends = search.found().filter(|&node| wanted(self.graph.id(node)));
        ends.sorted_unstable_by_key(|&end| self.graph.id(end)).map(|end| search.best_route(end)).collect()
    }

    /// A live entity and all that it has a route to, in no order.
    #[doc(hidden)]
    pub fn downstream_of(&self, id: EntityId) -> Vec<EntityId> {
        self.network().downstream(self.live_node(id)).into_iter().map(|node| self.graph.id(node)).collect()
    }

    /// The entities and all that have a route to one of them, in no order.
    pub fn upstream_of(&self, ids: impl IntoIterator<Item = EntityId>) -> Vec<EntityId> {
        let seeds = ids.into_iter().filter_map(|id| self.graph.find(id));
        self.network().upstream(seeds).into_iter().map(|node| self.graph.id(node)).collect()
    }
}
