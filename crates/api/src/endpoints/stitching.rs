use axum::Json;
use selvage_pipeline::Role::{Admin, Read};
use selvage_pipeline::{
    JobId, List, Replay, StitchAuditEntry, StitchAuditQuery, StitchRequest, StitchRun, StitchRunQuery,
};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Post};
use crate::extract::{Call, Id, OptionalBody, Reply};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/stitch-runs", Read, list_stitch_runs, "List stitch runs, newest first"),
        Endpoint::new(Get, "/stitch-runs/{id}", Read, get_stitch_run, "Get a stitch run"),
        Endpoint::new(Get, "/stitch-audit", Read, list_stitch_audit, "List what the stitcher decided"),
        Endpoint::new(Post, "/admin/stitch-runs", Admin, stitch, "Run the stitcher now, and wait for it"),
        Endpoint::new(Post, "/admin/stitch-runs/{id}/replay", Admin, replay_stitch_run, "Recompute a run and compare"),
    ]
}

async fn list_stitch_runs(call: Call<StitchRunQuery>) -> Reply<List<StitchRun>> {
    Ok(Json(call.service.stitch_runs(&call.caller.tenant, call.query).await?))
}

async fn get_stitch_run(call: Call, Id(id): Id<JobId>) -> Reply<StitchRun> {
    Ok(Json(call.service.stitch_run(&call.caller.tenant, id).await?))
}

async fn list_stitch_audit(call: Call<StitchAuditQuery>) -> Reply<List<StitchAuditEntry>> {
    Ok(Json(call.service.stitch_audit(&call.caller.tenant, call.query).await?))
}

async fn stitch(call: Call, OptionalBody(request): OptionalBody<StitchRequest>) -> Reply<StitchRun> {
    Ok(Json(call.service.stitch(&call.caller, request).await?))
}

async fn replay_stitch_run(call: Call, Id(id): Id<JobId>) -> Reply<Replay> {
    Ok(Json(call.service.replay_stitch_run(&call.caller.tenant, id).await?))
}
