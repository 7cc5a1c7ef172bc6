use aide::OperationOutput;
use aide::generate::GenContext;
use aide::openapi::{self as spec, Operation};
use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use selvage_pipeline::Role::{Ingest, Read};
use selvage_pipeline::{ConnectorSync, IngestOptions, SyncImpact};
use serde::{Deserialize, Serialize};

use crate::endpoint::Endpoint;
use crate::endpoint::Verb::Post;
use crate::extract::Call;
use crate::openapi;
use crate::problem::Failure;
use crate::signature::Signed;
use crate::upload::Upload;

pub(super) fn endpoints() -> Vec<Endpoint> {
    vec![Endpoint::new(Post, "/ingest/normalized-graph", Ingest, ingest_scan, "Send a scan: plain, gzip or zstd")]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct IngestQuery {
    /// Answer once the scan has been applied and stitched, skipping the debounce.
    wait: bool,
    /// Show what the scan would do, and write nothing.
    dry_run: bool,
}

async fn ingest_scan(
    call: Call<IngestQuery>,
    Signed(signature): Signed,
    Upload(body): Upload,
) -> Result<Receipt, Failure> {
    let Call { service, caller, query } = call;
    if query.dry_run {
        let preview = service.preview(&caller, body).await?;
        let preview = if caller.role.includes(Read) { preview } else { counts_only(preview) };
        return Ok(Receipt::Previewed(Box::new(preview)));
    }
    let mut options = IngestOptions::default();
    options.wait = query.wait;
    options.signature = signature;
    let sync = Box::new(service.ingest(&caller, body, options).await?);
    Ok(if query.wait { Receipt::Applied(sync) } else { Receipt::Accepted(sync) })
}

/// A preview of an empty scan names everything that it would remove, which would let any sender read the graph.
fn counts_only(mut preview: SyncImpact) -> SyncImpact {
    let counts = std::mem::take(&mut preview.impact).entity_change_counts;
    preview.impact.entity_change_counts = counts;
    preview.sync.unresolved.clear();
    preview.previous = None;
    preview.if_approved = None;
    preview
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "IngestReceipt")]
enum Receipt {
    #[schemars(skip)]
    Accepted(Box<ConnectorSync>),
    Applied(Box<ConnectorSync>),
    Previewed(Box<SyncImpact>),
}

impl IntoResponse for Receipt {
    fn into_response(self) -> Response {
        let status = if matches!(self, Self::Accepted(_)) { StatusCode::ACCEPTED } else { StatusCode::OK };
        (status, Json(self)).into_response()
    }
}

impl OperationOutput for Receipt {
    type Inner = Self;

    fn inferred_responses(
        context: &mut GenContext,
        _: &mut Operation,
    ) -> Vec<(Option<spec::StatusCode>, spec::Response)> {
        vec![
            openapi::answer::<Self>(context, 200, "With `wait`, the finished sync. With `dry_run`, its impact"),
            openapi::answer::<ConnectorSync>(context, 202, "The scan is stored and will be applied"),
        ]
    }
}
