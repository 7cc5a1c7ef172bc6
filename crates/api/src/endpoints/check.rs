use axum::Json;
use selvage_pipeline::Role::Read;
use selvage_pipeline::{AssertionList, CheckReport, MomentQuery, Proposal, Surroundings, Wanted};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Post};
use crate::extract::{Body, Call, Reply};
use crate::upload::LargeBody;

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/assertions", Read, list_assertions, "The company's own rules, and what each matches"),
        Endpoint::new(Post, "/check", Read, check, "What scans and plans would open. Nothing is written"),
        Endpoint::new(Post, "/check/surroundings", Read, surroundings, "The live records that a plan is about"),
    ]
}

async fn list_assertions(call: Call<MomentQuery>) -> Reply<AssertionList> {
    Ok(Json(call.service.assertions(&call.caller.tenant, call.query.as_of).await?))
}

async fn check(call: Call, LargeBody(proposal): LargeBody<Proposal>) -> Reply<CheckReport> {
    Ok(Json(call.service.check(&call.caller, proposal).await?))
}

async fn surroundings(call: Call, Body(wanted): Body<Wanted>) -> Reply<Surroundings> {
    Ok(Json(call.service.surroundings(&call.caller.tenant, wanted).await?))
}
