//! The roles that AWS sets up in every account, by name and by trust. Anyone can give a role one of these names.

use itertools::Itertools;
use selvage_authority::linking::Record;
use selvage_authority::{Manager, Setup, SetupRights};
use selvage_aws_policy::{Arn, Effect, Policy};
use selvage_wildcards::glob_matches;

use crate::linking::{Trust, Trusted};

pub(crate) const MANAGEMENT: &str = "management";
pub(crate) const IDENTITY_CENTER: Setup = Setup { name: "Identity Center", rights: SetupRights::Chosen, manager: None };

const CONTROL_TOWER: &str = "Control Tower";
const STACK_SETS: &str = "StackSets";

/// A pattern for a role's name, who sets it up, its rights, and the part of the one account that it trusts. With no
/// part, it trusts only AWS's services. The first that fits decides.
const ROLES: [(&str, &str, SetupRights, Option<&str>); 10] = {
    use SetupRights::{Administrator, Limited};
    [
        ("organizationaccountaccessrole", "AWS Organizations", Administrator, Some(MANAGEMENT)),
        ("awscontroltowerexecution", CONTROL_TOWER, Administrator, Some(MANAGEMENT)),
        ("aws-controltower-administratorexecutionrole", CONTROL_TOWER, Administrator, Some("audit")),
        ("aws-controltower-readonlyexecutionrole", CONTROL_TOWER, Limited, Some("audit")),
        ("aws-controltower-*", CONTROL_TOWER, Limited, None),
        ("awscontroltower*", CONTROL_TOWER, Limited, None),
        ("stacksets-exec-*", STACK_SETS, Administrator, Some(MANAGEMENT)),
        ("awscloudformationstacksetexecutionrole", STACK_SETS, Administrator, Some("StackSets administrator")),
        ("awscloudformationstacksetadministrationrole", STACK_SETS, Limited, None),
        ("awsreservedsso_*", IDENTITY_CENTER.name, SetupRights::Chosen, None),
    ]
};

pub(crate) fn recognise(
    record: &Record<'_>,
    arn: &Arn,
    trusts: &[Trust],
    manager: fn(&'static str, &str) -> Manager,
) -> Option<Setup> {
    let path = arn.resource.strip_prefix("role/")?;
    if path.starts_with("aws-service-role/") && trusts.is_empty() {
        return Some(Setup { name: "service-linked roles", rights: SetupRights::Sealed, manager: None });
    }
    let own_name = path.rsplit('/').next()?.to_lowercase();
    let &(_, name, rights, part) = ROLES.iter().find(|(pattern, ..)| glob_matches(pattern, &own_name))?;
    let policy: Policy = record.get("trust_policy")?;
    let principals = policy.with_effect(Effect::Allow).flat_map(|allow| &allow.principals).collect_vec();
    let federated = principals.iter().flat_map(|named| named.federated()).collect_vec();
    let is_federated_rightly = match rights {
        SetupRights::Chosen => is_for_permission_set(arn) && federated.iter().all(|it| it.contains(":saml-provider/")),
        _ => federated.is_empty(),
    };
    (is_federated_rightly && !principals.iter().any(|named| named.negated)).then_some(())?;

    let account = |trust: &Trust| match &trust.trusted {
        Trusted::Account { account_id, .. } => Some(account_id.clone()),
        _ => None,
    };
    let accounts = trusts.iter().map(account).collect::<Option<Vec<_>>>()?;
    // The role that StackSets deploys with also trusts a service-linked role of its own account.
    let is_own_service = |trust: &&Trust| {
        matches!(&trust.trusted, Trusted::Account { account_id, principal: Some(principal) }
            if *account_id == arn.account && principal.contains(":role/aws-service-role/"))
    };
    let own_services = trusts.iter().filter(is_own_service).count();
    let is_own = |id: &&String| **id == arn.account;
    let others = accounts.iter().filter(|id| !is_own(id)).unique().collect_vec();
    let trusts_own_callers = accounts.iter().filter(is_own).count() > own_services;
    let manager = match (part, &others[..], trusts_own_callers) {
        (None, [], false) => None,
        (Some(part), [other], false) => Some(manager(part, other)),
        (Some(part), [], _) => Some(manager(part, &arn.account)),
        _ => return None,
    };
    Some(Setup { name, rights, manager })
}

/// Only Identity Center can make a role under this path.
pub(crate) fn is_for_permission_set(arn: &Arn) -> bool {
    arn.resource.starts_with("role/aws-reserved/sso.amazonaws.com/")
}
