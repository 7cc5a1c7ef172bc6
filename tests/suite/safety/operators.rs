//! Approve, reject, rescan, confirm, roll back and purge.

use serde_json::{Value, json};

use super::breakers::one_busy_identity;
use super::{NONE, first, five_workloads};
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    a_real_decommissioning_takes_one_approval,
    a_rejected_scan_can_be_approved,
    an_approval_is_refused_after_a_newer_scan,
    held_paths_can_be_approved_after_a_newer_scan,
    rejecting_clears_the_stale_marks_of_repeats_too,
    a_rescan_rejects_and_asks_for_another,
    a_removal_can_be_confirmed_early,
    a_rollback_restores_only_what_its_sync_removed,
    a_rollback_restores_what_the_timer_removed_in_its_name,
    rolling_back_the_latest_sync_undoes_all_of_it,
    a_purge_deletes_only_removed_entities_with_their_history,
);

async fn a_real_decommissioning_takes_one_approval(world: World) {
    world.send(&five_workloads()).await;
    let held = world.send(&five_workloads().without(first(5, "workload"))).await;

    let result = world.post("/admin/syncs/s2/approve", json!({"reason": "retired in CHG-1"})).await;

    assert_eq!(json!([result["entities_removed"], result["access_changes"]["paths"]["closed"]]), json!([5, 5]));
    assert_eq!(world.paths().await.len(), 0);
    let sync = world.get("/syncs/s2").await;
    assert_eq!(json!([sync["review"]["state"], sync["metrics"]["quarantined"]]), json!(["approved", false]));
    assert_eq!(
        json!([sync["decisions"][0]["reason"], sync["decisions"][0]["by"]]),
        json!(["retired in CHG-1", held["submitter"]])
    );
    assert_eq!(world.decide("approve", &held).await.status, 409);
}

async fn a_rejected_scan_can_be_approved(world: World) {
    world.send(&five_workloads()).await;
    let rejected = world.send(&Graph::of("servicenow").node("resource", "only")).await;
    assert_eq!(rejected["status"], "failed");

    let result = world.decide("approve", &rejected).await.success();

    assert_eq!(json!([result["sync"]["status"], result["sync"]["error"]]), json!(["completed", null]));
    assert_eq!(world.source_ids("").await, ["only"]);
}

async fn an_approval_is_refused_after_a_newer_scan(world: World) {
    let trusted = world.send(&five_workloads()).await;
    let held = world.send(&Graph::of("servicenow")).await;
    world.send(&five_workloads()).await;

    assert_eq!(world.decide("approve", &held).await.status, 409);
    assert_eq!(world.decide("approve", &trusted).await.status, 409);
    assert_eq!(world.get("/syncs/s2").await["review"]["state"], "overtaken");
    assert_eq!(world.items("/authority-paths?status=active").await.len(), 5);
}

async fn held_paths_can_be_approved_after_a_newer_scan(world: World) {
    world.send(&one_busy_identity()).await;
    let revoked = one_busy_identity().without_edge("identity-0", "identity-0:x:role");
    let sync = world.send(&revoked).await;
    world.send(&revoked).await;
    assert_eq!(world.routes("status=removal_held").await.len(), 8);

    world.decide("approve", &sync).await.success();

    assert_eq!((world.paths().await.len(), world.routes("status=removed").await.len()), (2, 8));
}

async fn rejecting_clears_the_stale_marks_of_repeats_too(world: World) {
    world.send(&five_workloads()).await;
    world.send(&Graph::of("servicenow")).await;
    let repeat = world.send(&Graph::of("servicenow")).await;

    world.decide("reject", &repeat).await.success();

    assert_eq!(world.source_ids("status=stale").await, NONE);
    assert_eq!(world.get("/status").await["waiting_for_review"], json!([]));
    assert_eq!(world.decide("approve", &repeat).await.status, 409);
}

async fn a_rescan_rejects_and_asks_for_another(world: World) {
    world.send(&five_workloads()).await;
    let held = world.send(&Graph::of("servicenow")).await;

    let result = world.decide("rescan", &held).await.success();

    assert_eq!(result["sync"]["review"]["state"], "rejected");
    assert_eq!(world.items("/alerts?event=rescan_requested").await[0]["connector_id"], "servicenow");
}

async fn a_removal_can_be_confirmed_early(world: World) {
    world.send(&five_workloads()).await;
    world.send(&five_workloads().without(["workload-0"])).await;
    let confirm = |id: &'static str| {
        let world = &world;
        async move { world.call("POST", &format!("/admin/entities/{id}/confirm-removal"), ()).await }
    };

    assert_eq!(confirm("workload-1").await.status, 409);
    confirm("workload-0").await.success();

    assert_eq!(world.entity("workload-0").await["removed_by_sync_id"], "s2");
    assert_eq!(world.paths().await.len(), 4);
}

async fn a_rollback_restores_only_what_its_sync_removed(world: World) {
    world.send(&five_workloads()).await;
    let ids = |paths: Vec<Value>| paths.iter().map(|path| path["id"].clone()).collect::<Vec<_>>();
    let original = ids(world.items("/authority-paths?workload=workload-0").await);
    let mut syncs = Vec::new();
    for gone in [1, 1, 2, 2] {
        syncs.push(world.send(&five_workloads().without(first(gone, "workload"))).await);
    }

    let on_paper = world.post("/admin/syncs/s3/rollback", json!({"dry_run": true})).await;
    assert_eq!(world.source_ids("status=removed").await, first(2, "workload"));
    let done = world.decide("rollback", &syncs[1]).await.success();
    world.post("/admin/stitch-runs", json!({"mode": "full_rescan"})).await;

    for result in [on_paper, done] {
        assert_eq!(json!([result["claims"]["restored"], result["edges"]["restored"]]), json!([1, 1]));
        assert_eq!(result["access_changes"]["paths"]["opened"], 1);
    }
    assert_eq!(world.source_ids("status=removed").await, ["workload-1"]);
    assert_eq!(ids(world.items("/authority-paths?workload=workload-0&status=active").await), original);

    let events = world.items("/events").await;
    assert_eq!(world.decide("rollback", &syncs[1]).await.success()["claims"]["restored"], 0);
    assert_eq!(world.items("/events").await, events);
}

async fn a_rollback_restores_what_the_timer_removed_in_its_name(world: World) {
    world.send(&five_workloads()).await;
    let missed = world.send(&five_workloads().without(["workload-0"])).await;
    world.send(&Graph::of("servicenow").node("resource", "later").incremental()).await;
    world.pass(48 * HOUR).await;
    assert_eq!(world.paths().await.len(), 4);

    world.decide("rollback", &missed).await.success();
    world.pass(100 * HOUR).await;

    assert_eq!(world.items("/authority-paths?status=active").await.len(), 5);
    assert_eq!(world.entity("later").await["status"], "active");
}

async fn rolling_back_the_latest_sync_undoes_all_of_it(world: World) {
    let before = five_workloads().node_with("identity", "client", json!({"tier": 1, "team": "x"}));
    world.send(&before).await;
    let routes = world.routes("status=active").await;
    let after = before.without(["workload-0"]).without_edge("workload-1", "client").workload("extra", "client");
    let sync = world.send(&after.node_with("identity", "client", json!({"tier": 2}))).await;

    let result = world.decide("rollback", &sync).await.success();

    assert_eq!(result["claims"], json!({"restored": 0, "reverted": 2, "withdrawn": 1, "skipped": 0}));
    assert_eq!(world.entity("client").await["properties"], json!({"tier": 1, "team": "x"}));
    assert_eq!(world.routes("").await, routes);
    assert_eq!(world.source_ids("status=removed").await, ["extra"]);
}

async fn a_purge_deletes_only_removed_entities_with_their_history(world: World) {
    world.send(&five_workloads()).await;
    for _ in 0..2 {
        world.send(&five_workloads().without(["workload-0"])).await;
    }
    let (gone, live) = (world.id("workload-0").await, world.id("workload-1").await);
    let purge = |body: Value| world.call("POST", "/admin/purge", body.to_string());

    assert_eq!(purge(json!({"entity_ids": [gone, live]})).await.status, 409);
    assert_eq!(purge(json!({"entity_ids": []})).await.status, 400);
    let on_paper = purge(json!({"entity_ids": [gone], "dry_run": true})).await.success();
    assert_eq!(json!([on_paper["claims"], on_paper["edges"]]), json!([1, 1]));
    assert_eq!(world.source_ids("status=removed").await, ["workload-0"]);

    purge(json!({"entity_ids": [gone], "reason": "erasure request"})).await.success();

    for query in ["", "?as_of=2"] {
        assert_eq!(world.call("GET", &format!("/entities/{gone}{query}"), ()).await.status, 404);
    }
    assert_eq!(world.items(&format!("/events?entity_id={gone}")).await.len(), 0);
    assert_eq!((world.routes("status=removed").await.len(), world.paths().await.len()), (0, 4));
    world.send(&five_workloads()).await;
    assert_eq!(world.paths().await.len(), 5);
}
