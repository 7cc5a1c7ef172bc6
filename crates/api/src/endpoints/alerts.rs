use axum::Json;
use selvage_pipeline::Role::{Admin, Read};
use selvage_pipeline::{Alert, AlertId, AlertQuery, List};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Post};
use crate::extract::{Call, Id, Reply};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/alerts", Read, list_alerts, "List alerts"),
        Endpoint::new(Post, "/alerts/{id}/acknowledge", Admin, acknowledge_alert, "Acknowledge an alert"),
    ]
}

async fn list_alerts(call: Call<AlertQuery>) -> Reply<List<Alert>> {
    Ok(Json(call.service.alerts(&call.caller.tenant, call.query).await?))
}

async fn acknowledge_alert(call: Call, Id(id): Id<AlertId>) -> Reply<Alert> {
    Ok(Json(call.service.acknowledge_alert(&call.caller, id).await?))
}
