//! What one holder's roles make of the ACLs that can refuse it.

use std::collections::HashMap;

use selvage_authority::Holder;

use crate::facts::{Audience, Facts, Kind, facts};
use crate::instance::Requirement;
use crate::matching::{Matched, Matching};

/// Not even an administrator passes an ACL that asks for it.
const NOBODY: &str = "nobody";

pub(crate) struct Caller<'a> {
    pub own: Option<&'a Facts>,
    /// The deny-unless ACLs for which it has a role, by instance and `sys_id`, each with its table.
    pub passes: HashMap<(&'a str, &'a str), &'a str>,
    is_admin: bool,
    has_unknown_roles: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Outcome {
    Passes,
    Depends(String),
    Fails,
}

impl<'a> Caller<'a> {
    pub(crate) fn new(holder: &Holder<'a>) -> Self {
        let (mut passes, mut is_admin) = (HashMap::new(), holder.is_controlled());
        for Facts { instance, kind } in holder.roles.iter().filter_map(|role| facts(role.reading)) {
            match kind {
                Kind::Pass { acl, table } => _ = passes.insert((instance.as_str(), acl.as_str()), table.as_str()),
                Kind::Role(name) => is_admin |= name == "admin",
                _ => {}
            }
        }
        Self { own: holder.reading.and_then(facts), passes, is_admin, has_unknown_roles: holder.has_unclaimed_roles }
    }

    /// The narrowest audience of the instance that it belongs to.
    pub(crate) fn audience_in(&self, instance: &str) -> Option<Audience> {
        match self.own.filter(|own| own.instance == instance)?.kind {
            Kind::User => Some(Audience::SignedIn),
            Kind::Audience(audience) => Some(audience),
            _ => None,
        }
    }

    pub(crate) fn is_audience(&self) -> bool {
        self.own.is_some_and(|own| matches!(own.kind, Kind::Audience(_)))
    }

    pub(crate) fn has_role_for(&self, deny: &Matched<'_>) -> bool {
        self.is_admin || self.passes.contains_key(&(deny.table.instance.name, deny.acl.row.as_str()))
    }

    pub(crate) fn against_deny(&self, deny: &Matched<'_>) -> Outcome {
        if self.is_admin {
            return admin_against_deny(deny);
        }
        let requirement = deny.table.instance.requirement(deny.acl);
        let depends =
            |what: &str| Outcome::Depends(format!("depends on a deny-unless ACL on {}: {what}", deny.acl.table));
        let by_condition = deny.acl.condition.as_deref().map(depends);
        match &requirement {
            _ if self.has_role_for(deny) || requirement.names("public") => by_condition.unwrap_or(Outcome::Passes),
            Requirement::None => by_condition.unwrap_or_else(|| depends("it is empty, and so refuses all by default")),
            Requirement::Unread => depends("its roles, which were not read"),
            Requirement::OneOf(roles) if roles.contains(&None) || self.has_unknown_roles => {
                depends("a role that is not among those that were read")
            }
            Requirement::OneOf(_) => refusal(deny),
        }
    }
}

/// An administrator has every role but `nobody`, and skips the rest of an ACL unless that says otherwise.
pub(crate) fn admin_against_deny(deny: &Matched<'_>) -> Outcome {
    match &deny.acl.condition {
        _ if asks_for_nobody(deny) => refusal(deny),
        Some(condition) if !deny.acl.admin_overrides => Outcome::Depends(format!(
            "depends on a deny-unless ACL on {} that admin does not override: {condition}",
            deny.acl.table
        )),
        _ => Outcome::Passes,
    }
}

/// One ACL that admin does not override can take the override from the others too.
pub(crate) fn admin_against_allows(matching: &Matching<'_>) -> Outcome {
    let (closed, open): (Vec<_>, Vec<_>) = matching.allows.iter().partition(|allow| asks_for_nobody(allow));
    let asks_only_for_a_role = |allow: &&Matched<'_>| allow.always_applies() && allow.acl.condition.is_none();
    let is_overridden = |allow: &&Matched<'_>| allow.acl.admin_overrides;
    let is_hindered = !open.iter().all(is_overridden) && open.iter().any(|allow| allow.acl.condition.is_some());
    match () {
        () if open.iter().any(asks_only_for_a_role) => Outcome::Passes,
        () if open.is_empty() && closed.iter().any(|allow| allow.always_applies()) => Outcome::Fails,
        () if is_hindered => Outcome::Depends("depends on an ACL that admin does not override".to_owned()),
        () if !closed.is_empty() && !open.iter().any(|allow| allow.always_applies()) => {
            Outcome::Depends("depends on an ACL for the role nobody not applying".to_owned())
        }
        () => Outcome::Passes,
    }
}

fn asks_for_nobody(matched: &Matched<'_>) -> bool {
    matched.table.instance.requirement(matched.acl).names(NOBODY)
}

/// The caller fails the ACL wherever that applies.
fn refusal(deny: &Matched<'_>) -> Outcome {
    if deny.always_applies() {
        return Outcome::Fails;
    }
    Outcome::Depends(format!("depends on a deny-unless ACL on {}, which it fails, not applying", deny.acl.table))
}
