//! The `ETag` and `If-Match` headers, by which a write to settings says which version it was made from.

use aide::generate::GenContext;
use aide::openapi::{self as spec, Operation};
use aide::operation::{ParamLocation, add_parameters, parameters_from_schema};
use aide::{OperationInput, OperationOutput};
use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::header::{ETAG, IF_MATCH};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use selvage_domain::{Revision, Time};
use selvage_pipeline::{Error, Seen};
use serde::Serialize;

use crate::openapi;
use crate::problem::Failure;
use crate::router::Shared;

/// A document, with its version as the `ETag` if it is the one in force.
pub(crate) struct Tagged<T>(pub(crate) Option<Revision>, pub(crate) T);

#[derive(Clone, Copy)]
pub(crate) struct IfMatch(Option<Seen>);

impl IfMatch {
    /// Without the header, a document that was read and put back still shows when it was last changed.
    pub(crate) fn or_updated_at(self, time: Option<Time>) -> Seen {
        self.0.or(time.map(Seen::UpdatedAt)).unwrap_or(Seen::Unknown)
    }

    pub(crate) fn refusal(self, error: Error) -> Failure {
        match error {
            Error::Conflict(detail) if matches!(self.0, Some(Seen::Version(_))) => {
                Failure::new(StatusCode::PRECONDITION_FAILED, "conflict", detail)
            }
            other => other.into(),
        }
    }
}

impl FromRequestParts<Shared> for IfMatch {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self, Failure> {
        let Some(value) = parts.headers.get(IF_MATCH) else { return Ok(Self(None)) };
        if value == "*" {
            return Ok(Self(Some(Seen::Present)));
        }
        // A proxy that compresses a reply makes its tag weak.
        let number = value.to_str().ok().and_then(|tag| tag.trim_start_matches("W/").trim_matches('"').parse().ok());
        let number =
            number.ok_or_else(|| Failure::bad_request("If-Match: give the ETag of the settings that you read"))?;
        Ok(Self(Some(Seen::Version(Revision(number)))))
    }
}

impl OperationInput for IfMatch {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        let description =
            "The `ETag` that was read: if other settings are in force, the answer is 412. `*` replaces any";
        let headers = schemars::json_schema!({
            "type": "object",
            "properties": {"If-Match": {"type": "string", "description": description}},
        });
        let parameters = parameters_from_schema(context, headers, ParamLocation::Header);
        add_parameters(context, operation, parameters);
    }
}

impl<T: Serialize> IntoResponse for Tagged<T> {
    fn into_response(self) -> Response {
        (self.0.map(|version| [(ETAG, format!("\"{version}\""))]), Json(self.1)).into_response()
    }
}

impl<T: JsonSchema> OperationOutput for Tagged<T> {
    type Inner = T;

    fn inferred_responses(
        context: &mut GenContext,
        _: &mut Operation,
    ) -> Vec<(Option<spec::StatusCode>, spec::Response)> {
        vec![openapi::answer::<T>(context, 200, "The settings. Send their `ETag` back as `If-Match`")]
    }
}
