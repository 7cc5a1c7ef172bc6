//! A process with nothing in memory goes on from the saved indexes, and they change no result.

use fastrand::Rng;
use selvage_connectors::Input;
use selvage_estate::{ManagedPolicies, Options};
use selvage_rows::stitch_indexes::{IndexPart, SavedIndexes};
use selvage_rows::stored::{Snapshot, Stored};
use selvage_storage::{Effect, Expect, Page, Record, Row, Select};
use serde_json::{Value, json};

use super::{entra, oauth_client, replay_of};
use crate::harness::{Backend, Graph, HOUR, Watched, World};

on_both_stores!(
    a_new_process_does_not_read_the_paths_that_a_change_leaves_alone,
    indexes_that_are_behind_are_caught_up,
    indexes_that_are_damaged_are_replaced,
    indexes_from_before_the_horizon_are_not_used,
    a_replay_finds_forged_indexes_out_and_a_full_rescan_mends_them,
    a_purge_takes_the_indexes_with_it,
    indexes_of_several_parts_come_back_and_leave_no_part_behind,
);

const WORKLOADS: usize = 20;
const HOLDERS: usize = 50;

/// Each workload has a route to each holder, so the routes far outnumber the rest.
fn estate() -> Graph {
    let graph = Graph::of("a").node("identity", "hub").node("identity", "own").many("resource", 400);
    let graph = graph.node_with("resource", "pay", json!({"sensitivity": "restricted"})).grant("own", "pay");
    let graph = (0..WORKLOADS).fold(graph, |graph, number| graph.workload(&format!("job-{number}"), "hub"));
    (0..HOLDERS).map(|number| format!("holder-{number}")).fold(graph, |graph, holder| {
        graph.node("identity", &holder).edge("hub", "MEMBER_OF", &holder).grant(&holder, "resource-0")
    })
}

fn one_more(name: &str) -> Graph {
    Graph::of(name).reference("identity", "own").workload(name, "own")
}

impl World {
    async fn snapshot(&self) -> Snapshot {
        Snapshot::new(self.store.clone(), self.tenant.clone(), self.store.head(&self.tenant).await.unwrap())
    }

    async fn index_parts(&self) -> Vec<Record> {
        self.store.records(&self.tenant, IndexPart::TABLE, &Select::All, &Page::first(100)).await.unwrap()
    }

    async fn discard_indexes(&self) {
        SavedIndexes::discard(&self.snapshot().await).await.unwrap();
    }

    async fn last_replay(&self) -> Value {
        replay_of(self, &self.get("/stitch-runs?limit=1").await["items"][0]).await["result"].clone()
    }

    /// Through a new process. Gives whether that spared itself the stored routes.
    async fn resumes_to_add(&self, name: &str) -> bool {
        let entities = self.get("/posture").await["entities"].as_u64().unwrap() as usize;
        let (restarted, store) = Watched::of(self);
        let sync = restarted.send(&one_more(name)).await;
        let has_resumed = store.rows_read() < entities + estate().edges.len() + WORKLOADS * HOLDERS;
        assert_eq!(sync["metrics"]["authority_paths_created"], 1);
        assert_eq!(self.last_replay().await, "match");
        has_resumed
    }
}

async fn a_new_process_does_not_read_the_paths_that_a_change_leaves_alone(world: World) {
    world.send(&estate()).await;
    assert!(world.resumes_to_add("first").await);
    world.discard_indexes().await;
    assert!(!world.resumes_to_add("second").await);
    assert!(world.resumes_to_add("third").await);
}

async fn indexes_that_are_behind_are_caught_up(world: World) {
    world.send(&estate()).await;
    let mut saved = vec![world.index_parts().await];
    for number in 0..12 {
        assert!(world.resumes_to_add(&format!("more-{number}")).await);
        saved.push(world.index_parts().await);
    }
    saved.dedup();
    assert!((2..8).contains(&saved.len()), "saved {} times", saved.len());
}

async fn indexes_that_are_damaged_are_replaced(world: World) {
    world.send(&estate()).await;
    let damages: [fn(&mut Value); 5] = [
        |part| *part = json!("something else"),
        |part| part["packed"] = json!("not Base64"),
        |part| part["packed"] = json!(part["packed"].as_str().unwrap()[..400]),
        |part| part["label"]["basis"] = json!("0".repeat(64)),
        |part| part["label"]["revision"] = json!(1000),
    ];
    for (number, damage) in damages.into_iter().enumerate() {
        for Record { key, body, .. } in world.index_parts().await {
            let mut part = serde_json::from_str(&body).unwrap();
            damage(&mut part);
            let row = Row { key, index_values: Vec::new(), body: part.to_string() };
            world.store.commit(&world.tenant, &[Effect::Put(IndexPart::TABLE, row, Expect::Anything)]).await.unwrap();
        }
        assert!(!world.resumes_to_add(&format!("more-{number}")).await, "damage {number}");
    }
    assert!(world.resumes_to_add("last").await);
}

async fn indexes_from_before_the_horizon_are_not_used(world: World) {
    world.send(&estate()).await;
    let saved = world.index_parts().await;
    assert!(world.resumes_to_add("first").await);
    assert_eq!(world.index_parts().await, saved);
    world.prune(world.snapshot().await.revision.0, json!({})).await;
    assert!(!world.resumes_to_add("second").await);
    assert!(world.resumes_to_add("third").await);
}

async fn a_replay_finds_forged_indexes_out_and_a_full_rescan_mends_them(world: World) {
    world.send(&estate()).await;
    let snapshot = world.snapshot().await;
    let saved = SavedIndexes::load(&snapshot, "findings").await.unwrap().unwrap();
    let (label, mut forged) = (saved.label, saved.unpack::<Value>().unwrap());
    forged["sensitive_paths"] = json!(77);
    SavedIndexes::pack("findings", label, &forged).unwrap().save(&snapshot).await.unwrap();
    let on_paper = async || world.post("/what-if", json!({"remove": [{"entity": "hub"}]})).await;
    assert_eq!(on_paper().await["sensitive_paths_before"], 77);
    world.restarted(|_| ()).send(&one_more("first")).await;
    assert_eq!(world.last_replay().await, "differs");

    world.post("/admin/stitch-runs", json!({"mode": "full_rescan"})).await;
    assert_eq!(on_paper().await["sensitive_paths_before"], 1);
    assert_eq!(world.get("/posture").await["sensitive_paths"], 1);
}

async fn a_purge_takes_the_indexes_with_it(world: World) {
    let principals = entra(&["sp"]).many("identity", 12);
    world.send(&principals).await;
    world.send(&oauth_client("sp-app").grant("client", "hr")).await;
    world.send(&principals.without(["sp"])).await;
    world.call("POST", "/admin/entities/sp/confirm-removal", ()).await;
    let id = world.id("sp").await;
    let has_it = async || {
        let saved = SavedIndexes::load(&world.snapshot().await, "paths").await.unwrap();
        saved.is_some_and(|saved| saved.unpack::<Value>().unwrap().to_string().contains(&id))
    };
    assert!(has_it().await);
    let without_stitching = world.restarted(|config| config.debounce = HOUR);
    without_stitching.post("/admin/purge", json!({"entity_ids": [id]})).await;
    assert!(!has_it().await);
}

async fn indexes_of_several_parts_come_back_and_leave_no_part_behind(world: World) {
    world.send(&one_more("first")).await;
    let (snapshot, rng) = (world.snapshot().await, &mut Rng::with_seed(1));
    let label = SavedIndexes::load(&snapshot, "paths").await.unwrap().unwrap().label;
    for (length, parts) in [(300_000, 3), (10, 1)] {
        let numbers = Vec::from_iter((0..length).map(|_| rng.u64(..)));
        SavedIndexes::pack("paths", label, &numbers).unwrap().save(&snapshot).await.unwrap();
        let saved = SavedIndexes::load(&snapshot, "paths").await.unwrap().unwrap();
        assert!(saved.unpack::<Vec<u64>>().unwrap() == numbers);
        assert_eq!(world.index_parts().await.iter().filter(|part| part.key.starts_with("paths/")).count(), parts);
    }
}

/// As when a backup that was taken table by table is restored, and the tenant's history then goes another way.
#[tokio::test]
async fn indexes_of_another_history_are_not_used() {
    let (lost, world) =
        (World::start(Backend::InMemory).await.unwrap(), World::start(Backend::InMemory).await.unwrap());
    lost.send(&estate().without_edge("job-0", "hub")).await;
    world.send(&estate()).await;
    for name in ["paths", "findings"] {
        let saved = SavedIndexes::load(&lost.snapshot().await, name).await.unwrap().unwrap();
        saved.save(&world.snapshot().await).await.unwrap();
    }
    assert!(!world.resumes_to_add("first").await);
}

/// Each round sends one connector's scan with a few of its edges left out, and any that it lacked before back.
#[tokio::test]
async fn a_company_s_answers_and_rows_are_the_same_with_indexes_and_without() {
    let options = Options { roles: 30, subscriptions: 1, ..Options::new(5, 2) };
    let estate = selvage_estate::generate(&options, &ManagedPolicies::stand_ins()).unwrap();
    let files = Vec::from_iter(estate.files().map(|(name, bytes)| Input::new(name, bytes)));
    let (world, rng) = (World::start(Backend::InMemory).await.unwrap(), &mut Rng::with_seed(20));
    world.import(&files).await;
    let mut scans = world.scans_of(&files);
    scans.retain(|scan| scan["edges"].as_array().is_some_and(|edges| edges.len() > 100));
    let mut changed = [0, 0];
    for round in 0..6 {
        let mut scan = rng.choice(&scans).unwrap().clone();
        world.clock.advance(HOUR);
        (scan["syncId"], scan["scannedAt"]) = (json!(format!("round-{round}")), json!(world.clock.now()));
        scan["edges"].as_array_mut().unwrap().retain(|_| rng.usize(..25) > 0);
        let finding = rng.choice(world.items("/findings").await).unwrap();
        let questions = [
            ("/ingest/normalized-graph?dry_run=true", scan.clone()),
            ("/check", json!({"scans": [{"name": "scan", "scan": scan}]})),
            ("/what-if", json!({"remove": [{"entity": finding["entity_id"]}]})),
        ];
        let (path, question) = &questions[round % 3];
        let ask = async || {
            let mut answer = world.post(path, question.clone()).await;
            (answer["request_id"], answer["traceparent"]) = Default::default();
            answer
        };
        let resumed = ask().await;
        let (snapshot, mut saved) = (world.snapshot().await, Vec::new());
        for name in ["paths", "findings"] {
            saved.push(SavedIndexes::load(&snapshot, name).await.unwrap().unwrap());
        }
        world.discard_indexes().await;
        assert_eq!(resumed, ask().await, "round {round}");
        for indexes in saved {
            indexes.save(&snapshot).await.unwrap();
        }

        world.restarted(|_| ()).send_scan(scan).await;
        assert_eq!(world.last_replay().await, "match", "round {round}");
        let metrics = &world.get("/stitch-runs?limit=1").await["items"][0]["metrics"];
        changed[0] += metrics["paths"]["closed"].as_u64().unwrap();
        changed[1] += metrics["findings"]["resolved"].as_u64().unwrap();
    }
    assert!(changed.iter().all(|&count| count > 0), "{changed:?}");
}
