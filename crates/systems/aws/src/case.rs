//! One question to one holder about one resource, decided for each part of it.

use std::cell::LazyCell;

use itertools::Itertools;
use selvage_authority::{Award, Question};
use selvage_aws_policy::Effect;
use selvage_domain::EntityId;
use selvage_wildcards::has_wildcard;

use crate::actions::{Actions, CATALOGUE, Set, Universe, meet};
use crate::context::Context;
use crate::filed::under;
use crate::inquiry::Inquiry;
use crate::layer::Layer;
use crate::matching::{Candidate, Match};
use crate::principal::{Allow, Principal};
use crate::resource::Resource;
use crate::ruling::Ways;
use crate::statement::Rule;
use crate::tally::{Tally, Wording};
use crate::{arns, keys};

/// One question about one resource, or about all that a pattern covers.
pub(crate) struct Case<'a> {
    pub(crate) principal: &'a Principal<'a>,
    pub(crate) question: &'a Question<'a>,
    pub(crate) asked: Option<&'a Actions>,
    pub(crate) resource: &'a Resource<'a>,
    /// Together they are what is asked about.
    pub(crate) parts: Vec<String>,
    /// It is about a destination as that is written, so what holds for only a piece of it is no more than conditional.
    pub(crate) is_as_written: bool,
}

impl<'a> Case<'a> {
    pub(crate) fn new(
        principal: &'a Principal<'a>,
        question: &'a Question<'a>,
        asked: Option<&'a Actions>,
        resource: &'a Resource<'a>,
    ) -> Self {
        let mut parts = arns::meant_by(&resource.arn);
        if let Some(asked) = asked.filter(|asked| !has_wildcard(&asked.written[0])) {
            // One action is asked of the ARN as it is given, unless it makes sense only for another of the parts.
            let fitting = [&resource.arn].into_iter().chain(&parts).find(|part| CATALOGUE.fits(part, &asked.known));
            parts = vec![fitting.unwrap_or(&resource.arn).clone()];
        }
        Self { principal, question, asked, resource, parts, is_as_written: false }
    }

    pub(crate) fn context(&self) -> Context<'a> {
        Context { resource: Some(self.resource), ..self.principal.context(self.question.context) }
    }

    /// The holder's Allows that may be about the resource.
    pub(crate) fn allows(&self) -> Vec<Allow<'a>> {
        self.among(self.principal.allows())
    }

    /// Those of them that list any of some actions.
    pub(crate) fn allows_of(&self, actions: &Set) -> Vec<Allow<'a>> {
        self.among(self.principal.allows().filter(|allow| meet(&allow.rule.actions.known, actions)))
    }

    fn among(&self, allows: impl Iterator<Item = Allow<'a>>) -> Vec<Allow<'a>> {
        let parts = LazyCell::new(|| self.parts.iter().map(|it| (arns::segments(it), arns::whole(it))).collect_vec());
        let bears = |allow: &Allow<'_>| {
            let pattern = arns::widened(allow.pattern);
            let segments = arns::segments(&pattern);
            (pattern == "*" && !self.parts.is_empty())
                || parts.iter().any(|(part, whole)| arns::segments_overlap(&segments, part) || *whole == pattern)
        };
        // For a holder that is no AWS principal, a wildcard stays in its own account.
        let is_near = |allow: &Allow<'_>| {
            let accounts = self.principal.account_of(*allow).zip(self.resource.account.as_deref());
            self.principal.caller.account.is_some()
                || !arns::is_wide(allow.pattern)
                || accounts.is_none_or(|(a, b)| a == b)
        };
        allows.filter(|allow| allow.offer.address.is_some() && bears(allow) && is_near(allow)).collect()
    }

    pub(crate) fn inquiry(&self, universe: &'a Universe<'a>, ways: Ways, own: Vec<Candidate<'a>>) -> Inquiry<'a> {
        Inquiry::new(self.context(), self.resource, universe, ways, own, |rule| self.bears(rule, universe))
    }

    /// What all the ways in give, with these of the holder's own statements.
    pub(crate) fn tally(&self, universe: &'a Universe<'a>, own: Vec<Candidate<'a>>) -> Tally {
        let mut tally = Tally::default();
        if !own.is_empty() || self.is_admitted(|rule| self.bears(rule, universe), true) {
            self.count(&mut tally, &self.inquiry(universe, Ways::All, own));
        }
        tally
    }

    /// False for a statement that is about none of the actions in question. Most are not, and this is quick to tell.
    fn bears(&self, rule: &Rule, universe: &Universe<'_>) -> bool {
        let known = &rule.actions.known;
        universe.has_unlisted(&rule.actions)
            || match self.asked {
                Some(asked) => meet(known, &asked.known),
                None => self.is_loose() || CATALOGUE.may_fit(&self.resource.arn, known),
            }
    }

    /// Whether some Allow of the resource's own policy that `counts` may be about the caller.
    pub(crate) fn is_admitted(&self, counts: impl Fn(&Rule) -> bool, even_in_doubt: bool) -> bool {
        let (caller, context) = (&self.principal.caller, &self.context());
        let mut allows = self.resource.statements.iter().filter(|it| it.rule.effect() == Effect::Allow);
        allows.any(|placed| {
            let is_met = |found: Match<'_>| even_in_doubt || found.doubts.is_empty();
            counts(placed.rule) && Candidate::new(placed, context).admits(caller, context).is_some_and(is_met)
        })
    }

    /// It is about a grant in a connector's own words, whose actions need not fit.
    fn is_loose(&self) -> bool {
        self.is_as_written && !self.principal.caller.is_exact
    }

    pub(crate) fn universe<'s>(&'s self, allows: impl Iterator<Item = Allow<'s>>) -> Universe<'s> {
        let rules = allows.map(|allow| allow.rule).chain(self.resource.allows());
        let written = rules.flat_map(|rule| rule.actions.unlisted());
        let written = written.filter(|action| self.is_as_written || action.may_fit(&self.resource.arn));
        Universe::new(written.chain(self.asked.into_iter().flat_map(Actions::unlisted)))
    }

    pub(crate) fn award(&self, destination_id: EntityId, ways: &[(&[Allow<'a>], Ways)]) -> Option<Award> {
        let universe = &self.universe(ways.iter().flat_map(|(allows, _)| allows.iter().copied()));
        let (bears, mut tally) = (|rule: &Rule| self.bears(rule, universe), Tally::default());
        let mut own = ways.iter().flat_map(|(allows, _)| *allows);
        (own.any(|allow| bears(allow.rule)) || self.is_admitted(bears, true)).then_some(())?;
        for &(allows, ways) in ways.iter().filter(|(allows, ways)| !allows.is_empty() || self.may_admit(*ways)) {
            let own =
                allows.iter().filter(|it| bears(it.rule)).map(|&it| self.principal.candidate(it, &self.context()));
            self.count(&mut tally, &self.inquiry(universe, ways, own.collect()));
            if self.is_as_written && self.resource.is_wide && !tally.is_empty() {
                self.note_exceptions(&mut tally, allows);
            }
        }
        if self.is_loose() {
            // Its actions need not fit. But if some do, and all of those are refused, the rest mean nothing.
            let fitting = self.parts.iter().fold(Set::new(), |all, part| all | CATALOGUE.fitting(part));
            let mut offered = ways.iter().flat_map(|(allows, _)| *allows).map(|allow| &allow.rule.actions.known);
            (!tally.all().is_disjoint(&fitting) || offered.all(|actions| actions.is_disjoint(&fitting)))
                .then_some(())?;
        }
        let spells_out_star = !self.is_as_written && arns::service(&self.resource.arn).is_some();
        tally.award(destination_id, &self.parts, Wording { universe, asked: self.asked, spells_out_star })
    }

    fn may_admit(&self, ways: Ways) -> bool {
        let caller = &self.principal.caller;
        let is_listed = self.resource.allows().any(|rule| rule.is_open() || caller.naming(rule).is_some());
        matches!(ways, Ways::All | Ways::Admitted) && is_listed
    }

    fn count(&self, tally: &mut Tally, inquiry: &Inquiry<'_>) {
        for part in &self.parts {
            let actions_on = |arn: &str| {
                let fitting = self.fitting(arn, inquiry.universe);
                (self.wanted(arn, fitting.clone(), inquiry.universe), fitting)
            };
            let on_part = actions_on(part);
            for region in inquiry.regions(part, &on_part.0) {
                let narrowed = region.is_narrowed.then(|| actions_on(&region.arn));
                let (wanted, fitting) = narrowed.as_ref().unwrap_or(&on_part);
                tally.fitting |= fitting | wanted;
                let is_piece = region.is_narrowed && self.is_as_written;
                let caveat = region.doubt.or_else(|| is_piece.then(|| format!("it holds only for {}", region.arn)));
                inquiry.classes(&region.arn, wanted, false, |class, request| {
                    tally.add(class, request, &region.arn, caveat.as_deref(), inquiry.universe);
                });
            }
        }
    }

    fn fitting(&self, arn: &str, universe: &Universe<'_>) -> Set {
        let known = if self.is_loose() { CATALOGUE.all.clone() } else { CATALOGUE.fitting(arn) };
        universe.extended(&known, |_| true).into_owned()
    }

    fn wanted(&self, arn: &str, fitting: Set, universe: &Universe<'_>) -> Set {
        let mut wanted = match self.asked {
            // The table may be behind, so an action that is asked for by name need not fit.
            Some(asked) if !has_wildcard(&asked.written[0]) && self.parts[0] == arn => universe.set(asked).into_owned(),
            Some(asked) => fitting & &*universe.set(asked),
            None => fitting,
        };
        if let Some(level) = self.question.level {
            wanted &= universe.reaching(level);
        }
        if self.question.without_entry && self.resource.is_role {
            wanted -= CATALOGUE.matching("sts:*");
        }
        wanted
    }

    /// Notes the resources under a wildcard whose own policies take something away.
    fn note_exceptions(&self, tally: &mut Tally, allows: &[Allow<'a>]) {
        let (around, granted) = (self.principal.around, tally.all());
        let restricting = self.resource.account.iter().flat_map(|account| keys::policies(account, keys::RESTRICTING));
        for arn in restricting.flat_map(|key| under(around, &key)).filter_map(|(_, facts)| facts.text("policy_of")) {
            let of_service = arns::service(arn).map(|service| CATALOGUE.matching(&format!("{service}:*")));
            let is_covered = || arns::meant_by(arn).iter().any(|part| arns::covers(&self.resource.arn, part));
            if of_service.is_some_and(|actions| actions.is_disjoint(&granted)) || !is_covered() {
                continue;
            }
            let resource = &self.principal.resource(arn, None);
            let (case, mut there) = (Case::new(self.principal, self.question, None, resource), Tally::default());
            let universe = &case.universe(allows.iter().copied());
            let candidates = allows.iter().map(|&allow| self.principal.candidate(allow, &case.context())).collect();
            case.count(&mut there, &case.inquiry(universe, Ways::Own, candidates));
            for (limit, mut taken) in there.limits.into_iter().filter(|(it, _)| it.layer == Layer::Resource.id()) {
                taken.parts.extend(taken.parts.is_empty().then(|| arn.to_owned()));
                tally.limits.insert(limit, taken);
            }
        }
    }
}
