//! The best way between one entity and all the others: best assurance, then fewest hops, then lowest ids.
//!
//! The best way to an entity need not extend the best way to the one before it. Once a later hop is weak, a weak and
//! shorter prefix wins. So there is one breadth-first tree for each floor of assurance, and not one tree in all.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use selvage_domain::Assurance;

use crate::graph::{Graph, Leg, Node, Presence};
use crate::step::weakest;
use crate::{Route, Step};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Forward,
    /// Unclaimed references are found too, but the search does not go on through them.
    Backward,
}

pub(crate) struct Search {
    root: Node,
    direction: Direction,
    /// The strongest floor first. The last tree stands for all weaker floors too.
    trees: Vec<Tree>,
}

struct Tree {
    floor: Assurance,
    /// For each entity but the root, its neighbour on the root's side and the step between them.
    parents: HashMap<Node, (Node, Arc<Step>)>,
    met_weaker_step: bool,
}

impl Search {
    pub(crate) fn run(graph: &Graph, root: Node, leg: Leg, direction: Direction) -> Self {
        let mut trees = Vec::with_capacity(1);
        for floor in [Assurance::Configured, Assurance::Conditional, Assurance::Inferred] {
            if trees.last().is_none_or(|tree: &Tree| tree.met_weaker_step) {
                trees.push(Tree::grow(graph, root, leg, direction, floor));
            }
        }
        Self { root, direction, trees }
    }

    /// Every entity that was found, the root included, in no order.
    pub(crate) fn found(&self) -> impl Iterator<Item = Node> {
        self.trees.last().into_iter().flat_map(|tree| tree.parents.keys().copied()).chain([self.root])
    }

    /// The best way between the root and a found entity, when nothing above `cap` is worth a longer way.
    pub(crate) fn way(&self, node: Node, cap: Assurance) -> Vec<Arc<Step>> {
        let mut trees = self.trees.iter().filter(|tree| tree.floor <= cap).chain(self.trees.last());
        let Some(tree) = trees.find(|tree| tree.parents.contains_key(&node)) else { return Vec::new() };
        let lineage = std::iter::successors(tree.parents.get(&node), |(parent, _)| tree.parents.get(parent));
        let mut steps = lineage.map(|(_, step)| Arc::clone(step)).collect_vec();
        if self.direction == Direction::Forward {
            steps.reverse();
        }
        steps
    }

    pub(crate) fn route(&self, graph: &Graph, node: Node) -> Route {
        let (origin, holder) = if self.direction == Direction::Forward { (self.root, node) } else { (node, self.root) };
        let steps = self.way(node, Assurance::Configured);
        let nodes = [origin].into_iter().chain(steps.iter().filter_map(|step| graph.find(step.to_id)));
        let (mut source_systems, mut stale) = (Vec::with_capacity(1), false);
        for facts in nodes.filter_map(|node| graph.facts(node)) {
            stale |= facts.stale;
            if !source_systems.contains(&facts.system) {
                source_systems.push(Arc::clone(&facts.system));
            }
        }
        let (origin_id, holder_id) = (graph.id(origin), graph.id(holder));
        Route { origin_id, holder_id, assurance: weakest(&steps), steps, source_systems, stale }
    }
}

impl Tree {
    /// Ids are compared from the origin's end. Going forward that is the order of discovery, with each entity's
    /// neighbours sorted. Going backward it is the id of the next entity, so each whole level is sorted.
    fn grow(graph: &Graph, root: Node, leg: Leg, direction: Direction, floor: Assurance) -> Self {
        let mut tree = Self { floor, parents: HashMap::new(), met_weaker_step: false };
        let mut level = vec![root];
        while !level.is_empty() {
            let mut next = Vec::new();
            for node in level {
                let first = next.len();
                for (neighbour, step) in neighbours(graph, node, leg, direction) {
                    let Entry::Vacant(slot) = tree.parents.entry(neighbour) else { continue };
                    if step.assurance() < floor {
                        tree.met_weaker_step = true;
                    } else if neighbour != root {
                        slot.insert((node, step));
                        next.push(neighbour);
                    }
                }
                next[first..].sort_unstable_by_key(|&node| graph.id(node));
            }
            if direction == Direction::Backward {
                next.retain(|&node| graph.facts(node).is_some());
                next.sort_unstable_by_key(|&node| graph.id(node));
            }
            level = next;
        }
        tree
    }
}

fn neighbours(graph: &Graph, node: Node, leg: Leg, direction: Direction) -> Vec<(Node, Arc<Step>)> {
    match direction {
        Direction::Forward => graph.steps(node, leg).collect(),
        Direction::Backward => graph
            .sources(node, leg)
            .filter(|&source| !matches!(graph.presence(source), Presence::Removed))
            .filter_map(|source| Some((source, graph.step(source, leg, node)?)))
            .collect(),
    }
}

/// The seeds, and all that `next` leads to from them.
pub(crate) fn closure<I: Iterator<Item = Node>>(
    seeds: impl IntoIterator<Item = Node>,
    next: impl Fn(Node) -> I,
) -> HashSet<Node> {
    let mut found: HashSet<_> = seeds.into_iter().collect();
    let mut waiting = found.iter().copied().collect_vec();
    while let Some(node) = waiting.pop() {
        waiting.extend(next(node).filter(|&neighbour| found.insert(neighbour)));
    }
    found
}
