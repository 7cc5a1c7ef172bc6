//! A holder with its own Allow statements, and the resources that bear on it.

use std::cell::OnceCell;
use std::sync::LazyLock;

use itertools::Itertools;
use selvage_authority::{Holder, Known, Offer, Surroundings};
use selvage_aws_policy::{Audience, Effect, Patterns, Statement};

use crate::caller::Caller;
use crate::conditions::{Resolved, resolve};
use crate::context::Context;
use crate::facts::Facts;
use crate::filed::under;
use crate::layer::{Layer, Placed};
use crate::matching::Candidate;
use crate::organization::Standing;
use crate::resource::Resource;
use crate::statement::Rule;
use crate::{arns, keys};

static ALLOW_ALL: LazyLock<Rule> = LazyLock::new(|| {
    let (actions, conditions) = (Patterns::actions(["*"]), Vec::new());
    Rule::new(&Statement { effect: Effect::Allow, principals: None, actions, resources: None, conditions, sid: None })
});

pub(crate) struct Principal<'a> {
    pub(crate) holder: Holder<'a>,
    pub(crate) around: &'a dyn Surroundings,
    pub(crate) caller: Caller<'a>,
    /// The position and statement of each offer that [`Self::allows`] gives.
    rules: Vec<(usize, &'a Rule)>,
    admitting: [OnceCell<Vec<String>>; 2],
}

/// One of the holder's offers.
#[derive(Clone, Copy)]
pub(crate) struct Allow<'a> {
    pub(crate) index: usize,
    pub(crate) offer: &'a Offer<'a>,
    pub(crate) rule: &'a Rule,
    pub(crate) pattern: &'a str,
}

impl<'a> Principal<'a> {
    pub(crate) fn new(holder: Holder<'a>, around: &'a dyn Surroundings) -> Self {
        let stated = holder.offers.iter().enumerate().filter(|(_, offer)| !offer.permit.is_unstated());
        let rules = stated.filter_map(|(index, offer)| Some((index, Rule::of(offer.permit)?))).collect();
        Self { caller: Caller::new(&holder, around), holder, around, rules, admitting: Default::default() }
    }

    /// A permission that states no actions, or whose conditions are not IAM's, is left out.
    pub(crate) fn allows(&self) -> impl Iterator<Item = Allow<'_>> {
        self.rules.iter().map(|&(index, rule)| {
            let offer = &self.holder.offers[index];
            Allow { index, offer, rule, pattern: offer.address.map_or("*", |address| &address.text) }
        })
    }

    /// Most resources that it is asked about are in its own account, whose standing it has.
    pub(crate) fn resource(&self, arn: &str, account: Option<&str>) -> Resource<'a> {
        Resource::in_account(arn, account, self.around, |account| match self.caller.account == Some(account) {
            true => self.caller.standing.clone(),
            false => Standing::of(account, self.around).into(),
        })
    }

    pub(crate) fn context<'s>(&'s self, given: &'s [(String, String)]) -> Context<'s> {
        Context { caller: &self.caller, resource: None, action: None, given }
    }

    pub(crate) fn candidate<'s>(&'s self, allow: Allow<'s>, context: &Context<'_>) -> Candidate<'s> {
        let Offer { permit, permission_id, condition, doubt, .. } = *allow.offer;
        let mut included = vec![resolve(allow.pattern, context)];
        if !self.caller.is_exact && allow.pattern == arns::whole(allow.pattern) {
            // A connector that describes a grant in its own words means a bucket together with its objects.
            included.extend(arns::meant_by(allow.pattern).into_iter().skip(1).map(|part| Resolved::Exact(part.into())));
        }
        let condition = condition.filter(|_| permit.conditions.is_none()).map(|it| format!("depends on {it}"));
        Candidate {
            placed: Placed::new(Layer::Identity, permission_id, allow.rule, false),
            offer: Some(allow.index),
            included: Some(included),
            excluded: permit.not_resources.iter().map(|pattern| resolve(pattern, context)).collect(),
            caveats: condition
                .into_iter()
                .chain(doubt.map(str::to_owned))
                .chain(self.whereabouts(allow, context))
                .collect(),
        }
    }

    /// What a statement rests on when nothing says which account the resource is in.
    fn whereabouts(&self, allow: Allow<'_>, context: &Context<'_>) -> Option<String> {
        let resource = context.resource.filter(|resource| resource.account.is_none() && !resource.is_wide)?;
        (resource.is_contested || arns::is_wide(allow.pattern)).then(|| match self.account_of(allow) {
            Some(own) => format!("it holds only if the resource is in account {own}"),
            None => "the account of this wildcard is not known".to_owned(),
        })
    }

    /// The holder's account, or else the one whose policy has the statement.
    pub(crate) fn account_of<'s>(&'s self, allow: Allow<'s>) -> Option<&'s str> {
        self.caller.account.or_else(|| allow.offer.address?.realm.as_deref())
    }

    /// Stands in for statements that only an edge or a link has seen.
    pub(crate) fn benefit_of_the_doubt(&self) -> Candidate<'static> {
        let placed = Placed::new(Layer::Identity, self.holder.id, &ALLOW_ALL, false);
        Candidate { placed, offer: None, included: None, excluded: Vec::new(), caveats: Vec::new() }
    }

    /// The ARNs of the resources whose policies may give it something that no statement of its own names. With
    /// `crowds`, also those in other accounts that admit it only as one of many. They are sorted.
    pub(crate) fn admitting(&self, crowds: bool) -> &[String] {
        self.admitting[usize::from(crowds)].get_or_init(|| self.find_admitting(crowds))
    }

    fn find_admitting(&self, crowds: bool) -> Vec<String> {
        let Caller { key, account, audience, standing, .. } = &self.caller;
        let mut wanted = Vec::new();
        if let Some(audience) = audience {
            wanted.extend(self.is_outside().then(|| keys::sharing_with(audience)));
        } else if let Some(account) = account.filter(|_| key.is_some() || self.holder.is_controlled()) {
            let itself = key.clone().map(Audience::Principal);
            wanted.extend(
                itself.iter().flat_map(|it| keys::policies(account, it)).chain(keys::policies(account, keys::OPEN)),
            );
            wanted.extend(itself.iter().chain([&Audience::Account(account.to_owned())]).map(keys::sharing_with));
            let organization = standing.organization.map(|id| Audience::Organization(id.to_owned()));
            wanted
                .extend(organization.into_iter().chain([Audience::Anyone]).filter(|_| crowds).map(keys::sharing_with));
        }
        let policies = wanted.iter().flat_map(|key| under(self.around, key));
        policies.filter_map(|(_, facts)| facts.text("policy_of")).sorted().dedup().map(str::to_owned).collect()
    }

    /// False for an outsider whose account has been scanned. Its principals then speak for themselves.
    pub(crate) fn is_outside(&self) -> bool {
        self.caller.account.is_none_or(|account| !self.around.has_any(&keys::principals(account)))
    }

    /// The real things that these Allows or some resource's policy may be about. `among` gives an account's key for them.
    /// With `crowds`, also those that admit it as one of many, which otherwise count only beside a wildcard.
    pub(crate) fn real_things<'s>(
        &'s self,
        allows: impl Iterator<Item = Allow<'s>>,
        crowds: bool,
        among: fn(&str) -> String,
    ) -> Vec<(Known<'a>, &'a Facts)> {
        let (wide, named): (Vec<_>, Vec<_>) = allows.partition(|allow| arns::is_wide(allow.pattern));
        let accounts = wide.iter().filter_map(|allow| allow.offer.address?.realm.as_deref());
        let admitting = self.admitting(crowds || !wide.is_empty()).iter().map(String::as_str);
        let named = named.iter().map(|allow| allow.pattern).chain(admitting);
        let wanted = accounts.map(among).chain(named.map(|arn| keys::at(&arns::whole(arn)))).sorted().dedup();
        let found = wanted
            .flat_map(|key| under(self.around, &key))
            .filter(|(known, facts)| known.reading.is_one && facts.exists());
        found.sorted_by_key(|(known, _)| known.id).dedup_by(|a, b| a.0.id == b.0.id).collect()
    }
}
