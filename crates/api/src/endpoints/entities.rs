use axum::Json;
use selvage_pipeline::Role::{Admin, Read};
use selvage_pipeline::{
    ActionRequest, ActionResult, EntityDetail, EntityList, EntityQuery, EntityVersion, Event, EventQuery, List,
    MomentQuery, PurgeReport, PurgeRequest, VersionQuery,
};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Post};
use crate::extract::{Body, Call, Id, OptionalBody, Reply};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/entities", Read, list_entities, "List entities"),
        Endpoint::new(Get, "/entities/{id}", Read, get_entity, "Get an entity by any of its names"),
        Endpoint::new(Get, "/entities/{id}/versions", Read, list_entity_versions, "List an entity's versions"),
        Endpoint::new(Get, "/events", Read, list_events, "List events"),
        Endpoint::new(
            Post,
            "/admin/entities/{id}/confirm-removal",
            Admin,
            confirm_removal,
            "Remove a stale entity now",
        ),
        Endpoint::new(Post, "/admin/purge", Admin, purge_entities, "Delete removed entities for good"),
    ]
}

async fn list_entities(call: Call<EntityQuery>) -> Reply<EntityList> {
    Ok(Json(call.service.entity_list(&call.caller.tenant, call.query).await?))
}

async fn get_entity(call: Call<MomentQuery>, Id(name): Id) -> Reply<EntityDetail> {
    Ok(Json(call.service.entity(&call.caller.tenant, &name, call.query).await?))
}

async fn list_entity_versions(call: Call<VersionQuery>, Id(name): Id) -> Reply<List<EntityVersion>> {
    Ok(Json(call.service.entity_versions(&call.caller.tenant, &name, call.query).await?))
}

async fn list_events(call: Call<EventQuery>) -> Reply<List<Event>> {
    Ok(Json(call.service.events(&call.caller.tenant, call.query).await?))
}

async fn confirm_removal(
    call: Call,
    Id(name): Id,
    OptionalBody(request): OptionalBody<ActionRequest>,
) -> Reply<ActionResult> {
    Ok(Json(call.service.confirm_removal(&call.caller, &name, request).await?))
}

async fn purge_entities(call: Call, Body(request): Body<PurgeRequest>) -> Reply<PurgeReport> {
    Ok(Json(call.service.purge(&call.caller, request).await?))
}
