use axum::Json;
use selvage_pipeline::Role::Admin;
use selvage_pipeline::{Delivery, DeliveryQuery, List, NewWebhook, Webhook, WebhookId, WebhookRequest};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Delete, Get, Post};
use crate::extract::{Body, Call, Created, Id, Reply};
use crate::problem::Failure;

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/settings/webhooks", Admin, list_webhooks, "List webhooks, without their URLs or secrets"),
        Endpoint::new(Post, "/settings/webhooks", Admin, create_webhook, "Add a webhook, and show its secret once"),
        Endpoint::new(Delete, "/settings/webhooks/{id}", Admin, delete_webhook, "Remove a webhook"),
        Endpoint::new(Post, "/settings/webhooks/{id}/test", Admin, test_webhook, "Send a test, and say how it went"),
        Endpoint::new(Get, "/settings/webhook-deliveries", Admin, list_deliveries, "List the last 30 days' deliveries"),
    ]
}

async fn list_webhooks(call: Call) -> Reply<List<Webhook>> {
    Ok(Json(call.service.webhooks(&call.caller.tenant).await?))
}

async fn create_webhook(call: Call, Body(request): Body<WebhookRequest>) -> Result<Created<NewWebhook>, Failure> {
    Ok(Created(call.service.create_webhook(&call.caller, request).await?))
}

async fn delete_webhook(call: Call, Id(id): Id<WebhookId>) -> Reply<Webhook> {
    Ok(Json(call.service.delete_webhook(&call.caller.tenant, id).await?))
}

async fn test_webhook(call: Call, Id(id): Id<WebhookId>) -> Reply<Delivery> {
    Ok(Json(call.service.test_webhook(&call.caller, id).await?))
}

async fn list_deliveries(call: Call<DeliveryQuery>) -> Reply<List<Delivery>> {
    Ok(Json(call.service.deliveries(&call.caller.tenant, call.query).await?))
}
