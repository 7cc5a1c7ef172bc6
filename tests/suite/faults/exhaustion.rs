//! Real processes that run out of disk, or are asked for more memory than they should give.

use std::path::Path;

use rlimit::Resource;
use selvage_pipeline::{Config, Service};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;

use super::front::{ANY_PORT, Front};
use super::{assert_record_verifies, eventually, resources};
use crate::harness::process::{Process, binary};

const MIB: usize = 1 << 20;

#[tokio::test]
async fn on_a_full_disk_a_scan_gets_a_503_and_is_taken_once_there_is_room() {
    let folder = TempDir::new().unwrap();
    let (service, api, front) = api_on(folder.path(), &[]).await;
    let scan = resources("r", 100).scan("s", service.now());

    // With no room the copy of the body fails, and with a little the store does.
    for (room, clue) in [(0, "spool"), (log_size(folder.path()), "disk")] {
        limit_files(&api, room);
        let response = front.ingest().json(&scan).send().await.unwrap();
        let (status, problem): (_, Value) = (response.status(), response.json().await.unwrap());
        assert!(status == 503 && problem["detail"].as_str().unwrap().contains(clue), "{problem:#}");
        assert_eq!(front.items("/syncs").await.len(), 0);
    }

    limit_files(&api, rlimit::INFINITY);
    assert_eq!(front.send(&scan).await, 0);
    assert_eq!(front.items("/syncs").await.len(), 1);
}

#[tokio::test]
async fn a_worker_waits_out_a_full_disk_for_more_tries_than_a_job_has() {
    let folder = TempDir::new().unwrap();
    let (service, _api, front) = api_on(folder.path(), &[]).await;
    let worker = start("sync-worker", folder.path(), &[]);
    worker.logged("working", |_| true).await;
    // Room to accept the scan and to claim its job, but not for its rows.
    limit_files(&worker, log_size(folder.path()) + MIB as u64);

    // It compresses across the scan, and not within a row.
    let (mut graph, mut dice) = (resources("r", 1000), fastrand::Rng::with_seed(1));
    let noise = String::from_iter((0..2000).map(|_| dice.alphanumeric()));
    graph.nodes.iter_mut().for_each(|node| node["properties"] = serde_json::json!({ "noise": noise }));
    front.send(&graph.scan("s", service.now())).await;
    eventually("six tries", async || (worker.times_logged("the store failed during the job") > 5).then_some(())).await;
    assert_eq!(front.items("/entities").await.len(), 0);
    limit_files(&worker, rlimit::INFINITY);

    worker.logged("job published", |_| true).await;
    assert_eq!((front.items("/entities").await.len(), front.items("/alerts").await.len()), (1000, 0));
    assert_record_verifies(&service, &front.tenant).await;
}

#[tokio::test]
async fn a_compression_bomb_of_any_shape_is_refused_in_bounded_memory() {
    let folder = TempDir::new().unwrap();
    let (_, api, front) = api_on(folder.path(), &[("SELVAGE_MAX_SCAN_BYTES", "2097152")]).await;
    let node = r#"{"nodeId":"a","nodeType":"resource","sourceSystem":"s","sourceId":"a"},"#;
    let peak_before = peak_memory(&api);

    for (start, filler, limit) in [
        (r#"{"syncId": ""#, "a", "1 MiB per node"),
        (r#"{"nodes": [{"properties": {"a": ["#, "0,", "1 MiB per node"),
        (r#"{"nodes": [{"correlationKeys": ["#, r#"{"keyType":"a","value":"a"},"#, "1 MiB per node"),
        (r#"{"nodes": [{"properties": {"a": "#, "[", "limit of"),
        (r#"{"nodes": ["#, node, "2 MiB per scan"),
    ] {
        let frame = |text: &str| zstd::encode_all(text.as_bytes(), 1).unwrap();
        let bomb = [frame(start), frame(&filler.repeat(16 * MIB / filler.len())).repeat(32)].concat();
        let response = front.ingest().header("content-encoding", "zstd").body(bomb).send().await.unwrap();
        let (status, problem): (_, Value) = (response.status(), response.json().await.unwrap());
        assert!(status == 413 && problem["detail"].as_str().unwrap().contains(limit), "{filler}: {problem:#}");
    }

    let growth = peak_memory(&api) - peak_before;
    println!("bombs of 512 MiB raised the peak by {} MiB", growth / MIB);
    assert!(growth < 192 * MIB, "{growth}");
}

async fn api_on(store: &Path, settings: &[(&str, &str)]) -> (Service, Process, Front) {
    let service = Service::new(selvage_service::open_store(store.to_str().unwrap()).await.unwrap(), Config::default());
    let api = start("ingest-api", store, settings);
    let front = Front::new(&service, &api.url().await, "acme").await;
    (service, api, front)
}

/// With SIGXFSZ ignored, a write past the limit on file size fails, as it does on a full disk.
fn start(name: &str, store: &Path, settings: &[(&str, &str)]) -> Process {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"trap '' XFSZ; exec "$0""#]).arg(binary(name));
    Process::spawn(shell, &[], &[&[("SELVAGE_STORE", store.to_str().unwrap()), ANY_PORT], settings].concat())
}

fn limit_files(process: &Process, bytes: u64) {
    rlimit::prlimit(process.id().cast_signed(), Resource::FSIZE, Some((bytes, rlimit::INFINITY)), None).unwrap();
}

/// SQLite appends every write to this file first.
fn log_size(store: &Path) -> u64 {
    store.join("selvage.db-wal").metadata().unwrap().len()
}

fn peak_memory(process: &Process) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    kibibytes.unwrap().parse::<usize>().unwrap() * 1024
}
