use aide::OperationOutput;
use aide::generate::GenContext;
use aide::openapi::{self as spec, Operation};
use axum::Json;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use selvage_pipeline::Role::{Admin, Read};
use selvage_pipeline::{
    AcceptRequest, AcceptanceReport, AsOf, EvidencePack, Finding, FindingQuery, List, MomentQuery, Posture,
    PostureQuery, Risk, RiskList, RiskQuery, SelectionRequest,
};
use serde::Deserialize;

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::{Get, Post};
use crate::extract::{Body, Call, Id, Reply};
use crate::openapi;
use crate::problem::Failure;

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new(Get, "/findings", Read, list_findings, "List findings, the most severe first"),
        Endpoint::new(Get, "/findings/{id}", Read, get_finding, "Get a finding"),
        Endpoint::new(Get, "/findings/{id}/evidence-pack", Read, get_evidence_pack, "Get a finding's evidence pack"),
        Endpoint::new(Post, "/findings/{id}/accept", Admin, accept_finding, "Accept a finding until a date"),
        Endpoint::new(Post, "/findings/{id}/reopen", Admin, reopen_finding, "End a finding's acceptance"),
        Endpoint::new(Post, "/findings/accept", Admin, accept_findings, "Accept the findings that selectors pick"),
        Endpoint::new(Post, "/findings/reopen", Admin, reopen_findings, "Reopen the findings that selectors pick"),
        Endpoint::new(Get, "/risks", Read, list_risks, "List risks, the worst first"),
        Endpoint::new(Get, "/risks/{id}", Read, get_risk, "Get a risk"),
        Endpoint::new(Post, "/risks/{id}/accept", Admin, accept_risk, "Accept a risk's findings until a date"),
        Endpoint::new(Post, "/risks/{id}/reopen", Admin, reopen_risk, "End the acceptance of a risk's findings"),
        Endpoint::new(Get, "/posture", Read, get_posture, "Count entities, paths and findings"),
        Endpoint::new(Get, "/posture/history", Read, list_postures, "List the postures that the tenant has had"),
    ]
}

async fn list_findings(call: Call<FindingQuery>) -> Reply<List<Finding>> {
    Ok(Json(call.service.findings(&call.caller.tenant, call.query).await?))
}

async fn get_finding(call: Call<MomentQuery>, Id(id): Id) -> Reply<Finding> {
    Ok(Json(call.service.finding(&call.caller.tenant, &id, call.query.as_of).await?))
}

async fn accept_finding(call: Call, Id(id): Id, Body(request): Body<AcceptRequest>) -> Reply<Finding> {
    Ok(Json(call.service.accept_finding(&call.caller, &id, request).await?))
}

async fn reopen_finding(call: Call, Id(id): Id) -> Reply<Finding> {
    Ok(Json(call.service.reopen_finding(&call.caller, &id).await?))
}

async fn accept_findings(call: Call, Body(request): Body<SelectionRequest>) -> Reply<AcceptanceReport> {
    Ok(Json(call.service.accept_findings(&call.caller, request).await?))
}

async fn reopen_findings(call: Call, Body(request): Body<SelectionRequest>) -> Reply<AcceptanceReport> {
    Ok(Json(call.service.reopen_findings(&call.caller, request).await?))
}

async fn accept_risk(call: Call, Id(id): Id, Body(request): Body<AcceptRequest>) -> Reply<AcceptanceReport> {
    Ok(Json(call.service.accept_risk(&call.caller, &id, request).await?))
}

async fn reopen_risk(call: Call, Id(id): Id) -> Reply<AcceptanceReport> {
    Ok(Json(call.service.reopen_risk(&call.caller, &id).await?))
}

async fn list_risks(call: Call<RiskQuery>) -> Reply<RiskList> {
    Ok(Json(call.service.risks(&call.caller.tenant, call.query).await?))
}

async fn get_risk(call: Call<MomentQuery>, Id(id): Id) -> Reply<Risk> {
    Ok(Json(call.service.risk(&call.caller.tenant, &id, call.query.as_of).await?))
}

async fn get_posture(call: Call<MomentQuery>) -> Reply<Posture> {
    Ok(Json(call.service.posture(&call.caller.tenant, call.query.as_of).await?))
}

async fn list_postures(call: Call<PostureQuery>) -> Reply<List<Posture>> {
    Ok(Json(call.service.posture_history(&call.caller.tenant, call.query).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PackQuery {
    #[serde(default)]
    format: PackFormat,
    as_of: Option<AsOf>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum PackFormat {
    #[default]
    Json,
    Markdown,
}

struct Pack(EvidencePack, PackFormat);

async fn get_evidence_pack(call: Call<PackQuery>, Id(id): Id) -> Result<Pack, Failure> {
    Ok(Pack(call.service.evidence_pack(&call.caller.tenant, &id, call.query.as_of).await?, call.query.format))
}

impl IntoResponse for Pack {
    fn into_response(self) -> Response {
        match self.1 {
            PackFormat::Json => Json(self.0).into_response(),
            PackFormat::Markdown => {
                ([(CONTENT_TYPE, "text/markdown; charset=utf-8")], self.0.to_markdown()).into_response()
            }
        }
    }
}

impl OperationOutput for Pack {
    type Inner = EvidencePack;

    fn inferred_responses(
        context: &mut GenContext,
        _: &mut Operation,
    ) -> Vec<(Option<spec::StatusCode>, spec::Response)> {
        let (status, mut response) = openapi::answer::<EvidencePack>(context, 200, "The pack");
        response.content.insert("text/markdown".to_owned(), openapi::media::<String>(context));
        vec![(status, response)]
    }
}
