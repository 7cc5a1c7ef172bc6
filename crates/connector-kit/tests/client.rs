//! The client against a loopback server that answers from a script.
#![cfg(test)]

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use selvage_connector_kit::{Client, Retry, Scan, ScanBuilder, SubmitError, Submitted, Time};

/// The outcome, and the body of each request that the server got.
async fn submit(scan: &Scan, statuses: &'static [u16]) -> (Result<Submitted, SubmitError>, Vec<Vec<u8>>) {
    let bodies = Arc::new(Mutex::new(Vec::new()));
    let seen = bodies.clone();
    let answer = move |headers: HeaderMap, body: Bytes| async move {
        assert_eq!(headers["authorization"], "Bearer key");
        let mut seen = seen.lock().unwrap();
        seen.push(zstd::decode_all(&body[..]).unwrap());
        let status = StatusCode::from_u16(statuses[seen.len() - 1]).unwrap();
        (status, [("retry-after", "0")], r#"{"sync_id": "s1", "status": "pending"}"#)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let routes = axum::Router::new().route("/api/v1/ingest/normalized-graph", post(answer));
    tokio::spawn(axum::serve(listener, routes).into_future());

    // A client that ignored `Retry-After` would wait for a minute.
    let client = Client::new(&address, "key").unwrap().with_retry(Retry::new(2, Duration::from_secs(60)));
    let outcome = client.submit(scan).await;
    (outcome, bodies.lock().unwrap().clone())
}

fn scan(connector: &str) -> Scan {
    ScanBuilder::default().build("s1".parse().unwrap(), connector.parse().unwrap(), Time::EPOCH)
}

#[tokio::test]
async fn a_busy_server_gets_the_same_scan_again() {
    let (outcome, bodies) = submit(&scan("ci"), &[503, 429, 202]).await;
    assert_eq!(outcome.unwrap().status, "pending");
    assert_eq!(bodies, vec![serde_json::to_vec(&scan("ci")).unwrap(); 3]);
}

#[tokio::test]
async fn a_refusal_is_not_repeated_and_the_tries_run_out() {
    let (outcome, bodies) = submit(&scan("ci"), &[409]).await;
    assert!(matches!(outcome, Err(SubmitError::Refused { status: 409, .. })) && bodies.len() == 1);
    let (outcome, bodies) = submit(&scan("ci"), &[503, 503, 503]).await;
    assert!(matches!(outcome, Err(SubmitError::Refused { status: 503, .. })) && bodies.len() == 3);
}

#[tokio::test]
async fn an_invalid_scan_is_never_sent() {
    let (outcome, bodies) = submit(&scan("stitcher"), &[]).await;
    assert!(matches!(outcome, Err(SubmitError::Invalid(_))) && bodies.is_empty());
}
