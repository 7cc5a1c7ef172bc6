//! One tenant on a real store, behind the real routes, with a clock that the test moves.

use axum::http::HeaderMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{Request, StatusCode};
use selvage_api::{ApiOptions, router};
use selvage_domain::{TenantId, Time};
use selvage_pipeline::{Caller, Clock, Config, KeyRequest, Role, Service, Store, TABLES};
use selvage_storage_mongo::MongoStore;
use selvage_storage_mongo::testing::fresh_database_uri;
use selvage_storage_sqlite::SqliteStore;
use serde_json::Value;
use tempfile::TempDir;
use tower::ServiceExt as _;

use super::Graph;

pub(crate) const HOUR: Duration = Duration::from_secs(3600);
const START: &str = "2026-05-01T00:00:00Z";

#[derive(Clone, Copy)]
pub(crate) enum Backend {
    Embedded,
    /// For property tests, which make many stores.
    InMemory,
    /// Creating a database is slow, so the tests share one and each has a tenant of its own.
    Mongo,
}

#[derive(Clone)]
pub(crate) struct World {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) service: Service,
    pub(crate) tenant: TenantId,
    pub(crate) clock: Clock,
    router: Router,
    key: String,
    scans_sent: Arc<AtomicU64>,
    _folder: Option<Arc<TempDir>>,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
}

impl World {
    /// `None` when there is no MongoDB to test on.
    pub(crate) async fn start(backend: Backend) -> Option<Self> {
        static DATABASE: OnceLock<Option<String>> = OnceLock::new();
        let (store, folder, tenant): (Arc<dyn Store>, _, _) = match backend {
            Backend::InMemory => {
                (Arc::new(SqliteStore::in_memory(TABLES).await.unwrap()), None, "default".parse().unwrap())
            }
            Backend::Embedded => {
                let folder = TempDir::new().unwrap();
                let store = SqliteStore::open(folder.path(), TABLES).await.unwrap();
                (Arc::new(store), Some(Arc::new(folder)), "default".parse().unwrap())
            }
            Backend::Mongo => {
                let uri = DATABASE.get_or_init(fresh_database_uri).as_ref()?;
                (Arc::new(MongoStore::open(uri, TABLES).await.unwrap()), None, new_tenant())
            }
        };
        let world = Self { tenant, _folder: folder, ..Self::open(store, "", START.parse().unwrap()) };
        Some(world.with_role(Role::Admin).await)
    }

    /// The default tenant of a store, through a key that it already has.
    pub(crate) fn open(store: Arc<dyn Store>, key: &str, now: Time) -> Self {
        let clock = Clock::manual(now);
        let mut config = Config::standalone();
        config.clock = clock.clone();
        let service = Service::new(store.clone(), config);
        let (router, tenant) = (router(service.clone(), ApiOptions::default()), "default".parse().unwrap());
        Self { store, service, tenant, clock, router, key: key.to_owned(), scans_sent: Arc::default(), _folder: None }
    }

    /// The same tenant through a new key.
    pub(crate) async fn with_role(&self, role: Role) -> Self {
        let key = self.service.create_key(&Caller::local(self.tenant.clone(), "test"), KeyRequest::new(role)).await;
        Self { key: key.unwrap().key, ..self.clone() }
    }

    /// A new tenant on the same store.
    pub(crate) async fn neighbour(&self) -> Self {
        Self { tenant: new_tenant(), scans_sent: Arc::default(), ..self.clone() }.with_role(Role::Admin).await
    }

    /// The same tenant through a new process, which has nothing in memory.
    pub(crate) fn restarted(&self, configure: impl FnOnce(&mut Config)) -> Self {
        let mut config = self.service.config().clone();
        configure(&mut config);
        let service = Service::new(self.store.clone(), config);
        Self { router: router(service.clone(), ApiOptions::default()), service, ..self.clone() }
    }

    /// So that a history has runs that resume from the saved indexes among its warm ones.
    pub(crate) fn restart_now_and_then(&mut self, round: usize) {
        if round % 3 == 2 {
            *self = self.restarted(|_| {});
        }
    }

    /// The same tenant and key, as another store has them.
    pub(crate) fn on_store(&self, store: Arc<dyn Store>) -> Self {
        Self { store, ..self.clone() }.restarted(|_| {})
    }

    /// `path` is under `/api/v1`.
    pub(crate) async fn call(&self, method: &str, path: &str, body: impl Into<Body>) -> Reply {
        self.call_with(method, path, &[], body).await
    }

    pub(crate) async fn call_with(
        &self,
        method: &str,
        path: &str,
        headers: &[(&str, &str)],
        body: impl Into<Body>,
    ) -> Reply {
        let request = Request::builder()
            .method(method)
            .uri(format!("/api/v1{path}"))
            .header("authorization", format!("Bearer {}", self.key))
            .header("content-type", "application/json");
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let response = self.router.clone().oneshot(request.body(body.into()).unwrap()).await.unwrap();
        let (status, headers) = (response.status(), response.headers().clone());
        let bytes = to_bytes(response.into_body(), usize::MAX).await.unwrap();
        let text = || Value::from(String::from_utf8_lossy(&bytes));
        Reply { status, headers, body: serde_json::from_slice(&bytes).unwrap_or_else(|_| text()) }
    }

    pub(crate) async fn get(&self, path: &str) -> Value {
        self.call("GET", path, ()).await.success()
    }

    pub(crate) async fn post(&self, path: &str, body: Value) -> Value {
        self.call("POST", path, body.to_string()).await.success()
    }

    /// Replaces the tenant's `safety` or `correlation` settings.
    pub(crate) async fn set(&self, kind: &str, settings: Value) -> Value {
        self.call("PUT", &format!("/admin/tenants/{}/{kind}-settings", self.tenant), settings.to_string())
            .await
            .success()
    }

    /// Every item of every page.
    pub(crate) async fn items(&self, path: &str) -> Vec<Value> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let (mut items, mut next) = (Vec::new(), path.to_owned());
        loop {
            let mut page = self.get(&next).await;
            items.append(page["items"].as_array_mut().unwrap());
            let Some(cursor) = page["next_cursor"].as_str() else { return items };
            next = format!("{path}{separator}cursor={cursor}");
        }
    }

    /// The graph as a scan made a second from now, with the next sync id: `s1`, `s2` and so on.
    pub(crate) fn scan_of(&self, graph: &Graph) -> Value {
        self.clock.advance(Duration::from_secs(1));
        graph.scan(&format!("s{}", self.scans_sent.fetch_add(1, Ordering::SeqCst) + 1), self.clock.now())
    }

    /// Sends the graph as a new scan, and gives its sync once it is stitched.
    pub(crate) async fn send(&self, graph: &Graph) -> Value {
        self.send_scan(self.scan_of(graph)).await
    }

    pub(crate) async fn send_scan(&self, scan: Value) -> Value {
        self.post("/ingest/normalized-graph?wait=true", scan).await
    }

    /// Approves, rejects, rescans or rolls back.
    pub(crate) async fn decide(&self, decision: &str, sync: &Value) -> Reply {
        self.call("POST", &format!("/admin/syncs/{}/{decision}", sync["sync_id"].as_str().unwrap()), ()).await
    }

    /// Moves the clock, and runs the jobs that fall due.
    pub(crate) async fn pass(&self, time: Duration) {
        self.clock.advance(time);
        self.service.run_due_jobs(&self.tenant).await.unwrap();
    }

    pub(crate) async fn entity(&self, source_id: &str) -> Value {
        self.get(&format!("/entities/{source_id}")).await
    }

    pub(crate) async fn id(&self, source_id: &str) -> String {
        self.entity(source_id).await["id"].as_str().unwrap().to_owned()
    }

    /// The source ids of the entities that match a query string, sorted.
    pub(crate) async fn source_ids(&self, query: &str) -> Vec<String> {
        let entities = self.items(&format!("/entities?{query}")).await;
        let mut ids: Vec<_> = entities.iter().map(|entity| entity["source_id"].as_str().unwrap().to_owned()).collect();
        ids.sort();
        ids
    }

    /// The live paths.
    pub(crate) async fn paths(&self) -> Vec<Value> {
        self.items("/authority-paths").await
    }

    /// The routes of the paths that match a query string, as source ids joined by ` > `, sorted.
    pub(crate) async fn routes(&self, query: &str) -> Vec<String> {
        let entities = self.items("/entities?status=all&limit=1000").await;
        let name =
            |id: &Value| entities.iter().find(|it| it["id"] == *id).map_or("?", |it| it["source_id"].as_str().unwrap());
        let route = |path: &Value| path["route"].as_array().unwrap().iter().map(name).collect::<Vec<_>>().join(" > ");
        let mut routes: Vec<_> = self.items(&format!("/authority-paths?{query}")).await.iter().map(route).collect();
        routes.sort();
        routes
    }
}

impl Reply {
    #[track_caller]
    pub(crate) fn success(self) -> Value {
        assert!(self.status.is_success(), "{}: {:#}", self.status, self.body);
        self.body
    }
}

fn new_tenant() -> TenantId {
    static MADE: AtomicU64 = AtomicU64::new(0);
    format!("tenant-{}", MADE.fetch_add(1, Ordering::SeqCst)).parse().unwrap()
}
