//! What one holder has been given: its chains of roles and permissions, laid out for an evaluator.

use std::cell::LazyCell;
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use selvage_authority::{Evaluator, Holder, Offer, Permit, Surroundings, System};
use selvage_domain::{Assurance, EdgeType};

use crate::Step;
use crate::facts::Facts;
use crate::graph::{Graph, Leg, Node, Presence};
use crate::network::{Direction, Network};
use crate::search::Search;

static UNSTATED: LazyLock<Permit> = LazyLock::new(Permit::default);

pub(crate) struct Offers<'g> {
    pub(crate) graph: &'g Graph,
    pub(crate) holder: Node,
    pub(crate) roles: Search<'g>,
    pub(crate) chains: Vec<Chain<'g>>,
}

/// One set of actions that a permission gives on one destination.
pub(crate) struct Chain<'g> {
    /// The holder or role that has the permission.
    pub(crate) granter: Node,
    pub(crate) permission: Node,
    /// The role that gave the permission its actions.
    pub(crate) definition: Option<Node>,
    pub(crate) destination: Node,
    pub(crate) permit: &'g Permit,
    /// How many groups lie on the best way to the granter.
    memberships: usize,
    /// The steps to the permission and on to the destination.
    pub(crate) granting: Arc<Step>,
    pub(crate) applying: Arc<Step>,
    pub(crate) system: &'static dyn System,
    /// What it rests on, but for the condition of `granting`'s edge.
    pub(crate) doubt: Option<String>,
}

impl<'g> Offers<'g> {
    /// The holder itself need not be live.
    pub(crate) fn of(graph: &'g Graph, holder: Node) -> Self {
        let roles = Search::run(Network::of(graph), holder, Leg::Role, Direction::Forward);
        let mut chains = Vec::from_iter(Chain::of_control(graph, holder));
        for granter in roles.found().sorted_by_key(|&node| graph.id(node)) {
            let way = LazyCell::new(|| roles.way(granter, Assurance::Configured));
            let above = LazyCell::new(|| way.iter().flat_map(|it| it.doubts()).collect_vec());
            let is_membership = |step: &&Arc<Step>| step.evidence.iter().all(|it| it.is_edge(&EdgeType::MEMBER_OF));
            let memberships = LazyCell::new(|| way.iter().filter(is_membership).count());
            for (permission, granting) in graph.steps(granter, Leg::Permission).sorted_by_key(|(_, step)| step.to_id) {
                for (permit, granting, definition) in terms(graph, permission, granting) {
                    for (destination, applying) in
                        graph.steps(permission, Leg::Destination).sorted_by_key(|it| it.1.to_id)
                    {
                        let own = granting.caveat.as_deref().map(str::to_owned).into_iter().chain(applying.doubts());
                        let doubt = Some(above.iter().cloned().chain(own).join("; ")).filter(|it| !it.is_empty());
                        let (system, granting) = (deciding(graph, holder, destination), Arc::clone(&granting));
                        chains.push(Chain {
                            granter,
                            permission,
                            definition,
                            destination,
                            permit,
                            memberships: *memberships,
                            granting,
                            applying,
                            system,
                            doubt,
                        });
                    }
                }
            }
        }
        Self { graph, holder, roles, chains }
    }

    /// Those with a say: the holder's own, and its destinations'.
    pub(crate) fn systems(&self) -> Vec<&'static dyn System> {
        let own = self.graph.reading(self.holder).filter(|reading| reading.is_principal).map(|reading| reading.system);
        self.chains.iter().map(|chain| chain.system).chain(own).unique_by(|system| system.about().name).collect()
    }

    /// The evaluator knows the chosen chains by their positions in the list that comes with it.
    pub(crate) fn evaluator<'s>(
        &'s self,
        system: &'static dyn System,
        around: &'s dyn Surroundings,
        is_chosen: impl Fn(&Chain<'_>) -> bool,
    ) -> (Box<dyn Evaluator<'s> + 's>, Vec<&'s Chain<'g>>) {
        let graph = self.graph;
        let chains = self.chains.iter().filter(|chain| *chain.system == *system && is_chosen(chain)).collect_vec();
        let offer = |chain: &&'s Chain<'g>| Offer {
            permit: chain.permit,
            permission_id: graph.id(chain.permission),
            destination_id: graph.id(chain.destination),
            destination: graph.reading(chain.destination),
            address: graph.facts(chain.destination).and_then(Facts::address),
            memberships: chain.memberships,
            condition: chain.granting.condition(),
            doubt: chain.doubt.as_deref(),
        };
        let roles = self.roles.found().filter(|&role| role != self.holder).filter_map(|role| graph.known(role));
        let mut named = self.roles.found().flat_map(|role| graph.targets(role, Leg::Role));
        let holder = Holder {
            id: graph.id(self.holder),
            reading: graph.reading(self.holder),
            roles: roles.sorted_by_key(|role| role.id).collect(),
            doubtful_roles: self.roles.doubtful().map(|role| graph.id(role)).sorted().collect(),
            has_unclaimed_roles: named.any(|role| matches!(graph.presence(role), Presence::Unclaimed)),
            offers: chains.iter().map(offer).collect(),
        };
        (system.evaluator(holder, around), chains)
    }
}

impl Chain<'_> {
    /// A resource or scope that can be taken control of is its own permission and destination.
    fn of_control(graph: &Graph, holder: Node) -> Option<Self> {
        let (permit, facts) = (graph.control(holder)?, graph.facts(holder)?);
        let step = Arc::new(Step::derived(graph.id(holder), EdgeType::GRANTS, facts.reporter()?));
        Some(Self {
            granter: holder,
            permission: holder,
            definition: None,
            destination: holder,
            permit,
            memberships: 0,
            granting: Arc::clone(&step),
            applying: step,
            system: facts.reading()?.system,
            doubt: None,
        })
    }
}

/// A destination with no address is its holder's system's, if both come from one source.
pub(crate) fn deciding(graph: &Graph, holder: Node, destination: Node) -> &'static dyn System {
    let (holder, destination) = (graph.facts(holder), graph.facts(destination));
    let is_alike = holder.zip(destination).is_some_and(|(holder, destination)| holder.system == destination.system);
    let own =
        holder.and_then(Facts::reading).filter(|reading| is_alike && reading.holds_for_groups).map(|it| it.system);
    destination.and_then(Facts::address).map(|address| address.system).or(own).unwrap_or(selvage_systems::GENERIC)
}

/// The permission's own actions, or else those of its definitions. Until one of those is known, it has none. Each comes
/// with the step to the permission, which says what these actions rest on.
fn terms(graph: &Graph, permission: Node, granting: Arc<Step>) -> Vec<(&Permit, Arc<Step>, Option<Node>)> {
    let own = graph.facts(permission).and_then(Facts::own_permit).unwrap_or(&UNSTATED);
    let mut all = Vec::with_capacity(1);
    let definitions = own.is_unstated().then(|| graph.steps(permission, Leg::Definition));
    for (definition, defining) in definitions.into_iter().flatten().sorted_by_key(|(_, step)| step.to_id) {
        for permit in graph.facts(definition).map_or(&[][..], Facts::defined_permits) {
            let conditions = defining.condition().into_iter().chain(permit.condition.as_deref());
            let granting =
                conditions.fold(Arc::clone(&granting), |step, it| step.with_caveat(&format!("depends on {it}")));
            all.push((permit, granting, Some(definition)));
        }
    }
    if all.is_empty() {
        all.push((own, granting, None));
    }
    all
}
