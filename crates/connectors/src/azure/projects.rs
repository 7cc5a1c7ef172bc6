//! Foundry projects and their connections.

use selvage_connector_kit::{Record, ids};
use selvage_domain::{EdgeType, EntityType};
use serde::Deserialize;

use super::FOUNDRY;
use super::arm::{self, Flat, Resource};
use crate::endpoint;
use crate::guid::Guid;
use crate::import::{Draft, Extent, Format, ImportError, Listing, Shape};

pub(crate) static PROJECTS: Format = Format {
    system: &FOUNDRY,
    id: "projects",
    command: "ARM …/Microsoft.CognitiveServices/accounts/ACCOUNT/projects",
    shape: Shape::Test(|document| arm::has_type(document, &["Microsoft.CognitiveServices/accounts/projects"])),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read: read_projects,
};

pub(crate) static CONNECTIONS: Format = Format {
    system: &FOUNDRY,
    id: "connections",
    command: "ARM …/accounts/ACCOUNT/projects/PROJECT/connections",
    shape: Shape::Test(|document| arm::has_type(document, &CONNECTION_TYPES)),
    extent: Extent::Unknown,
    instance: arm::subscription,
    read: read_connections,
};

const CONNECTION_TYPES: [&str; 2] =
    ["Microsoft.CognitiveServices/accounts/projects/connections", "Microsoft.CognitiveServices/accounts/connections"];

/// An account's name is also its host name, so these two name a project without the rest of its ARM id.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Project {
    pub(crate) account: String,
    pub(crate) name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    #[serde(flatten)]
    resource: Resource,
    agent_identity: Option<AgentIdentity>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AgentIdentity {
    #[serde(default, deserialize_with = "Guid::unless_blank")]
    agent_identity_id: Option<Guid>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Connection {
    id: String,
    name: String,
    #[serde(default)]
    target: String,
    category: Option<String>,
    auth_type: Option<String>,
}

impl Project {
    /// From the ARM id of the project or of anything in it.
    pub(crate) fn of(arm_id: &str) -> Option<Self> {
        Some(Self { account: arm::segment(arm_id, "accounts")?, name: arm::segment(arm_id, "projects")? })
    }

    /// From `ACCOUNT/PROJECT`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        let (account, name) = text.split_once('/').filter(|(_, name)| !name.contains('/'))?;
        Some(Self { account: account.to_lowercase(), name: name.to_lowercase() })
    }

    /// It is an identity, because its agents act as it.
    pub(super) fn record(&self) -> Record {
        Record::new(EntityType::Identity, "azure_foundry", self.to_string())
    }

    /// What its agents act as while they have no identity of their own. The project's listing says which that is.
    pub(super) fn shared_identity(&self) -> (Record, String) {
        (self.record().part(EntityType::Identity, "agent-identity"), format!("{} (shared agent identity)", self.name))
    }
}

impl std::fmt::Display for Project {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.account, self.name)
    }
}

pub(super) fn connection(arm_id: &str) -> Option<Record> {
    let (account, name) = (arm::segment(arm_id, "accounts")?, arm::segment(arm_id, "connections")?);
    Some(ids::foundry_connection(&account, arm::segment(arm_id, "projects").as_deref(), &name))
}

fn read_projects(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for Flat(Row { resource, agent_identity }) in listing.rows()? {
        let Some(project) = Project::of(&resource.id) else {
            draft.skip("projects whose id is not a project's");
            continue;
        };
        let record = project.record();
        let node = draft.scan.claim(&record).name(format!("{} (project)", project.name));
        node.set("subtype", "foundry_project").set("project", project.to_string()).set("tags", resource.tags());
        node.set("project_scope", resource.id.to_lowercase());
        resource.act_as_identities(draft, &record, &EdgeType::AUTHENTICATES_AS);
        if let Some(id) = agent_identity.and_then(|identity| identity.agent_identity_id) {
            let ((shared, name), identity) = (project.shared_identity(), ids::entra_principal(id.as_str()));
            draft.scan.claim(&shared).name(name).set("subtype", "foundry_agent_identity");
            draft.scan.claim(&identity).set("principal_id", id.as_str()).set("subtype", "agent_identity");
            draft.scan.edge(&shared, EdgeType::AUTHENTICATES_AS, &identity);
        }
        draft.take("Foundry projects");
    }
    Ok(())
}

fn read_connections(listing: &Listing<'_>, draft: &mut Draft) -> Result<(), ImportError> {
    for Flat::<Connection>(row) in listing.rows()? {
        let Some(record) = connection(&row.id) else {
            draft.skip("connections whose id is not a connection's");
            continue;
        };
        let node = draft.scan.claim(&record).name(row.name).set("subtype", "foundry_connection");
        node.set("endpoint_uri", endpoint::clean(&row.target).map(String::from));
        node.set("category", row.category).set("auth_type", row.auth_type);
        draft.take("Foundry connections");
    }
    Ok(())
}
