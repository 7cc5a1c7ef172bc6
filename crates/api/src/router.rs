//! Turns the table of endpoints into a router.

use std::any::Any;

use axum::Router;
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::{from_fn, from_fn_with_state};
use axum::response::{IntoResponse as _, Response};
use selvage_metrics::Metrics;
use selvage_pipeline::{Caller, Service};
use tower_http::catch_panic::CatchPanicLayer;

use crate::auth::{self, Gate};
use crate::endpoint::Endpoint;
use crate::problem::Failure;
use crate::upload::Uploads;
use crate::{ApiOptions, endpoints, trace};

/// Every endpoint, for callers who send `Authorization: Bearer`.
pub fn router(service: Service, options: ApiOptions) -> Router {
    let gate = Gate::bearer(service.clone(), &options);
    assemble(endpoints::all(), gate, Shared::new(service, &options))
}

/// Every endpoint, acting as `caller` with no credential. Call it in process, and never put it on a socket.
pub fn local_router(service: Service, caller: Caller) -> Router {
    // The body may be a pipe from a program that takes its time.
    let options = ApiOptions { stall_limit: std::time::Duration::MAX, ..ApiOptions::default() };
    assemble(endpoints::all(), Gate::local(caller), Shared::new(service, &options))
}

/// Only `/health`, `/ready` and `/metrics`, with no credential, for a worker's port.
pub fn health_router(service: Service, metrics: Metrics) -> Router {
    let options = ApiOptions { metrics, ..ApiOptions::default() };
    assemble(endpoints::for_workers(), Gate::bearer(service.clone(), &options), Shared::new(service, &options))
}

/// What every handler can reach.
#[derive(Clone)]
pub(crate) struct Shared {
    pub(crate) service: Service,
    pub(crate) uploads: Uploads,
    pub(crate) metrics: Metrics,
}

impl Shared {
    fn new(service: Service, options: &ApiOptions) -> Self {
        Self {
            uploads: Uploads::new(options, service.config().limits.scan_bytes),
            metrics: options.metrics.clone(),
            service,
        }
    }
}

fn assemble(endpoints: Vec<Endpoint>, gate: Gate, shared: Shared) -> Router {
    let routes = endpoints.into_iter().fold(Router::new(), |routes, Endpoint { path, role, handler, .. }| match role {
        Some(role) => routes.route(&path, handler.route_layer(from_fn_with_state((gate.clone(), role), auth::admit))),
        None => routes.route(&path, handler),
    });
    routes
        .fallback(no_such_route)
        .method_not_allowed_fallback(wrong_method)
        .layer(CatchPanicLayer::custom(panicked))
        .layer(from_fn(trace::follow))
        .with_state(shared)
}

async fn no_such_route(uri: Uri) -> Failure {
    Failure::not_found(format!("there is no route `{}`; /api/v1/openapi.json lists them all", uri.path()))
}

async fn wrong_method(method: Method, uri: Uri) -> Failure {
    let detail = format!("`{}` does not take {method}; the Allow header lists what it takes", uri.path());
    Failure::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail)
}

/// The panic's message can hold anything, so it goes to the log only.
fn panicked(panic: Box<dyn Any + Send>) -> Response {
    let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    tracing::error!(panic = message, "a handler panicked");
    Failure::internal("the server hit a bug; its log has the details under this request's id").into_response()
}
