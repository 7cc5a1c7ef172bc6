use axum::Json;
use selvage_pipeline::Role::Read;
use selvage_pipeline::{DeadLetter, DeadLetterQuery, EvidenceDocument, EvidenceQuery, List, UsageDocument};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::Get;
use crate::extract::{Call, Reply};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/evidence", Read, list_evidence, "List evidence of use"),
        Endpoint::new(Get, "/evidence/rollups", Read, list_rollups, "List each entity's first and last use"),
        Endpoint::new(Get, "/evidence/dead-letters", Read, list_dead_letters, "List evidence that could not be used"),
    ]
}

async fn list_evidence(call: Call<EvidenceQuery>) -> Reply<List<EvidenceDocument>> {
    Ok(Json(call.service.evidence(&call.caller.tenant, call.query).await?))
}

async fn list_rollups(call: Call<EvidenceQuery>) -> Reply<List<UsageDocument>> {
    Ok(Json(call.service.evidence_rollups(&call.caller.tenant, call.query).await?))
}

async fn list_dead_letters(call: Call<DeadLetterQuery>) -> Reply<List<DeadLetter>> {
    Ok(Json(call.service.evidence_dead_letters(&call.caller.tenant, call.query).await?))
}
