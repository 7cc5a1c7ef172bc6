//! A loopback server that answers as a test tells it to, and remembers what it was asked.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::Query;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{AppendHeaders, IntoResponse, Response};
use selvage_connector_kit::Retry;
use serde_json::Value;

pub(crate) struct StandIn {
    pub(crate) url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) method: Method,
    pub(crate) path: String,
    pub(crate) query: BTreeMap<String, String>,
    pub(crate) authorization: String,
    pub(crate) body: String,
    /// The server's own address.
    pub(crate) origin: String,
    /// How many calls to this path came before.
    pub(crate) repeat: usize,
}

impl StandIn {
    pub(crate) async fn start(answer: impl Fn(&Call) -> Response + Send + Sync + 'static) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let calls = Arc::new(Mutex::new(Vec::<Call>::new()));
        let (log, origin, answer) = (calls.clone(), url.clone(), Arc::new(answer));
        let handle = move |method: Method, uri: Uri, Query(query), headers: HeaderMap, body: String| async move {
            let mut log = log.lock().unwrap();
            let authorization = headers.get("authorization").map_or("", |value| value.to_str().unwrap()).to_owned();
            let repeat = log.iter().filter(|call| call.path == uri.path()).count();
            answer(log.push_mut(Call {
                method,
                path: uri.path().to_owned(),
                query,
                authorization,
                body,
                origin,
                repeat,
            }))
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handle)).into_future());
        Self { url, calls }
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

pub(crate) fn reply(status: u16, headers: &[(&'static str, String)], body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), AppendHeaders(headers.to_vec()), body.to_string()).into_response()
}

pub(crate) fn quick_retry() -> Retry {
    Retry::new(2, Duration::from_millis(1))
}
