use axum::Json;
use selvage_pipeline::Role::Read;
use selvage_pipeline::{Agent, AgentList, AgentQuery, MomentQuery, Person, PersonQuery};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::Get;
use crate::extract::{Call, Id, Reply};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/agents", Read, list_agents, "List AI agents and MCP servers"),
        Endpoint::new(Get, "/agents/{id}", Read, get_agent, "Get an agent by any of its names"),
        Endpoint::new(Get, "/person", Read, get_person, "A person's accounts in every system, and what they own"),
    ]
}

async fn list_agents(call: Call<AgentQuery>) -> Reply<AgentList> {
    Ok(Json(call.service.agents(&call.caller.tenant, call.query).await?))
}

async fn get_agent(call: Call<MomentQuery>, Id(name): Id) -> Reply<Agent> {
    Ok(Json(call.service.agent(&call.caller.tenant, name, call.query.as_of).await?))
}

async fn get_person(call: Call<PersonQuery>) -> Reply<Person> {
    Ok(Json(call.service.person(&call.caller.tenant, call.query).await?))
}
