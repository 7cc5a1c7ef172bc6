//! Turns an evaluator's escalations, and its steps to crowds, into spokes.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{CROWD, Escalation, Evaluator, Passage, Targets};
use selvage_domain::{Assurance, EdgeType, EntityType};

use crate::Step;
use crate::graph::{Graph, Leg, Node};
use crate::hubs::{HubId, Hubs, Spoke};
use crate::lookups::Around;
use crate::offers::{Chain, Offers};
use crate::step::{Escalated, Judgement};

/// Who has left out the targets that do not [leave](leaves) asks for this key, as if they were under it.
pub(crate) const LEAVING: &str = "leaving";

/// For one entity.
pub(crate) struct Spoking<'a, 'h> {
    pub(crate) offers: &'a Offers<'a>,
    pub(crate) around: &'a Around<'a>,
    /// The targets that are taken away on paper.
    pub(crate) barred: &'a [Node],
    pub(crate) hubs: &'h mut Hubs,
    /// The hub of each key, and of those under it that leave, while the graph stays as it is.
    pub(crate) known: &'h mut HashMap<(String, bool), HubId>,
}

impl Spoking<'_, '_> {
    pub(crate) fn spokes(
        &mut self,
        evaluator: &dyn Evaluator<'_>,
        chains: &[&Chain<'_>],
        escalates: bool,
    ) -> Vec<Spoke> {
        let mut spokes = Vec::new();
        for (targets, edge_type, passage) in evaluator.crowds() {
            if let Passage::Open { doubt, by_code, rests_on, .. } = passage {
                let judgement = Judgement { by_code, rests_on, ..Judgement::default() };
                spokes.extend(self.spoke(targets, false, edge_type, doubt, judgement));
            }
        }
        for escalation in escalates.then(|| evaluator.escalations()).into_iter().flatten() {
            let Escalation { technique, targets, only_leaving, rights, offers, rests_on, doubt } = escalation;
            let grants = offers.into_iter().unique().filter_map(|offer| self.grant(chains[offer])).collect();
            let escalation = Some(Escalated { technique: technique.id.to_owned(), rights, grants });
            let judgement = Judgement { rests_on, escalation, ..Judgement::default() };
            spokes.extend(self.spoke(targets, only_leaving, EdgeType::ESCALATES_TO, doubt, judgement));
        }
        spokes.sort_by_key(|spoke| Reverse(spoke.step.assurance()));
        spokes
    }

    fn spoke(
        &mut self,
        targets: Targets,
        is_leaving: bool,
        edge_type: EdgeType,
        doubt: Option<String>,
        judgement: Judgement,
    ) -> Option<Spoke> {
        let (Offers { graph, holder, .. }, hub) = (self.offers, self.hub(targets, is_leaving));
        let size = self.hubs.members(hub).len();
        let step = Step {
            caveat: doubt.map(Arc::from),
            judgement: Some(Arc::new(Judgement { is_to_crowd: size > CROWD, ..judgement })),
            ..Step::derived(graph.id(*holder), edge_type, graph.facts(*holder)?.reporter()?)
        };
        (size > 0 || is_leaving).then(|| Spoke { hub, step: graph.leaving(*holder, &Arc::new(step)), is_leaving })
    }

    fn hub(&mut self, targets: Targets, only_leaving: bool) -> HubId {
        let (graph, around, barred) = (self.offers.graph, self.around, self.barred);
        if only_leaving {
            around.depend_on(LEAVING);
        }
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

    /// `None` for what is held by control, which nobody can take away.
    fn grant(&self, chain: &Chain<'_>) -> Option<Vec<selvage_domain::EntityId>> {
        let Offers { graph, holder, roles, .. } = self.offers;
        let roles = roles.way(chain.granter, Assurance::Configured).into_iter().map(|step| step.to_id);
        let ends = [chain.permission, chain.destination].map(|node| graph.id(node));
        (chain.permission != *holder).then(|| roles.chain(ends).collect())
    }
}

/// Whether an entity has a step to a connection, or into another system than its own.
pub(crate) fn leaves(graph: &Graph, node: Node) -> bool {
    let Some(reading) = graph.reading(node) else { return false };
    let is_own = |source: &str| reading.system.about().source_systems.iter().any(|own| own.id == source);
    let mut next = graph.targets(node, Leg::Route).filter_map(|to| graph.facts(to));
    next.any(|facts| facts.entity_type == EntityType::Connection || !is_own(&facts.system))
}
