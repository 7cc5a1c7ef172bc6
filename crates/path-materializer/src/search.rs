//! The best way between one entity and all the others: best assurance, then no escalation, then fewest hops, then
//! lowest ids. Only a way that needs some code to play along yields to an escalation that does not.
//!
//! The best way to an entity need not extend the best way to the one before it. Once a later hop is weak, a weak and
//! shorter prefix wins. So there is one breadth-first tree for each kind of step that may be taken, and not one in all.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::collections::hash_map::Entry;
use std::iter::successors;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use selvage_domain::{Assurance, EntityId};

use crate::graph::{Leg, Node};
use crate::network::{Direction, Network};
use crate::step::weakest;
use crate::stored::is_wide;
use crate::{Route, Step};

/// A search that has found this many entities is likely to share its way with many others.
const LARGE: usize = 16;

pub(crate) struct Search<'a> {
    pub(crate) network: Network<'a>,
    pub(crate) root: Node,
    pub(crate) direction: Direction,
    /// The one to prefer comes first. The last has all that is found, and stands for all weaker floors too.
    trees: Vec<Tree>,
    without_code: OnceCell<Box<Search<'a>>>,
    pub(crate) sprawl: OnceCell<Option<foldhash::HashSet<Node>>>,
}

pub(crate) struct Tree {
    pub(crate) floor: Assurance,
    may_escalate: bool,
    /// For each entity but the root, its neighbour on the root's side and the step between them.
    parents: HashMap<Node, (Node, Arc<Step>)>,
    met_weaker_step: bool,
    met_escalation: bool,
}

impl<'a> Search<'a> {
    pub(crate) fn run(network: Network<'a>, root: Node, leg: Leg, direction: Direction) -> Self {
        let (trees, without_code, sprawl) = (Vec::with_capacity(1), OnceCell::new(), OnceCell::new());
        let mut search = Self { network, root, direction, trees, without_code, sprawl };
        for floor in [Assurance::Configured, Assurance::Conditional, Assurance::Inferred] {
            let plain = search.grow(leg, floor, false);
            let escalating = plain.met_escalation.then(|| search.grow(leg, floor, true));
            let is_whole = !escalating.as_ref().unwrap_or(&plain).met_weaker_step && !plain.met_weaker_step;
            search.trees.extend([plain].into_iter().chain(escalating));
            if is_whole {
                break;
            }
        }
        search
    }

    /// Every entity that was found, the root included, in no order.
    pub(crate) fn found(&self) -> impl Iterator<Item = Node> {
        self.trees.last().into_iter().flat_map(|tree| tree.parents.keys().copied()).chain([self.root])
    }

    /// Those that no way of configured steps leads to, in no order.
    pub(crate) fn doubtful(&self) -> impl Iterator<Item = Node> {
        let is_sure = |node: &Node| *node == self.root || self.trees[0].parents.contains_key(node);
        (self.trees.len() > 1).then(|| self.found().filter(move |node| !is_sure(node))).into_iter().flatten()
    }

    /// The best way between the root and a found entity, when nothing above `cap` is worth a longer way.
    pub(crate) fn way(&self, node: Node, cap: Assurance) -> Vec<Arc<Step>> {
        let mut trees = self.trees.iter().filter(|tree| tree.floor <= cap).chain(self.trees.last());
        trees.find(|tree| tree.parents.contains_key(&node)).map(|tree| self.way_in(tree, node)).unwrap_or_default()
    }

    pub(crate) fn route(&self, node: Node) -> Route {
        let best = self.tree_of(node, true).map(|best| self.own_way(best, node).unwrap_or(best));
        let plain = best.filter(|tree| tree.may_escalate).and_then(|_| self.tree_of(node, false));
        Route { without_escalation: plain.map(|_| Arc::new(self.route_in(plain, node))), ..self.route_in(best, node) }
    }

    /// `None` for the root, and where every way takes an escalation.
    pub(crate) fn plain_route(&self, node: Node) -> Option<Route> {
        self.tree_of(node, false).map(|tree| self.route_in(Some(tree), node))
    }

    /// The tree with an escalation that is as sure as a way by code, and calls none.
    fn own_way(&self, best: &Tree, node: Node) -> Option<&Tree> {
        let is_by_code = || self.lineage(best, node).any(|(_, step)| step.is_by_code());
        (self.trees.iter().any(|tree| tree.may_escalate) && is_by_code()).then_some(())?;
        let network = Network { follows_code: false, ..self.network };
        let own = self.without_code.get_or_init(|| Box::new(Self::run(network, self.root, Leg::Route, self.direction)));
        own.tree_of(node, true).filter(|tree| tree.may_escalate && tree.floor == best.floor)
    }

    pub(crate) fn tree_of(&self, node: Node, may_escalate: bool) -> Option<&Tree> {
        self.trees.iter().find(|tree| (may_escalate || !tree.may_escalate) && tree.parents.contains_key(&node))
    }

    /// The origin and the holder.
    pub(crate) fn ends(&self, node: Node) -> (Node, Node) {
        if self.direction == Direction::Forward { (self.root, node) } else { (node, self.root) }
    }

    /// Each step with where it leads, from the entity towards the root.
    pub(crate) fn lineage<'t>(
        &self,
        tree: &'t Tree,
        node: Node,
    ) -> impl Iterator<Item = (Node, &'t Arc<Step>)> + use<'t> {
        let is_forward = self.direction == Direction::Forward;
        let entries = successors(tree.parents.get_key_value(&node), |(_, it)| tree.parents.get_key_value(&it.0));
        entries.map(move |(&child, (parent, step))| (if is_forward { child } else { *parent }, step))
    }

    fn way_in(&self, tree: &Tree, node: Node) -> Vec<Arc<Step>> {
        let taken = |(to, step)| Step::towards(step, self.network.graph.id(to));
        let mut steps = self.lineage(tree, node).map(taken).collect_vec();
        if self.direction == Direction::Forward {
            steps.reverse();
        }
        steps
    }

    /// The root is in no tree.
    fn route_in(&self, tree: Option<&Tree>, node: Node) -> Route {
        let (graph, (origin, holder)) = (self.network.graph, self.ends(node));
        let steps = tree.map(|tree| self.way_in(tree, node)).unwrap_or_default();
        let nodes = [origin].into_iter().chain(steps.iter().filter_map(|step| graph.find(step.to_id)));
        let (mut source_systems, mut stale) = (Vec::with_capacity(1), false);
        for facts in nodes.filter_map(|node| graph.facts(node)) {
            stale |= facts.stale;
            if !source_systems.contains(&facts.system) {
                source_systems.push(Arc::clone(&facts.system));
            }
        }
        Route {
            origin_id: graph.id(origin),
            holder_id: graph.id(holder),
            assurance: weakest(&steps),
            has_more: false,
            is_left_out: steps.iter().any(|step| is_wide(step)) && !self.is_stored(node),
            without_escalation: None,
            steps,
            source_systems,
            stale,
        }
    }

    /// Ids are compared from the origin's end. Going forward that is the order of discovery, with each entity's
    /// neighbours sorted. Going backward it is the id of the next entity, so each whole level is sorted.
    fn grow(&self, leg: Leg, floor: Assurance, may_escalate: bool) -> Tree {
        let Self { network, root, direction, .. } = *self;
        let (graph, mut spent) = (network.graph, HashSet::new());
        let id = |node: &Node| -> EntityId { graph.id(*node) };
        let mut tree =
            Tree { floor, may_escalate, parents: HashMap::default(), met_weaker_step: false, met_escalation: false };
        let mut level = vec![root];
        while !level.is_empty() {
            let mut next = Vec::new();
            for node in level {
                let first = next.len();
                let shared = match leg {
                    Leg::Route => network.through_hubs(node, direction, &mut spent, |step| tree.admits(step)),
                    _ => Vec::new(),
                };
                let is_large = tree.parents.len() >= LARGE && (leg, direction) == (Leg::Route, Direction::Forward);
                let remembered = is_large.then(|| network.remembered_after(node)).flatten();
                let found = remembered.is_none().then(|| network.neighbours(node, leg, direction));
                let own = remembered.as_deref().or(found.as_deref()).unwrap_or_default();
                for (neighbour, step) in own.iter().map(|(neighbour, step)| (*neighbour, step)).chain(shared) {
                    let Entry::Vacant(slot) = tree.parents.entry(neighbour) else { continue };
                    if step.assurance() < floor {
                        tree.met_weaker_step = true;
                    } else if neighbour != root {
                        slot.insert((node, Arc::clone(step)));
                        next.push(neighbour);
                    }
                }
                next[first..].sort_unstable_by_key(id);
            }
            if direction == Direction::Backward {
                next.retain(|&node| graph.facts(node).is_some());
                next.sort_unstable_by_key(id);
            }
            level = next;
        }
        tree
    }
}

impl Tree {
    /// Notes why it refuses a step, since a later tree has to take that.
    fn admits(&mut self, step: &Step) -> bool {
        let (is_barred, is_weak) = (step.escalation().is_some() && !self.may_escalate, step.assurance() < self.floor);
        self.met_escalation |= is_barred;
        self.met_weaker_step |= is_weak && !is_barred;
        !is_barred && !is_weak
    }
}
