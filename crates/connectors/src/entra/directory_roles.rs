//! Directory roles, such as Global Administrator. A role is keyed by its definition and its scope.

use std::collections::BTreeSet;

use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;
use serde_json::json;

use super::directory::Directory;
use super::relations::{self, Member};
use super::{ENTRA, SOURCE_SYSTEM, lists};
use crate::guid::Guid;
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static ROLE_ASSIGNMENTS: Format = Format {
    system: &ENTRA,
    id: "role-assignments",
    command: "Graph /roleManagement/directory/roleAssignments",
    shape: Shape::Test(|it| lists(it, &["roleAssignments"], &[&["roleDefinitionId", "directoryScopeId"]])),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_assignments,
};

pub(crate) static ROLE_DEFINITIONS: Format = Format {
    system: &ENTRA,
    id: "role-definitions",
    command: "Graph /roleManagement/directory/roleDefinitions",
    shape: Shape::Test(|it| lists(it, &["roleDefinitions"], &[&["id", "rolePermissions"]])),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_definitions,
};

pub(super) static ACTIVE_ROLES: Format = Format {
    system: &ENTRA,
    id: "directory-roles",
    command: "Graph /directoryRoles?$expand=members",
    shape: Shape::Test(|it| lists(it, &["directoryRoles"], &[&["roleTemplateId"]])),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_active_roles,
};

const WHOLE_TENANT: &str = "/";

/// The built-in roles that are, or can take over, a Global Administrator.
const ADMIN_ROLES: [(&str, &str); 4] = [
    ("62e90394-69f5-4237-9190-012177145e10", "Global Administrator"),
    ("7be44c8a-adaf-4e2a-84d6-ab2649e08a13", "Privileged Authentication Administrator"),
    ("e00e864a-17c5-4a4b-9c06-f5b95a8d5bd8", "Partner Tier2 Support"),
    ("e8611ab8-c189-46e8-94e1-60213ab1f814", "Privileged Role Administrator"),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RoleDefinition {
    pub(super) id: Guid,
    pub(super) display_name: String,
    #[serde(default)]
    role_permissions: Vec<RolePermission>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RolePermission {
    #[serde(default)]
    allowed_resource_actions: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RoleAssignment {
    principal_id: Guid,
    role_definition_id: Guid,
    directory_scope_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ActiveRole {
    role_template_id: Guid,
    display_name: String,
    members: Option<Vec<Member>>,
}

fn read_assignments(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    listing.rows()?.iter().for_each(|row| assign(draft, &directory, row));
    Ok(())
}

fn read_definitions(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    listing.rows()?.iter().for_each(|row| define(draft, &directory, row));
    Ok(())
}

/// One record, from which the role's assignments at every scope have their actions.
pub(super) fn define(draft: &mut Draft, directory: &Directory, row: &RoleDefinition) {
    let actions: BTreeSet<_> = row.role_permissions.iter().flat_map(|block| &block.allowed_resource_actions).collect();
    let node = draft.scan.claim(&definition(directory, &row.id)).name(&row.display_name);
    node.set("subtype", "role_definition").set("permissions", json!([{"actions": actions}]));
    draft.take("directory role definitions");
}

fn read_active_roles(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    for ActiveRole { role_template_id, display_name, members } in listing.rows()? {
        let role = grant(draft, &directory, &role_template_id, WHOLE_TENANT);
        draft.scan.claim(&role).name(display_name);
        draft.take("directory roles");
        let Some(members) = members else {
            draft.mark_partial("the roles do not list their members: add ?$expand=members");
            continue;
        };
        relations::doubt_expansion(draft, &members);
        for member in members {
            if let Some(holder) = member.mention(draft) {
                draft.scan.edge(&holder, EdgeType::HAS_ROLE, &role);
                draft.take("directory role assignments");
            }
        }
    }
    Ok(())
}

pub(super) fn assign(draft: &mut Draft, directory: &Directory, row: &RoleAssignment) {
    let Some(scope) = row.directory_scope_id.as_deref().filter(|scope| scope.starts_with('/')) else {
        return draft.skip("directory role assignments with no directory scope");
    };
    if !directory.role_names.contains_key(&row.role_definition_id) {
        draft.warn(
            "some directory roles have no actions, so `who-can --action` misses them, until \
             /roleManagement/directory/roleDefinitions is imported, before or after this",
        );
    }
    let role = grant(draft, directory, &row.role_definition_id, &scope.to_lowercase());
    draft.scan.edge(&ids::entra_principal(row.principal_id.as_str()), EdgeType::HAS_ROLE, &role);
    draft.take("directory role assignments");
}

fn scope_record(directory: &Directory, scope: &str) -> Record {
    let id = format!("directories/{}{scope}", directory.tenant_id().unwrap_or("default"));
    Record::new(EntityType::Resource, SOURCE_SYSTEM, id.trim_end_matches('/'))
}

fn definition(directory: &Directory, id: &Guid) -> Record {
    scope_record(directory, WHOLE_TENANT).part(EntityType::Role, &format!("role-definitions/{id}"))
}

fn grant(draft: &mut Draft, directory: &Directory, definition_id: &Guid, scope: &str) -> Record {
    let resource = scope_record(directory, scope);
    let place = if scope == WHOLE_TENANT { directory.tenant_id().unwrap_or_default() } else { scope };
    let node = draft.scan.claim(&resource).name(format!("Entra directory {place}")).set("subtype", "directory");
    node.set("tenant_id", directory.tenant_id()).set("directory_scope", scope);

    let role = resource.part(EntityType::Role, &format!("roles/{definition_id}"));
    draft.scan.claim(&role).set("subtype", "directory_role").set("definition_id", definition_id.as_str());
    let admin = ADMIN_ROLES.iter().find(|(id, _)| *id == definition_id.as_str()).map(|(_, name)| *name);
    let name = directory.role_names.get(definition_id).map(String::as_str).or(admin).unwrap_or_default();
    let permission = draft.grant_defined(&role, name, &definition(directory, definition_id), &resource, None);
    draft.scan.claim(&permission).set("admin", (admin.is_some() && scope == WHOLE_TENANT).then_some(true));
    role
}
