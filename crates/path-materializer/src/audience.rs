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
use crate::search::{Direction, Search};
use crate::{Access, Estate, Grant, Inquiry};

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
}

/// The entities that can get to a holder, and the steps between them. The holders come first.
struct Upstream {
    nodes: Vec<Node>,
    holders: usize,
    /// From and to, as places in `nodes`.
    steps: Vec<(usize, usize, Assurance)>,
}

impl Audience {
    /// With `wanted`, only the access that has exactly this assurance.
    pub fn of(estate: &Estate, inquiry: &Inquiry<'_>, grants: Vec<Grant>, wanted: Option<Assurance>) -> Self {
        let holders = Holder::all(estate, inquiry, grants);
        let upstream = Upstream::of(estate, &holders);
        let mut sets = vec![RoaringBitmap::new()];
        let is_enough = |assurance| wanted.is_none_or(|wanted| assurance >= wanted);
        let is_better = |assurance| wanted.is_some_and(|wanted| assurance > wanted);
        let [reached, surpassed] = [&is_enough as &dyn Fn(Assurance) -> bool, &is_better].map(|passes| {
            let own = upstream.sets(passes, &mut sets);
            let weights = holders.iter().map(|it| it.grants.iter().filter(|it| passes(assurance_of(it))).count());
            let (weights, mut sums) = (weights.collect_vec(), HashMap::new());
            let sum = |&set: &usize| sets[set].iter().map(|holder| weights[holder as usize]).sum::<usize>();
            own.into_iter().map(|set| (set, *sums.entry(set).or_insert_with_key(sum))).collect_vec()
        });

        let (mut origins, mut total) = (Vec::new(), 0);
        for (place, &node) in upstream.nodes.iter().enumerate() {
            let ((reached, enough), (surpassed, better)) = (reached[place], surpassed[place]);
            // Nothing is listed for being able to act as itself.
            let is_actor = holders.get(place).is_some_and(|holder| holder.grants.contains(&None));
            let count = enough - better - usize::from(is_actor && !is_better(Assurance::Configured));
            total += count;
            origins.extend((count > 0).then(|| Origin { id: estate.graph.id(node), node, reached, surpassed }));
        }
        origins.sort_unstable_by_key(|origin| origin.id);
        let systems = upstream.nodes.iter().filter_map(|&node| estate.graph.facts(node)).map(|it| it.system.clone());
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
            routes.extend(others.into_iter().map(|it| ((root, it), Arc::new(search.route(&estate.graph, it)))));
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
        self.sets[origin.reached].iter().flat_map(move |place| {
            let holder = &self.holders[place as usize];
            let is_surpassed = self.sets[origin.surpassed].contains(place);
            let is_wanted = move |own| self.wanted.is_none_or(|it| own == it || (own > it && !is_surpassed));
            let is_past = |grant: &_| Some([origin.id, holder.id, destination_of(grant, holder.id)]) <= after;
            let grants = holder.grants[holder.grants.partition_point(is_past)..].iter();
            grants
                .filter(move |grant| is_wanted(assurance_of(grant)) && (grant.is_some() || origin.id != holder.id))
                .map(|grant| (origin.node, holder.node, grant))
        })
    }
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

impl Upstream {
    fn of(estate: &Estate, holders: &[Holder]) -> Self {
        let mut nodes = holders.iter().map(|holder| holder.node).collect_vec();
        let mut places: HashMap<Node, usize> = nodes.iter().copied().zip(0..).collect();
        let (mut steps, mut to) = (Vec::new(), 0);
        while let Some(&node) = nodes.get(to) {
            // Nothing gets through an entity that nobody claims.
            if !estate.is_unclaimed(node) {
                for (source, step) in estate.network().neighbours(node, Leg::Route, Direction::Backward) {
                    let from = *places.entry(source).or_insert(nodes.len());
                    nodes.extend((from == nodes.len()).then_some(source));
                    steps.push((from, to, step.assurance()));
                }
            }
            to += 1;
        }
        Self { nodes, holders: holders.len(), steps }
    }

    /// For each entity, the set of the holders that it gets to by the steps that pass. `sets` starts with the empty one.
    fn sets(&self, passes: &dyn Fn(Assurance) -> bool, sets: &mut Vec<RoaringBitmap>) -> Vec<usize> {
        let (mut targets, mut sources) = (vec![Vec::new(); self.nodes.len()], vec![Vec::new(); self.nodes.len()]);
        for &(from, to, _) in self.steps.iter().filter(|step| passes(step.2)) {
            targets[from].push(to);
            sources[to].push(from);
        }
        let (mut own, mut known) = (vec![0; self.nodes.len()], HashMap::new());
        for cycle in components(&targets, &sources) {
            let held = cycle.iter().filter(|&&place| place < self.holders).map(|&place| place as u32).collect_vec();
            let beyond = cycle.iter().flat_map(|&place| &targets[place]).map(|&to| own[to]).filter(|&set| set != 0);
            let set = match (held.is_empty(), beyond.sorted_unstable().dedup().collect_vec()) {
                (true, beyond) if beyond.len() <= 1 => beyond.first().copied().unwrap_or_default(),
                (_, beyond) => *known.entry((held, beyond)).or_insert_with_key(|(held, beyond)| {
                    sets.push(beyond.iter().fold(held.iter().collect(), |all: RoaringBitmap, &set| all | &sets[set]));
                    sets.len() - 1
                }),
            };
            cycle.into_iter().for_each(|place| own[place] = set);
        }
        own
    }
}

/// The strongly connected components, each after all those that it leads to. This is Kosaraju's algorithm.
fn components(targets: &[Vec<usize>], sources: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let finish = |start: usize, next: &[Vec<usize>], seen: &mut [bool]| {
        let mut finished = Vec::new();
        let mut stack = Vec::from_iter((!std::mem::replace(&mut seen[start], true)).then(|| (start, 0)));
        while let Some((place, done)) = stack.pop() {
            let Some(&neighbour) = next[place].get(done) else {
                finished.push(place);
                continue;
            };
            stack.push((place, done + 1));
            stack.extend((!std::mem::replace(&mut seen[neighbour], true)).then_some((neighbour, 0)));
        }
        finished
    };
    let mut seen = vec![false; targets.len()];
    let order = (0..targets.len()).flat_map(|start| finish(start, sources, &mut seen)).collect_vec();
    seen.fill(false);
    order.into_iter().rev().map(|start| finish(start, targets, &mut seen)).filter(|it| !it.is_empty()).collect()
}
