//! What the standard roles allow, in the words of custom roles, and how permissions and scopes take in others.

use selvage_authority::{Level, Levels};

use crate::SIGN_IN;

pub(crate) const SUPER_ADMIN: &str = "SUPER_ADMIN";

/// Each with its permissions after `okta.`, and whether it can be limited to some groups or applications.
const STANDARD: [(&str, &str, bool); 9] = [
    ("ORG_ADMIN", "users.manage groups.manage policies.manage authzServers.read logs.read", false),
    ("APP_ADMIN", "apps.manage users.read users.appAssignment.manage groups.read groups.appAssignment.manage", true),
    ("USER_ADMIN", "users.manage groups.read groups.members.manage", true),
    (
        "HELP_DESK_ADMIN",
        "users.read users.credentials.manage users.lifecycle.unlock users.lifecycle.clearSessions groups.read",
        true,
    ),
    ("GROUP_MEMBERSHIP_ADMIN", "users.read users.groupMembership.manage groups.read groups.members.manage", true),
    ("API_ACCESS_MANAGEMENT_ADMIN", "authzServers.manage users.read groups.read apps.read", false),
    ("READ_ONLY_ADMIN", "users.read groups.read apps.read authzServers.read logs.read", false),
    ("MOBILE_ADMIN", "users.read groups.read devices.manage", false),
    ("REPORT_ADMIN", "logs.read", false),
];

/// Its permissions, and whether it can be limited. `None` for a role that is not known here.
pub(crate) fn of_standard(role: &str) -> Option<(Vec<String>, bool)> {
    if role == SUPER_ADMIN {
        return Some((vec!["*".to_owned()], false));
    }
    let (_, permissions, can_be_limited) = STANDARD.iter().find(|(name, ..)| *name == role)?;
    Some((permissions.split(' ').map(|it| format!("okta.{it}")).collect(), *can_be_limited))
}

/// `okta.users.manage` takes in all that starts with `okta.users.`.
pub(crate) fn includes(held: &str, wanted: &str) -> bool {
    held == "*" || held == wanted || held.strip_suffix("manage").is_some_and(|start| wanted.starts_with(start))
}

/// What is left of a permission for a service application, whose token can do only what its scopes name.
pub(crate) fn within(permission: &str, scopes: &[String]) -> Vec<String> {
    let has = |scope: &str| scopes.iter().any(|own| own == scope);
    if permission == "*" {
        return if has("okta.roles.manage") { vec![permission.to_owned()] } else { scopes.to_vec() };
    }
    let family = permission.splitn(3, '.').take(2).collect::<Vec<_>>().join(".");
    match (has(&format!("{family}.manage")), format!("{family}.read")) {
        (true, _) => vec![permission.to_owned()],
        (false, read) => Vec::from_iter((has(&read) && includes(permission, &read)).then_some(read)),
    }
}

pub(crate) fn levels(action: &str) -> Levels {
    let decides_access =
        ["credentials", "members", "Membership", "ssignment", "roles"].iter().any(|it| action.contains(it));
    let levels: &[Level] = match action {
        "*" => return Levels::ALL,
        _ if action == SIGN_IN || action.ends_with(".read") => &[Level::Read],
        "okta.users.manage" | "okta.groups.manage" | "okta.apps.manage" => &[Level::Read, Level::Write, Level::Manage],
        _ if decides_access => &[Level::Manage],
        _ => &[Level::Write],
    };
    levels.iter().copied().collect()
}
