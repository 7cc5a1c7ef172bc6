//! One client of the HTTP API, with two ways to reach it.

mod download;
mod local;
mod pages;
mod problem;
mod remote;
mod request;
mod settings;
mod spool;

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
pub(crate) use local::{IfMissing, make_own_key};
pub(crate) use pages::{OpenPage, Page, Pages};
pub(crate) use request::{Payload, Request, segment};
use selvage_domain::{EntityId, TenantId};
use selvage_pipeline::{AsOf, EntityDetail, TenantStatus};
use serde::de::DeserializeOwned;
pub(crate) use settings::Section;
pub(crate) use spool::Spool;

use crate::failure::{Failure, Result};
use crate::options::Target;
use crate::output::Progress;

pub(crate) struct Client {
    transport: Transport,
    /// Whatever in its replies so far has the form of an entity's id.
    named: Mutex<HashSet<EntityId>>,
}

enum Transport {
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
            return Ok(Self::over(Transport::Local(local::Local::open(target, if_missing).await?)));
        };
        let client = Self::over(Transport::Remote(remote::Remote::new(server, target.api_key.as_deref())?));
        // An ingest key cannot ask which tenant it has.
        if target.tenant_is_named
            && let Ok(tenant) = client.tenant().await
            && tenant != target.tenant
        {
            return Err(Failure::bad_input(format!("the API key is for tenant `{tenant}`, not `{}`", target.tenant)));
        }
        Ok(client)
    }

    fn over(transport: Transport) -> Self {
        Self { transport, named: Mutex::default() }
    }

    /// The entities that the replies since the last call have named.
    pub(crate) fn take_named(&self) -> HashSet<EntityId> {
        std::mem::take(&mut self.named.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The reply's document, or the API's problem as a failure.
    pub(crate) async fn send<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.exchange(request).await?.document()
    }

    /// The reply as it is, whatever its status.
    pub(crate) async fn exchange(&self, request: Request) -> Result<Reply> {
        let _progress = Progress::start(request.doing.clone());
        let reply = match &self.transport {
            Transport::Local(local) => local.exchange(request).await?,
            Transport::Remote(remote) => remote.exchange(request).await?,
        };
        let strings = reply.body.split(|&byte| byte == b'"').filter(|text| text.len() == 32);
        let ids = strings.filter_map(|text| str::from_utf8(text).ok()?.parse::<EntityId>().ok());
        self.named.lock().unwrap_or_else(PoisonError::into_inner).extend(ids);
        Ok(reply)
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
