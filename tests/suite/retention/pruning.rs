//! One prune: what it keeps, what it refuses afterwards, and what an auditor can still check.

use selvage_attestation::layout;
use selvage_audit::Archive;
use selvage_pipeline::{Role, TABLES, copy_store};
use selvage_storage_sqlite::SqliteStore;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::estate;
use crate::audit::{Export, signing, trusting};
use crate::harness::{Backend, Graph, HOUR, World};

on_both_stores!(
    answers_at_and_after_the_horizon_stay_and_earlier_ones_say_so,
    the_horizon_stays_behind_a_scan_that_waits,
    forgetting_takes_only_what_had_ended,
    a_record_verifies_from_its_checkpoint_through_purges_and_more_prunes,
);

/// Gives the revision at the end of each day.
async fn live(world: &World, days: std::ops::Range<usize>) -> Vec<u64> {
    let mut ends = Vec::new();
    for day in days {
        world.clock.advance(24 * HOUR);
        world.send(&estate(day)).await;
        ends.push(world.revision().await);
    }
    ends
}

async fn answers(world: &World, at: u64) -> Vec<Value> {
    let routes =
        ["/entities?status=all", "/authority-paths?status=all", "/findings?status=all", "/risks?", "/posture?"];
    let mut answers = vec![world.get(&format!("/entities/ledger/reachable-by?as_of={at}")).await];
    for route in routes {
        answers.push(world.get(&format!("{route}&as_of={at}")).await);
    }
    for finding in world.items(&format!("/findings?as_of={at}")).await {
        answers
            .push(world.get(&format!("/findings/{}/evidence-pack?as_of={at}", finding["id"].as_str().unwrap())).await);
    }
    answers
}

async fn refusal(world: &World, route: &str) -> String {
    let reply = world.call("GET", route, ()).await;
    assert_eq!(reply.status, 400, "{route}");
    reply.body["detail"].as_str().unwrap().to_owned()
}

async fn answers_at_and_after_the_horizon_stay_and_earlier_ones_say_so(world: World) {
    let ends = live(&world, 0..8).await;
    let (horizon, last) = (ends[4], ends[7]);
    let changes = format!("/changes?since={horizon}&until={last}");
    let before = (answers(&world, horizon).await, answers(&world, last).await, world.get(&changes).await);

    assert_eq!(world.with_role(Role::Read).await.call("POST", "/admin/prune", r#"{"before": "2"}"#).await.status, 403);
    let mut planned = world.prune(horizon, json!({"dry_run": true})).await;
    assert_eq!((world.revision().await, world.items("/entities?as_of=2").await.len()), (last, 20));
    let report = world.prune(horizon, json!({})).await;
    (planned["dry_run"], planned["revision"]) = (false.into(), (last + 1).into());
    assert_eq!(report, planned);
    assert_eq!([&report["horizon"], &report["revisions"], &report["scans"]], [horizon, horizon - 1, 5]);

    assert_eq!(before, (answers(&world, horizon).await, answers(&world, last).await, world.get(&changes).await));
    assert_eq!(world.items("/manifests").await.last().unwrap()["revision"], horizon);
    assert_eq!(world.items("/entities/counter/versions").await.len(), 4);
    assert_eq!(world.get("/changes").await["since"], horizon);
    for route in [format!("/entities?as_of={}", horizon - 1), "/changes?since=2026-05-02T12:00:00Z".to_owned()] {
        assert!(refusal(&world, &route).await.contains(&format!("history before revision {horizon}")));
    }
    assert_eq!(world.get("/syncs/s2/impact").await["pruned"], true);
    assert_eq!(world.call("POST", "/admin/syncs/s2/rollback", ()).await.status, 409);
    assert_eq!(world.prune(horizon, json!({})).await["revision"], Value::Null);
    assert!(
        world.prune(horizon + 1, json!({"dry_run": true})).await["row_versions"].as_u64()
            < report["row_versions"].as_u64()
    );
}

async fn the_horizon_stays_behind_a_scan_that_waits(world: World) {
    live(&world, 0..2).await;
    let held = world.send(&estate(1).without((1..9).map(|number| format!("job-{number}")))).await;
    world.send(&Graph::of("b").node("resource", "other")).await;

    let report = world.prune(1000, json!({})).await;
    assert_eq!(report["horizon"], held["revision"].as_u64().unwrap() - 1);
    assert_eq!(report["held_back_by"], "sync `s3`, which waits for review");
    assert_eq!(world.decide("approve", &held).await.success()["entities_removed"], 9);
    assert_eq!(world.decide("rollback", &held).await.success()["claims"]["restored"], 9);
}

async fn forgetting_takes_only_what_had_ended(world: World) {
    let ends = live(&world, 0..14).await;
    let standing = async || [world.items("/entities").await, world.paths().await, world.items("/findings").await];
    let (before, first) = (standing().await, world.items("/syncs").await.pop().unwrap());
    assert_eq!(world.source_ids("status=removed").await.len(), 12);

    world.prune(ends[11], json!({"forget_ended": true})).await;
    assert_eq!(standing().await, before);
    assert_eq!(world.source_ids("status=removed").await, ["job-10", "job-11"]);
    assert_eq!(
        (world.items("/findings?status=resolved").await.len(), world.routes("status=removed").await.len()),
        (2, 2)
    );
    assert_eq!(world.items("/syncs").await.len(), 11);

    // A scan that is forgotten is a new one, and too old to change anything.
    let again = estate(0).scan("s1", first["scanned_at"].as_str().unwrap().parse().unwrap());
    assert_eq!(world.send_scan(again).await["superseded"], true);
    // What was forgotten can come back, and a worker that has the graph in memory writes what a replay does.
    world.send(&estate(13).workload("job-0", "client")).await;
    assert_eq!(world.routes("workload=job-0").await, ["job-0 > client > ledger"]);
    Export::of(&world, json!({})).await.verified(&Default::default()).await;
}

async fn a_record_verifies_from_its_checkpoint_through_purges_and_more_prunes(world: World) {
    let (world, pins) = (signing(&world, &[1]), trusting(&[1]));
    world.set("safety", json!({"growth_limit": 4})).await;
    let ends = live(&world, 0..6).await;
    world.prune(ends[2], json!({})).await;
    world.set("safety", json!({"growth_limit": 5})).await;
    live(&world, 6..7).await;
    let report = Export::of(&world, json!({})).await.verified(&pins).await;
    assert_eq!(
        (report.horizon.unwrap().revision.0, report.replayed["sync"], report.replayed["prune"]),
        (ends[2], 4, 1)
    );
    assert_eq!(report.read_pruned_history.iter().map(|it| it.0).collect::<Vec<_>>(), [ends[3]]);
    for period in [json!({"to": ends[4].to_string()}), json!({"from": ends[4].to_string()})] {
        Export::of(&world, period).await.verified(&pins).await;
    }
    assert!(refusal(&world, "/admin/audit/export?from=1").await.contains("was pruned"));

    world.post("/admin/purge", json!({"entity_ids": [world.id("job-0").await]})).await;
    let ends = live(&world, 7..9).await;
    assert_eq!(Export::of(&world, json!({})).await.verified(&pins).await.replayed["sync"], 2);
    world.prune(ends[0], json!({"forget_ended": true})).await;
    assert!(Export::of(&world, json!({})).await.verified(&pins).await.purged_from_snapshot.is_empty());
}

#[tokio::test]
async fn a_pruned_record_cannot_be_changed_unseen_and_can_be_copied_and_archived() {
    let (world, pins) = (signing(&World::start(Backend::InMemory).await.unwrap(), &[1]), trusting(&[1]));
    let (ends, folders) = (live(&world, 0..3).await, [(); 2].map(|()| TempDir::new().unwrap()));
    let archive = async |number: usize| {
        let archive = Archive::open(folders[number].path().to_str().unwrap(), []).unwrap();
        archive.copy(&world.tenant, &(&world.service, &world.tenant)).await.unwrap().copied
    };
    archive(0).await;
    world.prune(ends[1], json!({})).await;
    assert_eq!([archive(0).await, archive(1).await, archive(1).await], [2, 5, 0]);

    let copy = SqliteStore::in_memory(TABLES).await.unwrap();
    copy_store(&*world.store, &copy).await.unwrap();
    let export = Export::of(&world.on_store(std::sync::Arc::new(copy)), json!({})).await;
    export.verified(&pins).await;
    export.replace_in(layout::CHECKPOINT_ROWS, "payroll", "pay-roll");
    let difference = export.difference(&pins).await;
    assert!(difference.contains("are not those that the checkpoint signed"), "{difference}");
    export.replace_in(layout::CHECKPOINT_ROWS, "pay-roll", "payroll");
    export.drop_files(&format!("{}000002", layout::CHECKPOINT_ROWS));
    assert!(export.difference(&pins).await.ends_with("are missing"));
    export.drop_files(layout::CHECKPOINT_FOLDER);
    export.difference(&pins).await;
}

/// The scan is cut into chunks that an old scan had too, and the sweep comes before it is queued.
#[tokio::test]
async fn a_scan_that_is_being_accepted_keeps_its_chunks_through_a_sweep() {
    let world = World::start(Backend::InMemory).await.unwrap();
    let large = Graph::of("large").incremental().node_with("resource", "notes", json!({"text": "a".repeat(900_000)}));
    world.send(&large).await;
    let horizon = live(&world, 0..2).await[1];
    let (sender, watched) = crate::harness::Watched::of(&world);

    let shut = watched.queue_gate.write().await;
    let sweeping = async {
        watched.until_waiting(1).await;
        assert_eq!(world.prune(horizon, json!({})).await["scans"], 2);
        drop(shut);
    };
    assert_eq!(tokio::join!(sender.send(&large), sweeping).0["status"], "completed");
}
