use axum::Json;
use schemars::JsonSchema;
use selvage_domain::CorrelationId;
use selvage_pipeline::Role::Read;
use selvage_pipeline::{
    AsOf, Correlation, CorrelationHistory, CorrelationHistoryQuery, CorrelationQuery, CorrelationRule, Lineage,
    LinkExplanation, List, MomentQuery, ReviewItem, ReviewQuery,
};
use serde::Deserialize;

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::Get;
use crate::extract::{Call, Id, Reply};

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/correlations", Read, list_correlations, "List correlations"),
        Endpoint::new(Get, "/correlations/{id}", Read, get_correlation, "Get a correlation"),
        Endpoint::new(Get, "/correlation-rules", Read, list_correlation_rules, "List the rules"),
        Endpoint::new(Get, "/identities/{id}/lineage", Read, get_lineage, "The records behind a linked identity"),
        Endpoint::new(
            Get,
            "/identities/{id}/correlation-history",
            Read,
            list_link_history,
            "List an identity's links over time",
        ),
        Endpoint::new(Get, "/explain", Read, explain_link, "Why two entities link, or why not"),
        Endpoint::new(Get, "/review-queue", Read, list_review_queue, "List dropped and ambiguous matches"),
    ]
}

async fn list_correlations(call: Call<CorrelationQuery>) -> Reply<List<Correlation>> {
    Ok(Json(call.service.correlations(&call.caller.tenant, call.query).await?))
}

async fn get_correlation(call: Call<MomentQuery>, Id(id): Id<CorrelationId>) -> Reply<Correlation> {
    Ok(Json(call.service.correlation(&call.caller.tenant, id, call.query.as_of).await?))
}

async fn list_correlation_rules(call: Call<MomentQuery>) -> Reply<List<CorrelationRule>> {
    Ok(Json(call.service.correlation_rules(&call.caller.tenant, call.query.as_of).await?))
}

async fn get_lineage(call: Call<MomentQuery>, Id(name): Id) -> Reply<Lineage> {
    Ok(Json(call.service.lineage(&call.caller.tenant, &name, call.query.as_of).await?))
}

async fn list_link_history(call: Call<CorrelationHistoryQuery>, Id(name): Id) -> Reply<List<CorrelationHistory>> {
    Ok(Json(call.service.correlation_history(&call.caller.tenant, &name, call.query).await?))
}

async fn explain_link(call: Call<ExplainQuery>) -> Reply<LinkExplanation> {
    let ExplainQuery { a, b, as_of } = call.query;
    Ok(Json(call.service.explain_link(&call.caller.tenant, &a, &b, as_of).await?))
}

async fn list_review_queue(call: Call<ReviewQuery>) -> Reply<List<ReviewItem>> {
    Ok(Json(call.service.review_queue(&call.caller.tenant, call.query).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ExplainQuery {
    /// An entity's id, id prefix, source id, ARN or display name.
    a: String,
    /// The other entity.
    b: String,
    as_of: Option<AsOf>,
}
