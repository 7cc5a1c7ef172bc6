//! What an AWS role's trust policy opens it to, beyond the principals that it links to.

use std::collections::BTreeSet;

use selvage_aws_policy::{ASSUME_ROLE, AwsPrincipal, Effect, Statement};
use selvage_domain::Entity;

use crate::Record;
use crate::federation::Provider;

/// One party that an Allow in a trust policy names.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Trust {
    pub trusted: Trusted,
    /// The keys of the statement's conditions in lower case, such as `sts:externalid`.
    pub condition_keys: BTreeSet<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Trusted {
    /// `*`: every AWS principal that the conditions let through.
    Anyone,
    /// Every subject of an OIDC provider: the statement tests the audience at most.
    AnySubject {
        provider: String,
    },
    /// The subjects of an OIDC provider that fit a pattern.
    SubjectPattern {
        provider: String,
        pattern: String,
    },
    /// A role or user that has been deleted, by its unique id.
    DeletedPrincipal {
        id: String,
    },
    /// An AWS account, the role's own included: one principal of it, or else all of it.
    Account {
        account_id: String,
        principal: Option<String>,
    },
    EntraTenant {
        tenant_id: String,
    },
}

/// The trusts in an entity's `trust_policy`, sorted. Those that an unconditional Deny of everyone cancels are left out.
pub fn aws_trusts(entity: &Entity) -> Vec<Trust> {
    let record = Record::new(entity);
    let Some(policy) = record.trust_policy() else { return Vec::new() };
    let is_closed = |action| policy.about(Effect::Deny, action).any(denies_everyone);
    let mut trusts = BTreeSet::new();
    for allow in policy.about(Effect::Allow, ASSUME_ROLE).filter(|_| !is_closed(ASSUME_ROLE)) {
        let principals = allow.principals.iter().filter(|named| !named.negated).flat_map(|named| named.aws());
        trusts.extend(principals.filter_map(aws_party).map(|trusted| trust(trusted, allow)));
    }
    for (provider, allow) in Provider::allowed_by(policy) {
        // A SAML provider picks the role for each user itself, so a trust with no subject is the normal one.
        if !provider.is_saml() && !is_closed("sts:AssumeRoleWithWebIdentity") {
            trusts.extend(oidc_parties(&provider, allow).into_iter().map(|trusted| trust(trusted, allow)));
        }
    }
    trusts.into_iter().collect()
}

fn trust(trusted: Trusted, allow: &Statement) -> Trust {
    Trust { trusted, condition_keys: allow.conditions.iter().map(|condition| condition.key.to_lowercase()).collect() }
}

fn denies_everyone(deny: &Statement) -> bool {
    let mut principals = deny.principals.iter().filter(|named| !named.negated).flat_map(|named| named.aws());
    deny.conditions.is_empty() && principals.any(|principal| principal == AwsPrincipal::Anyone)
}

fn aws_party(principal: AwsPrincipal) -> Option<Trusted> {
    match principal {
        AwsPrincipal::Anyone => Some(Trusted::Anyone),
        AwsPrincipal::Account(account_id) => Some(Trusted::Account { account_id, principal: None }),
        AwsPrincipal::Named(arn) => {
            Some(Trusted::Account { principal: Some(arn.to_string()), account_id: arn.account })
        }
        AwsPrincipal::Deleted(id) => Some(Trusted::DeletedPrincipal { id }),
        AwsPrincipal::Invalid(_) => None,
    }
}

fn oidc_parties(provider: &Provider<'_>, allow: &Statement) -> Vec<Trusted> {
    let name = || provider.name.to_owned();
    let limits: Vec<_> = (allow.conditions.iter())
        .filter(|test| provider.tests(test, "sub") && !test.operator.contains("Not") && test.operator != "Null")
        .collect();
    let mut parties =
        Vec::from_iter(provider.entra_tenant().map(|id| Trusted::EntraTenant { tenant_id: id.to_owned() }));
    if limits.is_empty() {
        parties.push(Trusted::AnySubject { provider: name() });
    } else if limits.iter().all(|limit| limit.exact_values().count() < limit.values.len()) {
        let patterns = limits.iter().flat_map(|limit| &limit.values).filter(|value| value.contains(['*', '?']));
        parties.extend(patterns.map(|pattern| match pattern.as_str() {
            "*" => Trusted::AnySubject { provider: name() },
            _ => Trusted::SubjectPattern { provider: name(), pattern: pattern.clone() },
        }));
    }
    parties
}
