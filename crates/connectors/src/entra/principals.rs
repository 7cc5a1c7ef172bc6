//! Service principals, users and groups.

use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;

use super::app_roles::{self, AppRole};
use super::applications::{self, FederatedCredential};
use super::directory::Directory;
use super::relations::{self, Member};
use super::{ENTRA, SOURCE_SYSTEM, lists};
use crate::guid::Guid;
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static SERVICE_PRINCIPALS: Format = Format {
    system: &ENTRA,
    id: "service-principals",
    command: "az ad sp list --all, or Graph /servicePrincipals",
    shape: Shape::Test(|it| {
        lists(it, &["servicePrincipals"], &[&["servicePrincipalType"], &["servicePrincipalNames"]])
    }),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_service_principals,
};

pub(crate) static USERS: Format = Format {
    system: &ENTRA,
    id: "users",
    command: "az ad user list, or Graph /users",
    shape: Shape::Test(|it| lists(it, &["users"], &[&["id", "userPrincipalName"]])),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_users,
};

pub(crate) static GROUPS: Format = Format {
    system: &ENTRA,
    id: "groups",
    command: "az ad group list, or Graph /groups",
    shape: Shape::Test(|it| lists(it, &["groups"], &[&["id", "securityEnabled"], &["id", "groupTypes"]])),
    extent: Extent::Unknown,
    instance: super::tenant,
    read: read_groups,
};

/// The tenants from which Microsoft publishes its own applications.
const MICROSOFT_TENANTS: [&str; 2] = ["f8cdef31-a31e-4b4a-93e4-5f571e91255a", "72f988bf-86f1-41af-91ab-2d7cd011db47"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ServicePrincipal {
    pub(super) id: Guid,
    #[serde(default, deserialize_with = "Guid::unless_blank")]
    pub(super) app_id: Option<Guid>,
    #[serde(default)]
    pub(super) display_name: String,
    pub(super) account_enabled: Option<bool>,
    service_principal_type: Option<String>,
    /// An agent identity's: the app id of the blueprint that gets its tokens.
    #[serde(default, deserialize_with = "Guid::unless_blank")]
    agent_identity_blueprint_id: Option<Guid>,
    app_owner_organization_id: Option<String>,
    /// A managed identity's: whether it is user-assigned, and its resource id.
    #[serde(default)]
    alternative_names: Vec<String>,
    #[serde(default)]
    pub(super) app_roles: Vec<AppRole>,
    #[serde(default)]
    pub(super) oauth2_permission_scopes: Vec<serde::de::IgnoredAny>,
    owners: Option<Vec<Member>>,
    federated_identity_credentials: Option<Vec<FederatedCredential>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct User {
    id: Guid,
    display_name: Option<String>,
    user_principal_name: Option<String>,
    mail: Option<String>,
    pub(super) account_enabled: Option<bool>,
    user_type: Option<String>,
    on_premises_sync_enabled: Option<bool>,
    /// An agent user's: the agent identity that acts as it.
    #[serde(default, deserialize_with = "Guid::unless_blank")]
    identity_parent_id: Option<Guid>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Group {
    id: Guid,
    #[serde(default)]
    display_name: String,
    is_assignable_to_role: Option<bool>,
    on_premises_sync_enabled: Option<bool>,
    security_enabled: Option<bool>,
    mail_enabled: Option<bool>,
    #[serde(default)]
    group_types: Vec<String>,
    members: Option<Vec<Member>>,
    owners: Option<Vec<Member>>,
}

impl ServicePrincipal {
    pub(super) fn takes_secrets(&self) -> bool {
        self.subtype() == "service_principal"
    }

    fn subtype(&self) -> &'static str {
        match () {
            () if self.is("ManagedIdentity") => "managed_identity",
            () if self.is("ServiceIdentity") || self.agent_identity_blueprint_id.is_some() => "agent_identity",
            () => "service_principal",
        }
    }

    fn is(&self, wanted: &str) -> bool {
        self.service_principal_type.as_ref().is_some_and(|kind| kind.trim().eq_ignore_ascii_case(wanted))
    }
}

impl Group {
    /// What decides who may change its members. `None` if the export does not say.
    fn kind(&self) -> Option<&'static str> {
        let has_type = |kind| self.group_types.iter().any(|it| it.eq_ignore_ascii_case(kind));
        Some(match () {
            () if self.is_assignable_to_role == Some(true) => "role_assignable",
            () if self.on_premises_sync_enabled == Some(true) => "synchronised",
            () if has_type("DynamicMembership") => "dynamic",
            () if has_type("Unified") => "unified",
            () if self.mail_enabled == Some(true) => "exchange",
            () => self.security_enabled.map(|_| "security")?,
        })
    }
}

pub(crate) fn is_microsoft(publisher_tenant: &str) -> bool {
    MICROSOFT_TENANTS.iter().any(|tenant| tenant.eq_ignore_ascii_case(publisher_tenant))
}

pub(super) fn person(id: &Guid) -> Record {
    Record::new(EntityType::HumanIdentity, SOURCE_SYSTEM, id.as_str())
}

/// Without `--all`, the CLI stops at 100 rows and leaves no sign of it.
pub(super) fn doubt_round_count(listing: &Listing<'_>, draft: &mut Draft) {
    if listing.pages.iter().any(|page| page.document.wrapper.is_none() && page.document.rows.len() == 100) {
        draft.mark_partial("the list has exactly 100 rows, which is where `az` stops without --all");
    }
}

fn read_service_principals(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    doubt_round_count(listing, draft);
    listing.rows()?.iter().for_each(|row| claim_service_principal(draft, &directory, row));
    Ok(())
}

fn read_users(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    let users = listing.rows::<User>()?;
    if !users.is_empty() && users.iter().all(|user| user.account_enabled.is_none()) {
        draft.warn("the users have no accountEnabled, so disabled ones look enabled: name it in Graph's $select");
    }
    users.iter().for_each(|row| claim_user(draft, &directory, row));
    Ok(())
}

fn read_groups(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let directory = Directory::of(listing, draft)?;
    listing.rows()?.iter().for_each(|row| claim_group(draft, &directory, row));
    Ok(())
}

pub(super) fn claim_service_principal(draft: &mut Draft, directory: &Directory, row: &ServicePrincipal) {
    let record = ids::entra_principal(row.id.as_str());
    let kind = row.service_principal_type.as_deref();
    let publisher = row.app_owner_organization_id.as_deref();
    let node = draft.scan.claim(&record).name(&row.display_name).set("principal_id", row.id.as_str());
    node.set("subtype", row.subtype());
    node.set("app_id", row.app_id.as_ref().map(Guid::as_str)).set("tenant_id", directory.tenant_id());
    node.set("service_principal_type", kind).set("enabled", row.account_enabled);
    node.set("publisher_tenant_id", publisher.map(str::to_lowercase));
    let mut resource_id = row.alternative_names.iter().map(|name| name.to_lowercase());
    node.set("identity_resource_id", resource_id.find(|id| id.contains("/userassignedidentities/")));

    // Only this listing has both ids, so it makes the edge. Nobody scans the registrations of Microsoft's own apps.
    let has_registration =
        (kind.is_none() || row.is("Application")) && row.takes_secrets() && !publisher.is_some_and(is_microsoft);
    if let Some(app_id) = row.app_id.as_ref().filter(|_| has_registration) {
        let application = ids::entra_application(app_id.as_str());
        draft.scan.name_reference(&application, &applications::title(&row.display_name));
        draft.scan.edge(&application, EdgeType::AUTHENTICATES_AS, &record);
    }
    match &row.agent_identity_blueprint_id {
        Some(blueprint) => {
            draft.scan.edge(&ids::entra_application(blueprint.as_str()), EdgeType::AUTHENTICATES_AS, &record)
        }
        None if row.is("ServiceIdentity") => draft.warn(
            "some agent identities have no agentIdentityBlueprintId, so nothing leads to them from their blueprint: \
             name it in Graph's $select",
        ),
        None => {}
    }
    app_roles::define(draft, directory, row);
    if let Some(owners) = &row.owners {
        relations::doubt_expansion(draft, owners);
        relations::own_application(draft, directory, &record, owners);
    }
    if let Some(credentials) = &row.federated_identity_credentials {
        applications::federate(draft, &record, credentials);
    }
    draft.take("service principals");
}

pub(super) fn claim_user(draft: &mut Draft, directory: &Directory, row: &User) {
    let name = row.display_name.as_ref().or(row.user_principal_name.as_ref());
    let record = if row.identity_parent_id.is_some() { ids::entra_principal(row.id.as_str()) } else { person(&row.id) };
    if let Some(parent) = &row.identity_parent_id {
        draft.scan.claim(&record).set("subtype", "agent_user");
        draft.scan.edge(&ids::entra_principal(parent.as_str()), EdgeType::AUTHENTICATES_AS, &record);
    }
    let node = draft.scan.claim(&record).name(name.map_or("", String::as_str));
    node.set("email", row.mail.as_deref()).set("upn", row.user_principal_name.as_deref());
    node.set("enabled", row.account_enabled).set("user_type", row.user_type.as_deref());
    node.set("tenant_id", directory.tenant_id()).set("synchronised", row.on_premises_sync_enabled);
    draft.take("users");
}

pub(super) fn claim_group(draft: &mut Draft, directory: &Directory, row: &Group) {
    let record = ids::entra_principal(row.id.as_str());
    let node = draft.scan.claim(&record).name(&row.display_name).set("subtype", "group");
    node.set("tenant_id", directory.tenant_id()).set("group_kind", row.kind());
    if let Some(members) = &row.members {
        relations::doubt_expansion(draft, members);
        relations::enrol(draft, directory, &record, members);
    }
    if let Some(owners) = &row.owners {
        relations::doubt_expansion(draft, owners);
        relations::own_group(draft, directory, &record, owners);
    }
    draft.take("groups");
}
