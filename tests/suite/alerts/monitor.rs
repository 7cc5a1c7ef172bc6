//! What only the passing of time reveals.

use std::time::Duration;

use futures::future::join_all;
use selvage_pipeline::Queue;
use selvage_storage::ClaimRequest;
use serde_json::json;

use super::receiver::Receiver;
use super::{MINUTE, NONE, estate, hold_a_scan, only_alert, open_causes, watch};
use crate::harness::{Graph, HOUR, World, lab2};

on_both_stores!(
    a_connector_with_no_rhythm_is_missed_after_a_day,
    a_regular_connector_is_missed_after_two_intervals,
    a_declared_interval_wins_and_a_retired_connector_is_not_missed,
    a_backlog_is_not_blamed_on_the_connector,
    a_stalled_job_is_noticed_while_it_holds_the_lease,
    a_dead_job_alerts_until_it_is_retried,
    monitors_side_by_side_raise_and_send_once,
    each_day_has_one_digest,
    a_type_of_finding_is_news_only_once,
);

/// Accepts a scan that no worker takes.
async fn queue_a_scan(world: &World) {
    let without_workers = world.restarted(|config| config.runs_own_jobs = false);
    without_workers.post("/ingest/normalized-graph", world.scan_of(&estate())).await;
}

/// Takes the next job, as a worker that then does nothing.
async fn claim(world: &World, lease: Duration) {
    let (queues, tenant) = (vec![Queue::Sync], Some(world.tenant.clone()));
    world.store.claim(&ClaimRequest { queues, tenant, now: world.clock.now(), lease }).await.unwrap().unwrap();
}

async fn a_connector_with_no_rhythm_is_missed_after_a_day(world: World) {
    // A burst is no rhythm.
    for _ in 0..5 {
        world.send(&estate()).await;
    }
    watch(&world, 24 * HOUR).await;
    assert_eq!(open_causes(&world).await, NONE);

    watch(&world, MINUTE).await;
    let alert = only_alert(&world, "status=open").await;
    assert_eq!([&alert["event"], &alert["severity"], &alert["connector_id"]], ["scan_stale", "warning", "entra"]);

    world.send(&estate()).await;
    assert_eq!(open_causes(&world).await, NONE);
}

async fn a_regular_connector_is_missed_after_two_intervals(world: World) {
    for _ in 0..4 {
        world.clock.advance(HOUR);
        world.send(&estate()).await;
    }
    watch(&world, 2 * HOUR).await;
    assert_eq!(open_causes(&world).await, NONE);

    watch(&world, MINUTE).await;

    assert_eq!(only_alert(&world, "event=scan_stale").await["tier"], "P1");
    assert_eq!(world.get("/connectors/entra/health").await["status"], "stale");
}

async fn a_declared_interval_wins_and_a_retired_connector_is_not_missed(world: World) {
    let schedule = async |body: &str| world.call("PUT", "/admin/connectors/entra/schedule", body.to_owned()).await;
    world.send(&estate()).await;
    schedule(r#"{"expected_interval_minutes": 10080}"#).await.success();
    watch(&world, 14 * 24 * HOUR).await;
    assert_eq!(open_causes(&world).await, NONE);
    watch(&world, MINUTE).await;
    assert_eq!(open_causes(&world).await, ["connector_silent"]);

    assert_eq!(schedule(r#"{"retired": true}"#).await.success()["status"], "retired");
    watch(&world, MINUTE).await;

    assert_eq!(open_causes(&world).await, NONE);
    assert_eq!(schedule(r#"{"expected_interval_minutes": 0}"#).await.status, 400);
}

async fn a_backlog_is_not_blamed_on_the_connector(world: World) {
    world.send(&estate()).await;
    world.clock.advance(30 * HOUR);
    queue_a_scan(&world).await;
    watch(&world, 15 * MINUTE).await;
    assert_eq!(open_causes(&world).await, NONE);

    watch(&world, MINUTE).await;
    assert_eq!(open_causes(&world).await, ["backlog"]);

    world.pass(Duration::ZERO).await;
    assert_eq!(open_causes(&world).await, NONE);
}

async fn a_stalled_job_is_noticed_while_it_holds_the_lease(world: World) {
    queue_a_scan(&world).await;
    world.clock.advance(HOUR);
    claim(&world, HOUR).await;
    watch(&world, Duration::ZERO).await;
    watch(&world, 10 * MINUTE).await;
    assert_eq!(open_causes(&world).await, NONE);

    watch(&world, MINUTE).await;
    assert_eq!(only_alert(&world, "event=job_stalled").await["tier"], "P1");
    assert_eq!(world.get("/status").await["revision"], 0);

    world.pass(HOUR).await;
    assert_eq!(open_causes(&world).await, NONE);
}

async fn a_dead_job_alerts_until_it_is_retried(world: World) {
    queue_a_scan(&world).await;
    for _ in 0..5 {
        claim(&world, MINUTE).await;
        world.clock.advance(2 * MINUTE);
    }
    world.pass(Duration::ZERO).await;
    watch(&world, MINUTE).await;
    assert_eq!(open_causes(&world).await, ["job_dead"]);
    let health = world.get("/connectors/entra/health").await;
    assert_eq!([&health["status"], &health["failureCount24h"]], [&json!("failed"), &json!(1)]);

    let job = world.items("/admin/jobs").await.remove(0);
    world.post(&format!("/admin/jobs/{}/retry", job["id"].as_str().unwrap()), json!({})).await;

    assert_eq!(open_causes(&world).await, NONE);
}

async fn monitors_side_by_side_raise_and_send_once(world: World) {
    let receiver = Receiver::answering(&[]).await;
    let (world, _) = receiver.register(&world, json!({"events": ["scan_stale"]})).await;
    world.send(&estate()).await;
    let revision = world.get("/status").await["revision"].clone();
    let processes: Vec<_> = (0..6).map(|_| world.restarted(|_| ())).collect();

    for hours in [0, 25, 4] {
        world.clock.advance(hours * HOUR);
        join_all(processes.iter().map(|process| watch(process, Duration::ZERO))).await;
    }

    only_alert(&world, "event=scan_stale").await;
    only_alert(&world, "event=daily_digest").await;
    assert_eq!(receiver.seen("notification"), ["raised", "escalated"]);
    assert_eq!(world.get("/status").await["revision"], revision);
}

async fn each_day_has_one_digest(world: World) {
    hold_a_scan(&world).await;
    watch(&world, HOUR).await;
    assert!(world.items("/alerts?event=daily_digest").await.is_empty());
    world.clock.advance(23 * HOUR);
    world.send(&Graph::of("tomorrow").node("resource", "late")).await;

    watch(&world, MINUTE).await;
    watch(&world, HOUR).await;

    let digest = only_alert(&world, "event=daily_digest").await;
    assert_eq!([&digest["tier"], &digest["status"]], ["P3", "resolved"]);
    assert_eq!(digest["reasons"][0], "syncs: 1 completed, 1 held, 0 failed");
    assert_eq!(digest["reasons"][2], "entities: 40 created, 0 removed");
}

async fn a_type_of_finding_is_news_only_once(world: World) {
    for scan in lab2::scans() {
        world.send_scan(scan).await;
    }
    for hours in [0, 24, 24] {
        watch(&world, hours * HOUR).await;
    }

    let finding = world.items("/findings").await.remove(0);
    let digests = world.items("/alerts?event=daily_digest").await;
    let names_it =
        digests.iter().map(|it| it["reasons"].to_string().contains(finding["finding_type"].as_str().unwrap()));
    assert_eq!(names_it.collect::<Vec<_>>(), [false, true]);
}
