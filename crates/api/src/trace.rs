//! Gives every request an id and a trace context, which its answer, its log lines and its jobs all carry.

use std::time::Instant;

use axum::extract::{MatchedPath, Request};
use axum::http::header::{CACHE_CONTROL, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderMap, HeaderValue};
use axum::middleware::Next;
use axum::response::Response;
use selvage_pipeline::Trace;
use tracing::Instrument as _;
use tracing::field::Empty;
use uuid::Uuid;

const REQUEST_ID: &str = "x-request-id";
const TRACEPARENT: &str = "traceparent";
const MAX_REQUEST_ID_BYTES: usize = 200;

pub(crate) async fn follow(mut request: Request, next: Next) -> Response {
    let started = Instant::now();
    let request_id = sent(request.headers(), REQUEST_ID, is_request_id).unwrap_or_else(|| Uuid::new_v4().to_string());
    let traceparent = sent(request.headers(), TRACEPARENT, is_traceparent).unwrap_or_else(new_traceparent);
    // The route and not the URL, where a careless client may have put a secret.
    let route = request.extensions().get::<MatchedPath>().map(MatchedPath::as_str);
    let is_probe = matches!(route, Some("/health" | "/ready"));
    let method = request.method().as_str();
    let span =
        tracing::info_span!("request", request_id, traceparent, method, route, tenant = Empty, principal = Empty);
    let trace = Trace { request_id: Some(request_id.clone()), traceparent: Some(traceparent.clone()) };
    request.extensions_mut().insert(trace);

    let mut response = next.run(request).instrument(span.clone()).await;

    if !is_probe {
        let (status, millis) = (response.status().as_u16(), started.elapsed().as_millis() as u64);
        span.in_scope(|| tracing::info!(status, millis, "request answered"));
    }
    let headers = response.headers_mut();
    for (name, value) in [(REQUEST_ID, request_id), (TRACEPARENT, traceparent)] {
        if let Ok(value) = value.try_into() {
            headers.insert(name, value);
        }
    }
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("no-store"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn sent(headers: &HeaderMap, name: &str, is_valid: fn(&str) -> bool) -> Option<String> {
    headers.get(name)?.to_str().ok().filter(|value| is_valid(value)).map(str::to_owned)
}

fn is_request_id(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:/+=@|".contains(&byte);
    (1..=MAX_REQUEST_ID_BYTES).contains(&text.len()) && text.bytes().all(is_plain)
}

/// W3C Trace Context, version 00.
fn is_traceparent(text: &str) -> bool {
    let is_hex =
        |part: &str, digits| part.len() == digits && part.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    let is_id = |part: &str, digits| is_hex(part, digits) && part.bytes().any(|byte| byte != b'0');
    let parts: Vec<_> = text.split('-').collect();
    matches!(parts[..], ["00", trace, parent, flags] if is_id(trace, 32) && is_id(parent, 16) && is_hex(flags, 2))
}

fn new_traceparent() -> String {
    format!("00-{}-{:016x}-00", Uuid::new_v4().simple(), Uuid::new_v4().as_u64_pair().1)
}
