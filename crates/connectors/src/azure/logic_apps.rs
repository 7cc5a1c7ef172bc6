//! Logic Apps: the address that callers use, and the identities that workflows run as. A Consumption app is one
//! workflow. A Standard app is a site, whose workflows all run as the site does.

use std::collections::BTreeMap;

use selvage_connector_kit::endpoint_uri;
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;
use serde_json::Value;

use super::arm::{self, Flat, Resource};
use super::workflows::{Block, Caller, Parameter};
use super::{AZURE, Subscriptions};
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static LOGIC_APPS: Format = Format {
    system: &AZURE,
    id: "logic-apps",
    command: "az logic workflow list, or ARM /providers/Microsoft.Logic/workflows",
    shape: Shape::Test(|document| arm::has_type(document, &["Microsoft.Logic/workflows"])),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read,
};

pub(crate) static STANDARD_WORKFLOWS: Format = Format {
    system: &AZURE,
    id: "standard-workflows",
    command: "ARM …/Microsoft.Web/sites/APP/workflows/NAME",
    shape: Shape::Test(|document| arm::has_type(document, &["Microsoft.Web/sites/workflows"])),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read: read_standard,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Workflow {
    #[serde(flatten)]
    resource: Resource,
    state: Option<String>,
    access_endpoint: Option<String>,
    #[serde(default)]
    definition: Block,
    #[serde(default)]
    parameters: BTreeMap<String, Parameter>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StandardWorkflow {
    id: String,
    flow_state: Option<String>,
    #[serde(default)]
    files: Files,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Files {
    #[serde(rename = "workflow.json")]
    workflow: Option<WorkflowFile>,
    #[serde(rename = "parameters.json")]
    parameters: BTreeMap<String, Parameter>,
    #[serde(rename = "connections.json")]
    connections: Value,
}

#[derive(Deserialize)]
struct WorkflowFile {
    definition: Block,
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let subscriptions = Subscriptions::of(listing);
    listing.rows()?.iter().for_each(|row| claim(draft, &subscriptions, row));
    Ok(())
}

pub(crate) fn claim(draft: &mut Draft, subscriptions: &Subscriptions, Flat(workflow): &Flat<Workflow>) {
    let Workflow { resource, state, access_endpoint, definition, parameters } = workflow;
    let workload = &resource.claim_workload(draft, "logic_app", subscriptions.tenant.as_ref());
    draft.scan.claim(workload).set("enabled", state.as_ref().map(|state| state == "Enabled"));
    let scope = arm::claim_scope(draft, &resource.id, subscriptions.tenant.as_ref());
    let node = draft.scan.claim(&scope).name(format!("{} (endpoint)", resource.name)).set("subtype", "logic_app");
    node.set("endpoint_uri", access_endpoint.as_deref().and_then(endpoint_uri).map(String::from));
    node.set("sensitivity", resource.sensitivity()).set("tags", resource.tags());
    draft.scan.edge(&scope, EdgeType::INVOKES, workload);
    Caller { workload, owner: workload, definition, parameters, connections: &Value::Null, condition: None }
        .claim(draft);
    draft.take("Logic Apps");
}

fn read_standard(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let rows: Vec<Flat<StandardWorkflow>> = listing.rows()?;
    for Flat(StandardWorkflow { id, flow_state, files }) in &rows {
        let Some((site, name)) = arm::parent(id, "workflows") else {
            draft.skip("workflows whose id is not a workflow's");
            continue;
        };
        let Some(WorkflowFile { definition }) = &files.workflow else {
            if !rows.iter().any(|Flat(other)| other.id.eq_ignore_ascii_case(id) && other.files.workflow.is_some()) {
                draft.skip("workflows listed without their files, which only …/workflows/NAME gives");
                draft.mark_partial("some workflows are listed without their files");
            }
            continue;
        };
        let workload = &arm::workload(site);
        draft.scan.claim(workload).name(site.rsplit('/').next().unwrap_or_default()).set("subtype", "app_service");
        let owner = &workload.part(EntityType::Workload, &format!("workflows/{}", name.to_lowercase()));
        let condition = flow_state.as_ref().is_some_and(|it| it != "Enabled").then_some("the workflow being enabled");
        let Files { parameters, connections, .. } = files;
        Caller { workload, owner, definition, parameters, connections, condition }.claim(draft);
        draft.take("Logic Apps Standard workflows");
    }
    Ok(())
}
