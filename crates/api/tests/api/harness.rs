use std::sync::Arc;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::request::Builder;
use axum::http::{HeaderMap, Request};
use selvage_api::{ApiOptions, Problem, router};
use selvage_pipeline::{Caller, Config, KeyRequest, Role, Service, Store, TABLES};
use selvage_storage_sqlite::SqliteStore;
use serde_json::{Value, json};
use tower::ServiceExt as _;

pub(crate) const INGEST: &str = "/api/v1/ingest/normalized-graph";

/// The router, and the credential that requests carry.
#[derive(Clone)]
pub(crate) struct Api {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) service: Service,
    pub(crate) router: Router,
    credential: Option<String>,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
}

impl Api {
    /// As the admin of the tenant `acme`.
    pub(crate) async fn start() -> Self {
        Self::configured(|_, _| ()).await
    }

    pub(crate) async fn configured(configure: impl FnOnce(&mut Config, &mut ApiOptions)) -> Self {
        let (mut config, mut options) = (Config::standalone(), ApiOptions::default());
        configure(&mut config, &mut options);
        let store: Arc<dyn Store> = Arc::new(SqliteStore::in_memory(TABLES).await.unwrap());
        let service = Service::new(store.clone(), config);
        let api = Self { store, router: router(service.clone(), options), service, credential: None };
        api.with_key("acme", Role::Admin).await
    }

    pub(crate) async fn with_key(&self, tenant: &str, role: Role) -> Self {
        let admin = Caller::local(tenant.parse().unwrap(), "test");
        self.with_credential(Some(&self.service.create_key(&admin, KeyRequest::new(role)).await.unwrap().key))
    }

    pub(crate) fn with_credential(&self, credential: Option<&str>) -> Self {
        Self { credential: credential.map(str::to_owned), ..self.clone() }
    }

    pub(crate) async fn send(&self, mut request: Builder, body: impl Into<Body>) -> Reply {
        if let Some(credential) = &self.credential {
            request = request.header("authorization", format!("Bearer {credential}"));
        }
        let response = self.router.clone().oneshot(request.body(body.into()).unwrap()).await.unwrap();
        let (parts, body) = response.into_parts();
        let bytes = to_bytes(body, usize::MAX).await.unwrap();
        let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        Reply { status: parts.status.as_u16(), headers: parts.headers, body }
    }

    pub(crate) async fn call(&self, method: &str, path: &str, body: impl Into<Body>) -> Reply {
        self.send(Request::builder().method(method).uri(path), body).await
    }

    /// `path` is under `/api/v1`.
    pub(crate) async fn get(&self, path: &str) -> Reply {
        self.call("GET", &format!("/api/v1{path}"), ()).await
    }

    pub(crate) async fn ingest(&self, scan: &Value) -> Value {
        self.call("POST", &format!("{INGEST}?wait=true"), scan.to_string()).await.expect(200)
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn expect(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{:#}", self.body);
        self.body
    }

    /// Checks that it is a whole problem document with this status.
    #[track_caller]
    pub(crate) fn problem(self, status: u16) -> Problem {
        assert_eq!(self.headers["content-type"], "application/problem+json", "{self:?}");
        assert!(self.headers.contains_key("x-request-id"));
        let problem: Problem = serde_json::from_value(self.expect(status)).unwrap();
        assert_eq!(problem.status, status);
        problem
    }
}

/// A full scan of resources with these source ids.
pub(crate) fn scan(sync_id: &str, resources: &[&str]) -> Value {
    let node = |id: &&str| json!({"nodeId": id, "nodeType": "resource", "sourceSystem": "test", "sourceId": id});
    let nodes: Vec<_> = resources.iter().map(node).collect();
    json!({"syncId": sync_id, "connectorId": "c", "scannedAt": "2025-01-01T00:00:00Z", "nodes": nodes, "edges": []})
}
