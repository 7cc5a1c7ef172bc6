//! What a handler takes and gives. Each refuses a bad request with a problem, and documents itself.

use std::fmt::Display;
use std::str::FromStr;

use aide::generate::GenContext;
use aide::openapi::{self as spec, Operation, RequestBody};
use aide::operation::{ParamLocation, add_parameters, parameters_from_schema, set_body};
use aide::{OperationInput, OperationOutput};
use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt as _, LengthLimitError, Limited};
use schemars::JsonSchema;
use selvage_domain::scan;
use selvage_pipeline::{Caller, Service};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::openapi;
use crate::problem::Failure;
use crate::router::Shared;

const MAX_BODY_MIB: usize = 4;

pub(crate) type Reply<T> = Result<Json<T>, Failure>;

/// The service, the caller and the query string. Every handler takes one, so none can overlook a misspelt parameter.
#[derive(Clone)]
pub(crate) struct Call<Q = NoQuery> {
    pub(crate) service: Service,
    pub(crate) caller: Caller,
    pub(crate) query: Q,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoQuery {}

impl<Q: DeserializeOwned> FromRequestParts<Shared> for Call<Q> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, shared: &Shared) -> Result<Self, Failure> {
        let caller = parts.extensions.remove().ok_or_else(|| Failure::internal("this route has no caller"))?;
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let query = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
            .map_err(|error| Failure::bad_request(format!("the query string is not valid: {error}")))?;
        Ok(Self { service: shared.service.clone(), caller, query })
    }
}

impl<Q: JsonSchema> OperationInput for Call<Q> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        let schema = Q::json_schema(&mut context.schema);
        let mut parameters = parameters_from_schema(context, schema, ParamLocation::Query);
        parameters.sort_by_key(|parameter| parameter.parameter_data_ref().name.clone());
        add_parameters(context, operation, parameters);
    }
}

/// The route's one path parameter. Text that cannot be such an id names nothing, so it is a 404.
pub(crate) struct Id<T = String>(pub(crate) T);

impl<T: FromStr<Err: Display>> FromRequestParts<Shared> for Id<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, shared: &Shared) -> Result<Self, Failure> {
        let Path(text) = Path::<String>::from_request_parts(parts, shared).await.map_err(Failure::bad_request)?;
        text.parse().map(Self).map_err(|error| Failure::not_found(format!("nothing has the id `{text}`: {error}")))
    }
}

impl<T> OperationInput for Id<T> {}

/// A small JSON body, whatever its content type says: `curl -d` calls everything a form.
pub(crate) struct Body<T>(pub(crate) T);

/// A [`Body`] that may be left out.
pub(crate) struct OptionalBody<T>(pub(crate) T);

impl<T: DeserializeOwned> FromRequest<Shared> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, shared: &Shared) -> Result<Self, Failure> {
        json(request, shared).await?.map(Self).ok_or_else(|| Failure::bad_request("this request needs a JSON body"))
    }
}

impl<T: DeserializeOwned + Default> FromRequest<Shared> for OptionalBody<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, shared: &Shared) -> Result<Self, Failure> {
        Ok(Self(json(request, shared).await?.unwrap_or_default()))
    }
}

impl<T: JsonSchema> OperationInput for Body<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        describe_body::<T>(context, operation, true);
    }
}

impl<T: JsonSchema> OperationInput for OptionalBody<T> {
    fn operation_input(context: &mut GenContext, operation: &mut Operation) {
        describe_body::<T>(context, operation, false);
    }
}

pub(crate) fn describe_body<T: JsonSchema>(context: &mut GenContext, operation: &mut Operation, required: bool) {
    let content = [("application/json".to_owned(), openapi::media::<T>(context))].into();
    set_body(context, operation, RequestBody { content, required, ..RequestBody::default() });
}

async fn json<T: DeserializeOwned>(request: Request, shared: &Shared) -> Result<Option<T>, Failure> {
    let whole = Limited::new(request.into_body(), MAX_BODY_MIB << 20).collect();
    let whole = tokio::time::timeout(shared.uploads.stall_limit, whole).await;
    let bytes = match whole.map_err(|_| Failure::stalled("the body took too long to arrive"))? {
        Ok(whole) => whole.to_bytes(),
        Err(error) if error.is::<LengthLimitError>() => {
            return Err(Failure::over_limit(format!("the body is over the limit of {MAX_BODY_MIB} MiB")));
        }
        Err(error) => return Err(Failure::bad_request(format!("could not read the body: {error}"))),
    };
    parse(&bytes)
}

pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<Option<T>, Failure> {
    // Windows editors and PowerShell start a file with a byte-order mark.
    let text = encoding_rs_io::DecodeReaderBytes::new(bytes);
    let text = std::io::read_to_string(text).map_err(|error| invalid_body(".", error))?;
    if text.trim().is_empty() {
        return Ok(None);
    }
    let mut parser = serde_json::Deserializer::from_str(&text);
    let value =
        serde_path_to_error::deserialize(&mut parser).map_err(|error| invalid_body(error.path(), error.inner()))?;
    parser.end().map_err(|error| invalid_body(".", error))?;
    Ok(Some(value))
}

fn invalid_body(path: impl Display, message: impl Display) -> Failure {
    let path = Some(path.to_string()).filter(|path| !matches!(path.as_str(), "." | "?")).unwrap_or("$".to_owned());
    Failure::new(StatusCode::BAD_REQUEST, "invalid_body", "the body is not valid")
        .listing(vec![scan::Problem { path, message: message.to_string() }])
}

/// A 201 with the new document.
pub(crate) struct Created<T>(pub(crate) T);

impl<T: Serialize> IntoResponse for Created<T> {
    fn into_response(self) -> Response {
        (StatusCode::CREATED, Json(self.0)).into_response()
    }
}

impl<T: JsonSchema> OperationOutput for Created<T> {
    type Inner = T;

    fn inferred_responses(
        context: &mut GenContext,
        _: &mut Operation,
    ) -> Vec<(Option<spec::StatusCode>, spec::Response)> {
        vec![openapi::answer::<T>(context, 201, "Created")]
    }
}
