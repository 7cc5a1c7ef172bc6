use axum::Json;
use selvage_domain::ConnectorId;
use selvage_pipeline::Role::{Admin, Read};
use selvage_pipeline::{ConnectorHealth, ConnectorQuery, ConnectorSchedule, List};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Put};
use crate::extract::{Body, Call, Id, Reply};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/connectors/health", Read, list_connector_health, "How each connector is doing"),
        Endpoint::new(Get, "/connectors/{id}/health", Read, get_connector_health, "How one connector is doing"),
        Endpoint::new(Put, "/admin/connectors/{id}/schedule", Admin, put_schedule, "Say when its scans are expected"),
    ]
}

async fn list_connector_health(call: Call<ConnectorQuery>) -> Reply<List<ConnectorHealth>> {
    Ok(Json(call.service.connectors_health(&call.caller.tenant, call.query).await?))
}

async fn get_connector_health(call: Call, Id(id): Id<ConnectorId>) -> Reply<ConnectorHealth> {
    Ok(Json(call.service.connector_health(&call.caller.tenant, &id).await?))
}

async fn put_schedule(call: Call, Id(id): Id<ConnectorId>, body: Body<ConnectorSchedule>) -> Reply<ConnectorHealth> {
    Ok(Json(call.service.put_connector_schedule(&call.caller, &id, body.0).await?))
}
