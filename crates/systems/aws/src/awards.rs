//! A holder's awards: for each destination, what its own statements and the resource's policy leave after every limit.

use itertools::Itertools;
use selvage_authority::Address;
use selvage_authority::{Award, Question, Rights, Terms};
use selvage_aws_policy::Audience;
use selvage_domain::EntityId;
use selvage_wildcards::has_wildcard;

use crate::actions::{Actions, CATALOGUE, Set, Universe};
use crate::conditions::resolve;
use crate::context::Context;
use crate::filed::under;
use crate::inquiry::Inquiry;
use crate::layer::Layer;
use crate::principal::{Allow, Principal};
use crate::resource::Resource;
use crate::ruling::Ways;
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

impl Principal<'_> {
    pub(crate) fn awards(&self, question: &Question<'_>) -> Vec<Award> {
        let asked = question.action.map(Actions::one);
        let Some(address) = question.address else {
            let by_destination = self.allows().into_group_map_by(|allow| allow.offer.destination_id);
            let own =
                by_destination.into_values().filter_map(|allows| self.as_written(&allows, question, asked.as_ref()));
            let admitted =
                self.admitting(false).into_iter().filter_map(|arn| self.admitted(arn, question, asked.as_ref()));
            return own.chain(admitted).chain(self.unstated(question)).collect();
        };
        let resource = &self.asked_about(address, question.action);
        let case = Case::new(self, question, asked.as_ref(), resource);
        let allows = case.allows();
        if question.merged {
            let first = allows.first().map(|allow| allow.offer.destination_id);
            let destination = resource.entity.map(|known| known.id).or(first).or(resource.policy_id);
            return destination.and_then(|id| case.award(id, &[(&allows, Ways::All)])).into_iter().collect();
        }
        let wide = allows.iter().copied().filter(|allow| arns::is_wide(allow.pattern)).collect_vec();
        let mut groups = allows.into_iter().into_group_map_by(|allow| allow.offer.destination_id);
        groups.extend(resource.entity.filter(|known| !groups.contains_key(&known.id)).map(|it| (it.id, Vec::new())));
        let award = |(&id, own): (&EntityId, &Vec<Allow<'_>>)| {
            let ways = if own.iter().any(|allow| arns::is_wide(allow.pattern)) { Ways::OwnWildcard } else { Ways::Own };
            let is_itself = resource.entity.is_some_and(|known| known.id == id);
            case.award(id, &[(&own[..], ways), (&wide[..], Ways::Admitted)][..1 + usize::from(is_itself)])
        };
        groups.iter().filter_map(award).chain(self.unstated(question)).collect()
    }

    /// A pattern that is asked about is taken to be in the holder's own account.
    pub(crate) fn asked_about(&self, address: &Address, action: Option<&str>) -> Resource<'_> {
        let own = self.caller.account.filter(|_| arns::is_wide(&address.text));
        let mut resource = self.resource(&address.text, address.realm.as_deref().or(own));
        resource.sent_to = action.and_then(|action| Some(action.split_once(':')?.0.to_lowercase()));
        resource
    }

    pub(crate) fn as_written(
        &self,
        allows: &[Allow<'_>],
        question: &Question<'_>,
        asked: Option<&Actions>,
    ) -> Option<Award> {
        let first = allows.first()?;
        let arn = resolve(first.pattern, &self.context(question.context)).pattern()?.to_owned();
        let namer = first.offer.address.and_then(|address| address.realm.as_deref()).or(self.caller.account);
        let resource = &self.resource(&arn, namer.filter(|_| arns::is_wide(&arn)));
        let is_loose = !self.caller.is_exact && arn == arns::whole(&arn);
        let parts = if is_loose { arns::meant_by(&arn) } else { vec![arn.clone()] };
        let case = Case { parts, is_as_written: true, ..Case::new(self, question, asked, resource) };
        let id = first.offer.destination_id;
        let is_admitting =
            resource.entity.is_some_and(|it| it.id == id) && self.admitting(false).contains(&arn.as_str());
        // Then the award that its policy gives has these statements' part too.
        let mut award = (!is_admitting).then(|| case.award(id, &[(allows, Ways::Own)]))??;
        if arn != first.pattern && !has_wildcard(&arns::whole(&arn)) && award.rights.terms.parts.is_empty() {
            award.rights.terms.parts.push(arn);
        }
        Some(award)
    }

    /// What a resource's policy gives, with what the holder's own statements give on that very destination.
    fn admitted(&self, arn: &str, question: &Question<'_>, asked: Option<&Actions>) -> Option<Award> {
        let resource = &self.resource(arn, None);
        let (id, case) = (resource.entity?.id, Case::new(self, question, asked, resource));
        let allows = case.allows();
        let own = allows.iter().copied().filter(|allow| allow.offer.destination_id == id).collect_vec();
        let wide = allows.into_iter().filter(|allow| arns::is_wide(allow.pattern)).collect_vec();
        let award = case.award(id, &[(&own, Ways::Own), (&wide, Ways::Admitted)])?;
        // Many policies admit `*` on a condition, such as coming through S3. Keeping that for each principal says little.
        let itself = self.caller.key.clone().map(Audience::Principal);
        let is_named = resource.allows().any(|rule| itself.as_ref().is_some_and(|it| rule.audiences.contains(it)));
        let is_worth_keeping = award.rights.terms.is_sure() || is_named || !award.offers.is_empty();
        (is_worth_keeping || self.caller.audience.is_some()).then_some(award)
    }

    /// A permission that the evaluator cannot read still shows that there is access of some kind.
    fn unstated(&self, question: &Question<'_>) -> Vec<Award> {
        let read = self.allows().map(|allow| allow.offer.destination_id).collect_vec();
        let is_asked = |pattern: &str| {
            question.address.is_none_or(|it| arns::meant_by(&it.text).iter().any(|part| arns::overlap(pattern, part)))
        };
        let unread = self.holder.offers.iter().enumerate().filter(|(_, offer)| {
            (question.action.is_none() && question.level.is_none() && !read.contains(&offer.destination_id))
                && offer.address.is_none_or(|address| is_asked(&address.text))
        });
        let award = |(destination_id, offers): (EntityId, Vec<(usize, bool)>)| {
            let actions = self.holder.offers[offers[0].0].permit.actions.clone();
            Award {
                destination_id,
                offers,
                policy: None,
                rights: Rights { actions, not_actions: Vec::new(), terms: Terms::default() },
            }
        };
        let offers = unread.map(|(index, it)| (it.destination_id, (index, it.condition.or(it.doubt).is_none())));
        offers.into_group_map().into_iter().map(award).collect()
    }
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
            let fits = |part: &String| !CATALOGUE.fitting(part).is_disjoint(&asked.known);
            let part =
                [&resource.arn].into_iter().chain(&parts).find(|part| fits(part)).unwrap_or(&resource.arn).clone();
            parts = vec![part];
        }
        Self { principal, question, asked, resource, parts, is_as_written: false }
    }

    pub(crate) fn context(&self) -> Context<'a> {
        Context { resource: Some(self.resource), ..self.principal.context(self.question.context) }
    }

    /// The holder's Allows that may be about the resource.
    pub(crate) fn allows(&self) -> Vec<Allow<'a>> {
        let bears = |allow: &Allow<'_>| {
            let pattern = arns::widened(allow.pattern);
            self.parts.iter().any(|part| arns::overlap(&pattern, part) || arns::whole(part) == pattern)
        };
        // For a holder that is no AWS principal, a wildcard stays in its own account.
        let is_near = |allow: &Allow<'_>| {
            let accounts = self.principal.account_of(*allow).zip(self.resource.account.as_deref());
            self.principal.caller.account.is_some()
                || !arns::is_wide(allow.pattern)
                || accounts.is_none_or(|(a, b)| a == b)
        };
        self.principal
            .allows()
            .filter(|allow| allow.offer.address.is_some() && bears(allow) && is_near(allow))
            .collect()
    }

    pub(crate) fn universe<'s>(&'s self, allows: impl Iterator<Item = Allow<'s>>) -> Universe<'s> {
        let rules = allows.map(|allow| allow.rule).chain(self.resource.allows());
        let written = rules.flat_map(|rule| rule.actions.unlisted());
        let written = written.filter(|action| self.is_as_written || action.may_fit(&self.resource.arn));
        Universe::new(written.chain(self.asked.into_iter().flat_map(Actions::unlisted)))
    }

    pub(crate) fn award(&self, destination_id: EntityId, ways: &[(&[Allow<'a>], Ways)]) -> Option<Award> {
        let universe = &self.universe(ways.iter().flat_map(|(allows, _)| allows.iter().copied()));
        let mut tally = Tally::default();
        for &(allows, ways) in ways.iter().filter(|(allows, ways)| !allows.is_empty() || self.may_admit(*ways)) {
            let candidates = allows.iter().map(|&allow| self.principal.candidate(allow, &self.context())).collect();
            self.count(&mut tally, &Inquiry::new(self.context(), self.resource, universe, ways, candidates));
            if self.is_as_written && self.resource.is_wide && !tally.is_empty() {
                self.note_exceptions(&mut tally, allows);
            }
        }
        if self.is_as_written && !self.principal.caller.is_exact {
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

    pub(crate) fn count(&self, tally: &mut Tally, inquiry: &Inquiry<'_>) {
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
        let is_loose = self.is_as_written && !self.principal.caller.is_exact;
        let known = if is_loose { CATALOGUE.all.clone() } else { CATALOGUE.fitting(arn) };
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
            case.count(&mut there, &Inquiry::new(case.context(), resource, universe, Ways::Own, candidates));
            for (limit, mut taken) in there.limits.into_iter().filter(|(it, _)| it.layer == Layer::Resource.id()) {
                taken.parts.extend(taken.parts.is_empty().then(|| arn.to_owned()));
                tally.limits.insert(limit, taken);
            }
        }
    }
}
