//! Answers for one holder. Rules only add up, and none takes anything away.

use itertools::Itertools;
use selvage_authority::{
    ActionList, Award, Escalation, Evaluator, Explanation, Known, LayerDecision, LayerOutcome, Passage, Question,
    Share, StatementRef, Via,
};
use selvage_domain::{EdgeType, EntityId};
use serde_json::json;

use crate::clusters::{self, under};
use crate::holding::{Held, Holding};
use crate::request::{ANY, Request};
use crate::rule::{Reading, Rule};
use crate::{escalation, gaps, levels, passages, shelves};

impl<'a> Evaluator<'a> for Holding<'a> {
    fn awards(&self, question: &Question<'_>) -> Vec<Award> {
        let mut awards = self.plain.sum(self.held.iter().filter_map(|held| self.share(held, question)), question);
        let asked = question.address.and_then(Request::of).filter(|it| question.merged && it.resource == "secrets");
        if let Some(asked) = asked.filter(|_| !awards.is_empty()) {
            let key = shelves::named(&shelves::secrets(asked.cluster, asked.namespace), asked.name);
            under(&key, self.plain.around).zip(&mut awards).for_each(|((secret, _), it)| it.destination_id = secret.id);
        }
        awards
    }

    fn explain(&self, question: &Question<'_>) -> Explanation {
        let asked = question.address.and_then(Request::of);
        let giving = self.held.iter().filter_map(|held| Some((held, self.share(held, question)?.doubt)));
        let giving = giving.min_set_by_key(|(_, doubt)| doubt.is_some());
        let statements = giving.iter().map(|(held, _)| {
            let has_verb = |rule: &&Rule| question.action.is_none_or(|verb| rule.has_verb(&verb.to_lowercase()));
            let rule = held.rules().filter(has_verb).find(|rule| asked.is_none_or(|it| rule.fits(&it, Reading::Exact)));
            let title = held.binding.map(|binding| binding.title());
            StatementRef::new(self.plain.holder.offers[held.offer].permission_id, title.as_deref(), json!(rule))
        });
        let is_unread = |held: &&Held<'_>| {
            let is_dangling = held.binding.is_none_or(|it| it.is_dangling(held.scope.cluster, self.plain.around));
            held.rules.is_none() && !is_dangling && self.offered(held, question).is_some()
        };
        let unread = self.held.iter().find(is_unread).and_then(|held| held.binding).filter(|_| giving.is_empty());
        let perhaps = unread.map(|binding| format!("depends on the rules of {}, which were not read", binding.title()));
        let (outcome, reason) = match (giving.first(), &perhaps) {
            (Some((_, None)), _) => (LayerOutcome::Allows, "a rule of a role that is bound to it allows it"),
            (Some((_, Some(doubt))), _) => (LayerOutcome::Conditional, doubt.as_str()),
            (None, Some(perhaps)) => (LayerOutcome::NotRead, perhaps.as_str()),
            (None, None) => (LayerOutcome::NoAllow, "no role that is bound to it or to its groups allows it there"),
        };
        Explanation { layers: vec![LayerDecision::new("rbac", outcome, reason, statements.collect())], perhaps }
    }

    fn judge(&self, to: Known<'a>, via: Via<'_>) -> Option<Passage> {
        passages::judge(self.own?, to, via, self.plain.around)
    }

    fn passages(&self) -> Vec<(EntityId, EdgeType, Passage)> {
        self.own.map(|own| passages::leaving(own, self.plain.around)).unwrap_or_default()
    }

    fn escalations(&self) -> Vec<Escalation> {
        escalation::escalations(self)
    }

    fn resources(&self) -> Vec<Known<'a>> {
        let around = self.plain.around;
        let is_on_secrets = |held: &&Held<'_>| held.rules().any(|it| it.fits(&held.scope.on("secrets"), Reading::Any));
        let scopes = self.held.iter().filter(is_on_secrets).map(|held| held.scope).filter(|scope| scope.name == ANY);
        let keys = scopes.flat_map(|scope| {
            let names = clusters::names(scope.cluster, around).into_iter();
            names.map(move |(cluster, _)| shelves::secrets(cluster, scope.namespace))
        });
        keys.unique().flat_map(|key| around.under(&key)).unique_by(|known| known.id).collect()
    }

    fn gaps(&self) -> Vec<String> {
        gaps::of_holder(self)
    }
}

impl Holding<'_> {
    /// Asked about an address, its actions are verbs. Otherwise each has its resource before it.
    fn share(&self, held: &Held<'_>, question: &Question<'_>) -> Option<Share> {
        let (mut share, asked) = (self.offered(held, question)?, question.address.and_then(Request::of));
        let reading = match (question.merged, question.action) {
            (true, _) => Reading::Exact,
            (false, Some(_)) => Reading::Any,
            (false, None) => Reading::AnyPart,
        };
        let actions = |rule: &Rule| match asked {
            Some(asked) if asked.resource == ANY && question.action.is_none() && rule.fits(&asked, reading) => {
                rule.spelt_out()
            }
            Some(asked) if rule.fits(&asked, reading.min(Reading::Any)) => rule.verbs.clone(),
            Some(asked) if rule.fits(&asked, reading) => {
                let part = format!("{}/", asked.kind(None));
                rule.spelt_out().into_iter().filter(|action| action.starts_with(&part)).collect()
            }
            Some(_) => Vec::new(),
            None if held.scope.resource == ANY => rule.spelt_out(),
            None => rule.verbs.clone(),
        };
        let kind = asked.map(|asked| asked.kind(None)).unwrap_or_default();
        let levels_of = |action: &String| {
            let (resource, verb) = action.rsplit_once(':').unwrap_or((&kind, action));
            levels::of(verb, resource)
        };
        let is_enough = |action: &String| question.level.is_none_or(|level| levels_of(action).reaches(level));
        share.list = ActionList::new(held.rules().flat_map(actions).sorted().dedup().collect_vec(), Vec::new());
        share = self.plain.narrowed(share, &Question { level: None, ..*question }, &[])?;
        share.list.actions = share.list.actions.iter().filter(|action| is_enough(action)).cloned().collect();
        share.levels = share.list.actions.iter().map(levels_of).collect();
        (!share.list.actions.is_empty()).then_some(share)
    }

    /// One request for all namespaces needs a binding for the cluster.
    fn offered(&self, held: &Held<'_>, question: &Question<'_>) -> Option<Share> {
        let covers = |asked: Request<'_>| {
            [(held.scope.namespace, asked.namespace), (held.scope.name, asked.name)]
                .iter()
                .all(|it| it.0 == ANY || it.0 == it.1)
        };
        let is_covered = !question.merged || question.address.and_then(Request::of).is_none_or(covers);
        self.plain.offered(held.offer, question).filter(|_| is_covered)
    }
}
