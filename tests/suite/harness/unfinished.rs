//! Work that a store must carry over when it is copied or upgraded.

use serde_json::json;

use super::{Graph, World};

/// A purge, a grace period that is running, a held scan (`held`), and a scan that is still queued.
pub(crate) async fn unfinished_work(world: &World) {
    for size in [10, 9, 8] {
        world.send(&Graph::of("a").many("resource", size)).await;
    }
    world.post("/admin/purge", json!({"entity_ids": [world.id("resource-9").await]})).await;
    world.send(&Graph::of("b").node("workload", "job")).await;
    world.send(&Graph::of("b").field("syncId", json!("held"))).await;
    world.post("/admin/monitor", json!({})).await;
    world.post("/ingest/normalized-graph", world.scan_of(&Graph::of("c").node("resource", "queued"))).await;
}
