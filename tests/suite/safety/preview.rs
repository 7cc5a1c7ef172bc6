//! A dry run says what a scan would do, and does none of it.

use serde_json::{Value, json};

use super::breakers::one_busy_identity;
use super::{first, five_workloads, guards};
use crate::harness::World;

on_both_stores!(
    a_preview_writes_nothing_and_matches_the_real_sync,
    a_preview_shows_the_verdict_and_the_path_breaker,
    a_held_sync_shows_what_approval_would_remove,
);

async fn preview(world: &World, scan: &Value) -> Value {
    world.post("/ingest/normalized-graph?dry_run=true", scan.clone()).await
}

async fn a_preview_writes_nothing_and_matches_the_real_sync(world: World) {
    world.send(&five_workloads()).await;
    let changed = five_workloads().without(["owner-0"]).without_edge("workload-0", "client").grant("client", "payroll");
    let scan = world.scan_of(&changed);
    let before = world.get("/status").await;

    let on_paper = preview(&world, &scan).await;

    assert_eq!((world.get("/status").await, world.items("/syncs").await.len()), (before, 1));
    assert_eq!(on_paper["entity_change_counts"], json!({"stale": 1, "created": 3}));
    assert_eq!(on_paper["access_changes"]["paths"], json!({"opened": 4, "closed": 1, "held": 0, "changed": 0}));
    world.send_scan(scan).await;
    let real = world.get("/syncs/s2/impact").await;
    for part in
        ["/health", "/metrics", "/entity_changes", "/access_changes/paths", "/access_changes/grants", "/previous"]
    {
        assert_eq!(on_paper.pointer(part).unwrap(), real.pointer(part).unwrap(), "{part}");
    }
}

async fn a_preview_shows_the_verdict_and_the_path_breaker(world: World) {
    world.send(&one_busy_identity()).await;

    let held = preview(&world, &world.scan_of(&one_busy_identity().without(first(10, "job")))).await;
    let revoked =
        preview(&world, &world.scan_of(&one_busy_identity().without_edge("identity-0", "identity-0:x:role"))).await;

    assert_eq!(guards(&held), ["missing_of_type"]);
    assert_eq!(revoked["path_breaker"]["message"], "8 of 10 paths would be removed (80%, limit 50%)");
    assert_eq!(world.items("/alerts").await.len(), 0);
}

async fn a_held_sync_shows_what_approval_would_remove(world: World) {
    world.send(&five_workloads()).await;
    world.send(&five_workloads().without(first(5, "workload"))).await;

    let shown = world.get("/syncs/s2/impact").await;

    assert_eq!(json!([shown["previous"]["sync_id"], shown["entity_change_counts"]]), json!(["s1", {"stale": 5}]));
    assert_eq!(shown["if_approved"]["entity_change_counts"], json!({"removed": 5}));
    assert_eq!(shown["if_approved"]["access_changes"]["paths"]["closed"], 5);
}
