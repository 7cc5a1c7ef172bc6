//! The graph with the steps of routes as their systems judge them, and who is next to whom in it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::iter::repeat_with;
use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use serde::{Deserialize, Serialize};

use crate::Step;
use crate::graph::{Graph, Leg, Node, Presence};
use crate::hubs::{HubId, Hubs};

/// A search that has found one in this many entities is likely to share its way with many others.
const LARGE: usize = 500;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward,
    /// Unclaimed references are found too, but the search does not go on through them.
    Backward,
}

#[derive(Clone, Copy)]
pub(crate) struct Network<'a> {
    pub(crate) graph: &'a Graph,
    pub(crate) overrides: Option<&'a Overrides>,
    /// Whether to follow the steps that give only what some code chooses to do.
    pub(crate) follows_code: bool,
    /// An entity, and those to which its own steps are not followed forward.
    pub(crate) shut: Option<(Node, &'a [Node])>,
    /// The entities that are entered only by escalation, going forward.
    pub(crate) uncalled: Option<&'a dyn Fn(Node) -> bool>,
}

/// One entity's, by where they lead. `None` is a step that is closed.
pub(crate) type Steps = BTreeMap<Node, Option<Arc<Step>>>;

/// Steps that stand in for the graph's own, or beside them.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Overrides {
    from: foldhash::HashMap<Node, Steps>,
    #[serde(skip)]
    to: HashMap<Node, BTreeSet<Node>>,
    pub(crate) hubs: Hubs,
    #[serde(skip)]
    pub(crate) remembered: Remembered,
}

/// What one search has already got from hubs. Their members overlap so much that most need no second look.
#[derive(Default)]
pub(crate) struct Spent {
    hubs: foldhash::HashSet<HubId>,
    members: FixedBitSet,
}

type Neighbours = Box<[(Node, Arc<Step>)]>;

/// Where each entity's own steps lead, without and with those by code. It holds only while the graph stays as it is, and
/// only a large search makes room for it.
#[derive(Debug, Default)]
pub(crate) struct Remembered(OnceLock<Vec<[OnceLock<Neighbours>; 2]>>);

impl Clone for Remembered {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<'a> Network<'a> {
    pub(crate) fn of(graph: &'a Graph) -> Self {
        Self { graph, overrides: None, follows_code: true, shut: None, uncalled: None }
    }

    /// But for those through hubs.
    pub(crate) fn neighbours(self, node: Node, leg: Leg, direction: Direction) -> Vec<(Node, Arc<Step>)> {
        let ends = self.shut.filter(|&(from, _)| from == node).map_or(&[][..], |(_, ends)| ends);
        if !ends.is_empty() || self.uncalled.is_some() {
            let mut all = Self { shut: None, uncalled: None, ..self }.neighbours(node, leg, direction);
            all.retain(|(to, _)| !ends.contains(to) && self.uncalled.is_none_or(|is_uncalled| !is_uncalled(*to)));
            return all;
        }
        let graph = self.graph;
        let overrides = self.overrides.filter(|_| leg == Leg::Route);
        let step = |from, to| match overrides.and_then(|overrides| overrides.from.get(&from)?.get(&to)) {
            Some(step) => step.clone().filter(|step| self.follows_code || !step.is_by_code()),
            None => graph.step(from, leg, to),
        };
        match (direction, overrides.and_then(|overrides| overrides.from.get(&node))) {
            (Direction::Forward, None) => graph.steps(node, leg).collect(),
            (Direction::Forward, Some(own)) => {
                let targets = graph.targets(node, leg).merge(own.keys().copied()).dedup();
                targets.filter(|&to| graph.facts(to).is_some()).filter_map(|to| Some((to, step(node, to)?))).collect()
            }
            (Direction::Backward, _) => {
                let sources = self.sources(node, leg).filter(|&it| !matches!(graph.presence(it), Presence::Removed));
                sources.filter_map(|from| Some((from, step(from, node)?))).collect()
            }
        }
    }

    /// The next entities on routes, worked out once for all searches. `None` where this one has steps of its own, or has
    /// `found` too small a part of the graph for that to pay.
    pub(crate) fn remembered_after(self, node: Node, found: usize) -> Option<&'a [(Node, Arc<Step>)]> {
        let is_usual = self.uncalled.is_none() && self.shut.is_none_or(|(from, _)| from != node);
        let (Remembered(known), size) = (&self.overrides.filter(|_| is_usual)?.remembered, self.graph.len());
        let make_room = || known.get_or_init(|| repeat_with(Default::default).take(size).collect());
        let known = known.get().or_else(|| (found * LARGE >= size).then(make_room))?;
        let find = || self.neighbours(node, Leg::Route, Direction::Forward).into();
        Some(known.get(node as usize)?[usize::from(self.follows_code)].get_or_init(find))
    }

    /// The neighbours through hubs that are not yet `spent`, by the steps that `admits` lets through. A search goes
    /// through each hub once, and forward to each member once. The steps have no `to_id`.
    pub(crate) fn through_hubs(
        self,
        node: Node,
        direction: Direction,
        Spent { hubs: spent, members: met }: &mut Spent,
        mut admits: impl FnMut(&Step) -> bool,
    ) -> Vec<(Node, &'a Arc<Step>)> {
        let (Some(Overrides { hubs, .. }), mut found) = (self.overrides, Vec::new()) else { return Vec::new() };
        if direction == Direction::Forward {
            for spoke in hubs.spokes(node).iter().filter(|spoke| admits(&spoke.step) && spent.insert(spoke.hub)) {
                met.grow(self.graph.len());
                let new = hubs.members(spoke.hub).iter().filter(|&&member| !met.put(member as usize));
                found.extend(new.map(|&member| (member, &spoke.step)));
            }
        } else {
            for from in hubs.having(node).iter().filter(|&&hub| spent.insert(hub)).flat_map(|&hub| hubs.sources(hub)) {
                found.extend(hubs.between(from, node).find(|spoke| admits(&spoke.step)).map(|it| (from, &it.step)));
            }
        }
        found
    }

    /// Every step that an entity has through hubs, with where it leads.
    pub(crate) fn all_through_hubs(self, from: Node) -> impl Iterator<Item = (Node, &'a Arc<Step>)> {
        self.overrides.into_iter().flat_map(move |Overrides { hubs, .. }| {
            let spokes = hubs.spokes(from).iter().unique_by(|spoke| spoke.hub);
            spokes.flat_map(|spoke| hubs.members(spoke.hub).iter().map(|&member| (member, &spoke.step)))
        })
    }

    /// The seeds, and all that has a step towards one of them, whether that is open or not.
    pub(crate) fn upstream(self, seeds: impl IntoIterator<Item = Node>) -> HashSet<Node> {
        let mut spent = Default::default();
        closure(seeds, |node| {
            let sharing = self.through_hubs(node, Direction::Backward, &mut spent, |_| true);
            self.sources(node, Leg::Route).chain(sharing.into_iter().map(|(from, _)| from))
        })
    }

    /// The seeds, and all that open steps lead to from them.
    pub(crate) fn downstream(self, seeds: impl IntoIterator<Item = Node>) -> HashSet<Node> {
        let mut spent = Default::default();
        closure(seeds, |node| {
            let shared = self.through_hubs(node, Direction::Forward, &mut spent, |_| true).into_iter().map(|it| it.0);
            let own = match self.remembered_after(node, 0) {
                Some(own) => own.iter().map(|(to, _)| *to).collect_vec(),
                None => self.neighbours(node, Leg::Route, Direction::Forward).into_iter().map(|(to, _)| to).collect(),
            };
            own.into_iter().chain(shared)
        })
    }

    /// Whether an evaluator takes it for an account's administrator, or it stands for a whole account or the like.
    pub(crate) fn administers(self, node: Node) -> bool {
        let address = self.graph.control(node).and_then(|_| self.graph.facts(node)?.address());
        address.is_some_and(|address| address.system.scope(address).is_some())
            || self.overrides.is_some_and(|it| it.hubs.spokes(node).iter().any(|spoke| spoke.is_leaving))
    }

    /// Where steps to `to` come from, whether they are open or not.
    fn sources(self, to: Node, leg: Leg) -> impl Iterator<Item = Node> + use<'a> {
        let judged = self.overrides.filter(|_| leg == Leg::Route).and_then(|overrides| overrides.to.get(&to));
        self.graph.sources(to, leg).merge(judged.into_iter().flatten().copied()).dedup()
    }
}

impl Overrides {
    /// Works out what is not saved.
    pub(crate) fn reindex(&mut self) {
        for (&from, steps) in &self.from {
            steps.keys().for_each(|&to| _ = self.to.entry(to).or_default().insert(from));
        }
        self.hubs.reindex();
    }

    pub(crate) fn steps_from(&self, from: Node) -> Steps {
        self.from.get(&from).cloned().unwrap_or_default()
    }

    /// Returns whether anything changed.
    pub(crate) fn replace(&mut self, from: Node, steps: Steps) -> bool {
        let old = self.from.remove(&from).unwrap_or_default();
        old.keys().for_each(|to| _ = self.to.get_mut(to).map(|sources| sources.remove(&from)));
        steps.keys().for_each(|&to| _ = self.to.entry(to).or_default().insert(from));
        let has_changed = old != steps;
        self.from.extend((!steps.is_empty()).then_some((from, steps)));
        has_changed
    }
}

impl Graph {
    /// The entities themselves, and whatever has a chain that runs through or to one of them.
    pub(crate) fn holders_above(&self, mut nodes: HashSet<Node>) -> HashSet<Node> {
        for leg in [Leg::Definition, Leg::Destination, Leg::Permission] {
            let sources = nodes.iter().flat_map(|&node| self.sources(node, leg)).collect_vec();
            nodes.extend(sources);
        }
        closure(nodes, |node| self.sources(node, Leg::Role))
    }
}

/// The seeds, and all that `next` leads to from them.
pub(crate) fn closure<I: Iterator<Item = Node>>(
    seeds: impl IntoIterator<Item = Node>,
    mut next: impl FnMut(Node) -> I,
) -> HashSet<Node> {
    let mut found: HashSet<_> = seeds.into_iter().collect();
    let mut waiting = found.iter().copied().collect_vec();
    while let Some(node) = waiting.pop() {
        waiting.extend(next(node).filter(|&neighbour| found.insert(neighbour)));
    }
    found
}
