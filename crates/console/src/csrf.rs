//! Keeps other sites from posting the console's forms, in two ways that each suffice: the browser must say that the
//! form is ours, and the form must carry a token that only the session's holder can know.

use axum::body::{Body, Bytes, to_bytes};
use axum::extract::Request;
use axum::http::header::{CONTENT_TYPE, HOST, ORIGIN};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use multer::Multipart;
use selvage_domain::Digest;
use serde::Deserialize;

use crate::failure::Failure;

pub(crate) const FIELD: &str = "csrf";

/// It also covers the sign-in forms, which have no session yet.
pub(crate) async fn refuse_other_sites(request: Request, next: Next) -> Result<Response, Failure> {
    if !request.method().is_safe() && is_from_another_site(request.headers()) {
        return Err(Failure::forbidden("This form was sent from another site, so nothing was changed."));
    }
    Ok(next.run(request).await)
}

pub(crate) fn token_of(session: &str) -> String {
    Digest::of(format!("csrf:{session}")).to_string()
}

/// Reads the whole form, and gives the request back if the form has the token.
pub(crate) async fn check(request: Request, token: &str, max_bytes: usize) -> Result<Request, Failure> {
    let (parts, body) = request.into_parts();
    let too_large = format!("The form did not arrive whole, or is over {} MiB.", max_bytes >> 20);
    let body = to_bytes(body, max_bytes).await.map_err(|_| Failure::new(StatusCode::PAYLOAD_TOO_LARGE, too_large))?;
    // Comparing hashes takes a time that says nothing about the token.
    if sent_token(&parts.headers, &body).await.map(Digest::of) != Some(Digest::of(token)) {
        return Err(Failure::forbidden("This form is from an earlier session. Reload its page and send it again."));
    }
    Ok(Request::from_parts(parts, Body::from(body)))
}

/// `None` when the form holds no files.
pub(crate) fn multipart(headers: &HeaderMap, body: &Bytes) -> Option<Multipart<'static>> {
    let boundary = multer::parse_boundary(headers.get(CONTENT_TYPE)?.to_str().ok()?).ok()?;
    Some(Multipart::new(Body::from(body.clone()).into_data_stream(), boundary))
}

async fn sent_token(headers: &HeaderMap, body: &Bytes) -> Option<String> {
    #[derive(Deserialize)]
    struct Signed {
        csrf: String,
    }
    match multipart(headers, body) {
        Some(mut form) => form.next_field().await.ok()?.filter(|first| first.name() == Some(FIELD))?.text().await.ok(),
        None => serde_urlencoded::from_bytes(body).ok().map(|form: Signed| form.csrf),
    }
}

/// Browsers send `Sec-Fetch-Site` over HTTPS and to loopback, and `Origin` everywhere.
fn is_from_another_site(headers: &HeaderMap) -> bool {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    match (text("sec-fetch-site"), text(ORIGIN.as_str())) {
        (Some(site), _) => site != "same-origin",
        (None, Some(origin)) => origin.split_once("://").is_none_or(|(_, host)| Some(host) != text(HOST.as_str())),
        (None, None) => false,
    }
}
