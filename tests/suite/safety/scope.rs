//! Only what a scan covers can go missing from it.

use serde_json::json;

use super::{NONE, guards};
use crate::harness::{Graph, World};

on_both_stores!(
    an_incremental_scan_removes_nothing,
    a_targeted_scan_leaves_other_systems_alone,
    systems_and_types_intersect,
    a_targeted_scan_must_name_its_target,
);

fn two_systems() -> Graph {
    let entra = Graph::of("a")
        .system("entra_id")
        .node_with("identity", "sp", json!({"tier": 1, "team": "x"}))
        .grant("sp", "mail");
    entra.system("servicenow").many("resource", 5).many("workload", 5).edge("workload-0", "RUNS_AS", "sp")
}

async fn an_incremental_scan_removes_nothing(world: World) {
    world.send(&two_systems()).await;
    let one_node = Graph::of("a").system("entra_id").node_with("identity", "sp", json!({"tier": 2})).incremental();

    for _ in 0..2 {
        let sync = world.send(&one_node).await;
        assert_eq!(json!([sync["sync_mode"], sync["health"]["healthStatus"]]), json!(["incremental", "healthy"]));
    }

    assert_eq!(world.entity("sp").await["properties"], json!({"tier": 2, "team": "x"}));
    assert_eq!(world.source_ids("status=active").await, world.source_ids("status=all").await);
    assert_eq!(world.routes("").await, ["workload-0 > sp > mail"]);
}

async fn a_targeted_scan_leaves_other_systems_alone(world: World) {
    world.send(&two_systems()).await;
    let scope = json!({"mode": "targeted", "sourceSystems": ["servicenow"]});
    let servicenow =
        Graph::of("a").system("servicenow").many("resource", 4).many("workload", 5).field("scanScope", scope);

    for _ in 0..2 {
        assert_eq!(guards(&world.send(&servicenow).await), NONE);
    }

    assert_eq!(world.source_ids("status=removed").await, ["resource-4"]);
    assert_eq!(world.source_ids("status=stale").await, NONE);
    assert_eq!(world.routes("").await, ["workload-0 > sp > mail"]);
}

async fn systems_and_types_intersect(world: World) {
    world.send(&two_systems()).await;
    let scope = json!({"mode": "targeted", "sourceSystems": ["servicenow"], "scannedEntityTypes": ["resource"]});

    world.send(&Graph::of("a").system("servicenow").many("resource", 4).field("scanScope", scope)).await;

    assert_eq!(world.source_ids("status=stale").await, ["resource-4"]);
}

async fn a_targeted_scan_must_name_its_target(world: World) {
    let scan = world.scan_of(&Graph::of("a").field("scanScope", json!({"mode": "targeted"})));
    let reply = world.call("POST", "/ingest/normalized-graph", scan.to_string()).await;
    assert_eq!((reply.status.as_u16(), &reply.body["errors"][0]["path"]), (400, &json!("scanScope")));
}
