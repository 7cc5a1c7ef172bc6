//! Logic Apps: the address that callers use, the identities that a workflow runs as, and what its HTTP actions call.

use std::collections::BTreeMap;

use selvage_connector_kit::{Record, endpoint_uri, ids};
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::arm::{self, Flat, Resource};
use super::{AZURE, Subscriptions};
use crate::guid::Guid;
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};
use crate::{endpoint, servicenow};

pub(crate) static LOGIC_APPS: Format = Format {
    system: &AZURE,
    id: "logic-apps",
    command: "az logic workflow list, or ARM /providers/Microsoft.Logic/workflows",
    shape: Shape::Test(|document| arm::has_type(document, &["Microsoft.Logic/workflows"])),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read,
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

/// A definition, an action, or a branch of one. Any of them can hold more actions.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    #[serde(rename = "type")]
    kind: String,
    /// Its shape depends on the kind.
    inputs: Value,
    parameters: BTreeMap<String, Parameter>,
    triggers: BTreeMap<String, Block>,
    actions: BTreeMap<String, Block>,
    cases: BTreeMap<String, Block>,
    #[serde(rename = "else")]
    otherwise: Option<Box<Block>>,
    default: Option<Box<Block>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Parameter {
    #[serde(rename = "type")]
    kind: String,
    value: Value,
    default_value: Value,
}

fn read(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let subscriptions = Subscriptions::new(listing, listing.batch.options.tenant())?;
    listing.rows()?.iter().for_each(|row| claim(draft, &subscriptions, row));
    Ok(())
}

pub(crate) fn claim(draft: &mut Draft, subscriptions: &Subscriptions, Flat(workflow): &Flat<Workflow>) {
    let Workflow { resource, state, access_endpoint, definition, .. } = workflow;
    let workload = resource.claim_workload(draft, "logic_app");
    draft.scan.claim(&workload).set("enabled", state.as_ref().map(|state| state == "Enabled"));
    let scope = arm::claim_scope(draft, &resource.id, subscriptions.tenant.as_ref());
    let node = draft.scan.claim(&scope).name(format!("{} (endpoint)", resource.name)).set("subtype", "logic_app");
    node.set("endpoint_uri", access_endpoint.as_deref().and_then(endpoint_uri).map(String::from));
    node.set("sensitivity", resource.sensitivity());
    draft.scan.edge(&scope, EdgeType::INVOKES, &workload);
    claim_calls(draft, workflow, &workload, definition);
    draft.take("Logic Apps");
}

fn claim_calls(draft: &mut Draft, workflow: &Workflow, workload: &Record, block: &Block) {
    for (name, action) in block.actions.iter().chain(&block.triggers) {
        let target = |pointer| action.inputs.pointer(pointer).and_then(Value::as_str).map(ids::azure_scope);
        match action.kind.to_lowercase().as_str() {
            "http" => claim_http_call(draft, workflow, workload, name, &action.inputs),
            "workflow" => {
                target("/host/workflow/id").iter().for_each(|to| draft.scan.edge(workload, EdgeType::CALLS, to));
            }
            "apiconnection" | "apiconnectionwebhook" => draft.skip("actions that use a managed API connection"),
            _ => {}
        }
        claim_calls(draft, workflow, workload, action);
    }
    for branch in block.cases.values().chain(block.otherwise.as_deref()).chain(block.default.as_deref()) {
        claim_calls(draft, workflow, workload, branch);
    }
}

fn claim_http_call(draft: &mut Draft, workflow: &Workflow, workload: &Record, name: &str, inputs: &Value) {
    let text = |pointer| inputs.pointer(pointer).and_then(Value::as_str).map(|text| workflow.resolve(text));
    let Some(url) = text("/uri").and_then(|uri| endpoint::fixed_part(&uri, "@{")) else {
        return draft.skip("HTTP actions whose host is worked out at run time");
    };
    let connection = workload.part(EntityType::Connection, &format!("actions/{}", name.to_lowercase()));
    let node = draft.scan.claim(&connection).name(name).set("subtype", "http_action");
    node.set("endpoint_uri", url.as_str()).set("method", text("/method").filter(|method| !method.contains('@')));
    draft.scan.edge(workload, EdgeType::CALLS, &connection);

    let client = text("/authentication/clientId").and_then(|id| Guid::parse(&id));
    let application = client.map(|id| ids::entra_application(id.as_str()));
    if let Some(credential) = application.or_else(|| servicenow_login(&url, &text("/authentication/username")?)) {
        draft.scan.edge(&connection, EdgeType::AUTHENTICATES_VIA, &credential);
    }
    draft.take("HTTP actions");
}

fn servicenow_login(url: &Url, user_name: &str) -> Option<Record> {
    let instance = url.host_str()?.strip_suffix(".service-now.com")?;
    (!user_name.contains("@{") && !user_name.starts_with('@')).then(|| servicenow::login(instance, user_name))
}

impl Workflow {
    /// Puts in the values of plain parameters. Secure ones are never read.
    fn resolve(&self, text: &str) -> String {
        let plain = self.definition.parameters.iter().filter(|(_, it)| it.kind.eq_ignore_ascii_case("string"));
        plain.fold(text.to_owned(), |text, (name, declared)| {
            let given = self.parameters.get(name).and_then(|parameter| parameter.value.as_str());
            match given.or(declared.default_value.as_str()) {
                Some(value) if text == format!("@parameters('{name}')") => value.to_owned(),
                Some(value) => text.replace(&format!("@{{parameters('{name}')}}"), value),
                None => text,
            }
        })
    }
}
