use axum::Json;
use selvage_pipeline::Role::Read;
use selvage_pipeline::{FixList, FixQuery, WhatIf, WhatIfRequest};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Post};
use crate::extract::{Body, Call, Reply};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Post, "/what-if", Read, what_if, "Remove edges, entities or links on paper"),
        Endpoint::new(Get, "/what-if/ranking", Read, rank_fixes, "The changes that close the most sensitive paths"),
    ]
}

async fn what_if(call: Call, Body(request): Body<WhatIfRequest>) -> Reply<WhatIf> {
    Ok(Json(call.service.what_if(&call.caller.tenant, request).await?))
}

async fn rank_fixes(call: Call<FixQuery>) -> Reply<FixList> {
    Ok(Json(call.service.fixes(&call.caller.tenant, call.query).await?))
}
