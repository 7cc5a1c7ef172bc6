use axum::Json;
use selvage_pipeline::Role::{Admin, Read};
use selvage_pipeline::{JobId, List, PruneReport, PruneRequest, QueuedJob, TenantStatus};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Post};
use crate::extract::{Body, Call, Id, Reply};
use crate::problem::Failure;

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/status", Read, get_status, "What the tenant holds, and what waits for review"),
        Endpoint::new(Get, "/admin/jobs", Admin, list_jobs, "List the jobs that are waiting, running or dead"),
        Endpoint::new(Post, "/admin/jobs/{id}/retry", Admin, retry_job, "Retry a dead job, and list the jobs"),
        Endpoint::new(Post, "/admin/prune", Admin, prune, "Sign a checkpoint, and delete the history before it"),
        Endpoint::open(Get, "/api/v1/openapi.json", get_openapi, "This document"),
    ]
}

async fn get_status(call: Call) -> Reply<TenantStatus> {
    Ok(Json(call.service.status(&call.caller.tenant).await?))
}

async fn list_jobs(call: Call) -> Reply<List<QueuedJob>> {
    Ok(Json(call.service.jobs(&call.caller.tenant).await?))
}

async fn retry_job(call: Call, Id(id): Id<JobId>) -> Reply<List<QueuedJob>> {
    call.service.retry_job(&call.caller.tenant, id).await?;
    list_jobs(call).await
}

async fn prune(call: Call, Body(request): Body<PruneRequest>) -> Reply<PruneReport> {
    Ok(Json(call.service.prune(&call.caller, request).await?))
}

async fn get_openapi() -> Reply<serde_json::Value> {
    serde_json::to_value(crate::openapi()).map(Json).map_err(Failure::internal)
}
