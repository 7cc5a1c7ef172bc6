//! The keys under which AWS's entities are filed.

use std::fmt::Display;

pub(crate) const ANY: &str = "*";
/// The shelf of the resource policies that admit somebody outside their own account.
pub(crate) const SHARED: &str = "aws:shared";

/// A whole resource, its policy, and the patterns that name it or its parts.
pub(crate) fn at(whole: &str) -> String {
    format!("aws:at:{whole}")
}

/// Patterns for many resources, by the account that they spell out or else the one whose policy has them.
pub(crate) fn wide(service: &str, account: &str) -> String {
    format!("aws:wide:{service}:{account}")
}

pub(crate) fn resources(account: &str) -> String {
    format!("aws:resources:{account}")
}

pub(crate) fn principals(account: &str) -> String {
    format!("aws:principals:{account}")
}

/// Those of an account's principals that have a policy or a boundary that was not read.
pub(crate) fn unread_principals(account: &str) -> String {
    format!("{}#unread", principals(account))
}

pub(crate) fn callables(account: &str) -> String {
    format!("aws:callables:{account}")
}

pub(crate) fn outsider(audience: impl Display) -> String {
    format!("aws:outsider:{audience}")
}

pub(crate) fn public_access_block(account: &str) -> String {
    format!("aws:public-access-block:{account}")
}

/// The resource policies that admit an audience from another account.
pub(crate) fn sharing_with(audience: impl Display) -> String {
    format!("{SHARED}#{audience}")
}

/// Those that admit some role or user of another account by name.
pub(crate) fn sharing_with_principals_of(account: &str) -> String {
    sharing_with(format_args!("principals of {account}"))
}

/// An account's resource policies that have a trait. They lie on its own shelf, or else on the shared one.
pub(crate) fn policies(account: &str, feature: impl Display) -> [String; 2] {
    [format!("aws:policies:{account}#{feature}"), format!("{SHARED}#{account} {feature}")]
}

/// An organisation, root, unit or account by its id, or a list of them or of their policies.
pub(crate) fn in_organizations(what: impl Display) -> String {
    format!("aws:organizations#{what}")
}

/// It admits `*`, and so perhaps every principal of its account.
pub(crate) const OPEN: &str = "open";
/// It may refuse what an identity policy allows.
pub(crate) const RESTRICTING: &str = "restricting";
