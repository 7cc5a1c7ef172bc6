//! Any Azure resource, for its managed identities and its sensitivity tag, and the management groups above it.

use selvage_connector_kit::ids;
use serde::Deserialize;

use super::arm::{self, Flat, Resource};
use super::{AZURE, Subscriptions, identities, key_vaults};
use crate::import::{Document, Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static RESOURCES: Format = Format {
    system: &AZURE,
    id: "resources",
    command: "az resource list",
    shape: Shape::Test(lists_resources),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read: read_resources,
};

pub(crate) static HIERARCHY: Format = Format {
    system: &AZURE,
    id: "hierarchy",
    command: "ARM /providers/Microsoft.Management/managementGroups/ID/descendants",
    shape: Shape::Test(|document| document.texts("/properties/parent/id").next().is_some()),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read: read_hierarchy,
};

/// The types whose own listings say more.
const DETAILED_TYPES: [&str; 4] = [
    "Microsoft.Logic/workflows",
    "Microsoft.CognitiveServices/accounts/projects",
    "Microsoft.CognitiveServices/accounts/projects/connections",
    "Microsoft.CognitiveServices/accounts/connections",
];

#[derive(Deserialize)]
pub(crate) struct Descendant {
    id: String,
    parent: Parent,
}

#[derive(Deserialize)]
struct Parent {
    id: String,
}

fn lists_resources(document: &Document) -> bool {
    let is_in_group = |id| arm::segment(id, "resourceGroups").is_some();
    let has_details = document.has_columns(&["properties"]) || document.has_columns(&["accessEndpoint"]);
    document.has_columns(&["location"])
        && document.texts("/id").any(is_in_group)
        && !(has_details && arm::has_type(document, &DETAILED_TYPES))
}

fn read_resources(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let mut subscriptions = Subscriptions::of(listing);
    for page in &listing.pages {
        for (index, row) in page.document.rows.iter().enumerate() {
            identities::link(draft, row);
            match key_vaults::has_settings(row) {
                true => key_vaults::claim(draft, &mut subscriptions, &page.read(index, row)?),
                false => claim(draft, &subscriptions, &page.read(index, row)?),
            }
        }
    }
    Ok(())
}

fn read_hierarchy(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let subscriptions = Subscriptions::of(listing);
    listing.rows()?.iter().for_each(|row| claim_descendant(draft, &subscriptions, row));
    Ok(())
}

pub(crate) fn claim(draft: &mut Draft, subscriptions: &Subscriptions, resource: &Resource) {
    let scope = arm::claim_scope(draft, &resource.id, subscriptions.tenant.as_ref());
    // The bare name goes to the workload, if there is one. A Logic App's own listing names its resource.
    let name = match subtype(&resource.id) {
        "logic_app" => String::new(),
        _ if resource.has_identity() => format!("{} (resource)", resource.name),
        _ => resource.name.clone(),
    };
    let node = draft.scan.claim(&scope).name(name).set("sensitivity", resource.sensitivity());
    node.set("tags", resource.tags()).set("shared_key_access", resource.allows_shared_keys());
    if resource.has_identity() {
        resource.claim_workload(draft, subtype(&resource.id), subscriptions.tenant.as_ref());
        draft.take("workloads with a managed identity");
    }
    if resource.kind.as_str().is_some_and(|kind| kind.to_lowercase().contains("workflowapp")) {
        draft.skip("workflows of Logic Apps Standard apps, which only …/sites/APP/workflows/NAME gives");
    }
    draft.take("resources");
}

fn subtype(arm_id: &str) -> &'static str {
    match arm_id.rsplit('/').nth(1).map(str::to_lowercase).as_deref() {
        Some("workflows") => "logic_app",
        Some("sites") => "app_service",
        Some("virtualmachines" | "virtualmachinescalesets") => "virtual_machine",
        _ => "azure_resource",
    }
}

pub(crate) fn claim_descendant(draft: &mut Draft, subscriptions: &Subscriptions, Flat(row): &Flat<Descendant>) {
    let scope = arm::claim_scope(draft, &row.id, subscriptions.tenant.as_ref());
    draft.scan.claim(&scope).set("parent_scope", ids::azure_scope(&row.parent.id).source_id());
    arm::claim_scope(draft, &row.parent.id, subscriptions.tenant.as_ref());
    draft.take("management group children");
}
