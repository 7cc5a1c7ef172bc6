//! The keys under which a way finds a tenant's applications, groups and users, and who has its directory roles.

use super::entra_ways::{AGENT, ALL, CLOUD, Class, FOREIGN, OWN, SESSION, SYNCHRONISED, UNTOLD};
use crate::facts::{Facts, Subtype, UNNAMED};

pub(super) const APPLICATIONS: &str = "applications";
pub(super) const GROUPS: &str = "groups";
pub(super) const USERS: &str = "users";
/// Its classes are the two below.
pub(super) const ROLES: &str = "roles";
pub(super) const ROLE: Class = "role";
pub(super) const PERMISSION: Class = "permission";

/// The tenants from which Microsoft publishes its own applications, which take no credential from a customer.
const MICROSOFT: [&str; 2] = ["f8cdef31-a31e-4b4a-93e4-5f571e91255a", "72f988bf-86f1-41af-91ab-2d7cd011db47"];

pub(crate) fn keys(facts: &Facts) -> Vec<String> {
    let (shelf, class) = match facts.subtype {
        Subtype::DirectoryRole => return vec![key(ROLES, &facts.tenant, ROLE)],
        Subtype::DirectoryPermission => return vec![key(ROLES, &facts.tenant, PERMISSION)],
        // A guest's password is not this tenant's.
        Subtype::User if facts.is_guest => (USERS, None),
        Subtype::User => (USERS, Some(if facts.is_synchronised { SYNCHRONISED } else { CLOUD })),
        Subtype::Group => (GROUPS, Some(facts.group_kind.as_deref().unwrap_or(UNTOLD))),
        Subtype::ServicePrincipal => (APPLICATIONS, of_publisher(facts)),
        Subtype::AgentIdentity => (APPLICATIONS, Some(AGENT)),
        Subtype::AppRole => (APPLICATIONS, Some(SESSION)),
        Subtype::Application | Subtype::ManagedIdentity => (APPLICATIONS, None),
        _ => return Vec::new(),
    };
    // A way to all applications goes straight to their service principals.
    let all = (facts.subtype != Subtype::Application).then_some(ALL);
    let classes = class.into_iter().chain(all).chain(facts.object_id.as_deref());
    classes.map(|class| key(shelf, &facts.tenant, class)).collect()
}

/// An object's id is a class too, of that object alone.
pub(super) fn key(shelf: &str, tenant: &str, class: &str) -> String {
    format!("entra:{shelf}:{tenant}#{class}")
}

fn of_publisher(facts: &Facts) -> Option<Class> {
    match facts.publisher.as_deref() {
        Some(publisher) if MICROSOFT.contains(&publisher) => None,
        Some(publisher) if publisher != facts.tenant && facts.tenant != UNNAMED => Some(FOREIGN),
        _ => Some(OWN),
    }
}
