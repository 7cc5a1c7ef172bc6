//! Where an account's administrator goes on to, and what Identity Center gives in other accounts.
//!
//! An administrator could become nearly every role of its account, which would tell nobody anything. It goes on only to
//! those that have something that the account's `*` lacks.

use itertools::Itertools;
use selvage_authority::{Escalation, Targets};
use selvage_aws_policy::{ASSUME_ROLE, Audience, Effect};
use selvage_wildcards::glob_matches;

use super::asking::{Allowed, Asker, Target, each};
use super::filing;
use super::table::{Across, Class, Entry, Gives, TABLE, TRUSTED_ACCOUNT};
use crate::filed::under;
use crate::statement::Rule;
use crate::{arns, keys};

const MAY_BE_DELEGATE: &str = "its account being Identity Center's owner or delegated administrator";
const SIGN_IN: &str = "its having a sign-in to Identity Center";

impl<'p> Asker<'p> {
    pub(super) fn past_administering(&self) -> Vec<Escalation> {
        let (mut found, mut locked) = (Vec::new(), Vec::new());
        let mut add = |entry, ways: Vec<(Targets, Allowed)>, only_leaving| {
            found.extend(ways.into_iter().map(|(to, it)| Escalation { only_leaving, ..it.escalation(entry, to) }));
        };
        for entry in TABLE {
            let Gives::Resource(gain) = entry.gives else { continue };
            let pattern = &self.pattern(entry.on);
            let lacking = self.restricted(entry.on).next().map(|_| self.lacking(entry, gain)).unwrap_or_default();
            let edit = |target| self.about(entry.needs, pattern, target, None);
            locked.extend(lacking.iter().filter(|&&it| edit(it).is_none_or(|it| !it.doubts.is_empty())).copied());
            add(entry, each(lacking.into_iter(), edit), false);
        }
        let singled_out = self.singled_out(&locked);
        // One way to each kind of target is enough.
        for entry in TABLE.iter().filter(|entry| entry.doubt.is_none()).unique_by(|entry| entry.on) {
            let key = match entry.gives {
                Gives::Running { subtype, .. } if !subtype.is_empty() => filing::workloads(self.account, subtype),
                _ => continue,
            };
            add(entry, self.among(entry.needs, entry.on, key, None), true);
        }
        for (class, entry) in [Class::Role, Class::User].into_iter().filter_map(|it| Some((it, taking(it)?))) {
            let (key, pattern) = (filing::class(self.account, class), &self.pattern(entry.on));
            let named = singled_out.iter().copied().filter(|(known, _)| known.reading.keys.contains(&key));
            add(entry, each(named, |target| self.about(entry.needs, pattern, target, None)), false);
            add(entry, self.among(entry.needs, entry.on, key, None), true);
        }
        found
    }

    /// The roles of other accounts that trust all of this one. A principal's own steps to those are links.
    pub(super) fn trusting_roles(&self) -> Vec<Escalation> {
        let organization = self.principal.caller.standing.organization.map(|id| Audience::Organization(id.to_owned()));
        let audiences = [Audience::Account(self.account.to_owned())].into_iter().chain(organization);
        let roles = audiences.flat_map(|audience| under(self.principal.around, &filing::trusting_all_of(&audience)));
        let foreign = roles.filter(|(_, facts)| facts.arn.as_deref().and_then(arns::account) != Some(self.account));
        let ways = each(foreign, |role| self.about(&[&[ASSUME_ROLE]], "*", role, None));
        ways.into_iter().map(|(targets, allowed)| allowed.by(&TRUSTED_ACCOUNT, targets)).collect()
    }

    /// Identity Center is run from the management account, or from one that it delegates to. No export says which.
    pub(super) fn across_the_organization(&self) -> Vec<Escalation> {
        let (caller, around) = (&self.principal.caller, self.principal.around);
        let is_named = caller.facts.is_some_and(|facts| facts.flag("manages_identity_center") == Some(true));
        if !caller.standing.is_management && !is_named {
            return Vec::new();
        }
        let members = under(around, &keys::in_organizations("accounts")).map(|(_, facts)| facts);
        let members = members.filter(|facts| facts.text("organization_id") == caller.standing.organization);
        let accounts =
            members.filter_map(|facts| facts.text("account_id")).chain([self.account]).unique().collect_vec();
        let is_signed_in =
            caller.facts.and_then(|facts| facts.arn.as_deref()).is_some_and(filing::is_identity_center_s)
                || self.has_everything();
        let (mut found, mut writes_sets) = (Vec::new(), false);
        for entry in TABLE.iter().filter(|entry| self.lists(entry.needs)) {
            let Gives::Organization(across) = entry.gives else { continue };
            let in_account = |account: &str, key: String| {
                let has_roles = !around.under(&filing::identity_center_roles(account)).is_empty();
                let arn = self.pattern(entry.on).replace('*', account);
                Some((key, has_roles.then(|| self.on(entry.needs, &arn))??))
            };
            let ways: Vec<_> = match across {
                Across::Accounts => {
                    let others = accounts.iter().filter(|&&it| it != self.account || !self.has_everything());
                    others.filter_map(|it| in_account(it, filing::whole_account(it))).collect()
                }
                // Whoever may write a permission set needs no existing one.
                _ if writes_sets => Vec::new(),
                Across::Roles => {
                    accounts.iter().filter_map(|it| in_account(it, filing::identity_center_roles(it))).collect()
                }
                Across::Groups => {
                    Vec::from_iter(self.on(entry.needs, "*").map(|it| (filing::IDENTITY_CENTER_GROUPS.to_owned(), it)))
                }
            };
            writes_sets |= across == Across::Accounts
                && self.on(entry.needs, &self.pattern(entry.on)).is_some_and(|it| it.is_sure_and_whole());
            found.extend(ways.into_iter().map(|(key, allowed)| {
                let allowed = allowed.depending_on((!caller.standing.is_management).then_some(MAY_BE_DELEGATE));
                allowed.depending_on((!is_signed_in).then_some(SIGN_IN)).escalation(entry, Targets::Under(key))
            }));
        }
        found
    }

    /// The account's principals that another account admits by name, that an SCP spares, or that can open a resource
    /// which is `locked` to the administrator.
    fn singled_out(&self, locked: &[Target<'p>]) -> Vec<Target<'p>> {
        let around = self.principal.around;
        let own = locked.iter().filter_map(|(_, facts)| Some(keys::at(&arns::whole(facts.arn.as_deref()?))));
        let keys =
            own.chain([keys::sharing_with_principals_of(self.account), filing::trusting_principals_of(self.account)]);
        let policies = keys.flat_map(|key| under(around, &key)).flat_map(|(_, facts)| facts.policy.rules());
        let scps = self.principal.caller.standing.scps.statements.iter().map(|placed| placed.rule);
        let rules = policies.chain(scps).collect_vec();

        let named = rules.iter().flat_map(|rule| &rule.audiences).filter(|it| it.account() == Some(self.account));
        let named = named.filter_map(|it| if let Audience::Principal(key) = it { Some(keys::at(key)) } else { None });
        let spared = rules.iter().copied().flat_map(spared).collect_vec();
        let all = (!spared.is_empty()).then(|| under(around, &keys::principals(self.account))).into_iter().flatten();
        let spared =
            all.filter(|(_, it)| it.arn.iter().cartesian_product(&spared).any(|(arn, it)| glob_matches(it, arn)));
        named.flat_map(|key| under(around, &key)).chain(spared).unique_by(|(known, _)| known.id).collect()
    }
}

/// The patterns for the principals that a Deny passes over.
fn spared(rule: &Rule) -> impl Iterator<Item = &String> {
    let tests = rule.tests.iter().filter(|test| rule.effect() == Effect::Deny && test.negated);
    tests.filter(|test| test.key == "aws:principalarn").flat_map(|test| &test.written.values)
}

fn taking(class: Class) -> Option<&'static Entry> {
    TABLE.iter().find(|entry| entry.gives == Gives::Principal(class))
}
