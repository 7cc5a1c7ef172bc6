use axum::Json;
use selvage_pipeline::Role::{Admin, Read};
use selvage_pipeline::{Alert, AlertId, AlertQuery, AlertSummary, List};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Post};
use crate::extract::{Call, Id, Reply};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/alerts", Read, list_alerts, "List alerts"),
        Endpoint::new(Get, "/alerts/summary", Read, get_alert_summary, "Count the alerts that are not resolved"),
        Endpoint::new(Get, "/alerts/{id}", Read, get_alert, "Get an alert"),
        Endpoint::new(Post, "/admin/monitor", Admin, run_monitor, "Run the monitor now, and send what is due"),
        Endpoint::new(Post, "/alerts/{id}/acknowledge", Admin, acknowledge_alert, "Acknowledge an alert"),
    ]
}

async fn list_alerts(call: Call<AlertQuery>) -> Reply<List<Alert>> {
    Ok(Json(call.service.alerts(&call.caller.tenant, call.query).await?))
}

async fn get_alert_summary(call: Call) -> Reply<AlertSummary> {
    Ok(Json(call.service.alert_summary(&call.caller.tenant).await?))
}

async fn get_alert(call: Call, Id(id): Id<AlertId>) -> Reply<Alert> {
    Ok(Json(call.service.alert(&call.caller.tenant, id).await?))
}

async fn run_monitor(call: Call) -> Reply<AlertSummary> {
    call.service.monitor(&call.caller.tenant).await?;
    call.service.deliver_webhooks(&call.caller.tenant).await?;
    get_alert_summary(call).await
}

async fn acknowledge_alert(call: Call, Id(id): Id<AlertId>) -> Reply<Alert> {
    Ok(Json(call.service.acknowledge_alert(&call.caller, id).await?))
}
