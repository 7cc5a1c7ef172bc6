//! Answers for one holder. Assignments only add up.

use selvage_authority::{ActionList, Award, Escalation, Evaluator, Explanation, Known, Passage, Question, Share, Via};

use crate::administrator::Administrator;
use crate::facts::{APP, facts, under};
use crate::{escalation, permissions, shelves};

const OUTRANKED: &str = "depends on the user getting no other roles from a group of higher priority";

impl Administrator<'_> {
    fn shares(&self, question: &Question<'_>) -> impl Iterator<Item = Share> {
        let offered = (0..self.plain.holder.offers.len()).filter_map(|offer| self.plain.offered(offer, question));
        let shares = offered.flat_map(|mut share| {
            let Some(assignment) = self.assignments.iter().find(|it| it.offer == share.offer) else {
                return vec![share];
            };
            let is_included = |wanted: &&str| assignment.permissions.iter().any(|it| permissions::includes(it, wanted));
            let included = question.action.filter(is_included).map(str::to_owned);
            share.list =
                ActionList::new(included.map_or_else(|| assignment.permissions.clone(), |it| vec![it]), Vec::new());
            let share = assignment.doubts.iter().fold(share, |share, doubt| share.resting_on(Some(doubt)));
            let parts: Vec<_> =
                assignment.parts().map(|it| Share { part: Some(it.to_owned()), ..share.clone() }).collect();
            if parts.is_empty() { vec![share] } else { parts }
        });
        shares.filter_map(|share| self.plain.narrowed(share, question, &[])).filter(|it| !it.list.actions.is_empty())
    }
}

impl<'a> Evaluator<'a> for Administrator<'a> {
    fn awards(&self, question: &Question<'_>) -> Vec<Award> {
        self.plain.sum(self.shares(question), question)
    }

    fn explain(&self, question: &Question<'_>) -> Explanation {
        Explanation { layers: vec![self.plain.decision(self.shares(question))], perhaps: None }
    }

    /// An AWS role is had only through an application that is active.
    fn judge(&self, to: Known<'a>, _: Via<'_>) -> Option<Passage> {
        let (own, role) = (self.own?, facts(to.reading)?);
        let app = under(&shelves::one(&role.org, APP, role.app_id.as_ref()?), self.plain.around).next()?.1;
        let doubt = match () {
            () if app.enabled == Some(false) => "depends on the application being activated again",
            () if role.may_pass_over(&own.id) && !app.joins_all_roles => OUTRANKED,
            () => return None,
        };
        Some(Passage::Open { doubt: Some(doubt.to_owned()), is_final: false, by_code: false, rests_on: Vec::new() })
    }

    fn escalations(&self) -> Vec<Escalation> {
        escalation::escalations(self)
    }

    fn gaps(&self) -> Vec<String> {
        self.assignments.iter().filter_map(|it| it.gap.clone()).collect()
    }
}
