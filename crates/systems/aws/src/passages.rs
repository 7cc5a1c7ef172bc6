//! The steps that a principal can take: assuming a role, and calling a function or an agent.

use itertools::Itertools;
use selvage_authority::{Known, Passage, Question, Via};
use selvage_aws_policy::ASSUME_ROLE;
use selvage_domain::{EdgeType, EntityId};

use crate::actions::CATALOGUE;
use crate::case::Case;
use crate::escalation::ACTIONS;
use crate::facts::{Facts, Kind};
use crate::filed::facts;
use crate::linking::TRUST_RULE_ID;
use crate::principal::{Allow, Principal};
use crate::tally::Wording;
use crate::{arns, keys};

impl Principal<'_> {
    pub(crate) fn judge(&self, to: Known<'_>, via: Via<'_>) -> Option<Passage> {
        let (target, is_outsider) = (facts(to.reading)?, self.caller.audience.is_some());
        (is_outsider || self.caller.arn.is_some()).then_some(())?;
        match (target.kind, via) {
            (Kind::Role, Via::Rule(TRUST_RULE_ID)) if target.policy.is_read() => {
                self.passage(to.id, target, ASSUME_ROLE)
            }
            (Kind::Role, Via::Edge(edge)) if is_outsider && *edge == EdgeType::TRUSTED_BY => match self.is_outside() {
                true => self.passage(to.id, target, ASSUME_ROLE),
                false => Some(Passage::Closed),
            },
            (Kind::Callable(action), Via::Edge(edge)) if *edge == EdgeType::INVOKES => {
                self.passage(to.id, target, action)
            }
            _ => None,
        }
    }

    pub(crate) fn passages(&self) -> Vec<(EntityId, EdgeType, Passage)> {
        if !self.is_final() || (self.caller.arn.is_none() && self.caller.audience.is_none()) {
            return Vec::new();
        }
        let (leading, sweeping) = self.calling();
        let open = |known: Known<'_>, facts: &Facts, among: Option<&[Allow<'_>]>| {
            let Kind::Callable(action) = facts.kind else { return None };
            self.passage_by(among, known.id, facts, action).filter(|passage| *passage != Passage::Closed)
        };
        // A statement that sweeps makes no step, but it counts towards one that is there for another reason.
        let leads_on = |&(known, facts): &(Known<'_>, &Facts)| {
            sweeping.is_empty()
                || facts.arn.as_ref().is_some_and(|arn| self.admitting(true).binary_search(arn).is_ok())
                || open(known, facts, Some(&leading)).is_some()
        };
        let callables = self.real_things(leading.iter().copied(), !sweeping.is_empty(), keys::callables);
        let step = |(known, facts)| Some((known, open(known, facts, None)?));
        callables.into_iter().filter(leads_on).filter_map(step).map(|(to, it)| (to.id, EdgeType::INVOKES, it)).collect()
    }

    /// Whether all that bears on its steps can be seen here.
    fn is_final(&self) -> bool {
        self.caller.is_exact || self.caller.audience.is_some()
    }

    fn passage(&self, target_id: EntityId, target: &Facts, action: &str) -> Option<Passage> {
        self.passage_by(None, target_id, target, action)
    }

    /// `among` narrows its own statements.
    fn passage_by(
        &self,
        among: Option<&[Allow<'_>]>,
        target_id: EntityId,
        target: &Facts,
        action: &str,
    ) -> Option<Passage> {
        let (question, asked, is_final) = (&Question::default(), &ACTIONS[action], self.is_final());
        let resource = &self.resource(target.arn.as_ref()?, None);
        let mut parts = arns::meant_by(&resource.arn);
        parts.retain(|part| CATALOGUE.fits(part, &asked.known));
        let case = Case { principal: self, question, asked: Some(asked), resource, parts, is_as_written: false };
        let mut allows = case.allows_of(&asked.known);
        allows.retain(|allow| among.is_none_or(|among| among.iter().any(|it| it.index == allow.index)));
        let own = allows.iter().map(|&allow| self.candidate(allow, &case.context()));
        let candidates = if is_final { own.collect() } else { vec![self.benefit_of_the_doubt()] };
        let universe = &case.universe([].into_iter());
        let tally = case.tally(universe, candidates);

        let limits = tally.limits.keys().map(|limit| limit.entity_id).collect_vec();
        let Some(award) =
            tally.award(target_id, &case.parts, Wording { universe, asked: Some(asked), spells_out_star: true })
        else {
            // A link may rest on a trust that a connector declared, which the trust policy does not show.
            return (is_final || limits.iter().any(|&id| id != target_id)).then_some(Passage::Closed);
        };
        let terms = award.rights.terms;
        let statements = award.offers.iter().map(|&(index, _)| self.holder.offers[index].permission_id);
        let rests_on = statements.chain(award.policy.map(|(id, _)| id)).chain(limits);
        Some(Passage::Open {
            doubt: (!terms.is_sure()).then(|| terms.conditional.iter().map(|it| &it.condition).join("; ")),
            is_final,
            by_code: !resource.is_role,
            rests_on: rests_on.filter(|id| ![target_id, self.holder.id].contains(id)).sorted().dedup().collect(),
        })
    }
}
