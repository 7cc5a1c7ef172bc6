//! Every error leaves as an RFC 9457 problem document.

use std::fmt;
use std::io::ErrorKind;
use std::time::Duration;

use aide::OperationOutput;
use axum::Json;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use selvage_domain::scan::{self, ScanError};
use selvage_pipeline::{EntitySummary, Error, StoreError};
use serde::{Deserialize, Serialize};

pub(crate) const MEDIA_TYPE: &str = "application/problem+json";
const RETRY_WHEN_UNAVAILABLE: Duration = Duration::from_secs(5);

/// Why a request failed (RFC 9457).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ProblemDocument")]
#[non_exhaustive]
pub struct Problem {
    /// Always `about:blank`. Tell problems apart by `code`.
    #[serde(rename = "type")]
    pub problem_type: String,
    pub title: String,
    pub status: u16,
    /// Such as `invalid_scan`, `ambiguous` or `rate_limited`.
    pub code: String,
    /// What went wrong and, where there is something to do, what to do.
    pub detail: String,
    /// Each fault in the body, up to 100.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<scan::Problem>,
    /// The entities that an ambiguous name could mean.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<EntitySummary>,
}

/// A problem on its way out of a handler.
#[derive(Debug)]
pub(crate) struct Failure {
    status: StatusCode,
    problem: Box<Problem>,
    retry_after: Option<Duration>,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, code: &str, detail: impl fmt::Display) -> Self {
        let problem = Problem {
            problem_type: "about:blank".to_owned(),
            title: status.canonical_reason().unwrap_or_default().to_owned(),
            status: status.as_u16(),
            code: code.to_owned(),
            detail: detail.to_string(),
            errors: Vec::new(),
            candidates: Vec::new(),
        };
        Self { status, problem: Box::new(problem), retry_after: None }
    }

    pub(crate) fn bad_request(detail: impl fmt::Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_request", detail)
    }

    pub(crate) fn unauthorized(detail: impl fmt::Display) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "unauthorized", detail)
    }

    pub(crate) fn forbidden(detail: impl fmt::Display) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", detail)
    }

    pub(crate) fn not_found(detail: impl fmt::Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", detail)
    }

    pub(crate) fn stalled(detail: impl fmt::Display) -> Self {
        Self::new(StatusCode::REQUEST_TIMEOUT, "stalled", detail)
    }

    pub(crate) fn over_limit(detail: impl fmt::Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "over_limit", detail)
    }

    pub(crate) fn internal(detail: impl fmt::Display) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", detail)
    }

    pub(crate) fn unavailable(detail: impl fmt::Display) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail).retry_after(RETRY_WHEN_UNAVAILABLE)
    }

    /// For a caller who has not shown a credential. The store's own message can name its hosts.
    pub(crate) fn store_down(error: Error) -> Self {
        tracing::error!(%error, "the store did not answer");
        Self::unavailable("the store is unavailable")
    }

    pub(crate) fn retry_after(self, wait: Duration) -> Self {
        Self { retry_after: Some(wait), ..self }
    }

    pub(crate) fn listing(mut self, errors: Vec<scan::Problem>) -> Self {
        self.problem.errors = errors;
        self
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let detail = error.to_string();
        match error {
            Error::BadRequest(_) => Self::bad_request(detail),
            Error::TooBroad(_) => Self::new(StatusCode::BAD_REQUEST, "too_broad", detail),
            Error::Forbidden(_) => Self::forbidden(detail),
            Error::NotFound(_) => Self::not_found(detail),
            Error::Conflict(_) | Error::Store(StoreError::Conflict { .. }) => {
                Self::new(StatusCode::CONFLICT, "conflict", detail)
            }
            Error::Ambiguous { candidates, .. } => {
                let mut failure = Self::new(StatusCode::BAD_REQUEST, "ambiguous", detail);
                failure.problem.candidates = candidates;
                failure
            }
            Error::Scan(error) => error.into(),
            Error::Busy(_) => {
                Self::new(StatusCode::TOO_MANY_REQUESTS, "busy", detail).retry_after(RETRY_WHEN_UNAVAILABLE)
            }
            Error::CannotPublish(_) => Self::new(StatusCode::CONFLICT, "cannot_publish", detail),
            Error::Store(StoreError::Unavailable(_)) => Self::unavailable(detail),
            Error::StillQueued(_) => Self::new(StatusCode::GATEWAY_TIMEOUT, "still_queued", detail),
            Error::JobFailed { .. } => Self::new(StatusCode::INTERNAL_SERVER_ERROR, "job_failed", detail),
            _ => Self::internal(detail),
        }
    }
}

impl From<ScanError> for Failure {
    fn from(error: ScanError) -> Self {
        let detail = error.to_string();
        match error {
            ScanError::Invalid { problems, total } => {
                let detail = format!("the scan has {total} {}", if total == 1 { "problem" } else { "problems" });
                Self::new(StatusCode::BAD_REQUEST, "invalid_scan", detail).listing(problems)
            }
            ScanError::OverLimit(_) => Self::over_limit(detail),
            ScanError::Unreadable(cause) if cause.kind() == ErrorKind::FileTooLarge => Self::over_limit(cause),
            ScanError::Unreadable(cause) if cause.kind() == ErrorKind::TimedOut => Self::stalled(cause),
            _ => Self::bad_request(detail),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        if self.status.is_server_error() {
            tracing::error!(code = self.problem.code, detail = self.problem.detail, "request failed");
        }
        let mut response = (self.status, [(CONTENT_TYPE, MEDIA_TYPE)], Json(self.problem)).into_response();
        if let Some(wait) = self.retry_after {
            let seconds = wait.as_secs() + u64::from(wait.subsec_nanos() > 0);
            response.headers_mut().insert(RETRY_AFTER, seconds.max(1).into());
        }
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

/// The document gives every operation the problem as its default response.
impl OperationOutput for Failure {
    type Inner = Problem;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_store_that_is_down_is_a_503_that_says_when_to_return() {
        let response = Failure::from(Error::Store(StoreError::Unavailable("no primary".to_owned()))).into_response();
        assert_eq!(response.status(), 503);
        assert_eq!(response.headers()[RETRY_AFTER], "5");
    }
}
