//! What one holder is granted: its chains of roles and permissions, gathered by destination.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use selvage_domain::{Assurance, EntityId};

use crate::graph::{Graph, Leg, Node};
use crate::rights::{Focus, Permit, Rights};
use crate::search::{Direction, Search, closure};
use crate::step::weakest;
use crate::{Grant, Step};

/// One permission's part in a grant.
struct Chain {
    /// The holder or role that has the permission.
    granter: Node,
    steps: Vec<Arc<Step>>,
    rights: Rights,
    stale: bool,
}

/// The holder's grants, by destination. The holder itself need not be live.
pub(crate) fn grants_of(graph: &Graph, holder: Node, focus: &Focus) -> Vec<(Node, Grant)> {
    let roles = Search::run(graph, holder, Leg::Role, Direction::Forward);
    let is_fresh = |node: &Node| !graph.is_stale(*node);
    let fresh =
        closure(Some(holder).filter(is_fresh), |node| graph.steps(node, Leg::Role).map(|(to, _)| to).filter(is_fresh));
    let limits = graph.facts(holder).and_then(|facts| facts.limits.as_deref());
    let unstated = Permit::default();

    let mut chains: BTreeMap<Node, Vec<Chain>> = BTreeMap::new();
    for granter in roles.found() {
        for (permission, granting) in graph.steps(granter, Leg::Permission) {
            let permit = graph.facts(permission).and_then(|facts| facts.permit.as_deref()).unwrap_or(&unstated);
            for (destination, applying) in graph.steps(permission, Leg::Destination) {
                if focus.destination.is_some_and(|wanted| wanted != destination) {
                    continue;
                }
                let arn = graph.facts(destination).and_then(|facts| facts.arn.as_deref());
                let Some(rights) = permit.rights(arn, limits, focus) else { continue };
                let applying = rights.condition.as_deref().map(|why| applying.with_caveat(why)).unwrap_or(applying);
                let mut steps = roles.way(granter, granting.assurance().min(applying.assurance()));
                steps.extend([Arc::clone(&granting), applying]);
                let stale = !fresh.contains(&granter) || graph.is_stale(permission) || graph.is_stale(destination);
                chains.entry(destination).or_default().push(Chain { granter, steps, rights, stale });
            }
        }
    }

    let lineage = Lineage::new(graph, &roles, holder);
    let grant = |(destination, chains)| Some((destination, merge(graph, &lineage, destination, chains)?));
    chains.into_iter().filter_map(grant).collect()
}

fn merge(graph: &Graph, lineage: &Lineage<'_>, destination: Node, chains: Vec<Chain>) -> Option<Grant> {
    let via_roles = lineage.roles_above(chains.iter().map(|chain| chain.granter));
    let (actions, not_actions) = Rights::union(&chains.iter().map(|chain| &chain.rights).collect_vec());
    let stale = chains.iter().all(|chain| chain.stale);
    let chain = chains.into_iter().map(|chain| chain.steps).min_by_key(|steps| rank(steps))?;
    Some(Grant {
        holder_id: graph.id(lineage.holder),
        destination_id: graph.id(destination),
        destination_system: Arc::clone(&graph.facts(destination)?.system),
        via_roles,
        actions,
        not_actions,
        assurance: weakest(&chain),
        chain,
        stale,
    })
}

fn rank(steps: &[Arc<Step>]) -> (Reverse<Assurance>, usize, Vec<EntityId>) {
    (Reverse(weakest(steps)), steps.len(), steps.iter().map(|step| step.to_id).collect())
}

/// Which of one holder's roles lead to which. The graph's own index would also walk every other holder of each role.
struct Lineage<'a> {
    graph: &'a Graph,
    holder: Node,
    parents: HashMap<Node, Vec<Node>>,
}

impl<'a> Lineage<'a> {
    fn new(graph: &'a Graph, roles: &Search, holder: Node) -> Self {
        let pairs = roles.found().flat_map(|parent| graph.targets(parent, Leg::Role).map(move |role| (role, parent)));
        Self { graph, holder, parents: pairs.filter(|&(role, _)| role != holder).into_group_map() }
    }

    fn roles_above(&self, granters: impl Iterator<Item = Node>) -> Vec<EntityId> {
        let roles = closure(granters, |role| self.parents.get(&role).into_iter().flatten().copied());
        roles.into_iter().filter(|&role| role != self.holder).map(|role| self.graph.id(role)).sorted().collect()
    }
}
