//! Which failures use up a job's attempts, and what happens when they are gone.

use std::sync::Arc;

use selvage_storage::{ClaimRequest, StoreError};
use serde_json::{Value, json};

use super::faulty::Faulty;
use super::history::{LEASE, QUEUES, estate};
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    an_outage_costs_a_job_no_attempt,
    a_poison_job_is_dead_lettered_and_can_be_retried,
    a_job_that_kills_its_workers_is_dead_lettered_and_can_be_retried,
);

async fn an_outage_costs_a_job_no_attempt(world: World) {
    let worker = failing_on_a_queued_scan(&world, StoreError::Unavailable("down".to_owned())).await;

    for _ in 0..10 {
        let error = worker.service.run_due_jobs(&world.tenant).await.unwrap_err();
        assert_eq!(error.to_string(), "the store is unavailable: down");
    }

    let job = only_job(&world).await;
    assert_eq!(json!([job["status"], job["attempts"]]), json!(["waiting", 0]));
    world.pass(HOUR).await;
    assert_eq!((world.paths().await.len(), world.items("/alerts").await.len()), (2, 0));
}

async fn a_poison_job_is_dead_lettered_and_can_be_retried(world: World) {
    let worker = failing_on_a_queued_scan(&world, StoreError::Corrupt("a bad block".to_owned())).await;

    for _ in 0..5 {
        assert_eq!(only_job(&world).await["status"], "waiting");
        worker.pass(HOUR).await;
    }

    assert_dead_then_retry(&world, "a bad block").await;
}

async fn a_job_that_kills_its_workers_is_dead_lettered_and_can_be_retried(world: World) {
    world.post("/ingest/normalized-graph", world.scan_of(&estate(2))).await;

    for _ in 0..5 {
        let (tenant, now) = (Some(world.tenant.clone()), world.clock.now());
        world.store.claim(&ClaimRequest { queues: QUEUES.into(), tenant, now, lease: LEASE }).await.unwrap().unwrap();
        world.clock.advance(LEASE);
    }
    world.pass(HOUR).await;

    assert_dead_then_retry(&world, "its worker died").await;
}

async fn failing_on_a_queued_scan(world: &World, failure: StoreError) -> World {
    world.post("/ingest/normalized-graph", world.scan_of(&estate(2))).await;
    let faulty = Arc::new(Faulty::new(world.clone(), None));
    faulty.fail_scans_with(Some(failure));
    faulty.process()
}

async fn assert_dead_then_retry(world: &World, cause: &str) {
    let (job, sync) = (only_job(world).await, world.get("/syncs/s1").await);
    assert_eq!(json!([job["status"], sync["status"]]), json!(["dead", "failed"]));
    assert!(sync["error"].as_str().unwrap().contains(cause), "{sync:#}");
    let alert = async || world.items("/alerts?event=job_dead_lettered").await.into_iter().next().unwrap();
    assert_eq!(json!([alert().await["status"], alert().await["sync_id"]]), json!(["open", "s1"]));
    assert_eq!(world.send(&Graph::of("b").node("resource", "other")).await["status"], "completed");

    world.post(&format!("/admin/jobs/{}/retry", job["id"].as_str().unwrap()), json!({})).await;

    assert_eq!(world.get("/syncs/s1").await["status"], "completed");
    assert_eq!((world.paths().await.len(), &alert().await["status"]), (2, &json!("resolved")));
}

async fn only_job(world: &World) -> Value {
    let [job] = world.items("/admin/jobs").await.try_into().unwrap();
    job
}
