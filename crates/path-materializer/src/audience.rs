//! All that can get to some grants, counted and read by the page. Origins times grants is never built.
//!
//! Each origin has the set of holders that it gets to. Origins that go the same way, as the members of a group do,
//! share one set. Routes are found only for the page that is read.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools as _;
use roaring::RoaringBitmap;
use selvage_domain::{Assurance, EntityId};

use crate::graph::{Leg, Node};
use crate::network::Direction;
use crate::search::Search;
use crate::surplus::{Way, worth_listing};
use crate::upstream::Upstream;
use crate::{Access, Estate, Grant, Inquiry, Step};

const FLOORS: [Assurance; 3] = [Assurance::Configured, Assurance::Conditional, Assurance::Inferred];

/// The places of a holder and of one of its grants.
type Rows = Arc<[(usize, usize)]>;

/// What [`Estate::access_for`] lists, in the same order. It stands for the estate as it was when it was made.
#[doc(hidden)]
pub struct Audience {
    /// By id. A set holds places in this list.
    holders: Vec<Holder>,
    /// By id. Those with nothing to list are left out.
    origins: Vec<Origin>,
    sets: Vec<RoaringBitmap>,
    wanted: Option<Assurance>,
    pub total: usize,
    /// Those of every entity on any route.
    pub source_systems: BTreeSet<Arc<str>>,
}

struct Holder {
    id: EntityId,
    node: Node,
    /// By destination. `None` stands for acting as the holder.
    grants: Vec<Option<Arc<Grant>>>,
}

struct Origin {
    id: EntityId,
    node: Node,
    /// The set of the holders that it gets to with the assurance that is wanted, or a better one.
    reached: usize,
    /// The set of those that it gets to with a better one.
    surpassed: usize,
    /// Set when it gains by escalation. Then these stand in for the two sets, as few of its ways are worth listing.
    chosen: Option<Rows>,
}

impl Audience {
    /// With `wanted`, only the access that has exactly this assurance.
    pub fn of(estate: &Estate, inquiry: &Inquiry<'_>, grants: Vec<Grant>, wanted: Option<Assurance>) -> Self {
        let holders = Holder::all(estate, inquiry, grants);
        let upstream = Upstream::of(estate, holders.iter().map(|holder| holder.node).collect());
        let mut sets = vec![RoaringBitmap::new()];
        let is_enough = |assurance| wanted.is_none_or(|wanted| assurance >= wanted);
        let is_better = |assurance| wanted.is_some_and(|wanted| assurance > wanted);
        let [reached, surpassed] = [&is_enough as &dyn Fn(Assurance) -> bool, &is_better].map(|passes| {
            let own = upstream.sets(&|step| passes(step.assurance()) && step.escalation().is_none(), &mut sets);
            let weights = holders.iter().map(|it| it.grants.iter().filter(|it| passes(assurance_of(it))).count());
            let (weights, mut sums) = (weights.collect_vec(), HashMap::new());
            let sum = |&set: &usize| sets[set].iter().map(|holder| weights[holder as usize]).sum::<usize>();
            own.into_iter().map(|set| (set, *sums.entry(set).or_insert_with_key(sum))).collect_vec()
        });

        let (mut origins, mut total) = (Vec::new(), 0);
        let mut chosen = if upstream.has_escalation() { choose(&upstream, &holders, wanted) } else { HashMap::new() };
        let nodes = upstream.nodes.iter().enumerate().filter_map(|(place, node)| Some((place, (*node)?)));
        for (place, node) in nodes.filter(|&(_, node)| estate.graph.control(node).is_none()) {
            let ((reached, enough), (surpassed, better)) = (reached[place], surpassed[place]);
            // Nothing is listed for being able to act as itself.
            let is_actor = holders.get(place).is_some_and(|holder| holder.grants.contains(&None));
            let (plain, chosen) = (enough - better, chosen.remove(&place));
            let count = chosen.as_ref().map_or(plain, |it| it.len())
                - usize::from(is_actor && !is_better(Assurance::Configured));
            total += count;
            origins.extend((count > 0).then(|| Origin { id: estate.graph.id(node), node, reached, surpassed, chosen }));
        }
        origins.sort_unstable_by_key(|origin| origin.id);
        let systems =
            upstream.nodes.iter().flatten().filter_map(|&node| estate.graph.facts(node)).map(|it| it.system.clone());
        Self { holders, origins, sets, wanted, total, source_systems: systems.collect() }
    }

    /// The first `limit` whose keys come after `after`.
    pub fn page(&self, estate: &Estate, after: Option<[EntityId; 3]>, limit: usize) -> Vec<Access> {
        let first = self.origins.partition_point(|origin| after.is_some_and(|[id, ..]| origin.id < id));
        let rows = self.origins[first..].iter().flat_map(|origin| self.rows(origin, after)).take(limit).collect_vec();

        // One search serves all the routes from an origin, or all those to a holder.
        let is_forward = rows.iter().unique_by(|it| it.0).count() <= rows.iter().unique_by(|it| it.1).count();
        let direction = if is_forward { Direction::Forward } else { Direction::Backward };
        let ends = |origin, holder| if is_forward { (origin, holder) } else { (holder, origin) };
        let mut routes = HashMap::new();
        for (root, others) in rows.iter().map(|it| ends(it.0, it.1)).dedup().into_group_map() {
            let search = Search::run(estate.network(), root, Leg::Route, direction);
            routes.extend(others.into_iter().map(|it| ((root, it), Arc::new(search.route(it)))));
        }
        let access = |(origin, holder, grant): (Node, Node, &Option<Arc<Grant>>)| Access {
            route: Arc::clone(&routes[&ends(origin, holder)]),
            grant: grant.clone(),
            unresolved: estate.is_unclaimed(origin),
        };
        rows.into_iter().map(access).collect()
    }

    fn rows<'a>(
        &'a self,
        origin: &'a Origin,
        after: Option<[EntityId; 3]>,
    ) -> impl Iterator<Item = (Node, Node, &'a Option<Arc<Grant>>)> {
        let chosen = origin.chosen.iter().flat_map(|rows| rows.iter()).filter_map(move |&(holder, grant)| {
            let (holder, grant) = (&self.holders[holder], &self.holders[holder].grants[grant]);
            let is_next = Some([origin.id, holder.id, destination_of(grant, holder.id)]) > after;
            (is_next && (grant.is_some() || origin.id != holder.id)).then_some((origin.node, holder.node, grant))
        });
        let reached = &self.sets[if origin.chosen.is_some() { 0 } else { origin.reached }];
        chosen.chain(reached.iter().flat_map(move |place| {
            let holder = &self.holders[place as usize];
            let is_surpassed = self.sets[origin.surpassed].contains(place);
            let is_wanted = move |own| self.wanted.is_none_or(|it| own == it || (own > it && !is_surpassed));
            let is_past = |grant: &_| Some([origin.id, holder.id, destination_of(grant, holder.id)]) <= after;
            let grants = holder.grants[holder.grants.partition_point(is_past)..].iter();
            grants
                .filter(move |grant| is_wanted(assurance_of(grant)) && (grant.is_some() || origin.id != holder.id))
                .map(|grant| (origin.node, holder.node, grant))
        }))
    }
}

/// By their places, the origins that gain by escalation, with what is listed for each. Those that go alike share it.
fn choose(upstream: &Upstream, holders: &[Holder], wanted: Option<Assurance>) -> HashMap<usize, Rows> {
    let mut sets = vec![RoaringBitmap::new()];
    // In the order in which a search prefers routes.
    let kinds = FLOORS.into_iter().cartesian_product([false, true]).collect_vec();
    let takes =
        |step: &Step, (floor, escalates)| step.assurance() >= floor && (escalates || step.escalation().is_none());
    let by_kind = kinds.iter().map(|&kind| upstream.sets(&|step| takes(step, kind), &mut sets)).collect_vec();
    let own = |&kind| upstream.sets(&|step| takes(step, kind) && !step.is_by_code(), &mut sets);
    let without_code = kinds.iter().map(own).collect_vec();

    let rows = |[own, without_code]: &[Vec<usize>; 2]| {
        own.chunks(2).chain(without_code.chunks(2)).any(|pair| sets[pair[0]] != sets[pair[1]]).then_some(())?;
        let mut all = Vec::new();
        for holder in &sets[*own.last()?] {
            let best = |among: &[usize]| Some(kinds[among.iter().position(|&set| sets[set].contains(holder))?]);
            let (any, own) = (best(own)?, best(without_code));
            let own = own.filter(|own| own.0 == any.0);
            let ((floor, escalates), is_by_code) = (own.unwrap_or(any), own.is_none());
            all.extend(holders[holder as usize].grants.iter().enumerate().map(|(place, grant)| {
                let assurance = floor.min(assurance_of(grant));
                ((holder as usize, place), Way { grant: grant.as_deref(), assurance, escalates, is_by_code })
            }));
        }
        let (places, ways): (Vec<_>, Vec<_>) = all.into_iter().unzip();
        let listed = worth_listing(&ways).filter(|&way| wanted.is_none_or(|wanted| ways[way].assurance == wanted));
        Some(listed.map(|way| places[way]).collect::<Rows>())
    };
    let mut known = HashMap::new();
    let of = |place: usize| {
        let own = [&by_kind, &without_code].map(|all| all.iter().map(|sets| sets[place]).collect());
        Some((place, known.entry(own).or_insert_with_key(rows).clone()?))
    };
    (0..upstream.nodes.len()).filter_map(of).collect()
}

impl Holder {
    fn all(estate: &Estate, inquiry: &Inquiry<'_>, grants: Vec<Grant>) -> Vec<Self> {
        let actor = inquiry.entered().filter(|&id| estate.live_node(id).is_some()).map(|id| (id, None));
        let held = grants.into_iter().map(|grant| (grant.holder_id, Some(Arc::new(grant)))).chain(actor);
        let holder = |(id, mut grants): (EntityId, Vec<_>)| {
            // A grant of the actor's on itself stands for acting as it too.
            grants.sort_by_key(|grant| destination_of(grant, id));
            grants.dedup_by_key(|grant| destination_of(grant, id));
            Some(Self { id, node: estate.graph.find(id)?, grants })
        };
        held.into_group_map().into_iter().filter_map(holder).sorted_unstable_by_key(|holder| holder.id).collect()
    }
}

fn assurance_of(grant: &Option<Arc<Grant>>) -> Assurance {
    grant.as_ref().map_or(Assurance::Configured, |grant| grant.assurance)
}

fn destination_of(grant: &Option<Arc<Grant>>, holder: EntityId) -> EntityId {
    grant.as_ref().map_or(holder, |grant| grant.destination_id)
}
