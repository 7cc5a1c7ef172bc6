//! Starting, stopping and dying.

use reqwest::Client;
use serde_json::Value;
use tokio::io::{AsyncReadExt as _, AsyncWriteExt as _};
use tokio::net::TcpStream;

use super::deployment::{ANY_PORT, Deployment, INGEST, answer};
use crate::harness::Graph;
use crate::harness::process::Process;

const RESOURCES: usize = 3000;

#[tokio::test]
async fn on_sigterm_the_api_finishes_the_request_that_it_is_reading() {
    let Some(deployment) = Deployment::start().await else { return };
    let scan = deployment.scan("s", &Graph::of("a").node("resource", "r")).to_string();
    let address = deployment.url.trim_start_matches("http://");
    let _idle = TcpStream::connect(address).await.unwrap();
    let mut socket = TcpStream::connect(address).await.unwrap();
    let head = format!(
        "POST /api/v1{INGEST} HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {}\r\nExpect: 100-continue\r\n\
         Content-Length: {}\r\n\r\n",
        deployment.key,
        scan.len()
    );
    socket.write_all(head.as_bytes()).await.unwrap();
    let mut go_ahead = [0; 25];
    socket.read_exact(&mut go_ahead).await.unwrap();
    assert_eq!(&go_ahead, b"HTTP/1.1 100 Continue\r\n\r\n");

    deployment.api.signal("TERM").await;
    deployment.api.logged("shutting down", |_| true).await;
    socket.write_all(scan.as_bytes()).await.unwrap();

    let mut response = String::new();
    socket.read_to_string(&mut response).await.unwrap();
    assert!(response.starts_with("HTTP/1.1 202"), "{response}");
    let (status, log) = deployment.api.ended().await;
    let mut while_stopping = log.iter().skip_while(|line| line["message"] != "shutting down");
    assert!(status.success() && while_stopping.all(|line| line["level"] == "INFO"), "{status}: {log:#?}");
}

#[tokio::test]
async fn a_worker_listens_only_when_asked_and_stops_cleanly() {
    let Some(deployment) = Deployment::start().await else { return };
    let listening = deployment.worker("sync-worker", &[("SELVAGE_WORKER_LISTEN", ANY_PORT)]);
    let silent = deployment.worker("stitch-worker", &[]);
    let client = Client::builder().no_proxy().build().unwrap();
    assert_eq!(answer(client.get(format!("{}/ready", listening.url().await))).await["status"], "ok");

    for (worker, signal, listens) in [(listening, "TERM", true), (silent, "INT", false)] {
        worker.logged("working", |_| true).await;
        worker.signal(signal).await;
        let (status, log) = worker.ended().await;
        assert!(status.success(), "{status}: {log:#?}");
        assert_eq!(log.iter().any(|line| line["message"] == "listening"), listens);
    }
}

#[tokio::test]
async fn a_killed_worker_s_job_is_finished_by_another() {
    let Some(deployment) = Deployment::start().await else { return };
    let sync_id = kill_a_worker_in_a_job(&deployment).await;
    let readable = async || deployment.items(&format!("/entities?source_system={sync_id}")).await.len();
    assert_eq!(readable().await, 0);

    let successor = deployment.worker("sync-worker", &[]);

    successor.logged("job published", |line| line["span"]["sync_id"] == sync_id.as_str()).await;
    let sync = deployment.get(&format!("/syncs/{sync_id}")).await;
    assert_eq!((sync["status"].as_str(), &sync["metrics"]["entities_created"]), (Some("completed"), &RESOURCES.into()));
    assert_eq!(readable().await, 100);
}

#[tokio::test]
async fn a_service_that_cannot_start_says_why_and_prints_no_password() {
    for (store, reason) in [("postgres://app:hunter2@db", "mongodb://"), ("mongodb://app:hunter2@@db", "not valid")] {
        let (status, log) = Process::start("sync-worker", &[], &[("SELVAGE_STORE", store)]).ended().await;
        assert_eq!(status.code(), Some(1));
        assert!(log.last().unwrap()["error"].as_str().unwrap().contains(reason), "{log:#?}");
        assert!(!Value::from(log).to_string().contains("hunter2"));
    }
}

/// Gives the sync that was cut short. A worker may finish before the signal lands, and then it tries again.
async fn kill_a_worker_in_a_job(deployment: &Deployment) -> String {
    for sync_id in (0..5).map(|attempt| format!("attempt-{attempt}")) {
        let mut graph = Graph::of(&sync_id).system(&sync_id);
        let node = |index| graph.clone().node("resource", &format!("r{index}")).nodes;
        graph.nodes = (0..RESOURCES).flat_map(node).collect();
        deployment.post(INGEST, &deployment.scan(&sync_id, &graph)).await;
        let status = async || deployment.get(&format!("/syncs/{sync_id}")).await["status"].clone();

        let worker = deployment.worker("sync-worker", &[("SELVAGE_LEASE_MS", "2000")]);
        worker.logged("working", |_| true).await;
        while status().await == "pending" {}
        worker.signal("KILL").await;
        worker.ended().await;
        if status().await == "running" {
            return sync_id;
        }
    }
    panic!("no worker was caught in its job");
}
