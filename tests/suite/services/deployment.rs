//! A running `ingest-api`, and an admin's client for it.

use reqwest::{Client, Method, RequestBuilder};
use selvage_pipeline::{Caller, Config, KeyRequest, Role, Service};
use selvage_storage_mongo::testing::TestDatabase;
use serde_json::Value;

use crate::harness::Graph;
use crate::harness::process::Process;

pub(crate) const ANY_PORT: &str = "127.0.0.1:0";
pub(crate) const INGEST: &str = "/ingest/normalized-graph";

pub(crate) struct Deployment {
    pub(crate) api: Process,
    pub(crate) url: String,
    pub(crate) key: String,
    client: Client,
    service: Service,
    database: TestDatabase,
}

impl Deployment {
    /// On a new database, with no workers yet. `None` when there is no MongoDB to test on.
    pub(crate) async fn start() -> Option<Self> {
        let database = TestDatabase::fresh()?;
        let api = Process::start("ingest-api", &[], &[("SELVAGE_STORE", database.uri()), ("SELVAGE_LISTEN", ANY_PORT)]);
        let (service, key) = admin_key(database.uri()).await;
        let client = Client::builder().no_proxy().build().unwrap();
        Some(Self { url: api.url().await, api, key, client, service, database })
    }

    pub(crate) fn worker(&self, name: &str, settings: &[(&str, &str)]) -> Process {
        Process::start(name, &[], &[&[("SELVAGE_STORE", self.database.uri())], settings].concat())
    }

    /// Another `ingest-api` on the same database.
    pub(crate) fn second_api(&self) -> Process {
        self.worker("ingest-api", &[("SELVAGE_LISTEN", ANY_PORT)])
    }

    pub(crate) fn workers(&self) -> [Process; 2] {
        ["sync-worker", "stitch-worker"].map(|name| self.worker(name, &[]))
    }

    /// `path` is under `/api/v1`.
    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}/api/v1{path}", self.url)).bearer_auth(&self.key)
    }

    pub(crate) async fn get(&self, path: &str) -> Value {
        answer(self.request(Method::GET, path)).await
    }

    pub(crate) async fn post(&self, path: &str, body: &Value) -> Value {
        answer(self.request(Method::POST, path).json(body)).await
    }

    pub(crate) async fn items(&self, path: &str) -> Vec<Value> {
        self.get(path).await["items"].as_array().unwrap().clone()
    }

    pub(crate) fn scan(&self, sync_id: &str, graph: &Graph) -> Value {
        graph.scan(sync_id, self.service.now())
    }

    /// Gives the sync once it is stitched.
    pub(crate) async fn send(&self, scan: &Value) -> Value {
        self.post(&format!("{INGEST}?wait=true"), scan).await
    }
}

pub(crate) async fn admin_key(store: &str) -> (Service, String) {
    let service = Service::new(selvage_service::open_store(store).await.unwrap(), Config::default());
    let admin = Caller::local("acme".parse().unwrap(), "test");
    let key = service.create_key(&admin, KeyRequest::new(Role::Admin)).await.unwrap().key;
    (service, key)
}

pub(crate) async fn answer(request: RequestBuilder) -> Value {
    let response = request.send().await.unwrap();
    let (status, body) = (response.status(), response.json().await.unwrap());
    assert!(status.is_success(), "{status}: {body:#}");
    body
}
