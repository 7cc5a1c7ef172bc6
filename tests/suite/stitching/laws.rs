//! What holds for every estate, through the real pipeline.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::strategy::ValueTree as _;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::estates::{CONNECTORS, Estate, THROWS, Wishes, estates, wishes};
use super::{EMAIL, NONE, OAUTH, OIDC, TRUST, conclusions, disagreements, each, list, naive, queue, replay_of, text};
use crate::harness::{Backend, HOUR, World};

#[derive(Debug, Clone)]
enum Change {
    /// Throws some of a connector's dice again. One that is not awaited shares a stitch run with the next change.
    Rescan {
        connector: usize,
        throws: Vec<(usize, u8)>,
        awaited: bool,
    },
    Settings(Wishes),
    Pass {
        hours: u32,
    },
    /// On the newest sync.
    Decide(&'static str),
    Force,
}

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let throws = prop::collection::vec((0..THROWS, any::<u8>()), 0..14);
    let change = prop_oneof![
        10 => (0..CONNECTORS, throws, prop::bool::weighted(0.7))
            .prop_map(|(connector, throws, awaited)| Change::Rescan { connector, throws, awaited }),
        2 => wishes().prop_map(Change::Settings),
        2 => (20..80_u32).prop_map(|hours| Change::Pass { hours }),
        2 => prop::sample::select(&["approve", "rollback"][..]).prop_map(Change::Decide),
        1 => Just(Change::Force),
    ];
    prop::collection::vec(change, 6..12)
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(4), failure_persistence: None, max_shrink_iters: 30, ..Config::default() })]

    #[test]
    fn any_order_of_connectors_gives_the_same_result(
        estate in estates(),
        wishes in wishes(),
        order in Just(Vec::from_iter(0..CONNECTORS)).prop_shuffle(),
    ) {
        block_on(order_is_irrelevant(&estate, &wishes, &order));
    }

    #[test]
    fn incremental_equals_full_after_any_changes(estate in estates(), changes in changes()) {
        block_on(history_is_irrelevant(estate, &changes));
    }
}

/// The laws would hold of estates in which nothing ever met.
#[tokio::test]
async fn generated_estates_link_by_every_kind_of_key_and_collide() {
    let (mut runner, mut seen) = (TestRunner::deterministic(), BTreeSet::new());
    for _ in 0..4 {
        let (estate, wishes) = (estates(), wishes()).new_tree(&mut runner).unwrap().current();
        let world = fresh().await;
        for connector in 0..CONNECTORS {
            world.send(&estate.view(connector)).await;
        }
        world.set("correlation", settings_for(&world, &wishes).await).await;
        for (path, field) in
            [("/correlations", "rule_id"), ("/review-queue", "cause"), ("/authority-paths", "assurance")]
        {
            seen.extend(each(&world.items(path).await, field).into_iter().map(str::to_owned));
        }
    }
    let links =
        [OIDC, OAUTH, TRUST, EMAIL, "connection-endpoint-bridge", "manual", "configured", "conditional", "inferred"];
    for wanted in links.into_iter().chain(["lost_collision", "ambiguous", "blocked", "blocked_class"]) {
        assert!(seen.contains(wanted), "no {wanted} in {seen:?}");
    }
}

async fn order_is_irrelevant(estate: &Estate, wishes: &Wishes, order: &[usize]) {
    let [reference, plain, governed] = [fresh().await, fresh().await, fresh().await];
    let scans = Vec::from_iter((0..CONNECTORS).map(|connector| reference.scan_of(&estate.view(connector))));
    for scan in &scans {
        queue(&reference, scan.clone()).await;
    }
    reference.pass(HOUR).await;
    check_laws(&reference).await;
    for &connector in order {
        plain.send_scan(scans[connector].clone()).await;
    }
    assert_eq!(disagreements(&conclusions(&reference).await, &conclusions(&plain).await), NONE);

    // The settings name only what the first three connectors brought, so that the last two arrive under them.
    let (early, late) = order.split_at(3);
    for &connector in early.iter().rev() {
        queue(&governed, scans[connector].clone()).await;
    }
    governed.pass(HOUR).await;
    let settings = settings_for(&governed, wishes).await;
    governed.set("correlation", settings.clone()).await;
    for &connector in late {
        governed.send_scan(scans[connector].clone()).await;
    }
    reference.set("correlation", settings).await;
    assert_eq!(disagreements(&conclusions(&reference).await, &conclusions(&governed).await), NONE);
    check_laws(&governed).await;
}

async fn history_is_irrelevant(mut estate: Estate, changes: &[Change]) {
    let [warm, cold] = [fresh().await, fresh().await];
    let first_scans =
        (0..CONNECTORS).map(|connector| Change::Rescan { connector, throws: Vec::new(), awaited: connector > 2 });
    for change in first_scans.chain(changes.iter().cloned()).chain([Change::Pass { hours: 0 }]) {
        apply(&warm, &mut estate, &change).await;
        apply(&cold.restarted(|_| ()), &mut estate, &change).await;
        if !matches!(change, Change::Rescan { awaited: false, .. }) {
            assert_eq!(disagreements(&conclusions(&warm).await, &conclusions(&cold).await), NONE, "after {change:?}");
        }
    }
    check_laws(&warm).await;

    let incremental = conclusions(&warm).await;
    assert_eq!(warm.post("/admin/stitch-runs", json!({"mode": "full_rescan"})).await["status"], "completed");
    assert_eq!(disagreements(&incremental, &conclusions(&warm).await), NONE);
    // A replay is cold, so this compares every row that each warm run wrote with what a full load would write.
    for run in warm.items("/stitch-runs").await {
        let replay = replay_of(&warm, &run).await;
        assert_eq!(replay["result"], "match", "{replay:#}");
    }
}

async fn apply(world: &World, estate: &mut Estate, change: &Change) {
    match change {
        Change::Rescan { connector, throws, awaited } => {
            throws.iter().for_each(|&(at, throw)| estate.0[*connector][at] = throw);
            queue(world, world.scan_of(&estate.view(*connector))).await;
            if !awaited {
                return;
            }
        }
        Change::Settings(wishes) => _ = world.set("correlation", settings_for(world, wishes).await).await,
        Change::Pass { hours } => world.clock.advance(HOUR * *hours),
        Change::Decide(decision) => {
            let reply = world.decide(decision, &world.get("/syncs?limit=1").await["items"][0]).await;
            assert!(!reply.status.is_server_error(), "{reply:?}");
        }
        Change::Force => _ = world.post("/admin/stitch-runs", json!({"force": true})).await,
    }
    world.service.run_due_jobs(&world.tenant).await.unwrap();
}

/// The paths are those of a naive search, and no class holds a blocked pair.
async fn check_laws(world: &World) {
    assert_eq!(disagreements(&naive::paths(world).await, &naive::stored_paths(world).await), NONE);

    let entities = world.items("/entities?limit=1000").await;
    let class_of = |id: &Value| entities.iter().find(|it| it["id"] == *id)?["canonical_identity_id"].as_str();
    for pair in list(&world.get(&format!("/admin/tenants/{}/correlation-settings", world.tenant)).await["blocklist"]) {
        let (a, b) = (class_of(&pair["entity_a"]), class_of(&pair["entity_b"]));
        assert!(a.is_none() || a != b, "{pair} share a class");
    }
}

/// Every other blocked pair is taken from one class, since a pair picked at random is seldom linked.
async fn settings_for(world: &World, wishes: &Wishes) -> Value {
    let identities = world.items("/entities?entity_type=identity").await;
    let mut settings = wishes.settings(&each(&identities, "id"));
    let manual = settings["manual_links"].to_string();
    let members = identities
        .iter()
        .filter(|it| it["canonical_identity_id"].is_string() && it["canonical_identity_id"] != it["id"]);
    let members = members.filter(|it| !manual.contains(text(&it["id"])));
    for (pair, member) in settings["blocklist"].as_array_mut().unwrap().iter_mut().step_by(2).zip(members.step_by(2)) {
        *pair = json!({"entity_a": member["id"], "entity_b": member["canonical_identity_id"]});
    }
    settings
}

/// The stitch breaker is off, since a halted run leaves the links as they were.
async fn fresh() -> World {
    let world = World::start(Backend::InMemory).await.unwrap();
    world.set("safety", json!({"stitch_threshold": 1.0})).await;
    world
}

fn block_on(test: impl Future<Output = ()>) {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(test);
}
