use axum::Json;
use selvage_pipeline::Role::Admin;
use selvage_pipeline::{ApiKey, KeyQuery, KeyRequest, List, NewApiKey};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Delete, Get, Post};
use crate::extract::{Body, Call, Created, Id, Reply};
use crate::problem::Failure;

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/admin/keys", Admin, list_keys, "List API keys"),
        Endpoint::new(Post, "/admin/keys", Admin, create_key, "Create an API key. Only this answer holds its secret"),
        Endpoint::new(Delete, "/admin/keys/{id}", Admin, revoke_key, "Revoke an API key"),
    ]
}

async fn list_keys(call: Call<KeyQuery>) -> Reply<List<ApiKey>> {
    Ok(Json(call.service.keys(&call.caller, call.query).await?))
}

async fn create_key(call: Call, Body(request): Body<KeyRequest>) -> Result<Created<NewApiKey>, Failure> {
    Ok(Created(call.service.create_key(&call.caller, request).await?))
}

async fn revoke_key(call: Call, Id(id): Id) -> Reply<ApiKey> {
    Ok(Json(call.service.revoke_key(&call.caller, &id).await?))
}
