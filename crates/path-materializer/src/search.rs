//! The best way between one entity and all the others: best assurance, then no escalation, then fewest hops, then
//! lowest ids. Only a way that needs some code to play along yields to an escalation that does not.
//!
//! The best way to an entity need not extend the best way to the one before it. Once a later hop is weak, a weak and
//! shorter prefix wins. So there is one breadth-first tree for each kind of step that may be taken, and not one in all.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::hash_map::Entry;
use std::iter::successors;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use selvage_domain::{Assurance, EntityId};

use crate::graph::{Leg, Node};
use crate::network::{Direction, Network};
use crate::step::weakest;
use crate::stored::is_near;
use crate::{Route, Step};

pub(crate) struct Search<'a> {
    pub(crate) network: Network<'a>,
    pub(crate) root: Node,
    pub(crate) direction: Direction,
    /// The one to prefer comes first. The last has all that is found, and stands for all weaker floors too.
    trees: Vec<Tree<'a>>,
    without_code: OnceCell<Box<Search<'a>>>,
    pub(crate) sprawl: OnceCell<Option<foldhash::HashSet<Node>>>,
}

struct Parent<'a> {
    node: Node,
    step: Cow<'a, Arc<Step>>,
    /// The step with its `to_id`, which many routes then share.
    taken: OnceCell<Arc<Step>>,
}

pub(crate) struct Tree<'a> {
    pub(crate) floor: Assurance,
    may_escalate: bool,
    /// For each entity but the root, its neighbour on the root's side and the step between them.
    parents: HashMap<Node, Parent<'a>>,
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
        let tree = trees.find(|tree| tree.parents.contains_key(&node));
        tree.into_iter().flat_map(|tree| self.way_in(tree, node)).map(|(_, step)| step).collect()
    }

    pub(crate) fn route(&self, node: Node) -> Route {
        let best = self.best_route(node);
        let plain = best.escalates().then(|| self.plain_route(node)).flatten();
        Route { without_escalation: plain.map(Arc::new), ..best }
    }

    /// The same for a caller that has no use for a second route.
    pub(crate) fn best_route(&self, node: Node) -> Route {
        self.route_in(self.tree_of(node, true).map(|best| self.own_way(best, node).unwrap_or(best)), node)
    }

    /// `None` for the root, and where every way takes an escalation.
    pub(crate) fn plain_route(&self, node: Node) -> Option<Route> {
        self.tree_of(node, false).map(|tree| self.route_in(Some(tree), node))
    }

    /// The tree with an escalation that is as sure as a way by code, and calls none.
    fn own_way(&self, best: &Tree, node: Node) -> Option<&Tree<'a>> {
        let is_by_code = || self.lineage(best, node).any(|(_, step)| step.is_by_code());
        (self.trees.iter().any(|tree| tree.may_escalate) && is_by_code()).then_some(())?;
        let network = Network { follows_code: false, ..self.network };
        let own = self.without_code.get_or_init(|| Box::new(Self::run(network, self.root, Leg::Route, self.direction)));
        own.tree_of(node, true).filter(|tree| tree.may_escalate && tree.floor == best.floor)
    }

    pub(crate) fn tree_of(&self, node: Node, may_escalate: bool) -> Option<&Tree<'a>> {
        self.trees.iter().find(|tree| (may_escalate || !tree.may_escalate) && tree.parents.contains_key(&node))
    }

    /// The origin and the holder.
    pub(crate) fn ends(&self, node: Node) -> (Node, Node) {
        if self.direction == Direction::Forward { (self.root, node) } else { (node, self.root) }
    }

    /// Each step with where it leads, from the entity towards the root.
    pub(crate) fn lineage<'t>(
        &self,
        tree: &'t Tree<'t>,
        node: Node,
    ) -> impl Iterator<Item = (Node, &'t Arc<Step>)> + use<'t> {
        tree.parents_of(node, self.direction).map(|(to, parent)| (to, &*parent.step))
    }

    /// Each step with where it leads, from the origin on.
    fn way_in(&self, tree: &Tree, node: Node) -> Vec<(Node, Arc<Step>)> {
        let taken = |(to, Parent { step, taken, .. }): (Node, &Parent<'_>)| {
            (to, Arc::clone(taken.get_or_init(|| Step::towards(step, self.network.graph.id(to)))))
        };
        let mut steps = tree.parents_of(node, self.direction).map(taken).collect_vec();
        if self.direction == Direction::Forward {
            steps.reverse();
        }
        steps
    }

    /// The root is in no tree.
    fn route_in(&self, tree: Option<&Tree>, node: Node) -> Route {
        let (graph, (origin, holder)) = (self.network.graph, self.ends(node));
        let way = tree.map(|tree| self.way_in(tree, node)).unwrap_or_default();
        let nodes = [origin].into_iter().chain(way.iter().map(|&(to, _)| to));
        let (mut source_systems, mut stale) = (Vec::with_capacity(1), false);
        for facts in nodes.filter_map(|node| graph.facts(node)) {
            stale |= facts.stale;
            if !source_systems.contains(&facts.system) {
                source_systems.push(Arc::clone(&facts.system));
            }
        }
        let steps = way.into_iter().map(|(_, step)| step).collect_vec();
        Route {
            origin_id: graph.id(origin),
            holder_id: graph.id(holder),
            assurance: weakest(&steps),
            has_more: false,
            is_left_out: !is_near(&steps) && !self.is_stored(node),
            without_escalation: None,
            steps,
            source_systems,
            stale,
        }
    }

    /// Ids are compared from the origin's end. Going forward that is the order of discovery, with each entity's
    /// neighbours sorted. Going backward it is the id of the next entity, so each whole level is sorted.
    fn grow(&self, leg: Leg, floor: Assurance, may_escalate: bool) -> Tree<'a> {
        let Self { network, root, direction, .. } = *self;
        let (graph, mut spent) = (network.graph, Default::default());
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
                let is_onward = (leg, direction) == (Leg::Route, Direction::Forward);
                let remembered = is_onward.then(|| network.remembered_after(node, tree.parents.len())).flatten();
                let mut meet = |neighbour, step: Cow<'a, Arc<Step>>| {
                    let Entry::Vacant(slot) = tree.parents.entry(neighbour) else { return };
                    if step.assurance() < floor {
                        tree.met_weaker_step = true;
                    } else if neighbour != root {
                        slot.insert(Parent { node, step, taken: OnceCell::new() });
                        next.push(neighbour);
                    }
                };
                match remembered {
                    Some(own) => own.iter().for_each(|(to, step)| meet(*to, Cow::Borrowed(step))),
                    None => {
                        network.neighbours(node, leg, direction).into_iter().for_each(|it| meet(it.0, Cow::Owned(it.1)))
                    }
                }
                shared.into_iter().for_each(|(to, step)| meet(to, Cow::Borrowed(step)));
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

impl<'a> Tree<'a> {
    /// Each with where its step leads, from the entity towards the root.
    fn parents_of(&self, node: Node, direction: Direction) -> impl Iterator<Item = (Node, &Parent<'a>)> {
        let entries = successors(self.parents.get_key_value(&node), |(_, it)| self.parents.get_key_value(&it.node));
        entries.map(move |(&child, parent)| (if direction == Direction::Forward { child } else { parent.node }, parent))
    }

    /// Notes why it refuses a step, since a later tree has to take that.
    fn admits(&mut self, step: &Step) -> bool {
        let (is_barred, is_weak) = (step.escalation().is_some() && !self.may_escalate, step.assurance() < self.floor);
        self.met_escalation |= is_barred;
        self.met_weaker_step |= is_weak && !is_barred;
        !is_barred && !is_weak
    }
}
