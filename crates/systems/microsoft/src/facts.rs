//! What the evaluator needs to know about an entity.

use std::sync::OnceLock;

use selvage_authority::linking::Record;
use selvage_authority::{Permit, Reading};
use serde::Deserialize;
use serde_json::Value;

use crate::SYSTEM;

/// The tenant of what was imported without naming one.
pub(crate) const UNNAMED: &str = "default";
/// Starts the name of a property for each member.
const MEMBER: &str = "has_member:";

#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub(crate) subtype: Subtype,
    pub(crate) tenant: String,
    /// A principal's or an application's, in lower case.
    pub(crate) object_id: Option<String>,
    /// The ARM id of a resource, of the resource that a workload runs in, or of a user-assigned identity.
    pub(crate) scope: Option<String>,
    /// The scope above one whose id does not spell that out.
    pub(crate) parent_scope: Option<String>,
    /// The source of a scope's assignments keeps only some roles, and no conditions.
    pub(crate) roles_partly_listed: bool,
    pub(crate) permission_model: Option<PermissionModel>,
    /// Only the administrators of this unit may change its members.
    pub(crate) management_restricted: bool,
    /// The object ids of a unit's members, a directory role's holders, or a role-assignable group's members and owners.
    pub(crate) members: Vec<String>,
    pub(crate) members_listed: bool,
    /// A storage account whose keys are switched off.
    pub(crate) refuses_keys: bool,
    pub(crate) is_endpoint: bool,
    /// The tenant in which a service principal's application is registered.
    pub(crate) publisher: Option<String>,
    pub(crate) group_kind: Option<String>,
    pub(crate) is_guest: bool,
    pub(crate) is_synchronised: bool,
    /// A directory role's.
    pub(crate) definition_id: Option<String>,
    pub(crate) role_scope: Option<String>,
    pub(crate) is_eligible: bool,
    blocks: OnceLock<Vec<Permit>>,
    pub(crate) denial: Option<Denial>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Subtype {
    User,
    AgentUser,
    Group,
    ServicePrincipal,
    ManagedIdentity,
    AgentIdentity,
    Application,
    AppRole,
    LogicApp,
    AppService,
    Api,
    Directory,
    DirectoryRole,
    DirectoryPermission,
    RoleDefinition,
    DenyAssignment,
    #[default]
    #[serde(other)]
    Other,
}

/// What decides the actions on a Key Vault's data.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum PermissionModel {
    Rbac,
    AccessPolicies,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Denial {
    pub(crate) name: String,
    pub(crate) scope: String,
    pub(crate) this_scope_only: bool,
    /// It is only logged.
    pub(crate) audit: bool,
    pub(crate) everyone: bool,
    pub(crate) principals: Vec<Named>,
    pub(crate) excluded: Vec<Named>,
}

/// A principal as a deny assignment names it.
#[derive(Debug, Deserialize)]
pub(crate) struct Named {
    pub(crate) id: String,
    #[serde(default, rename = "type")]
    pub(crate) subtype: Subtype,
}

/// `None` for another system's entity.
pub(crate) fn facts(reading: &Reading) -> Option<&Facts> {
    reading.detail(&SYSTEM, |_| None::<Facts>)?.as_ref()
}

/// What a role definition allows, or a deny assignment denies. They are parsed when they are first needed.
pub(crate) fn blocks(reading: &Reading) -> &[Permit] {
    let parse = || {
        let blocks = reading.properties.get("permissions").or_else(|| reading.properties.get("denied"));
        Permit::of_blocks(blocks.as_ref().and_then(Value::as_array).map_or(&[], Vec::as_slice))
    };
    facts(reading).map_or(&[], |facts| facts.blocks.get_or_init(parse))
}

pub(crate) fn subtype(reading: Option<&Reading>) -> Subtype {
    reading.and_then(facts).map(|facts| facts.subtype).unwrap_or_default()
}

impl Facts {
    /// But for those that depend on what kind of entity it is.
    pub(crate) fn of(record: &Record<'_>) -> Self {
        let is = |name| record.flag(name) == Some(true);
        Self {
            subtype: record.get("subtype").unwrap_or_default(),
            tenant: record.text("tenant_id").map_or_else(|| UNNAMED.to_owned(), |id| id.to_lowercase()),
            parent_scope: record.text("parent_scope"),
            roles_partly_listed: is("roles_partly_listed"),
            permission_model: record.get("permission_model"),
            refuses_keys: record.flag("shared_key_access") == Some(false),
            is_endpoint: record.has("endpoint_uri"),
            management_restricted: is("management_restricted"),
            members: members(record),
            members_listed: is("members_listed"),
            publisher: record.text("publisher_tenant_id"),
            group_kind: record.text("group_kind"),
            is_guest: record.text("user_type").is_some_and(|kind| kind.eq_ignore_ascii_case("guest")),
            is_synchronised: is("synchronised"),
            denial: record.get("denial"),
            ..Self::default()
        }
    }

    /// `directories/TENANT[/SCOPE]/roles/DEFINITION[/eligible]` starts the id of a directory role and its permission.
    pub(crate) fn read_role_id(&mut self, source_id: &str) -> Option<()> {
        let (scope, role) = source_id.strip_prefix("directories/")?.split_once("/roles/")?;
        scope.split('/').next()?.clone_into(&mut self.tenant);
        self.definition_id = role.split('/').next().map(str::to_owned);
        self.role_scope = Some(format!("directories/{scope}"));
        self.is_eligible = role.contains("/eligible");
        Some(())
    }
}

fn members(record: &Record<'_>) -> Vec<String> {
    let properties = Some(&record.entity.properties).filter(|it| it.as_json().contains(MEMBER));
    let names = properties.into_iter().flat_map(|it| it.to_map()).map(|(name, _)| name);
    names.filter_map(|name| Some(name.strip_prefix(MEMBER)?.to_owned())).collect()
}

impl Subtype {
    pub(crate) fn is_service_principal(self) -> bool {
        matches!(self, Self::ServicePrincipal | Self::ManagedIdentity | Self::AgentIdentity)
    }
}
