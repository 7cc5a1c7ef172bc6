//! Recording a tenant, and replaying it into a scratch store.

use std::path::Path;

use selvage_replay::Recording;
use serde_json::json;
use tempfile::TempDir;

use super::{NONE, OIDC, disabled, entra, queue};
use crate::harness::{Graph, HOUR, World, lab2};

on_both_stores!(a_store_replays_to_its_own_outcome, a_changed_scan_shows_as_a_difference);

#[tokio::test]
async fn the_lab_replays_to_its_ten_paths_in_any_order() {
    let outcome = replayed_fixture("lab2").await;
    assert_eq!(outcome.lines().filter(|line| line.starts_with("path ")).count(), 10);
    for (route, assurance) in lab2::expected_paths() {
        assert!(outcome.contains(&format!("path {route}: active, {assurance}")), "{route}");
    }
}

#[tokio::test]
async fn the_scan_that_lost_five_workloads_is_held_and_loses_no_path() {
    let outcome = replayed_fixture("wipe").await;
    assert_eq!(outcome.lines().filter(|line| line.starts_with("path ") && line.contains(": stale")).count(), 5);
    assert!(outcome.contains("no-workloads of entra-servicenow: completed, review waiting, 5 deletions blocked"));
}

async fn a_store_replays_to_its_own_outcome(world: World) {
    for scan in lab2::scans() {
        queue(&world, scan).await;
    }
    let fleet = Graph::of("fleet").many("identity", 4).many("resource", 10);
    world.send(&fleet).await;
    world.set("correlation", disabled(OIDC)).await;
    let held = world.send(&fleet.without(["identity-0", "identity-1", "identity-2"])).await;
    world.decide("approve", &held).await.success();
    world.post("/admin/purge", json!({"entity_ids": [world.id("identity-0").await]})).await;
    world.send(&fleet.without(["identity-0", "identity-1", "identity-2", "resource-0"])).await;
    world.pass(HOUR * 25).await;
    assert_eq!(world.source_ids("status=removed").await, ["identity-1", "identity-2", "resource-0"]);

    let folder = TempDir::new().unwrap();
    Recording::record(&world.service, &world.tenant, folder.path()).await.unwrap();
    let recording = Recording::open(folder.path()).unwrap();
    for seed in [None, Some(1)] {
        assert_eq!(recording.outcome().unwrap().differences(&recording.replay(seed).await.unwrap()), NONE);
    }
    let again = Recording::record(&world.service, &world.tenant, folder.path()).await;
    assert!(again.is_err_and(|error| error.to_string().ends_with("is not empty")));
}

async fn a_changed_scan_shows_as_a_difference(world: World) {
    world.send(&entra(&["sp"]).grant("sp", "mail")).await;
    let folder = TempDir::new().unwrap();
    let recording = Recording::record(&world.service, &world.tenant, folder.path()).await.unwrap();

    let scan = folder.path().join("scan-000001.json");
    std::fs::write(&scan, std::fs::read_to_string(&scan).unwrap().replace("\"read\"", "\"write\"")).unwrap();
    let path = "path sp-job > sp > mail: active, configured";
    assert_eq!(
        recording.outcome().unwrap().differences(&recording.replay(None).await.unwrap()),
        [format!("- {path}, may read"), format!("+ {path}, may write")]
    );
}

/// Checks a kept recording in its own order and in shuffled ones, and gives its outcome.
async fn replayed_fixture(name: &str) -> String {
    let recording =
        Recording::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/recordings").join(name)).unwrap();
    let recorded = recording.outcome().unwrap();
    for seed in [None, Some(1), Some(2)] {
        assert_eq!(recorded.differences(&recording.replay(seed).await.unwrap()), NONE, "shuffled by {seed:?}");
    }
    recorded.to_string()
}
