//! One client of the HTTP API, with two ways to reach it.

mod download;
mod local;
mod pages;
mod problem;
mod remote;
mod request;
mod settings;
mod spool;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
pub(crate) use local::{IfMissing, make_own_key};
pub(crate) use pages::{OpenPage, Page, Pages};
pub(crate) use request::{Payload, Request, segment};
use selvage_domain::TenantId;
use selvage_pipeline::{AsOf, EntityDetail, TenantStatus};
use serde::de::DeserializeOwned;
pub(crate) use settings::Section;
pub(crate) use spool::Spool;

use crate::failure::{Failure, Result};
use crate::options::Target;
use crate::output::Progress;

pub(crate) enum Client {
    Local(local::Local),
    Remote(remote::Remote),
}

pub(crate) struct Reply {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

impl Reply {
    /// Its document, or the API's problem as a failure.
    fn document<T: DeserializeOwned>(&self) -> Result<T> {
        if !self.status.is_success() {
            return Err(problem::failure(self));
        }
        let body = if self.body.is_empty() { b"null" } else { &*self.body };
        serde_json::from_slice(body)
            .map_err(|error| Failure::failed(format!("the reply is not what this version of Selvage expects: {error}")))
    }
}

impl Client {
    pub(crate) async fn connect(target: &Target, if_missing: IfMissing) -> Result<Self> {
        let Some(server) = &target.server else {
            let _progress = Progress::start("Opening the store");
            return Ok(Self::Local(local::Local::open(target, if_missing).await?));
        };
        let client = Self::Remote(remote::Remote::new(server, target.api_key.as_deref())?);
        // An ingest key cannot ask which tenant it has.
        if target.tenant_is_named
            && let Ok(tenant) = client.tenant().await
            && tenant != target.tenant
        {
            return Err(Failure::bad_input(format!("the API key is for tenant `{tenant}`, not `{}`", target.tenant)));
        }
        Ok(client)
    }

    /// The reply's document, or the API's problem as a failure.
    pub(crate) async fn send<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.exchange(request).await?.document()
    }

    /// The reply as it is, whatever its status.
    pub(crate) async fn exchange(&self, request: Request) -> Result<Reply> {
        let _progress = Progress::start(request.doing.clone());
        match self {
            Self::Local(local) => local.exchange(request).await,
            Self::Remote(remote) => remote.exchange(request).await,
        }
    }

    /// The pages of a list, up to `most` items.
    pub(crate) fn pages(&self, request: Request, most: usize) -> Pages<'_> {
        Pages::new(self, request, most)
    }

    pub(crate) async fn tenant(&self) -> Result<TenantId> {
        Ok(self.send::<TenantStatus>(Request::get("/status")).await?.tenant_id)
    }

    /// The entity with this id, id prefix, source id, ARN or name.
    pub(crate) async fn entity(&self, name: &str, as_of: Option<AsOf>) -> Result<EntityDetail> {
        self.send(Request::get(format!("/entities/{}", segment(name)?)).param("as_of", as_of)).await
    }
}
