//! Puts an evaluator's awards together with the chains that they rest on.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Award, Evaluator, Question, Rights, Surroundings, System};
use selvage_domain::{Assurance, EdgeType, EntityId};

use crate::graph::{Leg, Node};
use crate::network::closure;
use crate::offers::{Chain, Offers};
use crate::step::weakest;
use crate::{Grant, Step};

/// One holder before one system's evaluator.
pub(crate) struct Hearing<'s, 'g> {
    offers: &'s Offers<'g>,
    pub(crate) evaluator: Box<dyn Evaluator<'s> + 's>,
    chains: Vec<&'s Chain<'g>>,
    lineage: OnceCell<Lineage>,
}

/// Which of the holder's roles lead to which. The graph's own index would also walk every other holder of each role.
struct Lineage {
    parents: HashMap<Node, Vec<Node>>,
    /// Those that it has by a way with nothing stale on it.
    fresh: HashSet<Node>,
}

impl<'g> Offers<'g> {
    pub(crate) fn hearing<'s>(
        &'s self,
        system: &'static dyn System,
        around: &'s dyn Surroundings,
        is_chosen: impl Fn(&Chain<'_>) -> bool,
    ) -> Hearing<'s, 'g> {
        let (evaluator, chains) = self.evaluator(system, around, is_chosen);
        Hearing { offers: self, evaluator, chains, lineage: OnceCell::new() }
    }

    /// The grants that answer a question, from the chosen chains. Sorted by destination.
    pub(crate) fn grants(
        &self,
        question: &Question<'_>,
        around: &dyn Surroundings,
        is_chosen: impl Fn(&Chain<'_>) -> bool,
    ) -> Vec<Grant> {
        let systems =
            self.systems().into_iter().filter(|&system| question.address.is_none_or(|it| *it.system == *system));
        let grants = systems.flat_map(|system| self.hearing(system, around, &is_chosen).grants(question));
        grants.sorted_by_key(|grant| grant.destination_id).collect()
    }
}

impl Hearing<'_, '_> {
    pub(crate) fn grants(&self, question: &Question<'_>) -> Vec<Grant> {
        self.evaluator.awards(question).into_iter().filter_map(|award| self.grant(award, question.merged)).collect()
    }

    fn grant(&self, award: Award, is_merged: bool) -> Option<Grant> {
        let Offers { graph, holder, .. } = *self.offers;
        let Award { destination_id, offers, policy, rights: Rights { actions, not_actions, terms } } = award;
        let destination = graph.find(destination_id)?;
        let chains = || offers.iter().map(|&(index, _)| self.chains[index]);

        let own = offers.iter().filter(|&&(index, _)| is_merged || self.chains[index].destination == destination);
        let own =
            own.map(|&(index, is_sure)| (is_sure, self.steps(self.chains[index]), self.is_stale(self.chains[index])));
        let by_policy = policy.and_then(|(id, is_sure)| {
            Some((is_sure, self.admission(id, destination_id)?, graph.is_stale(graph.find(id)?)))
        });
        let ways = own.chain(by_policy).collect_vec();
        let stale = ways.iter().all(|(.., stale)| *stale);
        let (_, mut chain, _) = ways.into_iter().min_by_key(|(is_sure, steps, _)| (!is_sure, rank(steps)))?;
        if !terms.is_sure() {
            let told =
                chains().flat_map(|chain| self.steps(chain)).flat_map(|step| step.doubts().collect_vec()).join("; ");
            let doubts = terms.conditional.iter().flat_map(|actions| actions.condition.split("; ")).unique();
            let is_told = |doubt: &&str| told.contains(doubt) && weakest(&chain) < Assurance::Configured;
            let untold = doubts.filter(|doubt| !is_told(doubt)).join("; ");
            if let Some(last) = chain.last_mut().filter(|_| !untold.is_empty()) {
                *last = last.with_caveat(&untold);
            }
        }
        let defined = chains().flat_map(|chain| {
            let defined = [chain.granter, chain.permission].into_iter().filter(|&node| node != holder);
            defined.filter_map(|node| Some((graph.id(node), graph.id(chain.definition?))))
        });
        Some(Grant {
            holder_id: graph.id(holder),
            destination_id,
            destination_system: Arc::clone(&graph.facts(destination)?.system),
            via_roles: self.roles_above(chains().map(|chain| chain.granter)),
            definitions: defined.sorted().collect(),
            actions,
            not_actions,
            terms,
            is_merged,
            assurance: weakest(&chain),
            chain,
            stale,
        })
    }

    fn steps(&self, chain: &Chain<'_>) -> Vec<Arc<Step>> {
        let granting = match chain.system.reads_conditions(chain.permit) {
            true => Arc::new(chain.granting.settled()),
            false => Arc::clone(&chain.granting),
        };
        let mut steps = self.offers.roles.way(chain.granter, granting.assurance().min(chain.applying.assurance()));
        steps.push(granting);
        steps.extend((chain.permission != self.offers.holder).then(|| Arc::clone(&chain.applying)));
        steps
    }

    /// The chain of a grant that a resource's own policy gives.
    fn admission(&self, policy_id: EntityId, resource_id: EntityId) -> Option<Vec<Arc<Step>>> {
        let graph = self.offers.graph;
        let reporter = graph.facts(graph.find(policy_id)?)?.reporter()?;
        let granting =
            graph.leaving(self.offers.holder, &Arc::new(Step::derived(policy_id, EdgeType::GRANTS, reporter)));
        let applying = Arc::new(Step::derived(resource_id, EdgeType::APPLIES_TO, reporter));
        Some([granting].into_iter().chain((policy_id != resource_id).then_some(applying)).collect())
    }

    fn is_stale(&self, chain: &Chain<'_>) -> bool {
        let mut others = [chain.permission, chain.destination].into_iter().chain(chain.definition);
        !self.lineage().fresh.contains(&chain.granter) || others.any(|node| self.offers.graph.is_stale(node))
    }

    fn roles_above(&self, granters: impl Iterator<Item = Node>) -> Vec<EntityId> {
        let Offers { graph, holder, .. } = *self.offers;
        let roles = closure(granters, |role| self.lineage().parents.get(&role).into_iter().flatten().copied());
        roles.into_iter().filter(|&role| role != holder).map(|role| graph.id(role)).sorted().collect()
    }

    fn lineage(&self) -> &Lineage {
        let Offers { graph, holder, ref roles, .. } = *self.offers;
        self.lineage.get_or_init(|| {
            let pairs =
                roles.found().flat_map(|parent| graph.targets(parent, Leg::Role).map(move |role| (role, parent)));
            let is_fresh = |node: &Node| !graph.is_stale(*node);
            let next = |node| graph.steps(node, Leg::Role).map(|(to, _)| to).filter(is_fresh);
            Lineage {
                parents: pairs.filter(|&(role, _)| role != holder).into_group_map(),
                fresh: closure(Some(holder).filter(is_fresh), next),
            }
        })
    }
}

fn rank(steps: &[Arc<Step>]) -> (Reverse<Assurance>, usize, Vec<EntityId>) {
    (Reverse(weakest(steps)), steps.len(), steps.iter().map(|step| step.to_id).collect())
}
