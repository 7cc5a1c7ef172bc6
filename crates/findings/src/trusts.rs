//! `broad_trust` and `unresolved_trust`: what a role's trust policy opens it to, beyond the callers that we can see.

use std::cmp::Reverse;

use itertools::Itertools;
use selvage_domain::EntityId;
use selvage_extractors::{Trust, Trusted};

use crate::territory::{Place, Territory};
use crate::{Detail, Observation, Party, Severity};

/// Issuers that give a token to anyone who signs up.
const PUBLIC_ISSUERS: [&str; 4] =
    ["token.actions.githubusercontent.com", "gitlab.com", "app.terraform.io", "accounts.google.com"];

/// One for each party, from its least guarded statement.
pub(crate) fn observe(role: EntityId, trusts: &[Trust], territory: &Territory) -> Vec<Observation> {
    let judged = trusts.iter().filter_map(|trust| Some((judge(trust, territory)?, trust)));
    let worst_first = judged.sorted_by_key(|((party, severity), trust)| (party.clone(), Reverse(*severity), *trust));
    let observation = |((party, severity), trust): (_, &Trust)| {
        let condition_keys = guards(trust).cloned().collect();
        Observation::new(role, severity, Detail::Trust { party, condition_keys })
    };
    worst_first.dedup_by(|((a, _), _), ((b, _), _)| a == b).map(observation).collect()
}

/// A trust is resolved once any of these is part of the estate.
pub(crate) fn places(trust: &Trust) -> Vec<Place> {
    match &trust.trusted {
        Trusted::Account { account_id, .. } => vec![Place::AwsAccount(account_id.clone())],
        // Service principals of no stated tenant may be this one's.
        Trusted::EntraTenant { tenant_id } => [Some(tenant_id.to_lowercase()), None].map(Place::EntraTenant).into(),
        _ => Vec::new(),
    }
}

fn judge(trust: &Trust, territory: &Territory) -> Option<(Party, Severity)> {
    if places(trust).iter().any(|place| territory.has(place)) {
        return None;
    }
    let is_guarded = guards(trust).next().is_some();
    let unless_guarded = |open, guarded| if is_guarded { guarded } else { open };
    let subjects = |provider: &str, pattern: &str| {
        let provider = provider.split_once(":oidc-provider/").map_or(provider, |(_, issuer)| issuer);
        let open = if PUBLIC_ISSUERS.contains(&provider) { Severity::Critical } else { Severity::High };
        let party = Party::Subjects { provider: provider.to_owned(), pattern: pattern.to_owned() };
        (party, unless_guarded(open, Severity::Medium))
    };
    let outsider = unless_guarded(Severity::Medium, Severity::Low);
    match &trust.trusted {
        Trusted::Anyone => Some((Party::Anyone, unless_guarded(Severity::Critical, Severity::Medium))),
        Trusted::AnySubject { provider } => Some(subjects(provider, "*")),
        Trusted::SubjectPattern { provider, pattern } => (!has_one_owner(pattern)).then(|| subjects(provider, pattern)),
        Trusted::DeletedPrincipal { id } => Some((Party::DeletedPrincipal { id: id.clone() }, Severity::Low)),
        Trusted::Account { account_id, .. } => Some((Party::AwsAccount { id: account_id.clone() }, outsider)),
        Trusted::EntraTenant { tenant_id } => Some((Party::EntraTenant { id: tenant_id.to_lowercase() }, outsider)),
        _ => None,
    }
}

/// A token's audience and subject say who is trusted, and are no condition beyond that.
fn guards(trust: &Trust) -> impl Iterator<Item = &String> {
    trust.condition_keys.iter().filter(|key| !key.ends_with(":aud") && !key.ends_with(":sub"))
}

/// Whether all that fits a pattern lies in one GitHub owner, GitLab group, Terraform organisation or Kubernetes namespace.
fn has_one_owner(pattern: &str) -> bool {
    let fixed = pattern.split(['*', '?']).next().unwrap_or_default();
    let owners = [("repo:", '/'), ("project_path:", '/'), ("organization:", ':'), ("system:serviceaccount:", ':')];
    owners.iter().any(|&(prefix, end)| fixed.strip_prefix(prefix).is_some_and(|rest| rest.contains(end)))
}
