use axum::Json;
use axum::extract::State;
use schemars::JsonSchema;
use serde::Serialize;

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::Get;
use crate::extract::Reply;
use crate::problem::Failure;
use crate::router::Shared;

pub(crate) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::open(Get, "/health", health, "Whether the process is running"),
        Endpoint::open(Get, "/ready", ready, "Whether the store answers"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct Probe {
    /// Always `ok`.
    status: &'static str,
}

async fn health() -> Json<Probe> {
    Json(Probe { status: "ok" })
}

async fn ready(State(shared): State<Shared>) -> Reply<Probe> {
    shared.service.ping().await.map_err(Failure::store_down)?;
    Ok(health().await)
}
