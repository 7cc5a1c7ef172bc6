//! Entra ID, as Microsoft Graph, the `az` CLI and AzureHound give it.

mod app_roles;
mod applications;
mod azurehound;
mod directory;
mod directory_roles;
mod eligible_members;
mod principals;
mod relations;
mod sign_ins;

pub(crate) use app_roles::{APP_ROLE_ASSIGNMENTS, PERMISSION_GRANTS};
pub(crate) use applications::{APPLICATIONS, FEDERATED_CREDENTIALS, FederatedCredential, federate};
pub(crate) use directory_roles::{ELIGIBLE_ROLES, ROLE_ASSIGNMENTS, ROLE_DEFINITIONS, UNITS};
pub(crate) use eligible_members::ELIGIBLE_MEMBERS;
pub(crate) use principals::{GROUPS, SERVICE_PRINCIPALS, USERS, is_microsoft};
pub(crate) use relations::{EXPAND_LIMIT, MEMBERS, OWNERS};
pub(crate) use sign_ins::SIGN_INS;

use crate::import::{Batch, Document, Format, ImportError, Page, System};

pub(crate) static FORMATS: &[&Format] = &[
    &azurehound::AZUREHOUND,
    &ELIGIBLE_MEMBERS,
    &ELIGIBLE_ROLES,
    &OWNERS,
    &MEMBERS,
    &SIGN_INS,
    &SERVICE_PRINCIPALS,
    &APPLICATIONS,
    &FEDERATED_CREDENTIALS,
    &USERS,
    &GROUPS,
    &APP_ROLE_ASSIGNMENTS,
    &PERMISSION_GRANTS,
    &ROLE_ASSIGNMENTS,
    &ROLE_DEFINITIONS,
    &directory_roles::ACTIVE_ROLES,
    &UNITS,
];

static ENTRA: System = System { title: "Entra", connector_type: "entra" };

const SOURCE_SYSTEM: &str = "entra_id";

/// A listing does not name its own tenant.
fn tenant(_: &Page, batch: &Batch<'_>) -> Result<String, ImportError> {
    Ok(batch.options.tenant().map_or_else(|| "default".to_owned(), |tenant| tenant.to_string()))
}

/// Whether a document lists one of these collections. Graph says so itself; the `az` CLI leaves only the columns.
fn lists(document: &Document, collections: &[&str], columns: &[&[&str]]) -> bool {
    match collection(document) {
        Some(collection) => collections.contains(&collection.as_str()),
        None => columns.iter().any(|columns| document.has_columns(columns)),
    }
}

/// `servicePrincipals('ID')/appRoleAssignedTo(id)` lists `appRoleAssignedTo`.
fn collection(document: &Document) -> Option<String> {
    let mut depth = 0;
    let outside_brackets = |character: &char| {
        depth += i32::from(*character == '(');
        let is_outside = depth == 0;
        depth -= i32::from(*character == ')');
        is_outside
    };
    let path: String = document.graph_context()?.chars().filter(outside_brackets).collect();
    path.trim_end_matches("/$entity").rsplit('/').next().map(str::to_owned)
}
