use aide::OperationOutput;
use aide::generate::GenContext;
use aide::openapi::{self as spec, MediaType, Operation};
use axum::Json;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use selvage_pipeline::Role::{Admin, Operator};
use selvage_pipeline::{Diagnostics, SystemOverview};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::Get;
use crate::extract::{Call, Reply};
use crate::problem::Failure;
use crate::router::Shared;

pub(super) fn endpoints() -> Vec<Endpoint> {
    let for_admins = |endpoint| Endpoint { role: Some(Admin), ..endpoint };
    vec![
        for_admins(Endpoint::open(Get, "/diagnostics", get_diagnostics, "The settings, and the tenant's state")),
        for_admins(Endpoint::open(Get, "/metrics", get_metrics, "Prometheus metrics, which name no tenant")),
        Endpoint::new(Get, "/system", Operator, get_system, "How every tenant is doing"),
    ]
}

pub(super) fn open_metrics() -> Endpoint {
    Endpoint::open(Get, "/metrics", render, "Prometheus metrics")
}

async fn get_diagnostics(call: Call) -> Reply<Diagnostics> {
    Ok(Json(call.service.diagnostics(&call.caller.tenant).await?))
}

async fn get_system(call: Call) -> Reply<SystemOverview> {
    Ok(Json(call.service.system_overview(&call.caller).await?))
}

async fn get_metrics(_: Call, shared: State<Shared>) -> Result<Exposition, Failure> {
    render(shared).await
}

async fn render(State(shared): State<Shared>) -> Result<Exposition, Failure> {
    shared.metrics.render(&shared.service).await.map(Exposition).map_err(Failure::internal)
}

struct Exposition(String);

impl IntoResponse for Exposition {
    fn into_response(self) -> Response {
        ([(CONTENT_TYPE, selvage_metrics::CONTENT_TYPE)], self.0).into_response()
    }
}

impl OperationOutput for Exposition {
    type Inner = String;

    fn inferred_responses(_: &mut GenContext, _: &mut Operation) -> Vec<(Option<spec::StatusCode>, spec::Response)> {
        let content = [(selvage_metrics::CONTENT_TYPE.to_owned(), MediaType::default())].into();
        let response = spec::Response { description: "OK".to_owned(), content, ..spec::Response::default() };
        vec![(Some(spec::StatusCode::Code(200)), response)]
    }
}
