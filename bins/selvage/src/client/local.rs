//! The API in this process, on a store that the user has direct access to.

use std::io::Read as _;
use std::sync::Arc;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use clap::Parser;
use selvage_domain::TenantId;
use selvage_pipeline::{Caller, Config, Service, Store, upgrade_store};
use selvage_service::{PipelineArgs, SigningArgs, open_store_to_read, store_is_missing};
use tempfile::TempDir;
use tower::ServiceExt as _;

use super::request::Body;
use super::{Payload, Reply, Request};
use crate::failure::{Failure, Result};
use crate::options::Target;
use crate::output::Block;

const READ_BYTES: usize = 256 * 1024;

/// What to do when the store's directory holds no store.
#[derive(Clone, Copy)]
pub(crate) enum IfMissing {
    Refuse,
    Create,
    /// Answer as an empty store would, and leave nothing behind.
    Pretend,
}

pub(crate) struct Local {
    router: Router,
    store: Arc<dyn Store>,
    service: Service,
    tenant: TenantId,
    _pretended: Option<TempDir>,
}

/// The variables that the services read, such as `STITCHER_ENABLED`.
#[derive(Parser)]
struct Environment {
    #[command(flatten)]
    pipeline: PipelineArgs,
}

impl Local {
    pub(super) async fn open(target: &Target, if_missing: IfMissing) -> Result<Self> {
        let (mut config, signing) = config(target.store())?;
        let pretended = match if_missing {
            IfMissing::Refuse if store_is_missing(target.store()) => return Err(missing(target)),
            IfMissing::Pretend if store_is_missing(target.store()) => {
                Some(TempDir::new().map_err(|error| Failure::could_not("make a temporary store", &error))?)
            }
            _ => None,
        };
        let spec = pretended.as_ref().map_or(target.store().into(), |dir| dir.path().to_string_lossy());
        let store = open_store_to_read(&spec).await.map_err(|error| Failure::failed(format_args!("{error:#}")))?;
        if !store.is_shared() {
            upgrade_store(&*store).await.map_err(Failure::failed)?;
        }
        let lost = signing.lost_key_file(&spec, &store, std::slice::from_ref(&target.tenant)).await;
        // With no key the tenant can still be read, and refuses every run.
        if lost.map_err(|error| Failure::failed(format_args!("{error:#}")))?.is_none() {
            config.signing_keys = signing.keys(&spec).map_err(|error| Failure::bad_input(format_args!("{error:#}")))?;
        }
        let service = Service::new(store.clone(), config);
        let user = ["USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok());
        let caller = Caller::local(target.tenant.clone(), user.as_deref().unwrap_or("unknown"));
        let router = selvage_api::local_router(service.clone(), caller);
        Ok(Self { router, store, service, tenant: target.tenant.clone(), _pretended: pretended })
    }

    pub(super) async fn call(&self, request: Request) -> Result<axum::response::Response> {
        if request.writes {
            upgrade_store(&*self.store).await.map_err(Failure::failed)?;
        }
        let mut call = axum::http::Request::builder().method(request.method).uri(request.uri);
        for (name, value) in request.headers {
            call = call.header(name, value);
        }
        let call = match request.body {
            None => call.body(axum::body::Body::empty()),
            Some(body) => call.header(CONTENT_TYPE, "application/json").body(stream(body)?),
        };
        let Ok(reply) = self.router.clone().oneshot(call.map_err(Failure::bad_input)?).await;
        Ok(reply)
    }

    pub(super) async fn exchange(&self, request: Request) -> Result<Reply> {
        let (writes, reply) = (request.writes, self.call(request).await?);
        let (status, headers) = (reply.status(), reply.headers().clone());
        let body = axum::body::to_bytes(reply.into_body(), usize::MAX).await.map_err(Failure::failed)?;

        // Nothing else will run what the request queued.
        if writes && status.is_success() {
            self.service.finish_own_jobs(&self.tenant).await.map_err(Failure::failed)?;
        }
        Ok(Reply { status, headers, body })
    }
}

/// Makes an embedded store's own key, if it has none and no other is named.
pub(crate) fn make_own_key(target: &Target) -> Result<()> {
    if target.server.is_none() && !store_is_missing(target.store()) {
        config(target.store())?
            .1
            .keys(target.store())
            .map_err(|error| Failure::bad_input(format_args!("{error:#}")))?;
    }
    Ok(())
}

fn config(store: &str) -> Result<(Config, SigningArgs)> {
    let environment = Environment::try_parse_from(["selvage"]).map_err(|error| {
        let complaint = error.to_string();
        let complaint = complaint.lines().next().unwrap_or_default().trim_start_matches("error: ");
        Failure::bad_input(format_args!("a variable in the environment has an {complaint}"))
    })?;
    let mut config = environment.pipeline.config().without_workers();
    config.courier =
        environment.pipeline.courier(store).map_err(|error| Failure::bad_input(format_args!("{error:#}")))?;
    Ok((config, environment.pipeline.signing))
}

fn stream(body: Body) -> Result<axum::body::Body> {
    let mut reader = match body {
        Body::Document(bytes) | Body::Scan(Payload::Memory(bytes)) => return Ok(bytes.into()),
        Body::Scan(payload) => payload.open().map_err(|error| Failure::could_not("read the scan", &error))?,
    };
    let chunks = std::iter::from_fn(move || {
        let mut chunk = Vec::with_capacity(READ_BYTES);
        let read = reader.by_ref().take(READ_BYTES as u64).read_to_end(&mut chunk);
        read.map(|count| (count > 0).then_some(chunk)).transpose()
    });
    Ok(axum::body::Body::from_stream(futures::stream::iter(chunks)))
}

fn missing(target: &Target) -> Failure {
    let mut remedies = Block::default();
    remedies.indent(Block::commands([
        (target.suggest("demo"), "create it with a made-up estate"),
        (target.suggest("ingest FILE"), "create it from a scan or an export"),
    ]));
    let message = format!("there is no store in {}. Name yours with --store or --server, or:", target.store());
    Failure::bad_input(message).followed_by(remedies)
}
