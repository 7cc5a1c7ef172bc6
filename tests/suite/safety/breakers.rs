//! The verdict on a scan, guard by guard.

use serde_json::json;

use super::{NONE, first, five_workloads, guards};
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    a_rescan_that_lacks_every_workload_loses_no_path,
    sending_a_bad_scan_again_never_makes_it_pass,
    three_of_ten_identities_go_stale_and_four_are_held,
    over_half_of_everything_missing_is_held,
    under_half_the_baseline_is_held,
    slow_erosion_is_held,
    erosion_forgets_after_seven_days,
    a_rekeyed_connector_is_held_every_time,
    a_scan_that_lost_its_edges_is_held,
    one_revoked_grant_closes_its_path_at_once,
    an_identity_that_carries_most_paths_leaves_them_held,
    a_value_changed_by_a_held_scan_closes_no_path,
    an_empty_scan_is_held,
    a_collapsed_scan_is_rejected,
    tripling_applies_and_more_is_held_whole,
    a_suspiciously_quick_scan_is_held,
    a_long_duration_cannot_raise_the_score,
    a_connectors_own_errors_alert_and_decide_nothing,
    a_tenant_can_move_a_threshold_or_set_a_minimum,
);

async fn a_rescan_that_lacks_every_workload_loses_no_path(world: World) {
    world.send(&five_workloads()).await;

    let sync = world.send(&five_workloads().without(first(5, "workload")).node("resource", "new")).await;

    assert_eq!(sync["status"], "completed");
    let metrics = &sync["metrics"];
    assert_eq!(
        json!([metrics["quarantined"], metrics["circuit_breaker_triggered"], metrics["deletions_blocked"]]),
        json!([true, true, 5])
    );
    assert_eq!(sync["review"]["reasons"][0]["message"], "5 of 5 workloads are missing (100%, limit 40%)");
    assert_eq!(world.paths().await.iter().map(|path| &path["status"]).collect::<Vec<_>>(), ["stale"; 5]);
    assert_eq!(world.entity("new").await["status"], "active");
    let alerts = world.items("/alerts?event=circuit_breaker_triggered").await;
    assert_eq!(alerts.iter().map(|alert| &alert["sync_id"]).collect::<Vec<_>>(), [&sync["sync_id"]]);
}

async fn sending_a_bad_scan_again_never_makes_it_pass(world: World) {
    world.send(&five_workloads()).await;
    for _ in 0..4 {
        let sync = world.send(&five_workloads().without(first(5, "workload"))).await;
        assert_eq!(sync["metrics"]["deletions_blocked"], 5);
    }
    world.pass(100 * HOUR).await;

    assert_eq!(world.source_ids("status=removed").await, NONE);
    assert_eq!(world.paths().await.len(), 5);
    assert_eq!(world.items("/syncs?waiting_for_review=true").await.len(), 1);
}

async fn three_of_ten_identities_go_stale_and_four_are_held(world: World) {
    let graph = Graph::of("a").many("identity", 10).many("resource", 10);
    world.send(&graph).await;
    let three = world.send(&graph.without(first(3, "identity"))).await;
    assert_eq!((guards(&three), &three["metrics"]["entities_stale"]), (vec![], &json!(3)));

    let four = world.send(&graph.without(first(4, "identity"))).await;
    assert_eq!(guards(&four), ["missing_of_type"]);
    assert_eq!(four["review"]["reasons"][0]["message"], "4 of 10 identities are missing (40%, limit 30%)");
    assert_eq!(world.source_ids("status=removed").await, NONE);

    world.decide("approve", &four).await.success();
    assert_eq!(world.source_ids("status=removed").await, first(4, "identity"));
    assert_eq!(world.entity("identity-0").await["removed_by_sync_id"], four["sync_id"]);
}

async fn over_half_of_everything_missing_is_held(world: World) {
    let graph = Graph::of("a").many("resource", 20);
    let replace = |count: usize| graph.without(first(count, "resource")).many("connection", count);
    world.send(&graph).await;
    assert_eq!(guards(&world.send(&replace(11)).await), ["missing_entities"]);
    assert_eq!(guards(&world.send(&replace(10)).await), NONE);
}

async fn under_half_the_baseline_is_held(world: World) {
    world.set("safety", json!({"deletion_threshold": 1, "erosion_threshold": 0})).await;
    world.send(&Graph::of("a").many("resource", 20)).await;
    assert_eq!(guards(&world.send(&Graph::of("a").many("resource", 9)).await), ["volume"]);
    assert_eq!(guards(&world.send(&Graph::of("a").many("resource", 10)).await), NONE);
}

async fn slow_erosion_is_held(world: World) {
    for size in [100, 75, 56] {
        assert_eq!(guards(&world.send(&Graph::of("a").many("resource", size)).await), NONE);
    }
    let last = world.send(&Graph::of("a").many("resource", 42)).await;
    assert_eq!(guards(&last), ["erosion"]);

    world.decide("approve", &last).await.success();
    assert_eq!(guards(&world.send(&Graph::of("a").many("resource", 40)).await), NONE);
}

async fn erosion_forgets_after_seven_days(world: World) {
    for size in [100, 75, 56, 42] {
        assert_eq!(guards(&world.send(&Graph::of("a").many("resource", size)).await), NONE);
        world.pass(60 * HOUR).await;
    }
}

async fn a_rekeyed_connector_is_held_every_time(world: World) {
    world.send(&Graph::of("a").many("resource", 10)).await;
    for _ in 0..3 {
        let sync = world.send(&Graph::of("a").system("renamed").many("resource", 10)).await;
        assert_eq!(sync["metrics"]["deletions_blocked"], 10);
    }
    assert_eq!(world.source_ids("status=removed").await, NONE);

    world.send(&Graph::of("a").many("resource", 10)).await;
    let recovered = world.send(&Graph::of("a").many("resource", 10)).await;
    assert_eq!((guards(&recovered), &recovered["metrics"]["entities_removed"]), (vec![], &json!(10)));
    assert_eq!(world.source_ids("source_system=renamed").await, NONE);
}

fn ten_grants() -> Graph {
    let graph = Graph::of("a").node("identity", "role").workload("job", "role");
    first(10, "table").iter().fold(graph, |graph, table| graph.grant("role", table))
}

async fn a_scan_that_lost_its_edges_is_held(world: World) {
    world.send(&ten_grants()).await;
    let mut bare = ten_grants();
    bare.edges.clear();
    let mut rewired = ten_grants();
    rewired.edges.iter_mut().for_each(|edge| edge["edgeType"] = "MISSPELT".into());

    assert_eq!(guards(&world.send(&bare).await), ["dropped_edges", "health_score"]);
    assert_eq!(guards(&world.send(&rewired).await), ["dropped_edges"]);
    assert_eq!(world.items("/authority-paths?status=active").await.len(), 10);
}

async fn one_revoked_grant_closes_its_path_at_once(world: World) {
    world.send(&ten_grants()).await;

    let sync = world.send(&ten_grants().without_edge("role", "role:table-3:role")).await;

    assert_eq!((world.paths().await.len(), &sync["metrics"]["authority_paths_removed"]), (9, &json!(1)));
    assert_eq!(world.routes("status=removed").await, ["job > role > table-3"]);
    assert_eq!(world.items("/authority-paths?status=removed").await[0]["removed_by_sync_id"], sync["sync_id"]);
}

/// Twenty identities, of which the first carries eight of ten paths.
pub(super) fn one_busy_identity() -> Graph {
    let graph = Graph::of("a").many("identity", 20).grant("identity-0", "x").grant("identity-1", "y");
    (0..10).fold(graph, |graph, index| {
        graph.workload(&format!("job-{index}"), if index < 8 { "identity-0" } else { "identity-1" })
    })
}

async fn an_identity_that_carries_most_paths_leaves_them_held(world: World) {
    world.send(&one_busy_identity()).await;
    world.send(&one_busy_identity().without(["identity-0"])).await;

    let sync = world.send(&one_busy_identity().without(["identity-0"]).workload("new-job", "identity-1")).await;

    assert_eq!(world.source_ids("status=removed").await, ["identity-0"]);
    assert_eq!(guards(&sync), ["removed_paths"]);
    let metrics = &sync["metrics"];
    assert_eq!(
        json!([
            metrics["quarantined"],
            metrics["circuit_breaker_triggered"],
            metrics["authority_paths_removal_blocked"]
        ]),
        json!([false, true, 8])
    );
    world.post("/admin/stitch-runs", json!({"mode": "full_rescan"})).await;
    assert_eq!((world.paths().await.len(), world.routes("status=removal_held").await.len()), (11, 8));

    world.post("/admin/stitch-runs", json!({"force": true})).await;
    assert_eq!(world.paths().await.len(), 3);
    assert_eq!(world.items("/authority-paths?status=removed").await[0]["removed_by_sync_id"], sync["sync_id"]);
    assert_eq!(world.items("/syncs?waiting_for_review=true").await.len(), 0);
}

async fn a_value_changed_by_a_held_scan_closes_no_path(world: World) {
    let entra =
        |app_id: &str| Graph::of("entra").system("entra_id").node_with("identity", "sp", json!({"app_id": app_id}));
    let good = entra("app-1").workload("agent", "sp").many("identity", 3);
    let client = Graph::of("now").system("servicenow").node_with("identity", "client", json!({"client_id": "app-1"}));
    world.send(&ten_grants()).await;
    world.send(&client.grant("client", "hr")).await;
    world.send(&good).await;

    let bad = entra("app-2").workload("agent", "sp").node("identity", "identity-0");
    let held = world.send(&bad).await;
    assert_eq!(held["metrics"]["authority_paths_removal_blocked"], 1);
    let again = world.send(&bad).await;
    assert_eq!(world.routes("status=removal_held").await, ["agent > sp > client > hr"]);

    world.decide("approve", &again).await.success();
    assert_eq!(world.routes("status=removed").await, ["agent > sp > client > hr"]);
    assert_eq!(world.items("/syncs?waiting_for_review=true").await.len(), 0);
}

async fn an_empty_scan_is_held(world: World) {
    assert_eq!(guards(&world.send(&Graph::of("servicenow")).await), NONE);
    world.send(&five_workloads()).await;

    let sync = world.send(&Graph::of("servicenow")).await;

    assert_eq!((guards(&sync), &sync["status"]), (vec!["empty_scan"], &json!("completed")));
    assert_eq!(world.source_ids("status=active").await, NONE);
    assert_eq!(world.paths().await.len(), 5);
}

async fn a_collapsed_scan_is_rejected(world: World) {
    let graph =
        ["identity", "workload", "role", "resource"].iter().fold(Graph::of("a"), |graph, of| graph.many(of, 25));
    world.send(&graph).await;

    let sync = world.send(&Graph::of("a").node("resource", "new")).await;

    assert_eq!(
        json!([sync["status"], sync["error"], sync["health"]["healthStatus"]]),
        json!(["failed", "scan_rejected", "failed"])
    );
    assert_eq!(sync["health"]["healthScore"], 0.115);
    assert_eq!(world.source_ids("status=active").await, world.source_ids("status=all").await);
    assert_eq!(world.source_ids("").await.len(), 100);
    assert_eq!(world.items("/alerts?event=scan_failed").await.len(), 1);
}

async fn tripling_applies_and_more_is_held_whole(world: World) {
    world.send(&Graph::of("a").many("resource", 100)).await;

    let too_many = world.send(&Graph::of("a").many("resource", 301)).await;
    assert_eq!((guards(&too_many), world.source_ids("").await.len()), (vec!["growth"], 100));

    let tripled = world.send(&Graph::of("a").many("resource", 300)).await;
    assert_eq!((guards(&tripled), world.source_ids("").await.len()), (vec![], 300));
}

async fn a_suspiciously_quick_scan_is_held(world: World) {
    let taking = |millis: u64| Graph::of("a").many("resource", 10).field("scanDurationMs", millis.into());
    for millis in [1000, 5, 1000] {
        assert_eq!(guards(&world.send(&taking(millis)).await), NONE);
    }
    assert_eq!(guards(&world.send(&taking(99)).await), ["duration"]);

    let borderline = world.send(&taking(100)).await;
    assert_eq!((guards(&borderline), &borderline["health"]["healthScore"]), (vec![], &json!(0.84)));
}

async fn a_long_duration_cannot_raise_the_score(world: World) {
    let graph = Graph::of("a").many("resource", 10).field("scanDurationMs", 1000.into());
    for _ in 0..3 {
        world.send(&graph).await;
    }
    let sync = world.send(&graph.without(first(4, "resource")).field("scanDurationMs", 9000.into())).await;
    assert_eq!(json!([sync["health"]["healthScore"], sync["health"]["healthStatus"]]), json!([0.775, "degraded"]));
}

async fn a_connectors_own_errors_alert_and_decide_nothing(world: World) {
    let errors = json!({"errorsEncountered": 3, "permissionDenied": ["sys_script"]});
    let graph = Graph::of("a").many("resource", 10).field("scanScope", json!({"mode": "full", "errors": errors}));
    world.send(&graph).await;

    let sync = world.send(&graph.without(["resource-0"])).await;

    assert_eq!((guards(&sync), &sync["health"]["connectorReported"]["errorsEncountered"]), (vec![], &json!(3)));
    assert_eq!(world.items("/alerts?event=permission_denied").await[0]["reasons"], json!(["sys_script"]));
}

async fn a_tenant_can_move_a_threshold_or_set_a_minimum(world: World) {
    let graph = Graph::of("a").many("human_identity", 10).many("resource", 20);
    let shrunk = graph.without(first(2, "human_identity"));
    world.send(&graph).await;

    let settings = world.set("safety", json!({"type_thresholds": {"owner": 0.1}})).await;
    assert_eq!(settings["deletion_threshold"], 0.5);
    assert_eq!(guards(&world.send(&shrunk).await), ["missing_of_type"]);
    world.set("safety", json!({"type_thresholds": {"owner": 0.1}, "minimum_count": 3})).await;
    assert_eq!(guards(&world.send(&shrunk).await), NONE);

    assert_eq!(world.set("safety", settings.clone()).await["type_thresholds"], settings["type_thresholds"]);
    for bad in [json!({"deletion_threshold": 50}), json!({"deletion_treshold": 0.1})] {
        let reply =
            world.call("PUT", &format!("/admin/tenants/{}/safety-settings", world.tenant), bad.to_string()).await;
        assert_eq!(reply.status, 400, "{}", reply.body);
    }
}
