//! A webhook's far end, on loopback.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, StatusCode};
use selvage_webhooks::{HttpCourier, TargetPolicy, Vault};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::harness::World;

/// The part of the URL that must never be seen again.
pub(crate) const TOKEN: &str = "T0kenInTheUrl";

pub(crate) struct Receiver {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
    folder: TempDir,
}

#[derive(Default)]
struct State {
    answers: VecDeque<u16>,
    requests: Vec<Received>,
}

#[derive(Debug, Clone)]
pub(crate) struct Received {
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
}

impl Receiver {
    /// It gives these statuses in turn, and then 200. A redirect leads back to itself, a 503 asks for an hour,
    /// and a 429 asks for longer than any clock can count.
    pub(crate) async fn answering(statuses: &[u16]) -> Self {
        let state = Arc::new(Mutex::new(State { answers: statuses.iter().copied().collect(), requests: Vec::new() }));
        let shared = state.clone();
        let app = Router::new().fallback(async move |headers: HeaderMap, body: String| {
            let mut state = shared.lock().unwrap();
            state.requests.push(Received { headers, body });
            let status = StatusCode::from_u16(state.answers.pop_front().unwrap_or(200)).unwrap();
            let header = match status.as_u16() {
                503 => ("retry-after", "3600"),
                429 => ("retry-after", "99999999999999999999999"),
                _ => ("location", "/elsewhere"),
            };
            (status, [header])
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hooks/{TOKEN}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { url, state, folder: TempDir::new().unwrap() }
    }

    /// The world in a process that may reach this receiver, and the webhook that it registered.
    pub(crate) async fn register(&self, world: &World, mut settings: Value) -> (World, Value) {
        let world = self.process(world, "key", &["127.0.0.1"]);
        settings["url"] = json!(self.url);
        let webhook = world.post("/settings/webhooks", settings).await;
        (world, webhook)
    }

    /// The world in a process with this key file and these allowed networks.
    pub(crate) fn process(&self, world: &World, key_file: &str, allowed: &[&str]) -> World {
        let policy = TargetPolicy::allowing(allowed.iter().map(|network| network.parse().unwrap()).collect());
        let courier = HttpCourier::new(Vault::with_own_key_file(self.folder.path().join(key_file)), policy);
        world.restarted(|config| config.courier = Some(Arc::new(courier)))
    }

    pub(crate) fn requests(&self) -> Vec<Received> {
        self.state.lock().unwrap().requests.clone()
    }

    /// One field of each body, oldest first.
    pub(crate) fn seen(&self, field: &str) -> Vec<Value> {
        self.requests().iter().map(|request| request.json()[field].clone()).collect()
    }
}

impl Received {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub(super) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}
