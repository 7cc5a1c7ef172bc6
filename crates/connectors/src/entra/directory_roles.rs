//! Directory roles, such as Global Administrator. A role is keyed by its definition and its scope.

use std::collections::{BTreeMap, BTreeSet};

use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;
use serde_json::json;

use super::directory::{Directory, WHOLE_TENANT};
use super::relations::{self, Member};
use super::{ENTRA, lists};
use crate::eligibility::{self, Schedule};
use crate::guid::Guid;
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};
use crate::roster;

pub(crate) static ROLE_ASSIGNMENTS: Format = Format {
    system: &ENTRA,
    id: "role-assignments",
    command: "Graph /roleManagement/directory/roleAssignments",
    shape: Shape::Test(|it| lists(it, &["roleAssignments"], &[&COLUMNS]) && !eligibility::is_of_requests(it)),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_assignments,
};

pub(crate) static ELIGIBLE_ROLES: Format = Format {
    system: &ENTRA,
    id: "eligible-roles",
    command: "Graph /roleManagement/directory/roleEligibilityScheduleInstances",
    shape: Shape::Test(|it| {
        lists(it, &["roleEligibilityScheduleInstances", "roleEligibilitySchedules"], &[])
            || (it.has_columns(&COLUMNS) && eligibility::is_listed(it))
    }),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_eligible,
};

pub(crate) static UNITS: Format = Format {
    system: &ENTRA,
    id: "administrative-units",
    command: "Graph /directory/administrativeUnits",
    shape: Shape::Test(|it| lists(it, &["administrativeUnits"], &[&["id", "isMemberManagementRestricted"]])),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_units,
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

const COLUMNS: [&str; 2] = ["roleDefinitionId", "directoryScopeId"];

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
    #[serde(default)]
    condition: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct RoleAssignment {
    principal_id: Guid,
    role_definition_id: Guid,
    directory_scope_id: Option<String>,
    /// AzureHound puts `/` in place of the id of any scope but an application. This still has it.
    #[serde(default)]
    directory_scope: ScopeObject,
    #[serde(flatten)]
    schedule: Schedule,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ScopeObject {
    id: String,
    #[serde(rename = "@odata.type")]
    odata_type: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Unit {
    id: Guid,
    display_name: Option<String>,
    #[serde(default)]
    is_member_management_restricted: bool,
    members: Option<Vec<Member>>,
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

fn read_eligible(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    listing.rows()?.iter().for_each(|row| give(draft, &directory, row, true));
    Ok(())
}

fn read_units(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    for Unit { id, display_name, is_member_management_restricted, members } in listing.rows()? {
        let unit = directory.claim_unit(draft, &id);
        let node = draft.scan.claim(&unit).set("unit_name", display_name);
        node.set("management_restricted", is_member_management_restricted);
        if let Some(members) = members {
            relations::doubt_expansion(draft, &members);
            relations::fill_unit(draft, &unit, &members, members.len() != relations::EXPAND_LIMIT);
        }
        draft.take("administrative units");
    }
    Ok(())
}

fn read_definitions(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    listing.rows()?.iter().for_each(|row| define(draft, &directory, row));
    Ok(())
}

/// One record, from which the role's assignments at every scope have their actions.
pub(super) fn define(draft: &mut Draft, directory: &Directory, row: &RoleDefinition) {
    let mut by_condition = BTreeMap::<_, BTreeSet<_>>::new();
    for block in &row.role_permissions {
        by_condition.entry(block.condition.trim()).or_default().extend(&block.allowed_resource_actions);
    }
    let blocks = by_condition.into_iter().map(|(condition, actions)| match condition {
        "" => json!({"actions": actions}),
        _ => json!({"actions": actions, "condition": "the object being the holder, or one that it owns"}),
    });
    let node = draft.scan.claim(&definition(directory, &row.id)).name(&row.display_name);
    node.set("subtype", "role_definition").set("permissions", Vec::from_iter(blocks));
    draft.take("directory role definitions");
}

fn read_active_roles(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    for ActiveRole { role_template_id, display_name, members } in listing.rows()? {
        let role = grant(draft, &directory, &role_template_id, WHOLE_TENANT, false);
        draft.scan.claim(&role).name(display_name);
        draft.take("directory roles");
        let Some(members) = members else {
            draft.mark_partial("the roles do not list their members: add ?$expand=members");
            continue;
        };
        relations::doubt_expansion(draft, &members);
        roster::close(draft, &role);
        for member in members {
            roster::add(draft, &role, member.id.as_str());
            if let Some(holder) = member.mention(draft) {
                draft.scan.edge(&holder, EdgeType::HAS_ROLE, &role);
                draft.take("directory role assignments");
            }
        }
    }
    Ok(())
}

pub(super) fn assign(draft: &mut Draft, directory: &Directory, row: &RoleAssignment) {
    give(draft, directory, row, row.schedule.is_eligibility());
}

pub(super) fn give(draft: &mut Draft, directory: &Directory, row: &RoleAssignment, is_eligible: bool) {
    if row.schedule.is_over(directory.now) {
        return draft.skip(eligibility::OVER);
    }
    let Some(scope) = row.scope(directory) else {
        return draft.skip("directory role assignments with no directory scope");
    };
    if !directory.role_names.contains_key(&row.role_definition_id) {
        draft.warn(
            "some directory roles have no actions, so `who-can --action` misses them, until \
             /roleManagement/directory/roleDefinitions is imported, before or after this",
        );
    }
    let role = grant(draft, directory, &row.role_definition_id, &scope, is_eligible);
    eligibility::hold(draft, &ids::entra_principal(row.principal_id.as_str()), &role, is_eligible);
    roster::add(draft, &role, row.principal_id.as_str());
    roster::close(draft, &role);
    draft.take(if is_eligible { "eligible directory roles" } else { "directory role assignments" });
}

impl RoleAssignment {
    /// In lower case.
    fn scope(&self, directory: &Directory) -> Option<String> {
        let stated = self.directory_scope_id.as_deref().filter(|scope| scope.starts_with('/'))?.to_lowercase();
        let id = self.directory_scope.id.to_lowercase();
        let is_tenant = id.is_empty() || directory.tenant_id() == Some(&id);
        Some(match self.directory_scope.odata_type.trim_start_matches("#microsoft.graph.") {
            kind if stated != WHOLE_TENANT || is_tenant || kind == "organization" => stated,
            "administrativeUnit" => format!("/administrativeunits/{id}"),
            _ => format!("/{id}"),
        })
    }
}

fn definition(directory: &Directory, id: &Guid) -> Record {
    directory.scope(WHOLE_TENANT).part(EntityType::Role, &format!("role-definitions/{id}"))
}

fn grant(draft: &mut Draft, directory: &Directory, definition_id: &Guid, scope: &str, is_eligible: bool) -> Record {
    let resource = directory.claim_scope(draft, scope);
    let role = resource.part(EntityType::Role, &format!("roles/{definition_id}"));
    let role = if is_eligible { eligibility::role(&role) } else { role };
    draft.scan.claim(&role).set("subtype", "directory_role").set("definition_id", definition_id.as_str());
    let admin = ADMIN_ROLES.iter().find(|(id, _)| *id == definition_id.as_str()).map(|(_, name)| *name);
    let name = directory.role_names.get(definition_id).map(String::as_str).or(admin).unwrap_or_default();
    let permission = draft.grant_defined(&role, name, &definition(directory, definition_id), &resource, None);
    draft.scan.claim(&permission).set("admin", (admin.is_some() && scope == WHOLE_TENANT).then_some(true));
    role
}
