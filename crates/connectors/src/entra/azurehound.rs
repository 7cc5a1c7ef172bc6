//! AzureHound's output: Graph's and ARM's own records, each under a kind, in any order.

use selvage_connector_kit::{Record, ids};
use serde::Deserialize;
use serde_json::Value;

use super::applications::{self, FederatedCredential};
use super::directory::Directory;
use super::directory_roles::{self, RoleAssignment};
use super::principals::{ServicePrincipal, User};
use super::relations::{self, Member};
use super::{ENTRA, app_roles, principals};
use crate::azure::{self, Subscriptions};
use crate::guid::Guid;
use crate::import::{Batch, Draft, Extent, Format, ImportError, Listing, NULLS, Page, Shape};

pub(super) static AZUREHOUND: Format = Format {
    system: &ENTRA,
    id: "azurehound",
    command: "azurehound list -o FILE",
    shape: Shape::Test(|document| document.texts("/kind").any(|kind| kind.starts_with("AZ"))),
    // A failed call leaves a file that is valid, and short.
    extent: Extent::Unknown,
    instance: tenant,
    read,
};

/// The Azure resources that we read. Those with a managed identity are workloads.
const RESOURCE_KINDS: [&str; 10] = [
    "AZAutomationAccount",
    "AZContainerRegistry",
    "AZFunctionApp",
    "AZManagedCluster",
    "AZResourceGroup",
    "AZStorageAccount",
    "AZSubscription",
    "AZVM",
    "AZVMScaleSet",
    "AZWebApp",
];

struct Entry<'a> {
    page: &'a Page,
    index: usize,
    kind: &'a str,
    data: &'a Value,
}

/// The owners, members, credentials or directory role assignments of one object.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Children<T> {
    #[serde(alias = "appId", alias = "groupId", alias = "servicePrincipalId", alias = "roleDefinitionId")]
    parent: Guid,
    #[serde(default = "Vec::new", alias = "owners", alias = "members", alias = "fics", alias = "roleAssignments")]
    children: Vec<T>,
}

#[derive(Deserialize)]
struct Child<T> {
    #[serde(alias = "owner", alias = "member", alias = "fic")]
    child: Option<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OfVault {
    key_vault_id: String,
}

fn tenant(page: &Page, batch: &Batch<'_>) -> Result<String, ImportError> {
    // `AZTenant` also lists the other tenants that the account can see.
    let entries = entries(page).filter(|entry| entry.kind != "AZTenant");
    let named = entries.filter_map(|entry| Guid::last_in(entry.data.get("tenantId")?.as_str()?)).next();
    named.map_or_else(|| super::tenant(page, batch), |tenant| Ok(tenant.to_string()))
}

fn entries(page: &Page) -> impl Iterator<Item = Entry<'_>> {
    let rows = page.document.rows.iter().enumerate();
    rows.map(move |(index, row)| Entry { page, index, kind: row["kind"].as_str().unwrap_or("?"), data: &row["data"] })
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let mut directory = Directory::of(listing, draft)?;
    let all = || listing.pages.iter().flat_map(|page| entries(page));
    for entry in all() {
        match entry.kind {
            "AZApp" => directory.learn_application(&entry.read()?),
            "AZServicePrincipal" => directory.learn_service_principal(&entry.read()?),
            "AZRole" => directory.learn_role(entry.read()?),
            "AZGroup" => directory.learn_role_assignable(entry.data),
            _ => {}
        }
    }
    let mut subscriptions = Subscriptions::new(listing, directory.tenant.clone());
    subscriptions.is_partly_listed = true;
    // Early versions did not ask whether users are enabled. Then none is, not even the one who ran it.
    let users = || all().filter(|entry| entry.kind == "AZUser");
    let tells_of_users = users().nth(1).is_none() || users().any(|user| user.data.get("accountEnabled").is_some());
    if !tells_of_users {
        draft.warn("no user has accountEnabled, so disabled ones look enabled: use a newer AzureHound");
    }
    for entry in all() {
        if entry.kind == "AZUser" {
            let mut user: User = entry.read()?;
            user.account_enabled = user.account_enabled.or(tells_of_users.then_some(false));
            principals::claim_user(draft, &directory, &user);
        } else if !read_directory_entry(draft, &directory, &entry)? {
            read_azure_entry(draft, &mut subscriptions, &entry)?;
        }
    }
    Ok(())
}

/// Whether the entry was one of the directory's.
fn read_directory_entry(draft: &mut Draft, directory: &Directory, entry: &Entry<'_>) -> Result<bool, ImportError> {
    let principal = |_: &mut Draft, id: &Guid| ids::entra_principal(id.as_str());
    let application = |draft: &mut Draft, id: &Guid| directory.application(draft, id);
    let own = |draft: &mut Draft, owned: &Record, owners: &[Member]| {
        relations::own_application(draft, directory, owned, owners)
    };
    match entry.kind {
        "AZGroup" => principals::claim_group(draft, directory, &entry.read()?),
        "AZServicePrincipal" => {
            // AzureHound leaves out every field that is false.
            let mut row: ServicePrincipal = entry.read()?;
            row.account_enabled.get_or_insert(false);
            row.app_roles.iter_mut().for_each(|role| _ = role.is_enabled.get_or_insert(false));
            principals::claim_service_principal(draft, directory, &row);
        }
        "AZApp" => applications::claim(draft, directory, &entry.read()?),
        "AZAppRoleAssignment" => app_roles::assign(draft, directory, &entry.read()?),
        "AZGroupMember" => entry.relate::<Member>(draft, principal, |draft, group, members| {
            relations::enrol(draft, directory, group, members)
        })?,
        "AZGroupOwner" => entry.relate::<Member>(draft, principal, |draft, group, owners| {
            relations::own_group(draft, directory, group, owners)
        })?,
        "AZServicePrincipalOwner" => entry.relate::<Member>(draft, principal, own)?,
        "AZAppOwner" => entry.relate::<Member>(draft, application, own)?,
        "AZFederatedIdentityCredential" => {
            entry.relate::<FederatedCredential>(draft, application, applications::federate)?;
        }
        "AZRole" => directory_roles::define(draft, directory, &entry.read()?),
        "AZRoleEligibilityScheduleInstance" => directory_roles::give(draft, directory, &entry.read()?, true),
        "AZRoleAssignment" => {
            let assignments = entry.read::<Children<RoleAssignment>>()?.children;
            assignments.iter().for_each(|row| directory_roles::assign(draft, directory, row));
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn read_azure_entry(
    draft: &mut Draft,
    subscriptions: &mut Subscriptions,
    entry: &Entry<'_>,
) -> Result<(), ImportError> {
    const HOLDERS: [&str; 5] = ["RoleAssignment", "Owner", "UserAccessAdmin", "Contributor", "AdminLogin"];
    match entry.kind {
        "AZLogicApp" => azure::claim_logic_app(draft, subscriptions, &entry.read()?),
        "AZKeyVault" if entry.data.get("properties").is_some() => {
            azure::claim_vault(draft, subscriptions, &entry.read()?)
        }
        "AZKeyVault" => azure::claim_resource(draft, subscriptions, &entry.read()?),
        "AZKeyVaultAccessPolicy" => {
            azure::claim_access_policy(draft, subscriptions, &entry.read::<OfVault>()?.key_vault_id, &entry.read()?);
        }
        "AZManagementGroupDescendant" => azure::claim_descendant(draft, subscriptions, &entry.read()?),
        kind if RESOURCE_KINDS.contains(&kind) => azure::claim_resource(draft, subscriptions, &entry.read()?),
        kind if kind != "AZDeviceOwner" && HOLDERS.iter().any(|suffix| kind.ends_with(suffix)) => {
            draft.warn(
                "AzureHound keeps only a few Azure roles on most scopes, and drops the conditions of assignments: \
                 import `az role assignment list` for those",
            );
            // Each of these kinds has its own names for the list, and for the assignment in each item.
            let items = entry.data.as_object().into_iter().flatten().filter_map(|(_, list)| list.as_array()).flatten();
            let fields = items.filter_map(Value::as_object).flat_map(|item| item.values());
            for assignment in fields.filter(|field| field.pointer("/properties/roleDefinitionId").is_some()) {
                subscriptions.assign(draft, entry.page.read(entry.index, assignment)?);
            }
        }
        kind => draft.skip(&format!("{kind} entries, which are not modelled")),
    }
    Ok(())
}

impl Entry<'_> {
    fn read<T: serde::de::DeserializeOwned>(&self) -> Result<T, ImportError> {
        self.page.read(self.index, self.data)
    }

    fn relate<T: serde::de::DeserializeOwned>(
        &self,
        draft: &mut Draft,
        record: impl Fn(&mut Draft, &Guid) -> Record,
        relate: impl Fn(&mut Draft, &Record, &[T]),
    ) -> Result<(), ImportError> {
        let Children::<Child<T>> { parent, children } = self.read()?;
        let parent = record(draft, &parent);
        let nulls = children.iter().filter(|wrapped| wrapped.child.is_none());
        nulls.for_each(|_| draft.skip(NULLS));
        relate(draft, &parent, &children.into_iter().filter_map(|wrapped| wrapped.child).collect::<Vec<_>>());
        Ok(())
    }
}
