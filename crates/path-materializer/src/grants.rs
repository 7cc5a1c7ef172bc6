//! What one holder is granted: its chains of roles and permissions, gathered by destination.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use selvage_domain::{Assurance, EntityId};

use crate::facts::Facts;
use crate::graph::{Graph, Leg, Node};
use crate::rights::{Focus, Permit, Rights};
use crate::search::{Direction, Search, closure};
use crate::step::weakest;
use crate::{Grant, Step};

/// One permission's part in a grant.
struct Chain {
    /// The holder or role that has the permission.
    granter: Node,
    permission: Node,
    /// The role that gave the permission its actions.
    definition: Option<Node>,
    steps: Vec<Arc<Step>>,
    rights: Rights,
    stale: bool,
}

/// One set of actions that a permission gives.
struct Terms<'a> {
    permit: &'a Permit,
    /// The step to the permission, with what these actions rest on.
    granting: Arc<Step>,
    definition: Option<Node>,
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
            let own = graph.facts(permission).and_then(Facts::own_permit).unwrap_or(&unstated);
            if focus.admin && !own.admin {
                continue;
            }
            for Terms { permit, granting, definition } in terms(graph, permission, own, granting) {
                for (destination, applying) in graph.steps(permission, Leg::Destination) {
                    if focus.destination.is_some_and(|wanted| wanted != destination) {
                        continue;
                    }
                    let arn = graph.facts(destination).and_then(|facts| facts.arn.as_deref());
                    let Some(rights) = permit.rights(arn, limits, focus) else { continue };
                    let applying = rights.condition.as_deref().map(|why| applying.with_caveat(why)).unwrap_or(applying);
                    let mut steps = roles.way(granter, granting.assurance().min(applying.assurance()));
                    steps.extend([Arc::clone(&granting), applying]);
                    let mut others = [permission, destination].into_iter().chain(definition);
                    let stale = !fresh.contains(&granter) || others.any(|node| graph.is_stale(node));
                    let chain = Chain { granter, permission, definition, steps, rights, stale };
                    chains.entry(destination).or_default().push(chain);
                }
            }
        }
    }

    let lineage = Lineage::new(graph, &roles, holder);
    let grant = |(destination, chains)| Some((destination, merge(graph, &lineage, destination, chains)?));
    chains.into_iter().filter_map(grant).collect()
}

/// The permission's own actions, or else those of its definitions. Until one of those is known, it has none.
fn terms<'a>(graph: &'a Graph, permission: Node, own: &'a Permit, granting: Arc<Step>) -> Vec<Terms<'a>> {
    let mut all = Vec::with_capacity(1);
    let definitions = own.is_unstated().then(|| graph.steps(permission, Leg::Definition));
    for (definition, defining) in definitions.into_iter().flatten().sorted_by_key(|(_, step)| step.to_id) {
        for permit in graph.facts(definition).map_or(&[][..], Facts::defined_permits) {
            let conditions = defining.condition().into_iter().chain(permit.condition.as_deref());
            let granting =
                conditions.fold(Arc::clone(&granting), |step, it| step.with_caveat(&format!("depends on {it}")));
            all.push(Terms { permit, granting, definition: Some(definition) });
        }
    }
    if all.is_empty() {
        all.push(Terms { permit: own, granting, definition: None });
    }
    all
}

fn merge(graph: &Graph, lineage: &Lineage<'_>, destination: Node, chains: Vec<Chain>) -> Option<Grant> {
    let via_roles = lineage.roles_above(chains.iter().map(|chain| chain.granter));
    let definitions = chains.iter().flat_map(|chain| chain.definitions(graph, lineage.holder)).sorted().collect();
    let (actions, not_actions) = Rights::union(&chains.iter().map(|chain| &chain.rights).collect_vec());
    let stale = chains.iter().all(|chain| chain.stale);
    let chain = chains.into_iter().map(|chain| chain.steps).min_by_key(|steps| rank(steps))?;
    Some(Grant {
        holder_id: graph.id(lineage.holder),
        destination_id: graph.id(destination),
        destination_system: Arc::clone(&graph.facts(destination)?.system),
        via_roles,
        definitions,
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

impl Chain {
    fn definitions(&self, graph: &Graph, holder: Node) -> impl Iterator<Item = (EntityId, EntityId)> {
        let defined = [self.granter, self.permission].into_iter().filter(move |&node| node != holder);
        defined.filter_map(|node| Some((graph.id(node), graph.id(self.definition?))))
    }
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
