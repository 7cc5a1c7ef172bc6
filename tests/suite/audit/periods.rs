//! An export of one period, which starts from a snapshot, and what a purge does to it.

use std::fs;

use selvage_attestation::layout;
use selvage_audit::Verdict;
use selvage_domain::Revision;
use serde_json::json;

use super::{Export, estate, eventful_history, load_lab_2, signing, trusting};
use crate::harness::{Backend, HOUR, World};

on_both_stores!(a_period_verifies_wherever_it_starts, a_purge_is_reported_as_a_purge);

async fn a_period_verifies_wherever_it_starts(world: World) {
    let world = signing(&world, &[1]);
    load_lab_2(&world).await;
    let start = world.service.head(&world.tenant).await.unwrap().0;
    eventful_history(&world).await;
    let head = world.service.head(&world.tenant).await.unwrap().0;
    for from in start..=head {
        let export = Export::of(&world, json!({"from": from.to_string()})).await;
        let report = export.verified(&trusting(&[1])).await;
        assert_eq!(report.replayed.values().sum::<u64>(), head - from + 1);
    }
}

#[tokio::test]
async fn a_period_by_time_holds_only_its_own_runs_and_scans() {
    let world = signing(&World::start(Backend::InMemory).await.unwrap(), &[1]);
    let mut times = Vec::new();
    for resources in 1..=3 {
        world.send(&estate().many("resource", resources)).await;
        times.push(world.clock.now());
        world.pass(HOUR).await;
    }
    let export = Export::of(&world, json!({"from": times[1], "to": times[1]})).await;
    let report = export.verified(&trusting(&[1])).await;
    assert_eq!((report.from, report.head.unwrap().revision), (Some(Revision(3)), Revision(4)));
    assert_eq!(export.files().iter().filter(|name| name.starts_with("payloads/")).count(), 1);
    assert_eq!(world.call("GET", "/admin/audit/export?from=5&to=4", ()).await.status, 404);
}

#[tokio::test]
async fn a_snapshot_must_be_what_the_earlier_runs_wrote() {
    let world = signing(&World::start(Backend::InMemory).await.unwrap(), &[1]);
    world.send(&estate()).await;
    world.send(&estate()).await;
    let export = Export::of(&world, json!({"from": "3"})).await;
    let path = export.path(&layout::snapshot(Revision(1), 0));
    let rows = fs::read_to_string(&path).unwrap();
    let without_edges: String = rows.split_inclusive('\n').filter(|row| !row.contains("RUNS_AS")).collect();

    for (forged, problem) in
        [(rows.replace("RUNS_AS", "USES"), "are not those that the run wrote"), (without_edges, "are missing")]
    {
        fs::write(&path, forged).unwrap();
        export.sign_index_again(|_| {});
        let difference = export.difference(&trusting(&[1])).await;
        assert!(difference.starts_with("snapshot/000000000001-*: ") && difference.ends_with(problem), "{difference}");
    }
}

async fn a_purge_is_reported_as_a_purge(world: World) {
    let world = signing(&world, &[1]);
    world.send(&estate()).await;
    world.send(&estate().without(["identity-9"])).await;
    world.pass(49 * HOUR).await;
    let removed = world.items("/entities?status=removed").await.remove(0);
    let purge = world.post("/admin/purge", json!({"entity_ids": [removed["id"]]})).await["revision"].as_u64().unwrap();
    world.pass(HOUR).await;
    let after = world.send(&estate()).await["revision"].to_string();

    let whole = Export::whole(&world).await.verified(&trusting(&[1])).await;
    assert_eq!((whole.purges, whole.replayed["erase"]), (vec![Revision(purge)], 1));

    let since = Export::of(&world, json!({"from": after})).await.verified(&trusting(&[1])).await;
    assert!(since.purged_from_snapshot.contains(&"entities".to_owned()));

    let across = Export::of(&world, json!({"from": "3", "to": "4"})).await.report(&trusting(&[1])).await;
    assert_eq!(across.result, Verdict::Purged);
    assert!(across.difference.unwrap().problem.ends_with(&format!("revision {purge} purged rows from it")));
}
