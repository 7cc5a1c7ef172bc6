//! A holder's awards: for each destination, what its own statements and the resource's policy leave after every limit.

use itertools::Itertools;
use selvage_authority::{Address, Award, Question, Rights, Terms};
use selvage_aws_policy::Audience;
use selvage_domain::EntityId;
use selvage_wildcards::has_wildcard;

use crate::actions::Actions;
use crate::arns;
use crate::case::Case;
use crate::conditions::resolve;
use crate::principal::{Allow, Principal};
use crate::resource::Resource;
use crate::ruling::Ways;

impl Principal<'_> {
    pub(crate) fn awards(&self, question: &Question<'_>) -> Vec<Award> {
        let asked = question.action.map(Actions::one);
        let Some(address) = question.address else {
            let by_destination = self.allows().into_group_map_by(|allow| allow.offer.destination_id);
            let own =
                by_destination.into_values().filter_map(|allows| self.as_written(&allows, question, asked.as_ref()));
            let admitted = self.admitting(false).iter().filter_map(|arn| self.admitted(arn, question, asked.as_ref()));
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
            resource.entity.is_some_and(|it| it.id == id) && self.admitting(false).binary_search(&arn).is_ok();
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
        // Many policies admit `*` on a condition, such as coming through S3. Keeping that for each principal says little.
        let itself = self.caller.key.clone().map(Audience::Principal);
        let is_named = resource.allows().any(|rule| itself.as_ref().is_some_and(|it| rule.audiences.contains(it)));
        let keeps_doubts = is_named || self.caller.audience.is_some();
        let is_foreign = resource.account.as_deref() != self.caller.account;
        (!own.is_empty() || case.is_admitted(|_| true, keeps_doubts || is_foreign)).then_some(())?;
        let award = case.award(id, &[(&own, Ways::Own), (&wide, Ways::Admitted)])?;
        (award.rights.terms.is_sure() || keeps_doubts || !award.offers.is_empty()).then_some(award)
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
