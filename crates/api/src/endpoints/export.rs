use aide::OperationOutput;
use aide::generate::GenContext;
use aide::openapi::{self as spec, Operation};
use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures::TryStreamExt as _;
use selvage_pipeline::Role::Read;
use selvage_pipeline::{Export, ExportQuery};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::Get;
use crate::extract::Call;
use crate::problem::Failure;

const MEDIA_TYPES: [&str; 5] =
    ["text/csv", "application/jsonl", "text/vnd.graphviz", "application/sarif+json", "application/json"];

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![Endpoint::new(Get, "/export", Read, export, "Stream paths, findings, entities or the graph as a file")]
}

async fn export(call: Call<ExportQuery>) -> Result<Download, Failure> {
    Ok(Download(call.service.export(&call.caller.tenant, call.query).await?))
}

/// A failure part of the way through breaks the connection, so that no client takes a part for the whole.
struct Download(Export);

impl IntoResponse for Download {
    fn into_response(self) -> Response {
        let Export { content_type, file_name, tag, chunks, .. } = self.0;
        let disposition = format!("attachment; filename=\"{file_name}\"");
        let body = Body::from_stream(chunks.inspect_err(|error| tracing::error!(%error, "an export was cut short")));
        let tag = tag.map(|tag| {
            [("selvage-run-id", tag.run_id.to_string()), ("selvage-manifest-sha256", tag.manifest_sha256.to_string())]
        });
        ([(CONTENT_TYPE, content_type.to_owned()), (CONTENT_DISPOSITION, disposition)], tag, body).into_response()
    }
}

impl OperationOutput for Download {
    type Inner = ();

    fn inferred_responses(_: &mut GenContext, _: &mut Operation) -> Vec<(Option<spec::StatusCode>, spec::Response)> {
        let content = MEDIA_TYPES.map(|name| (name.to_owned(), spec::MediaType::default())).into();
        let response = spec::Response { description: "The file".to_owned(), content, ..spec::Response::default() };
        vec![(Some(spec::StatusCode::Code(200)), response)]
    }
}
