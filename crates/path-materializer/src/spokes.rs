//! Turns an evaluator's escalations, and its steps to crowds, into spokes.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{CROWD, Escalation, Evaluator, Passage, Targets};
use selvage_domain::{Assurance, EdgeType, EntityId, EntityType};
use serde::{Deserialize, Serialize};

use crate::Step;
use crate::graph::{Graph, Leg, Node};
use crate::hubs::{HubId, Hubs, Spoke};
use crate::lookups::Around;
use crate::offers::{Chain, Offers};
use crate::step::{Escalated, Judgement};

/// The hub of each key, and of those under it that [leave](leaves), while the graph stays as it is.
pub(crate) type KnownHubs = HashMap<(String, bool), HubId>;

/// One step from an entity to many, before it is known which hub those are.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Fan {
    targets: Targets,
    pub(crate) is_leaving: bool,
    edge_type: EdgeType,
    doubt: Option<String>,
    judgement: Judgement,
}

/// For one entity.
pub(crate) struct Spoking<'a, 'h> {
    pub(crate) from: Node,
    pub(crate) around: &'a Around<'a>,
    /// The targets that are taken away on paper.
    pub(crate) barred: &'a [Node],
    pub(crate) hubs: &'h mut Hubs,
    pub(crate) known: &'h mut KnownHubs,
}

impl Offers<'_> {
    pub(crate) fn fans(&self, evaluator: &dyn Evaluator<'_>, chains: &[&Chain<'_>], escalates: bool) -> Vec<Fan> {
        let mut fans = Vec::new();
        for (targets, edge_type, passage) in evaluator.crowds() {
            if let Passage::Open { doubt, by_code, rests_on, .. } = passage {
                let judgement = Judgement { by_code, rests_on, ..Judgement::default() };
                fans.push(Fan { targets, is_leaving: false, edge_type, doubt, judgement });
            }
        }
        for escalation in escalates.then(|| evaluator.escalations()).into_iter().flatten() {
            let Escalation { technique, targets, only_leaving, rights, offers, rests_on, doubt } = escalation;
            let grants = offers.into_iter().unique().filter_map(|offer| self.ids_along(chains[offer])).collect();
            let escalation = Some(Escalated { technique: technique.id.to_owned(), rights, grants });
            let judgement = Judgement { rests_on, escalation, ..Judgement::default() };
            fans.push(Fan { targets, is_leaving: only_leaving, edge_type: EdgeType::ESCALATES_TO, doubt, judgement });
        }
        fans
    }

    /// `None` for what is held by control, which nobody can take away.
    fn ids_along(&self, chain: &Chain<'_>) -> Option<Vec<EntityId>> {
        let roles = self.roles.way(chain.granter, Assurance::Configured).into_iter().map(|step| step.to_id);
        let ends = [chain.permission, chain.destination].map(|node| self.graph.id(node));
        (chain.permission != self.holder).then(|| roles.chain(ends).collect())
    }
}

impl Spoking<'_, '_> {
    pub(crate) fn spokes(&mut self, fans: Vec<Fan>) -> Vec<Spoke> {
        let spokes = fans.into_iter().filter_map(|fan| self.spoke(fan));
        spokes.sorted_by_key(|spoke| Reverse(spoke.step.assurance())).collect()
    }

    fn spoke(&mut self, Fan { targets, is_leaving, edge_type, doubt, judgement }: Fan) -> Option<Spoke> {
        let (graph, from, hub) = (self.around.graph, self.from, self.hub(targets, is_leaving));
        let size = self.hubs.members(hub).len();
        let step = Step {
            caveat: doubt.map(Arc::from),
            judgement: Some(Arc::new(Judgement { is_to_crowd: size > CROWD, ..judgement })),
            ..Step::derived(graph.id(from), edge_type, graph.facts(from)?.reporter()?)
        };
        (size > 0 || is_leaving).then(|| Spoke { hub, step: graph.leaving(from, &Arc::new(step)), is_leaving })
    }

    fn hub(&mut self, targets: Targets, only_leaving: bool) -> HubId {
        let (graph, around, barred) = (self.around.graph, self.around, self.barred);
        let counts = |&node: &Node| {
            if only_leaving {
                around.need_steps(graph.id(node));
            }
            graph.facts(node).is_some() && !barred.contains(&node) && (!only_leaving || leaves(graph, node))
        };
        match targets {
            Targets::These(ids) => {
                self.hubs.of(ids.into_iter().filter_map(|id| graph.find(id)).filter(counts).collect())
            }
            Targets::Under(key) => {
                around.need_all(&key);
                let mut hub = || self.hubs.of(graph.under(&key).filter(counts).collect());
                if barred.is_empty() {
                    *self.known.entry((key.clone(), only_leaving)).or_insert_with(hub)
                } else {
                    hub()
                }
            }
        }
    }
}

/// Whether an entity has a step to a connection, or into another system than its own.
pub(crate) fn leaves(graph: &Graph, node: Node) -> bool {
    let Some(reading) = graph.reading(node) else { return false };
    let is_own = |source: &str| reading.system.about().source_systems.iter().any(|own| own.id == source);
    let mut next = graph.targets(node, Leg::Route).filter_map(|to| graph.facts(to));
    next.any(|facts| facts.entity_type == EntityType::Connection || !is_own(&facts.system))
}
