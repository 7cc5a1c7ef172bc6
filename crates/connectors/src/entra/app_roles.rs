//! Rights on an API: app roles, which the holder has itself, and delegated grants, which need a signed-in user.
//!
//! The API's service principal names each role, and an assignment grants it. Both claim the same records, so the two
//! listings can come in either order.

use std::collections::BTreeSet;

use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;

use super::directory::Directory;
use super::principals::{ServicePrincipal, person};
use super::{ENTRA, lists};
use crate::guid::Guid;
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static APP_ROLE_ASSIGNMENTS: Format = Format {
    system: &ENTRA,
    id: "app-role-assignments",
    command: "Graph /servicePrincipals/ID/appRoleAssignedTo or /appRoleAssignments",
    shape: Shape::Test(|it| lists(it, &["appRoleAssignedTo", "appRoleAssignments"], &[&["appRoleId", "principalId"]])),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_assignments,
};

pub(crate) static PERMISSION_GRANTS: Format = Format {
    system: &ENTRA,
    id: "permission-grants",
    command: "Graph /oauth2PermissionGrants",
    shape: Shape::Test(|it| lists(it, &["oauth2PermissionGrants"], &[&["clientId", "consentType"]])),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_grants,
};

const DEFAULT_ACCESS: &str = "00000000-0000-0000-0000-000000000000";
const GRAPH: &str = "Microsoft Graph";
const GRAPH_APP_ID: &str = "00000003-0000-0000-c000-000000000000";

/// Microsoft Graph's roles whose holder can make itself Global Administrator. Their ids are the same in every tenant.
const ADMIN_ROLES: [(&str, &str); 3] = [
    ("06b708a9-e830-4db3-a914-8e69da51d44f", "AppRoleAssignment.ReadWrite.All"),
    ("9e3f62cf-ca93-4989-b6ce-bf83c28f9fe8", "RoleManagement.ReadWrite.Directory"),
    ("dd199f4a-f148-40a4-a2ec-f0069cc799ec", "RoleAssignmentSchedule.ReadWrite.Directory"),
];
/// Those that take over less. They too must be known without Graph's own service principal.
const TAKEOVER_ROLES: [(&str, &str); 12] = [
    ("0510736e-bdfb-4b37-9a1f-89b4a074763a", "AgentIdentityBlueprint.AddRemoveCreds.All"),
    ("1bfefb4e-e0b5-418b-a88f-73c46d2cc8e9", "Application.ReadWrite.All"),
    ("19dbc75e-c2e2-444c-a770-ec69d8559fc7", "Directory.ReadWrite.All"),
    ("64d40371-8d58-4270-bc8a-b4a66de36b9a", "Domain-InternalFederation.ReadWrite.All"),
    ("7e05723c-0bb0-42da-be95-ae9f08a6e53c", "Domain.ReadWrite.All"),
    ("62a82d76-70ea-41e2-9197-370581804d09", "Group.ReadWrite.All"),
    ("dbaae8cf-10b5-4b86-a4a1-f871c94c6695", "GroupMember.ReadWrite.All"),
    ("41202f2c-f7ab-45be-b001-85c9728b9d69", "PrivilegedAssignmentSchedule.ReadWrite.AzureADGroup"),
    ("89c8469c-83ad-45f7-8ff2-6e3d4285709e", "ServicePrincipalEndpoint.ReadWrite.All"),
    ("cc117bb9-00cf-4eb8-b580-ea2a878fe8f7", "User-PasswordProfile.ReadWrite.All"),
    ("50483e42-d915-4231-9639-7fdb7fd190e5", "UserAuthenticationMethod.ReadWrite.All"),
    ("627169a8-8c15-451c-861a-5b80e383de5c", "UserAuthMethod-TAP.ReadWrite.All"),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AppRole {
    pub(super) id: Guid,
    #[serde(default)]
    value: String,
    #[serde(default)]
    display_name: String,
    pub(super) is_enabled: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Assignment {
    app_role_id: Guid,
    principal_id: Guid,
    resource_id: Guid,
    #[serde(default)]
    principal_type: String,
    #[serde(default)]
    principal_display_name: String,
    #[serde(default)]
    resource_display_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DelegatedGrant {
    /// An object id, despite its name.
    client_id: Guid,
    resource_id: Guid,
    #[serde(default, deserialize_with = "Guid::unless_blank")]
    principal_id: Option<Guid>,
    #[serde(default)]
    scope: String,
}

impl AppRole {
    pub(super) fn is_for_aws(&self) -> bool {
        self.value.contains(":saml-provider/")
    }
}

fn role(api: &Guid, role_id: &Guid) -> Record {
    ids::entra_principal(api.as_str()).part(EntityType::Role, &format!("app-roles/{role_id}"))
}

/// What an assignee becomes when it signs in to AWS with the role.
fn saml_session(role: &Record) -> Record {
    role.part(EntityType::Identity, "session")
}

fn claim_api(draft: &mut Draft, service_principal: &Guid, name: &str) -> Record {
    let api = ids::entra_principal(service_principal.as_str()).part(EntityType::Resource, "api");
    let node = draft.scan.claim(&api).set("subtype", "api");
    if !name.is_empty() {
        node.name(format!("{name} (API)"));
    }
    api
}

fn name_among(roles: &[(&str, &'static str)], role_id: &Guid) -> Option<&'static str> {
    roles.iter().find(|(id, _)| *id == role_id.as_str()).map(|(_, name)| *name)
}

pub(super) fn define(draft: &mut Draft, directory: &Directory, api: &ServicePrincipal) {
    let is_graph = api.app_id.as_ref().is_some_and(|id| id.as_str() == GRAPH_APP_ID);
    if !api.app_roles.is_empty() || !api.oauth2_permission_scopes.is_empty() {
        let record = claim_api(draft, &api.id, &api.display_name);
        // Any application can call itself Microsoft Graph.
        if is_graph || (api.app_id.is_some() && api.display_name == GRAPH) {
            draft.scan.claim(&record).set("is_graph", is_graph).set("tenant_id", directory.tenant_id());
        }
    }
    for app_role in &api.app_roles {
        let record = role(&api.id, &app_role.id);
        let is_named = app_role.value.is_empty() || app_role.is_for_aws();
        let name = if is_named { &app_role.display_name } else { &app_role.value };
        draft.scan.claim(&record).name(name).set("enabled", app_role.is_enabled);
        let permission = draft.scan.claim(&record.part(EntityType::Permission, "permission"));
        permission.name(format!("{name} on {}", api.display_name)).set("actions", vec![name.as_str()]);
        permission.set("admin", (is_graph && name_among(&ADMIN_ROLES, &app_role.id).is_some()).then_some(true));
        if app_role.is_for_aws() {
            let node = draft.scan.claim(&saml_session(&record)).name(format!("{name} (SAML sign-in)"));
            node.set("subtype", "app_role").set("value", app_role.value.as_str());
            node.set("tenant_id", directory.tenant_id()).set("enabled", app_role.is_enabled);
        }
        draft.take("app roles");
    }
}

fn read_assignments(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    listing.rows()?.iter().for_each(|row| assign(draft, &directory, row));
    Ok(())
}

pub(super) fn assign(draft: &mut Draft, directory: &Directory, row: &Assignment) {
    let is_user = row.principal_type == "User";
    let principal = if is_user { person(&row.principal_id) } else { ids::entra_principal(row.principal_id.as_str()) };
    let role = role(&row.resource_id, &row.app_role_id);
    let api = claim_api(draft, &row.resource_id, &row.resource_display_name);
    let permission = draft.grant(&role, &api, None);
    draft.scan.claim(&role);
    draft.scan.name_reference(&principal, &row.principal_display_name);
    draft.scan.edge(&principal, EdgeType::HAS_ROLE, &role);

    let is_default = row.app_role_id.as_str() == DEFAULT_ACCESS;
    if is_default {
        draft.scan.claim(&role).name("Default access");
        draft.scan.claim(&permission).name("Default access").set("actions", vec!["sign in"]);
    } else if row.resource_display_name == GRAPH {
        draft.scan.claim(&api).set("tenant_id", directory.tenant_id());
        let admin = name_among(&ADMIN_ROLES, &row.app_role_id);
        if let Some(name) = admin.or(name_among(&TAKEOVER_ROLES, &row.app_role_id)) {
            draft.scan.claim(&role).name(name);
            draft.scan.claim(&permission).set("actions", vec![name]).set("admin", admin.map(|_| true));
        }
    }
    // Without the API's own listing, any role of a person or group may be one for AWS. The reference resolves if it is.
    let may_be_for_aws = !is_default && row.principal_type != "ServicePrincipal";
    if may_be_for_aws && directory.is_aws_app_role(&row.resource_id, &row.app_role_id) != Some(false) {
        draft.scan.edge(&principal, EdgeType::AUTHENTICATES_AS, &saml_session(&role));
    }
    draft.take("app role assignments");
}

fn read_grants(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for DelegatedGrant { client_id, resource_id, principal_id, scope } in listing.rows()? {
        let scopes: BTreeSet<_> = scope.split_whitespace().collect();
        if scopes.is_empty() {
            draft.skip("permission grants with no scope");
            continue;
        }
        let client = ids::entra_principal(client_id.as_str());
        let user = principal_id.as_ref().map_or("all", Guid::as_str);
        let role = client.part(EntityType::Role, &format!("delegated/{resource_id}/{user}"));
        let whom = principal_id.map_or_else(|| "any user".to_owned(), |id| format!("user {id}"));
        let name = format!("Delegated by {whom}");
        let api = claim_api(draft, &resource_id, "");
        let permission = draft.grant(&role, &api, Some(&format!("{whom} signing in, and having the right too")));
        draft.scan.claim(&permission).name(&name).set("actions", Vec::from_iter(scopes));
        draft.scan.claim(&role).name(name).set("subtype", "delegated_grant");
        draft.scan.edge(&client, EdgeType::HAS_ROLE, &role);
        draft.take("permission grants");
    }
    Ok(())
}
