//! All that can get to some grants, ranked, counted and read by the page. Origins times grants is never built.
//!
//! Each origin has the set of holders that it gets to. Origins that go the same way, as the members of a group do,
//! share one set. Routes are found only for the page that is read.

mod ways;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools as _;
use roaring::RoaringBitmap;
use selvage_authority::Level;
use selvage_domain::{Assurance, EntityId, EntityType};

use self::ways::{Best, Holder, Row, Ways, assurance_of, destination_of};
use crate::graph::{Leg, Node};
use crate::network::Direction;
use crate::search::Search;
use crate::upstream::Upstream;
use crate::{Access, Estate, Grant, Inquiry};

/// Where an item stands in the list: its origin's rank, and its key.
pub type Position = (u8, [EntityId; 3]);

/// What [`Estate::access_for`] lists, with the most important origins first. It stands for the estate as it was when it
/// was made.
pub struct Audience {
    /// By id. A set holds places in this list.
    holders: Vec<Holder>,
    /// By rank and id. Those with nothing to list are left out.
    pub origins: Vec<Origin>,
    sets: Vec<RoaringBitmap>,
    wanted: Option<Assurance>,
    pub total: usize,
    /// Those of every entity on any route.
    pub source_systems: BTreeSet<Arc<str>>,
}

pub struct Origin {
    pub id: EntityId,
    /// Outsiders come first. Then it goes by the level, the assurance and the plainness of its best way.
    pub rank: u8,
    pub ways: usize,
    /// The highest level that rests on nothing.
    pub sure_level: Option<Level>,
    pub is_person: bool,
    /// It is no person or workload, and another origin surely acts through it.
    pub is_intermediate: bool,
    node: Node,
    best: Row,
    /// The set of the holders that it gets to with the assurance that is wanted, or a better one.
    reached: usize,
    /// The set of those that it gets to with a better one.
    surpassed: usize,
    /// Set when it gains by escalation. Then these stand in for the two sets, as few of its ways are worth listing.
    chosen: Option<Arc<[Row]>>,
}

impl Audience {
    /// With `wanted`, only the access that has exactly this assurance.
    pub fn of(estate: &Estate, inquiry: &Inquiry<'_>, grants: Vec<Grant>, wanted: Option<Assurance>) -> Self {
        let (graph, holders) = (&estate.graph, Holder::all(estate, inquiry, grants));
        let upstream = Upstream::of(estate, holders.iter().map(|holder| holder.node).collect());
        let mut sets = vec![RoaringBitmap::new()];
        let is_enough = |assurance| wanted.is_none_or(|wanted| assurance >= wanted);
        let is_better = |assurance| wanted.is_some_and(|wanted| assurance > wanted);
        let [reached, surpassed] = [&is_enough as &dyn Fn(Assurance) -> bool, &is_better]
            .map(|passes| upstream.sets(&|step| passes(step.assurance()) && step.escalation().is_none(), &mut sets));

        let (ways, mut known) = (Ways::of(&upstream, &holders, wanted), HashMap::new());
        let mut origin = |place: usize, node: Node| {
            // Nothing is listed for being able to act as itself.
            let itself = holders.get(place).and_then(|it| Some((place, it.grants.iter().position(Option::is_none)?)));
            let weigh = |(reach, itself): &(_, Option<Row>)| {
                let listed = ways.listed(reach);
                let own = listed.iter().filter(|(row, _)| Some(*row) != *itself);
                let chosen = ways.gains_by_escalation(reach).then(|| own.clone().map(|(row, _)| *row).collect());
                Some((Best::among(own.clone())?, own.count(), chosen))
            };
            let (best, ways, chosen) = known.entry((ways.reaches[place], itself)).or_insert_with_key(weigh).clone()?;
            let is_outsider = graph.reading(node).is_some_and(|reading| reading.is_outsider);
            Some(Origin {
                id: graph.id(node),
                rank: best.rank + if is_outsider { 0 } else { u8::MAX / 2 },
                ways,
                sure_level: best.sure_level,
                is_person: graph.facts(node).is_some_and(|facts| facts.entity_type == EntityType::HumanIdentity),
                is_intermediate: false,
                node,
                best: best.row,
                reached: reached[place],
                surpassed: surpassed[place],
                chosen,
            })
        };
        let nodes = upstream.nodes.iter().enumerate();
        let listed = nodes.map(|(place, node)| origin(place, node.filter(|&it| graph.control(it).is_none())?));
        let mut listed = listed.collect_vec();
        let acts = |node| {
            graph
                .facts(node)
                .is_some_and(|it| matches!(it.entity_type, EntityType::HumanIdentity | EntityType::Workload))
        };
        let is_actor = |place: usize| listed[place].as_ref().is_some_and(|origin| acts(origin.node));
        let is_claimed = |place: usize| listed[place].as_ref().is_some_and(|it| !estate.is_unclaimed(it.node));
        for place in upstream.acted_through(&is_claimed, &is_actor) {
            listed[place].iter_mut().for_each(|origin| origin.is_intermediate = true);
        }

        let origins = listed.into_iter().flatten().sorted_unstable_by_key(|it| (it.rank, it.id)).collect_vec();
        let systems = upstream.nodes.iter().flatten().filter_map(|&node| graph.facts(node)).map(|it| it.system.clone());
        let total = origins.iter().map(|origin| origin.ways).sum();
        Self { holders, origins, sets, wanted, total, source_systems: systems.collect() }
    }

    /// The first `limit` that come after a position, each with its origin's rank.
    pub fn page(&self, estate: &Estate, after: Option<Position>, limit: usize) -> Vec<(u8, Access)> {
        let first =
            self.origins.partition_point(|it| after.is_some_and(|(rank, [id, ..])| (it.rank, it.id) < (rank, id)));
        let rows = self.origins[first..].iter().flat_map(|origin| {
            let after = after.map(|(_, key)| key).filter(|[id, ..]| *id == origin.id);
            self.rows(origin, after).map(move |row| (origin, row))
        });
        let rows = rows.take(limit).collect_vec();
        rows.iter().map(|(origin, _)| origin.rank).zip(self.trace(estate, &rows)).collect()
    }

    /// The most important way of each.
    pub fn best_ways(&self, estate: &Estate, origins: &[&Origin]) -> Vec<Access> {
        self.trace(estate, &origins.iter().map(|&origin| (origin, origin.best)).collect_vec())
    }

    /// One search serves all the routes from an origin, or all those to a holder.
    fn trace(&self, estate: &Estate, rows: &[(&Origin, Row)]) -> Vec<Access> {
        let is_forward = rows.iter().unique_by(|it| it.0.id).count() <= rows.iter().unique_by(|it| it.1.0).count();
        let direction = if is_forward { Direction::Forward } else { Direction::Backward };
        let ends = |&(origin, (holder, _)): &(&Origin, Row)| match is_forward {
            true => (origin.node, self.holders[holder].node),
            false => (self.holders[holder].node, origin.node),
        };
        let mut routes = HashMap::new();
        for (root, others) in rows.iter().map(ends).dedup().into_group_map() {
            let search = Search::run(estate.network(), root, Leg::Route, direction);
            routes.extend(others.into_iter().map(|it| ((root, it), Arc::new(search.route(it)))));
        }
        let access = |row @ &(origin, (holder, grant)): &(&Origin, Row)| Access {
            route: Arc::clone(&routes[&ends(row)]),
            grant: self.holders[holder].grants[grant].clone(),
            unresolved: estate.is_unclaimed(origin.node),
        };
        rows.iter().map(access).collect()
    }

    fn rows<'a>(&'a self, origin: &'a Origin, after: Option<[EntityId; 3]>) -> impl Iterator<Item = Row> {
        let is_past =
            move |holder: &Holder, grant: &_| Some([origin.id, holder.id, destination_of(grant, holder.id)]) <= after;
        let chosen = origin.chosen.iter().flat_map(|rows| rows.iter().copied());
        let chosen =
            chosen.filter(move |&(holder, grant)| !is_past(&self.holders[holder], &self.holders[holder].grants[grant]));
        let reached = &self.sets[if origin.chosen.is_some() { 0 } else { origin.reached }];
        chosen.chain(reached.iter().flat_map(move |place| {
            let holder = &self.holders[place as usize];
            let is_surpassed = self.sets[origin.surpassed].contains(place);
            let is_wanted = move |own| self.wanted.is_none_or(|it| own == it || (own > it && !is_surpassed));
            let grants = holder.grants.iter().enumerate().skip(holder.grants.partition_point(|it| is_past(holder, it)));
            grants
                .filter(move |(_, grant)| is_wanted(assurance_of(grant)) && (grant.is_some() || origin.id != holder.id))
                .map(move |(grant, _)| (place as usize, grant))
        }))
    }
}
