//! Where the targets of techniques are filed, and what taking control of a resource gives.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools;
use selvage_authority::linking::Record;
use selvage_authority::{Permit, Reading};
use selvage_aws_policy::{ASSUME_ROLE, Audience, Condition, Effect, Policy};
use selvage_domain::EntityType;
use selvage_wildcards::has_wildcard;

use super::table::{Class, EC2, Gives, TABLE};
use crate::facts::Kind;
use crate::linking::{meshes, trust_policy};
use crate::{arns, keys};

/// By the service of a resource whose own policy can be edited, and `*` for a whole account.
static CONTROL: LazyLock<HashMap<&str, Permit>> = LazyLock::new(|| {
    let editing = TABLE.iter().filter(|entry| matches!(entry.gives, Gives::Resource(_)));
    let services = editing.filter_map(|entry| entry.on.split(':').next());
    let own = services.map(|service| (service, Permit::allowing(&[&format!("{service}:*")], None)));
    own.chain([("*", Permit::allowing(&["*"], None))]).collect()
});

pub(super) const IDENTITY_CENTER_GROUPS: &str = "aws:identity-center-groups";
/// The shelf of the principals that bear on other accounts than their own.
const ACROSS: &str = "aws:across";

pub(crate) fn control(resource: &Reading) -> Option<&'static Permit> {
    let address = resource.address.as_ref().filter(|address| address.realm.is_some())?;
    match address.text.as_str() {
        "*" => CONTROL.get("*"),
        arn => CONTROL.get(arns::service(arn)?).filter(|_| resource.keys.iter().any(|key| key.contains("#editable "))),
    }
}

/// The entity's keys beyond those of its address.
pub(crate) fn file(record: &Record<'_>, kind: Kind, subtype: &str, place: Option<(&str, &str)>) -> Vec<String> {
    let Some((arn, account)) = place else {
        let is_group = record.entity.source_system == "aws_identity_center" && subtype == "group";
        return Vec::from_iter(is_group.then(|| IDENTITY_CENTER_GROUPS.to_owned()));
    };
    let mut found = match kind {
        Kind::Role => of_role(record, arn, account),
        Kind::User => vec![class(account, Class::User)],
        Kind::Resource if arn == "*" => vec![whole_account(account)],
        Kind::Resource => {
            let whole = arns::whole(arn);
            let is_all = !has_wildcard(&whole) && arn.strip_prefix(&whole).is_some_and(|it| ["", "/*"].contains(&it));
            let service = arns::service(arn).filter(|service| is_all && CONTROL.contains_key(service));
            service.map(|service| editable(account, service)).into_iter().collect()
        }
        _ if subtype == "iam_group" => vec![class(account, Class::Group)],
        _ if record.entity.entity_type == EntityType::Workload => vec![workloads(account, subtype)],
        _ => Vec::new(),
    };
    if matches!(kind, Kind::Role | Kind::User) {
        let [entered, open] = meshes(record);
        found.extend(entered.iter().map(|mesh| entering(account, mesh)));
        found.extend(open.iter().map(|mesh| open_to(account, mesh)));
        found.extend((record.flag("manages_identity_center") == Some(true)).then(identity_center_managers));
    }
    found
}

fn of_role(record: &Record<'_>, arn: &str, account: &str) -> Vec<String> {
    if arns::is_aws_s_own(arn) {
        return Vec::from_iter(is_identity_center_s(arn).then(|| identity_center_roles(account)));
    }
    let (mut found, none) = (vec![class(account, Class::Role)], Policy::default());
    let trust = trust_policy(record).unwrap_or(&none);
    let is_denying = trust.about(Effect::Deny, ASSUME_ROLE).next().is_some();
    for allow in trust.about(Effect::Allow, ASSUME_ROLE) {
        let is_sure = !is_denying && allow.conditions.iter().all(|it| admits_any_of(account, it));
        for service in allow.principals.iter().flat_map(|principals| principals.services()).map(everywhere) {
            let is_profiled = service == EC2 && record.flag("has_instance_profile") == Some(true);
            found.extend(is_profiled.then(|| trusting(account, PROFILES, is_sure)));
            found.push(trusting(account, &service, is_sure));
        }
        let is_foreign = |it: &Audience| it.account() != Some(account) && !matches!(it, Audience::Service(_));
        found.extend(allow.audiences().into_iter().filter(is_foreign).map(|audience| match &audience {
            Audience::Principal(_) => trusting_principals_of(audience.account().unwrap_or_default()),
            _ => trusting_all_of(&audience),
        }));
    }
    found.sort();
    found.dedup();
    found
}

/// A service's name may have a region before its domain, and `.cn` after it.
fn everywhere(service: &str) -> String {
    let is_region = |label: &str| label.contains('-') && label.ends_with(char::is_numeric);
    service.to_lowercase().trim_end_matches(".cn").split('.').filter(|label| !is_region(label)).join(".")
}

/// The usual guards against a confused deputy keep out other accounts, and nothing that the account itself makes.
fn admits_any_of(account: &str, condition: &Condition) -> bool {
    let is_any = |arn: &String| {
        let [.., owner, resource] = arns::segments(arn);
        [account, "*"].contains(&owner) && resource.split_once(['/', ':']).map_or(resource, |it| it.1) == "*"
    };
    let is_own = (condition.is_on("aws:SourceAccount") && condition.values.iter().any(|value| value == account))
        || (condition.is_on("aws:SourceArn") && condition.values.iter().any(is_any));
    is_own && !condition.operator.contains("Not")
}

pub(super) fn is_identity_center_s(arn: &str) -> bool {
    arn.contains(":role/aws-reserved/sso.amazonaws.com/")
}

/// Stands for a service, for the roles that trust EC2 and are in an instance profile.
pub(super) const PROFILES: &str = "instance profiles";

/// The `*` of an account.
pub(super) fn whole_account(account: &str) -> String {
    format!("{}#all", keys::wide(keys::ANY, account))
}

/// The roles that IAM lets anyone change, the users, or the groups.
pub(super) fn class(account: &str, class: Class) -> String {
    match class {
        Class::Group => format!("aws:groups:{account}"),
        _ => format!("{}#{class:?}", keys::principals(account)),
    }
}

pub(super) fn trusting(account: &str, service: &str, is_sure: bool) -> String {
    format!("{}#trusts {service} {is_sure}", keys::principals(account))
}

pub(super) fn identity_center_roles(account: &str) -> String {
    format!("{}#identity center", keys::principals(account))
}

pub(super) fn entering(account: &str, mesh: &str) -> String {
    format!("{}#enters {mesh}", keys::principals(account))
}

pub(super) fn open_to(account: &str, mesh: &str) -> String {
    format!("{}#open to {mesh}", keys::principals(account))
}

pub(super) fn workloads(account: &str, subtype: &str) -> String {
    format!("{}#{subtype}", keys::callables(account))
}

/// Resources that exist, and those that the account's policies name.
pub(super) fn editable(account: &str, service: &str) -> String {
    format!("{}#editable {service}", keys::resources(account))
}

/// The roles of other accounts that trust a whole account or organisation.
pub(super) fn trusting_all_of(audience: &Audience) -> String {
    format!("{ACROSS}#{audience}")
}

pub(super) fn trusting_principals_of(account: &str) -> String {
    format!("{ACROSS}#principals of {account}")
}

/// The principals whose policies spell out a right to change Identity Center.
pub(super) fn identity_center_managers() -> String {
    format!("{ACROSS}#identity center")
}
