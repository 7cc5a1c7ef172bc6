//! From missing to stale to removed.

use std::time::Duration;

use serde_json::json;

use super::{NONE, first, five_workloads};
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    missed_once_is_stale_and_twice_is_removed,
    being_seen_in_between_starts_the_count_again,
    each_type_goes_when_its_grace_has_passed,
    the_timer_waits_while_a_scan_is_held,
    a_silent_connector_loses_nothing,
    a_shorter_grace_applies_to_clocks_already_running,
    a_shared_entity_goes_only_when_every_connector_drops_it,
);

const MINUTE: Duration = Duration::from_secs(60);

async fn missed_once_is_stale_and_twice_is_removed(world: World) {
    let lacking = five_workloads().without(["workload-0"]);
    world.send(&five_workloads()).await;

    world.send(&lacking).await;
    let stale = world.entity("workload-0").await;
    assert_eq!(
        json!([stale["status"], stale["consecutive_absences"], stale["last_seen_sync_id"]]),
        json!(["stale", 1, "s1"])
    );
    assert_eq!(stale["absence_since"], json!(world.clock.now()));
    assert_eq!(world.routes("status=stale").await, ["workload-0 > client > incidents"]);

    world.send(&lacking).await;
    let removed = world.entity("workload-0").await;
    assert_eq!(
        json!([removed["status"], removed["removed_by_sync_id"], removed["relationships"]]),
        json!(["removed", "s3", []])
    );
    assert_eq!(world.paths().await.len(), 4);
}

async fn being_seen_in_between_starts_the_count_again(world: World) {
    let lacking = five_workloads().without(["workload-0"]);
    for graph in [five_workloads(), lacking.clone(), five_workloads(), lacking] {
        world.send(&graph).await;
    }
    assert_eq!(world.source_ids("status=stale").await, ["workload-0"]);
}

async fn each_type_goes_when_its_grace_has_passed(world: World) {
    let graph = Graph::of("a").many("resource", 10).many("identity", 10).many("human_identity", 10);
    world.send(&graph).await;
    let missed = world.send(&graph.without(["resource-0", "identity-0", "human_identity-0"])).await;

    for id in ["resource-0", "identity-0", "human_identity-0"] {
        world.pass(24 * HOUR - MINUTE).await;
        assert_eq!(world.entity(id).await["status"], "stale");
        world.pass(MINUTE).await;
        assert_eq!(world.entity(id).await["removed_by_sync_id"], missed["sync_id"]);
    }
}

async fn the_timer_waits_while_a_scan_is_held(world: World) {
    world.send(&five_workloads()).await;
    world.send(&five_workloads().without(["workload-0"])).await;
    let held = world.send(&five_workloads().without(first(5, "workload"))).await;

    world.pass(100 * HOUR).await;
    assert_eq!(world.source_ids("status=removed").await, NONE);

    world.decide("reject", &held).await.success();
    assert_eq!(world.source_ids("status=removed").await, ["workload-0"]);
    assert_eq!(world.items("/authority-paths?status=removed").await[0]["removed_by_sync_id"], "s2");
}

async fn a_silent_connector_loses_nothing(world: World) {
    world.send(&five_workloads()).await;
    world.pass(1000 * HOUR).await;
    assert_eq!(world.items("/authority-paths?status=active").await.len(), 5);
}

async fn a_shorter_grace_applies_to_clocks_already_running(world: World) {
    world.send(&five_workloads()).await;
    world.send(&five_workloads().without(["workload-0"])).await;

    world.set("safety", json!({"grace_hours": {"workload": 2}})).await;

    assert_eq!(world.source_ids("status=removed").await, NONE);
    world.pass(2 * HOUR).await;
    assert_eq!(world.source_ids("status=removed").await, ["workload-0"]);
}

async fn a_shared_entity_goes_only_when_every_connector_drops_it(world: World) {
    let view = |connector: &str| {
        let graph = Graph::of(connector).many("identity", 5).node_with("identity", "sp", json!({connector: true}));
        let graph =
            graph.grant("identity-0", &format!("{connector}-own")).workload(&format!("{connector}-job"), "identity-0");
        graph.grant("sp", &format!("{connector}-table")).edge(&format!("{connector}-job"), "RUNS_AS", "sp")
    };
    world.send(&view("a")).await;
    world.send(&view("b")).await;

    for _ in 0..2 {
        world.send(&view("a").without(["sp"])).await;
    }
    let sp = world.entity("sp").await;
    assert_eq!(json!([sp["status"], sp["properties"], sp["connector_owners"]]), json!(["active", {"b": true}, ["b"]]));
    assert_eq!(world.routes("identity=sp").await, ["b-job > sp > b-table"]);

    for _ in 0..2 {
        world.send(&view("b").without(["sp"])).await;
    }
    assert_eq!(world.entity("sp").await["status"], "removed");
}
