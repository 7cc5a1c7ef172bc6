//! Azure role definitions. Each is one record, from which its assignments at every scope have their actions.

use std::collections::{BTreeMap, BTreeSet};

use selvage_connector_kit::Record;
use selvage_domain::EntityType;
use serde::Deserialize;
use serde_json::{Value, json};

use super::AZURE;
use super::arm::{self, Flat};
use crate::guid::Guid;
use crate::import::{Batch, Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static ROLE_DEFINITIONS: Format = Format {
    system: &AZURE,
    id: "role-definitions",
    command: "az role definition list",
    shape: Shape::Test(|document| arm::has_type(document, &["Microsoft.Authorization/roleDefinitions"])),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read,
};

/// The built-in roles that matter most, for assignments that come without definitions: id, name, actions, not actions.
const BUILT_IN: [(&str, &str, &[&str], &[&str]); 4] = [
    ("8e3af657-a8ff-443c-a75c-2fe8c4bcb635", "Owner", &["*"], &[]),
    ("b24988ac-6180-42a0-ab88-20f7382dd24c", "Contributor", &["*"], &CONTRIBUTOR_CANNOT),
    ("acdd72a7-3385-48ef-bd42-f606fba81ae7", "Reader", &["*/read"], &[]),
    ("18d7d88d-d35e-4fb5-a5c3-7773c20a72d9", "User Access Administrator", &ACCESS_ADMINISTRATOR_CAN, &[]),
];
const CONTRIBUTOR_CANNOT: [&str; 11] = [
    "Microsoft.Authorization/*/Delete",
    "Microsoft.Authorization/*/Write",
    "Microsoft.Authorization/elevateAccess/Action",
    "Microsoft.Blueprint/blueprintAssignments/delete",
    "Microsoft.Blueprint/blueprintAssignments/write",
    "Microsoft.Compute/galleries/share/action",
    "Microsoft.Purview/consents/delete",
    "Microsoft.Purview/consents/write",
    "Microsoft.Resources/deploymentStacks/manageDenySetting/action",
    "Microsoft.Subscription/cancel/action",
    "Microsoft.Subscription/enable/action",
];
const ACCESS_ADMINISTRATOR_CAN: [&str; 3] = ["*/read", "Microsoft.Authorization/*", "Microsoft.Support/*"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Definition {
    id: String,
    role_name: String,
    #[serde(default)]
    permissions: Vec<Block>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct Block {
    actions: BTreeSet<String>,
    not_actions: BTreeSet<String>,
    data_actions: BTreeSet<String>,
    not_data_actions: BTreeSet<String>,
    pub(super) condition: String,
}

/// The rest of a definition's id is the subscription that was asked, which makes no other role of it.
pub(super) fn record(id: &Guid) -> Record {
    Record::new(EntityType::Role, "azure", format!("/providers/microsoft.authorization/roledefinitions/{id}"))
}

/// Claims the definition if we know it without a listing, and gives its name. A listing's `permissions` override ours.
pub(super) fn claim_built_in(draft: &mut Draft, id: &Guid) -> Option<&'static str> {
    let (_, name, actions, not_actions) = BUILT_IN.into_iter().find(|(known, ..)| *known == id.as_str())?;
    let node = draft.scan.claim(&record(id)).name(name).set("subtype", "role_definition");
    node.set("default_permissions", json!([{"actions": actions, "not_actions": not_actions, "data_actions": []}]));
    Some(name)
}

pub(crate) fn built_in_id(name: &str) -> Option<&'static str> {
    BUILT_IN.into_iter().find(|(_, known, ..)| known.eq_ignore_ascii_case(name)).map(|(id, ..)| id)
}

/// Of the definitions that came in the same import. Their own listing reports their faults.
pub(super) fn names(batch: &Batch<'_>) -> BTreeMap<Guid, String> {
    let name = |row: &Value| {
        let name = row["roleName"].as_str().or(row["properties"]["roleName"].as_str())?;
        Some((Guid::last_in(row["id"].as_str()?)?, name.to_owned()))
    };
    batch.pages_of(&ROLE_DEFINITIONS).flat_map(|page| &page.document.rows).filter_map(name).collect()
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for Flat::<Definition>(definition) in listing.rows()? {
        let Some(id) = Guid::last_in(&definition.id) else {
            draft.skip("role definitions with no id");
            continue;
        };
        let node = draft.scan.claim(&record(&id)).name(&definition.role_name).set("subtype", "role_definition");
        let blocks =
            definition.permissions.iter().filter_map(|block| block.describe("the role definition's condition"));
        node.set("permissions", Vec::from_iter(blocks));
        draft.take("role definitions");
    }
    Ok(())
}

impl Block {
    /// `None` when it has no actions. `data_actions` is always there, to show that `actions` holds none of them.
    pub(super) fn describe(&self, condition: &str) -> Option<Value> {
        let Self { actions, not_actions, data_actions, not_data_actions, .. } = self;
        let mut block = json!({
            "actions": actions,
            "not_actions": not_actions,
            "data_actions": data_actions,
            "not_data_actions": not_data_actions,
        });
        if !self.condition.is_empty() {
            block["condition"] = condition.into();
        }
        (!actions.is_empty() || !data_actions.is_empty()).then_some(block)
    }
}
