//! One tenant's client of a real `ingest-api`.

use reqwest::{Client, Method, RequestBuilder, StatusCode};
use selvage_domain::TenantId;
use selvage_pipeline::{Caller, KeyRequest, Role, Service};
use serde_json::Value;

use super::eventually;

pub(super) const ANY_PORT: (&str, &str) = ("SELVAGE_LISTEN", "127.0.0.1:0");

pub(super) struct Front {
    pub(super) tenant: TenantId,
    url: String,
    key: String,
    client: Client,
}

impl Front {
    pub(super) async fn new(service: &Service, url: &str, tenant: &str) -> Self {
        static CLIENT: std::sync::LazyLock<Client> =
            std::sync::LazyLock::new(|| Client::builder().no_proxy().pool_max_idle_per_host(0).build().unwrap());
        let admin = Caller::local(tenant.parse().unwrap(), "test");
        let key =
            eventually("a key", async || service.create_key(&admin, KeyRequest::new(Role::Admin)).await.ok()).await;
        Self { tenant: admin.tenant, url: url.to_owned(), key: key.key, client: CLIENT.clone() }
    }

    pub(super) fn ingest(&self) -> RequestBuilder {
        self.request(Method::POST, "/ingest/normalized-graph")
    }

    /// Sends the scan until it gets its 202, and gives the number of 503s on the way.
    pub(super) async fn send(&self, scan: &Value) -> usize {
        self.insist(|| self.ingest().json(scan), StatusCode::ACCEPTED).await.1
    }

    /// Asking for the same prune again is harmless, so it need not wait to hear how it went.
    pub(super) async fn prune(&self) {
        let request = self.request(Method::POST, "/admin/prune");
        let status = request.body(r#"{"before": "1000000", "forget_ended": true}"#).send().await.unwrap().status();
        assert!([200, 409, 503].contains(&status.as_u16()), "{status}");
    }

    /// `path` is under `/api/v1`.
    pub(super) async fn get(&self, path: &str) -> Value {
        self.insist(|| self.request(Method::GET, path), StatusCode::OK).await.0
    }

    /// `path` has no query.
    pub(super) async fn items(&self, path: &str) -> Vec<Value> {
        let (mut items, mut next) = (Vec::new(), format!("{path}?limit=1000"));
        loop {
            let mut page = self.get(&next).await;
            items.append(page["items"].as_array_mut().unwrap());
            let Some(cursor) = page["next_cursor"].as_str() else { return items };
            next = format!("{path}?limit=1000&cursor={cursor}");
        }
    }

    /// Waits until no job is left, of which none may die.
    pub(super) async fn settle(&self) {
        eventually("an empty queue", async || {
            let jobs = self.get("/admin/jobs").await["items"].as_array().unwrap().clone();
            assert!(jobs.iter().all(|job| job["status"] != "dead"), "{jobs:#?}");
            jobs.is_empty().then_some(())
        })
        .await;
    }

    pub(super) async fn readiness(&self) -> StatusCode {
        self.client.get(format!("{}/ready", self.url)).send().await.unwrap().status()
    }

    /// The only other answer that a fault may cause is a 503.
    async fn insist(&self, request: impl Fn() -> RequestBuilder, expected: StatusCode) -> (Value, usize) {
        let mut refusals = 0;
        let answer = eventually("an answer", async || {
            let response = request().send().await.unwrap();
            let (status, body): (_, Value) = (response.status(), response.json().await.unwrap());
            assert!([expected, StatusCode::SERVICE_UNAVAILABLE].contains(&status), "{status}: {body:#}");
            refusals += usize::from(status != expected);
            (status == expected).then_some(body)
        });
        (answer.await, refusals)
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}/api/v1{path}", self.url)).bearer_auth(&self.key)
    }
}
