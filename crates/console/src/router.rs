//! Puts the console in front of the API, on one address.

use axum::Router;
use axum::extract::Request;
use axum::http::header::{
    ACCEPT, CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn, map_response};
use axum::response::{IntoResponse as _, Response};
use selvage_pipeline::Service;

use crate::failure::Failure;
use crate::{assets, csrf, frame, pages};

/// Nothing may run, and nothing may load from elsewhere. Text that escaped a template could still do nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// The console's pages. Every other request goes to `api`, which never sees a session as a credential.
pub fn router(service: Service, api: Router) -> Router {
    pages::routes(&service)
        .merge(assets::routes())
        .layer(from_fn(csrf::refuse_other_sites))
        .layer(map_response(async |response| finish(response)))
        .with_state(service)
        .merge(api.layer(from_fn(explain_missing_page)))
}

/// The API answers for every unknown address, in JSON, which is no use to someone who mistyped one.
async fn explain_missing_page(request: Request, next: Next) -> Response {
    let accepted = request.headers().get(ACCEPT).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let wants_page = accepted.contains("text/html") && !request.uri().path().starts_with("/api/");
    let response = next.run(request).await;
    if wants_page && response.status() == StatusCode::NOT_FOUND {
        return finish(Failure::not_found("There is no page at this address.").into_response());
    }
    response
}

fn finish(response: Response) -> Response {
    let mut response = frame::for_anyone(response);
    let headers = response.headers_mut();
    headers.insert(CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(X_FRAME_OPTIONS, HeaderValue::from_static("DENY"));
    headers.insert(REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    response
}
