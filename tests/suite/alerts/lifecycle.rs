//! From an alert's raising to its resolution.

use serde_json::json;

use super::receiver::Receiver;
use super::{MINUTE, NONE, acknowledge, estate, hold_a_scan, only_alert, open_causes, shrunk, watch};
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    a_fault_that_repeats_is_one_alert_and_one_message,
    an_unanswered_alert_escalates_and_then_repeats,
    an_acknowledged_alert_stays_quiet,
    approving_a_sync_resolves_its_alert,
    an_old_acknowledgement_does_not_silence_a_new_fault,
    a_reported_fault_stands_until_a_clean_scan_of_the_same_ground,
    a_drop_of_over_30_percent_warns_though_the_scan_applies,
    held_paths_alert_until_they_are_forced_out,
    a_rescan_request_stands_until_the_next_scan,
);

async fn a_fault_that_repeats_is_one_alert_and_one_message(world: World) {
    let receiver = Receiver::answering(&[]).await;
    let (world, _) = receiver.register(&world, json!({})).await;
    hold_a_scan(&world).await;
    world.send(&shrunk()).await;
    world.send(&shrunk()).await;
    watch(&world, MINUTE).await;

    let alert = only_alert(&world, "").await;
    assert_eq!([&alert["occurrences"], &alert["sync_id"], &alert["tier"]], [&json!(3), &json!("s4"), &json!("P2")]);
    assert_eq!(only_alert(&world, "sync_id=s2").await, alert);
    assert_eq!(receiver.seen("syncId"), ["s2"]);
}

async fn an_unanswered_alert_escalates_and_then_repeats(world: World) {
    let receiver = Receiver::answering(&[]).await;
    let (world, _) = receiver.register(&world, json!({})).await;
    hold_a_scan(&world).await;

    watch(&world, 4 * HOUR - MINUTE).await;
    assert_eq!(
        world.get("/alerts/summary").await,
        json!({"open": 1, "critical": 0, "acknowledged": 0, "banner": null})
    );
    watch(&world, MINUTE).await;
    assert_eq!(world.get("/alerts/summary").await["banner"]["tier"], "P1");
    watch(&world, 29 * MINUTE).await;
    assert_eq!(receiver.seen("notification"), ["raised", "escalated"]);
    watch(&world, MINUTE).await;
    watch(&world, 30 * MINUTE).await;

    assert_eq!(receiver.seen("notification"), ["raised", "escalated", "reminder", "reminder"]);
    assert_eq!(receiver.seen("severity"), ["alert", "critical", "critical", "critical"]);
}

async fn an_acknowledged_alert_stays_quiet(world: World) {
    hold_a_scan(&world).await;
    let acknowledged = acknowledge(&world, &only_alert(&world, "status=open").await).await;
    world.send(&shrunk()).await;
    watch(&world, 5 * HOUR).await;

    let alert = acknowledge(&world, &only_alert(&world, "status=acknowledged").await).await;
    assert_eq!([&alert["tier"], &alert["acknowledged_at"]], [&json!("P2"), &acknowledged["acknowledged_at"]]);
    assert_eq!(open_causes(&world).await, NONE);
}

async fn approving_a_sync_resolves_its_alert(world: World) {
    let sync = hold_a_scan(&world).await;
    assert_eq!(open_causes(&world).await, ["scan_held"]);

    world.decide("approve", &sync).await.success();
    assert_eq!(open_causes(&world).await, NONE);
    watch(&world, 5 * HOUR).await;

    assert_eq!(only_alert(&world, "status=resolved").await["escalated_at"], json!(null));
}

async fn an_old_acknowledgement_does_not_silence_a_new_fault(world: World) {
    hold_a_scan(&world).await;
    acknowledge(&world, &only_alert(&world, "").await).await;
    world.send(&estate()).await;

    world.send(&shrunk()).await;

    assert_eq!(only_alert(&world, "status=open").await["sync_id"], "s4");
    assert_eq!(only_alert(&world, "status=resolved").await["sync_id"], "s2");
}

async fn a_reported_fault_stands_until_a_clean_scan_of_the_same_ground(world: World) {
    let denied: Vec<_> = (0..25).map(|index| format!("table-{index}")).collect();
    world.send(&estate().field("scanScope", json!({"mode": "full", "errors": {"permissionDenied": denied}}))).await;
    assert_eq!(only_alert(&world, "status=open").await["reasons"][20], "and 5 more");

    world.send(&Graph::of("entra").node("resource", "resource-0").incremental()).await;
    assert_eq!(open_causes(&world).await, ["access_denied"]);

    world.send(&estate()).await;
    assert_eq!(open_causes(&world).await, NONE);
}

async fn a_drop_of_over_30_percent_warns_though_the_scan_applies(world: World) {
    for (connector, left) in [("within", 70), ("over", 69)] {
        world.send(&Graph::of(connector).system(connector).many("resource", 100)).await;
        let sync = world.send(&Graph::of(connector).system(connector).many("resource", left)).await;
        assert_eq!(sync["metrics"]["quarantined"], false);
    }

    let alert = only_alert(&world, "").await;
    assert_eq!([&alert["event"], &alert["connector_id"]], ["scan_degraded", "over"]);
    assert_eq!(alert["reasons"], json!(["it has 31% fewer entities than the baseline"]));
}

async fn held_paths_alert_until_they_are_forced_out(world: World) {
    let graph = Graph::of("aws").node("identity", "role").workload("app", "role").grant("role", "bucket");
    let graph = graph.node("owner", "a").node("owner", "b").edge("a", "KNOWS", "b").edge("b", "KNOWS", "a");
    world.send(&graph).await;
    world.send(&graph.without_edge("app", "role")).await;
    assert_eq!(open_causes(&world).await, ["paths_held"]);

    world.post("/admin/stitch-runs", json!({"mode": "incremental", "force": true})).await;

    assert_eq!(open_causes(&world).await, NONE);
}

async fn a_rescan_request_stands_until_the_next_scan(world: World) {
    let sync = hold_a_scan(&world).await;
    world.decide("rescan", &sync).await.success();
    assert_eq!(open_causes(&world).await, ["rescan_requested"]);

    world.send(&estate()).await;

    assert_eq!(open_causes(&world).await, NONE);
}
