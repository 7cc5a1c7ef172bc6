use axum::Json;
use selvage_domain::SyncId;
use selvage_pipeline::Role::{Admin, Read};
use selvage_pipeline::{ActionRequest, ActionResult, ConnectorSync, DecisionKind, List, SyncImpact, SyncQuery};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Post};
use crate::extract::{Call, Id, OptionalBody, Reply};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/syncs", Read, list_syncs, "List syncs"),
        Endpoint::new(Get, "/syncs/{sync_id}", Read, get_sync, "Get a sync"),
        Endpoint::new(Get, "/syncs/{sync_id}/impact", Read, get_sync_impact, "What a sync changed"),
        Endpoint::new(Post, "/admin/syncs/{sync_id}/approve", Admin, approve_sync, "Apply a held or rejected scan"),
        Endpoint::new(Post, "/admin/syncs/{sync_id}/reject", Admin, reject_sync, "Close the review of a held scan"),
        Endpoint::new(Post, "/admin/syncs/{sync_id}/rescan", Admin, rescan_sync, "Reject a scan and ask for another"),
        Endpoint::new(Post, "/admin/syncs/{sync_id}/rollback", Admin, rollback_sync, "Restore what a sync removed"),
    ]
}

async fn list_syncs(call: Call<SyncQuery>) -> Reply<List<ConnectorSync>> {
    Ok(Json(call.service.syncs(&call.caller.tenant, call.query).await?))
}

async fn get_sync(call: Call, Id(id): Id<SyncId>) -> Reply<ConnectorSync> {
    Ok(Json(call.service.sync(&call.caller.tenant, &id).await?))
}

async fn get_sync_impact(call: Call, Id(id): Id<SyncId>) -> Reply<SyncImpact> {
    Ok(Json(call.service.sync_impact(&call.caller.tenant, &id).await?))
}

async fn approve_sync(call: Call, Id(id): Id<SyncId>, OptionalBody(request): Decision) -> Reply<ActionResult> {
    Ok(Json(call.service.decide_on_sync(&call.caller, &id, DecisionKind::Approve, request).await?))
}

async fn reject_sync(call: Call, Id(id): Id<SyncId>, OptionalBody(request): Decision) -> Reply<ActionResult> {
    Ok(Json(call.service.decide_on_sync(&call.caller, &id, DecisionKind::Reject, request).await?))
}

async fn rescan_sync(call: Call, Id(id): Id<SyncId>, OptionalBody(request): Decision) -> Reply<ActionResult> {
    Ok(Json(call.service.decide_on_sync(&call.caller, &id, DecisionKind::Rescan, request).await?))
}

async fn rollback_sync(call: Call, Id(id): Id<SyncId>, OptionalBody(request): Decision) -> Reply<ActionResult> {
    Ok(Json(call.service.decide_on_sync(&call.caller, &id, DecisionKind::Rollback, request).await?))
}

type Decision = OptionalBody<ActionRequest>;
