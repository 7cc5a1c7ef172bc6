//! Key Vaults: whether roles or access policies decide who gets their data, and those policies as data actions.

use std::collections::{BTreeMap, BTreeSet};

use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;
use serde_json::{Value, json};

use super::arm::{self, Flat, Resource};
use super::{AZURE, Subscriptions, resources};
use crate::guid::Guid;
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static KEY_VAULTS: Format = Format {
    system: &AZURE,
    id: "key-vaults",
    command: "az keyvault show, or ARM /subscriptions/ID/providers/Microsoft.KeyVault/vaults",
    shape: Shape::Test(|document| !document.rows.is_empty() && document.rows.iter().all(has_settings)),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read,
};

/// For each kind of object, each permission with the data actions that do the same.
const ACTIONS: [(&str, &[(&str, &str)]); 4] = [
    (
        "secrets",
        &[
            ("get", "secrets/getSecret/action"),
            ("list", "secrets/readMetadata/action"),
            ("set", "secrets/setSecret/action secrets/update/action"),
        ],
    ),
    (
        "keys",
        &[
            ("get list", "keys/read"),
            ("create", "keys/create/action"),
            ("import", "keys/import/action"),
            ("update", "keys/update/action"),
            ("encrypt", "keys/encrypt/action"),
            ("decrypt", "keys/decrypt/action"),
            ("wrapkey", "keys/wrap/action"),
            ("unwrapkey", "keys/unwrap/action"),
            ("sign", "keys/sign/action"),
            ("verify", "keys/verify/action"),
            ("release", "keys/release/action"),
            ("rotate", "keys/rotate/action"),
            ("getrotationpolicy", "keyrotationpolicies/read"),
            ("setrotationpolicy", "keyrotationpolicies/write"),
        ],
    ),
    (
        "certificates",
        &[
            ("get list", "certificates/read"),
            ("create", "certificates/create/action"),
            ("import", "certificates/import/action"),
            ("update", "certificates/update/action"),
            ("managecontacts", "certificatecontacts/write"),
            ("getissuers listissuers", "certificatecas/read"),
            ("setissuers manageissuers", "certificatecas/write"),
            ("deleteissuers manageissuers", "certificatecas/delete"),
        ],
    ),
    (
        "storage",
        &[
            ("get list", "storageaccounts/read"),
            ("set update", "storageaccounts/set/action"),
            ("regeneratekey", "storageaccounts/regeneratekey/action"),
            ("getsas listsas", "storageaccounts/sas/read"),
            ("setsas", "storageaccounts/sas/set/action"),
            ("deletesas", "storageaccounts/sas/delete"),
        ],
    ),
];

/// What every kind of object has.
const COMMON: [(&str, &str); 5] = [
    ("delete", "delete"),
    ("backup", "backup/action"),
    ("restore", "restore/action"),
    ("recover", "recover/action"),
    ("purge", "purge/action"),
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Vault {
    #[serde(flatten)]
    resource: Resource,
    #[serde(default)]
    enable_rbac_authorization: bool,
    #[serde(default)]
    access_policies: Vec<AccessPolicy>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct AccessPolicy {
    #[serde(default)]
    object_id: String,
    /// With one, the principal gets in only through that application.
    #[serde(default, deserialize_with = "Guid::unless_blank")]
    application_id: Option<Guid>,
    #[serde(default)]
    permissions: BTreeMap<String, Vec<String>>,
}

/// `az resource list` and `az keyvault list` give a vault without them.
pub(super) fn has_settings(row: &Value) -> bool {
    let settings = row.get("properties").unwrap_or(row);
    row["type"].as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("Microsoft.KeyVault/vaults"))
        && ["accessPolicies", "enableRbacAuthorization"].iter().any(|field| settings.get(field).is_some())
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let mut subscriptions = Subscriptions::of(listing);
    listing.rows()?.iter().for_each(|row| claim(draft, &mut subscriptions, row));
    Ok(())
}

/// The policies of a vault that uses roles are kept, since they count again if it is switched back.
pub(crate) fn claim(draft: &mut Draft, subscriptions: &mut Subscriptions, Flat(vault): &Flat<Vault>) {
    resources::claim(draft, subscriptions, &vault.resource);
    let model = if vault.enable_rbac_authorization { "rbac" } else { "access_policies" };
    draft.scan.claim(&ids::azure_scope(&vault.resource.id)).set("permission_model", model);
    vault.access_policies.iter().for_each(|policy| claim_policy(draft, subscriptions, &vault.resource.id, policy));
}

pub(crate) fn claim_policy(
    draft: &mut Draft,
    subscriptions: &mut Subscriptions,
    vault_id: &str,
    policy: &AccessPolicy,
) {
    let Some(holder) = Guid::parse(&policy.object_id) else {
        return draft.skip("access policies whose object id is no GUID");
    };
    let actions = policy.actions(draft);
    if actions.is_empty() {
        return draft.skip("access policies that allow nothing");
    }
    let vault = arm::claim_scope(draft, vault_id, subscriptions.tenant.as_ref());
    let role = policy.role(&vault, &holder);
    let condition = policy.application_id.as_ref().map(|id| format!("the request coming through application {id}"));
    let permission = draft.grant(&role, &vault, condition.as_deref());
    draft.scan.claim(&role).name("Access policy").set("subtype", "access_policy");
    // A vault may list one principal twice.
    let all = subscriptions.vault_actions.entry(role.clone()).or_default();
    if all.is_empty() {
        draft.take("access policies");
    }
    all.extend(actions);
    let node = draft.scan.claim(&permission).name("Access policy").set("data_actions", json!(all));
    node.set("conditions", json!({"permission_model": "access_policies"}));
    draft.scan.edge(&ids::entra_principal(holder.as_str()), EdgeType::HAS_ROLE, &role);
}

impl AccessPolicy {
    fn role(&self, vault: &Record, holder: &Guid) -> Record {
        let role = vault.part(EntityType::Role, &format!("access-policies/{holder}"));
        self.application_id.as_ref().map_or(role.clone(), |id| role.part(EntityType::Role, id.as_str()))
    }

    fn actions(&self, draft: &mut Draft) -> BTreeSet<String> {
        let mut actions = BTreeSet::new();
        for (kind, permissions) in &self.permissions {
            for permission in permissions {
                let matching = data_actions(&kind.to_lowercase(), &permission.trim().to_lowercase());
                if matching.is_empty() {
                    draft.skip("access policy permissions that are not known");
                }
                actions.extend(matching.iter().map(|action| format!("Microsoft.KeyVault/vaults/{action}")));
            }
        }
        actions
    }
}

/// `all` is all but `purge`.
fn data_actions(kind: &str, permission: &str) -> Vec<String> {
    let Some((_, own)) = ACTIONS.iter().find(|(known, _)| *known == kind) else { return Vec::new() };
    let gives =
        |names: &str| names.split(' ').any(|name| name == permission || (permission == "all" && name != "purge"));
    let own = own.iter().filter(|(names, _)| gives(names)).flat_map(|(_, actions)| actions.split(' '));
    let kind = if kind == "storage" { "storageaccounts" } else { kind };
    let common = COMMON.iter().filter(|(name, _)| gives(name)).map(|(_, action)| format!("{kind}/{action}"));
    own.map(str::to_owned).chain(common).collect()
}
