//! Which of a workload's routes are stored as paths. Whoever can become an administrator can become nearly anyone, and
//! storing each of those for each such workload would cost their product. So would the functions that they can call,
//! and those that these can call in turn.

use std::sync::Arc;

use foldhash::HashSet;
use itertools::Itertools as _;

use crate::Step;
use crate::graph::{Graph, Node};
use crate::network::Direction;
use crate::search::{Search, Tree};

/// A workload *sprawls* when it gets to more entities than this only by escalation or through crowds.
const SPRAWL: usize = 100;

impl Search<'_> {
    /// Whether the route to a found entity would be [stored](crate::Route::is_stored). Far cheaper than making it.
    pub(crate) fn is_stored(&self, node: Node) -> bool {
        let Some(administrators) = self.sprawl.get_or_init(|| self.first_administrators()) else {
            return self.tree_of(node, false).is_some_and(|tree| self.gets_past_crowds(tree, node))
                || self.tree_of(node, true).is_none_or(|tree| self.gets_past_crowds(tree, node));
        };
        let graph = self.network.graph;
        let is_within = |(to, _): &(Node, &Arc<Step>)| system(graph, *to) == system(graph, node);
        let is_near_within = |tree| is_near(self.lineage(tree, node).filter(is_within).map(|(_, step)| step));
        self.is_near(node) || administrators.contains(&node) || self.tree_of(node, true).is_some_and(is_near_within)
    }

    /// For a root that sprawls, the nearest administrator of each account.
    fn first_administrators(&self) -> Option<HashSet<Node>> {
        (self.direction == Direction::Forward && self.found().nth(SPRAWL).is_some()).then_some(())?;
        self.found().filter(|&node| !self.is_plain(node)).nth(SPRAWL)?;
        let graph = self.network.graph;
        let rank = |_: &_, &node: &Node| {
            let tree = self.tree_of(node, true);
            (tree.map(|it| std::cmp::Reverse(it.floor)), tree.map(|it| self.lineage(it, node).count()), graph.id(node))
        };
        let administrators = self.found().filter(|&node| self.network.administers(node) && !self.is_near(node));
        let by_account = administrators.into_grouping_map_by(|&node| (system(graph, node), realm(graph, node)));
        Some(by_account.min_by_key(rank).into_values().collect())
    }

    /// It takes no escalation and no crowd.
    fn is_plain(&self, node: Node) -> bool {
        let is_plain = |tree| !self.lineage(tree, node).any(|(_, step)| is_wide(step));
        node == self.root || self.tree_of(node, false).is_some_and(is_plain)
    }

    fn is_near(&self, node: Node) -> bool {
        node == self.root || self.tree_of(node, false).is_some_and(|it| is_near(self.lineage(it, node).map(|it| it.1)))
    }

    fn gets_past_crowds(&self, tree: &Tree, node: Node) -> bool {
        let (graph, holder) = (self.network.graph, self.ends(node).1);
        let stays = |(to, step): (Node, &Arc<Step>)| step.is_to_crowd() && !are_apart(graph, to, holder);
        !self.lineage(tree, node).any(stays) || self.network.administers(holder)
    }
}

/// Whether some steps take no escalation and no crowd, and make one call at most.
pub(crate) fn is_near<'s>(steps: impl IntoIterator<Item = &'s Arc<Step>>) -> bool {
    let mut calls = 0;
    steps.into_iter().all(|step| {
        calls += usize::from(step.is_by_code());
        calls <= 1 && !is_wide(step)
    })
}

fn is_wide(step: &Step) -> bool {
    step.is_to_crowd() || step.escalation().is_some()
}

/// Whether two entities are known to be of different systems, or of different accounts of one.
fn are_apart(graph: &Graph, one: Node, other: Node) -> bool {
    system(graph, one) != system(graph, other)
        || realm(graph, one).zip(realm(graph, other)).is_some_and(|(ours, theirs)| ours != theirs)
}

fn system(graph: &Graph, node: Node) -> Option<&'static str> {
    graph.reading(node).map(|reading| reading.system.about().name)
}

fn realm(graph: &Graph, node: Node) -> Option<&str> {
    graph.facts(node)?.address()?.realm.as_deref()
}
