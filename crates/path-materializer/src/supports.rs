//! Every permission that a grant or a step rests on, so that a caller can say what would take it away.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use selvage_authority::{Award, Question};
use selvage_domain::{Assurance, EntityId};
use serde::{Deserialize, Serialize};

use crate::graph::Leg;
use crate::hubs::Hubs;
use crate::offers::{Chain, Offers};
use crate::passages::Judged;
use crate::spokes::Spoking;
use crate::{Estate, Grant, Route};

/// One permission on one destination, as a holder has it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Support {
    pub permission_id: EntityId,
    pub destination_id: EntityId,
    /// The holder, or its role, that has the permission. `None` when that is a resource's own policy.
    pub granter_id: Option<EntityId>,
    /// Those of the holder and its roles that have the granter as a role, sorted.
    pub parent_ids: Vec<EntityId>,
}

#[doc(hidden)]
impl Estate {
    /// For each question, all that gives some of its answer, by the destination of the grant that it is part of.
    pub fn supports(&self, holder: EntityId, questions: &[Question<'_>]) -> Vec<Vec<(EntityId, Support)>> {
        let mut found = vec![Vec::new(); questions.len()];
        let Some(holder) = self.graph.find(holder).filter(|_| !questions.is_empty()) else { return found };
        let (offers, around) = (Offers::of(&self.graph, holder), self.around());
        for system in offers.systems() {
            let (evaluator, chains) = offers.evaluator(system, &around, |_| true);
            let asked = questions.iter().zip(&mut found);
            for (question, found) in asked.filter(|(it, _)| it.address.is_none_or(|it| *it.system == *system)) {
                for Award { destination_id, offers: giving, policy, .. } in evaluator.awards(question) {
                    let own = giving.iter().map(|&(index, _)| offers.support(chains[index]));
                    let policy = policy.map(|(permission_id, _)| Support {
                        permission_id,
                        destination_id,
                        granter_id: None,
                        parent_ids: Vec::new(),
                    });
                    found.extend(own.chain(policy).map(|support| (destination_id, support)));
                }
            }
        }
        found
    }

    /// Those of a holder's permissions that `is_wanted` picks, by their id and whether they are marked `admin`.
    pub fn supports_among(&self, holder: EntityId, is_wanted: &dyn Fn(EntityId, bool) -> bool) -> Vec<Support> {
        let Some(holder) = self.graph.find(holder) else { return Vec::new() };
        let offers = Offers::of(&self.graph, holder);
        let chains = offers.chains.iter().filter(|it| is_wanted(self.graph.id(it.permission), it.permit.admin));
        chains.map(|chain| offers.support(chain)).collect()
    }

    /// The steps that an entity would still have without some permissions: where each leads, and what it then rests on.
    pub fn steps_without(&self, from: EntityId, permissions: &BTreeSet<EntityId>) -> Vec<(EntityId, Vec<EntityId>)> {
        let (graph, Some(from)) = (&self.graph, self.live_node(from)) else { return Vec::new() };
        let is_kept = |chain: &Chain<'_>| !permissions.contains(&graph.id(chain.permission));
        let (around, hubs) = (&self.around(), &mut Hubs::default());
        let Judged { mut steps, fans } = self.passages().judge(around, from, is_kept);
        let spokes = Spoking { from, around, barred: &[], hubs, known: &mut HashMap::new() }.spokes(fans);
        graph.steps(from, Leg::Route).for_each(|(to, step)| _ = steps.entry(to).or_insert(Some(step)));
        let own = steps.iter().filter_map(|(&to, step)| Some((to, step.as_ref()?)));
        let shared = spokes.iter().flat_map(|spoke| hubs.members(spoke.hub).iter().map(|&to| (to, &spoke.step)));
        own.chain(shared)
            .filter(|&(to, _)| to != from)
            .map(|(to, step)| (graph.id(to), step.rests_on().collect()))
            .collect()
    }

    /// One holder's grants, as a [`Materializer`](crate::Materializer) would keep them.
    pub fn own_grants(&self, holder: EntityId) -> Vec<Grant> {
        let holder = self.graph.find(holder).filter(|&node| self.graph.can_hold(node));
        let grants =
            holder.map(|it| Offers::of(&self.graph, it).grants(&Question::default(), &self.around(), |_| true));
        grants.unwrap_or_default()
    }

    /// The route of no steps, from a live entity to itself.
    pub fn route_at(&self, id: EntityId) -> Option<Route> {
        let facts = self.graph.facts(self.graph.find(id)?)?;
        let (source_systems, assurance) = (vec![facts.system.clone()], Assurance::Configured);
        Some(Route {
            origin_id: id,
            holder_id: id,
            steps: Vec::new(),
            assurance,
            source_systems,
            stale: facts.stale,
            without_escalation: None,
            has_more: false,
            is_left_out: false,
        })
    }

    /// The entities themselves, and whatever has one of them as a role.
    pub fn holders_of(&self, ids: impl IntoIterator<Item = EntityId>) -> Vec<EntityId> {
        let seeds = ids.into_iter().filter_map(|id| self.graph.find(id));
        let holders = crate::network::closure(seeds, |node| self.graph.sources(node, Leg::Role));
        holders.into_iter().map(|node| self.graph.id(node)).collect()
    }
}

impl Offers<'_> {
    fn support(&self, chain: &Chain<'_>) -> Support {
        let graph = self.graph;
        let is_parent =
            |&role: &_| chain.granter != self.holder && graph.step(role, Leg::Role, chain.granter).is_some();
        Support {
            permission_id: graph.id(chain.permission),
            destination_id: graph.id(chain.destination),
            granter_id: Some(graph.id(chain.granter)),
            parent_ids: self.roles.found().filter(is_parent).map(|role| graph.id(role)).sorted().collect(),
        }
    }
}
