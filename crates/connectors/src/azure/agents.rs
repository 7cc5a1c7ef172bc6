//! Foundry agents, what their tools call, and their runs. Both the classic `assistants` API and `agents` are read.

use std::collections::BTreeSet;

use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType, Time};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::projects::{self, CONNECTIONS, PROJECTS};
use super::{FOUNDRY, Project};
use crate::endpoint;
use crate::guid::Guid;
use crate::import::{Batch, Draft, Extent, Format, ImportError, Listing, Page, Shape};

pub(crate) static AGENTS: Format = Format {
    system: &FOUNDRY,
    id: "agents",
    command: "PROJECT_ENDPOINT/agents?api-version=v1, or /assistants",
    shape: Shape::Test(|document| document.texts("/object").any(|kind| kind == "assistant" || kind == "agent")),
    extent: Extent::Unknown,
    instance: project_of,
    read: read_agents,
};

pub(super) static RUNS: Format = Format {
    system: &FOUNDRY,
    id: "runs",
    command: "PROJECT_ENDPOINT/threads/ID/runs?api-version=v1",
    shape: Shape::Test(|document| document.texts("/object").any(|kind| kind == "thread.run")),
    extent: Extent::Log,
    instance: project_of,
    read: read_runs,
};

const UNKNOWN_PROJECT: &str = "default";
/// In the year 2286. Any recent time in milliseconds is above it.
const LAST_SECOND: i64 = 9_999_999_999;

#[derive(Deserialize)]
struct Agent {
    id: String,
    #[serde(default)]
    name: String,
    #[serde(flatten)]
    classic: Definition,
    versions: Option<Versions>,
    instance_identity: Option<OwnIdentity>,
    #[serde(default)]
    metadata: Map<String, Value>,
}

#[derive(Deserialize)]
struct Versions {
    latest: Version,
}

#[derive(Deserialize)]
struct Version {
    definition: Definition,
    /// All that an agent has for tags.
    #[serde(default)]
    metadata: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Definition {
    model: Option<String>,
    /// Each kind of tool has a shape of its own.
    tools: Vec<Value>,
    tool_resources: Value,
}

#[derive(Deserialize)]
struct OwnIdentity {
    principal_id: Guid,
}

#[derive(Deserialize)]
struct Run {
    id: String,
    assistant_id: String,
    status: Option<String>,
    /// Seconds since 1970.
    created_at: Option<i64>,
}

/// An agent does not name its project, though a tool's connection or the files beside it may.
fn project_of(page: &Page, batch: &Batch<'_>) -> Result<String, ImportError> {
    let only = |mut projects: BTreeSet<Project>| projects.pop_first().filter(|_| projects.is_empty());
    let in_tools = page.document.rows.iter().flat_map(connection_ids).filter_map(Project::of);
    let beside = batch.pages_of(&PROJECTS).chain(batch.pages_of(&CONNECTIONS));
    let project = (batch.options.instance.as_deref().and_then(Project::parse))
        .or_else(|| only(in_tools.collect()))
        .or_else(|| only(beside.flat_map(|page| page.document.texts("/id")).filter_map(Project::of).collect()));
    Ok(project.map_or_else(|| UNKNOWN_PROJECT.to_owned(), |project| project.to_string()))
}

/// A classic agent's id is random. A newer one's is its name, which is unique only in its project.
fn agent(project: &str, id: &str) -> Record {
    let id = if id.starts_with("asst_") { id.to_owned() } else { format!("{project}/agents/{}", id.to_lowercase()) };
    Record::new(EntityType::Workload, "azure_foundry", id)
}

fn read_agents(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    let project = Project::parse(&listing.instance);
    if project.is_none() {
        draft.warn(
            "the agents do not name their project, so their identity is unknown: pass --instance ACCOUNT/PROJECT",
        );
    }
    for row in listing.rows::<Agent>()? {
        let record = agent(&listing.instance, &row.id);
        // The classic API's agents never have an agent identity.
        let shares_identity = row.versions.is_some() && row.instance_identity.is_none();
        if let Some((shared, name)) = project.as_ref().filter(|_| shares_identity).map(Project::shared_identity) {
            draft.scan.name_reference(&shared, &name);
            draft.scan.edge(&record, EdgeType::RUNS_AS, &shared);
        }
        let Version { definition, metadata } = match row.versions {
            Some(versions) => versions.latest,
            None => Version { definition: row.classic, metadata: row.metadata },
        };
        let node = draft.scan.claim(&record).name(&row.name).set("subtype", "foundry_agent");
        node.set("model", definition.model.as_deref()).set("project", project.as_ref().map(Project::to_string));
        node.set("agent_id", row.id.as_str()).set("tags", Some(metadata).filter(|it| !it.is_empty()));
        let own = row.instance_identity.map(|identity| ids::entra_principal(identity.principal_id.as_str()));
        for identity in own.into_iter().chain(project.as_ref().map(Project::record)) {
            draft.scan.edge(&record, EdgeType::RUNS_AS, &identity);
        }
        for id in definition.tools.iter().chain([&definition.tool_resources]).flat_map(connection_ids) {
            let by_name = |project: &Project| ids::foundry_connection(&project.account, Some(&project.name), id);
            let connection = if id.contains('/') { projects::connection(id) } else { project.as_ref().map(by_name) };
            connection.iter().for_each(|connection| draft.scan.edge(&record, EdgeType::USES, connection));
        }
        definition.tools.iter().for_each(|tool| claim_tool(draft, &listing.instance, &record, tool));
        draft.take("Foundry agents");
    }
    Ok(())
}

fn claim_tool(draft: &mut Draft, project: &str, caller: &Record, tool: &Value) {
    let text = |pointer| tool.pointer(pointer).and_then(Value::as_str);
    if let Some(id) = text("/connected_agent/id") {
        draft.scan.edge(caller, EdgeType::INVOKES, &agent(project, id));
    }
    let servers = tool.pointer("/openapi/spec/servers").and_then(Value::as_array).into_iter().flatten();
    for address in servers.filter_map(|server| server["url"].as_str()).chain(text("/server_url")) {
        let Some(url) = endpoint::fixed_part(address, "{") else {
            draft.skip("tools whose host is worked out at run time");
            continue;
        };
        let connection = caller.part(EntityType::Connection, &format!("tools/{url}"));
        let name = text("/openapi/name").or(text("/server_label")).unwrap_or(url.as_str());
        let node = draft.scan.claim(&connection).name(name).set("subtype", "agent_tool");
        node.set("tool_type", text("/type")).set("endpoint_uri", url.as_str());
        draft.scan.edge(caller, EdgeType::INVOKES, &connection);
        draft.take("tools with an address");
    }
}

/// Tools keep these at many depths, under `connection_id`, `project_connection_id`, `index_connection_id` and more.
fn connection_ids(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(items) => items.iter().flat_map(connection_ids).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(name, _)| !matches!(name.as_str(), "spec" | "parameters" | "headers" | "metadata"))
            .flat_map(|(name, field)| match field.as_str() {
                Some(id) if name.ends_with("connection_id") && !id.is_empty() => vec![id],
                _ => connection_ids(field),
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// Runs are listed by thread, and threads can be deleted, so they never cover a period: they prove use, not disuse.
fn read_runs(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for run in listing.rows::<Run>()? {
        if run.created_at.is_some_and(|seconds| !(0..=LAST_SECOND).contains(&seconds)) {
            draft.skip("runs whose created_at is not in seconds since 1970");
            continue;
        }
        let row = draft.scan.evidence(&agent(&listing.instance, &run.assistant_id), "agent_run_summary", &run.id);
        row.occurred_at = run.created_at.map(|seconds| Time::from_millis(seconds * 1000).to_string());
        let facts = [("status", run.status.into()), ("created_at", run.created_at.into()), ("run_count", 1.into())];
        row.properties = facts.into_iter().filter(|(_, value): &(_, Value)| !value.is_null()).collect();
        draft.take("agent runs");
    }
    Ok(())
}
