//! The safety laws, over random histories of scans, clock jumps and operators' actions.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use selvage_domain::{Claim, Edge};
use selvage_pipeline::TABLES;
use selvage_storage::{Page, Select};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::harness::{Backend, Graph, HOUR, World};

const CONNECTORS: [&str; 2] = ["a", "b"];

#[derive(Debug, Clone)]
enum Step {
    Scan {
        connector: usize,
        shape: Shape,
        then_roll_back: bool,
    },
    Pass {
        hours: u32,
    },
    /// On the sync that is this many from the newest.
    Decide {
        decision: &'static str,
        back: usize,
    },
    ConfirmRemoval,
    Purge,
}

#[derive(Debug, Clone)]
enum Shape {
    Partial { nodes_lost: Vec<usize>, edges_lost: Vec<usize>, tier: u8 },
    Empty,
    Repeated,
    Late,
    Rekeyed,
    Incremental { tier: u8 },
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let lost =
        || prop_oneof![3 => prop::collection::vec(0..30_usize, 0..3), 1 => prop::collection::vec(0..30_usize, 0..25)];
    let shape = prop_oneof![
        6 => (lost(), lost(), 0..3_u8).prop_map(|(nodes_lost, edges_lost, tier)| Shape::Partial { nodes_lost, edges_lost, tier }),
        3 => Just(Shape::Repeated),
        1 => Just(Shape::Empty),
        1 => Just(Shape::Late),
        1 => Just(Shape::Rekeyed),
        1 => (0..3_u8).prop_map(|tier| Shape::Incremental { tier }),
    ];
    let scan = (0..2_usize, shape, prop::bool::weighted(0.25));
    let decision = (prop::sample::select(&["approve", "reject", "rollback"][..]), 0..3_usize);
    let step = prop_oneof![
        10 => scan.prop_map(|(connector, shape, then_roll_back)| Step::Scan { connector, shape, then_roll_back }),
        2 => (1..100_u32).prop_map(|hours| Step::Pass { hours }),
        3 => decision.prop_map(|(decision, back)| Step::Decide { decision, back }),
        1 => Just(Step::ConfirmRemoval),
        1 => Just(Step::Purge),
    ];
    prop::collection::vec(step, 6..16)
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 200, ..Config::default() })]

    #[test]
    fn no_history_breaks_a_safety_law(steps in steps()) {
        tokio::runtime::Runtime::new().unwrap().block_on(live_through(steps));
    }
}

async fn live_through(steps: Vec<Step>) {
    let world = World::start(Backend::InMemory).await.unwrap();
    let mut last_sent = CONNECTORS.map(|connector| estate(connector, "test", 0));
    for graph in &last_sent {
        world.send(graph).await;
    }

    for step in steps {
        let before = State::of(&world).await;
        let mut purged = Vec::new();
        match step {
            Step::Scan { connector, shape, then_roll_back } => {
                let scan = shaped(&world, CONNECTORS[connector], shape, &mut last_sent[connector]);
                scan_lawfully(&world, scan, &before, then_roll_back).await;
            }
            Step::Pass { hours } => world.pass(hours * HOUR).await,
            Step::Decide { decision, back } => {
                let syncs = world.items("/syncs").await;
                let sync = &syncs[back.min(syncs.len() - 1)];
                let status = world.decide(decision, sync).await.status;
                assert!(status == 200 || status == 409, "{decision}: {status}");
                before.assert_others_untouched(&State::of(&world).await, &sync["connector_id"]);
            }
            Step::ConfirmRemoval => {
                for stale in world.items("/entities?status=stale").await.iter().take(1) {
                    world
                        .post(&format!("/admin/entities/{}/confirm-removal", stale["id"].as_str().unwrap()), json!({}))
                        .await;
                }
            }
            Step::Purge => {
                purged.extend(world.items("/entities?status=removed").await.iter().take(2).map(|it| it["id"].clone()));
                if !purged.is_empty() {
                    world.post("/admin/purge", json!({"entity_ids": purged})).await;
                }
            }
        }
        before.assert_nothing_deleted(&State::of(&world).await, &purged);
    }
    assert_eq!(world.get("/status").await["jobs_pending"], 0);
}

async fn scan_lawfully(world: &World, scan: Value, before: &State, then_roll_back: bool) {
    let sync = world.send_scan(scan).await;
    let after = State::of(world).await;
    before.assert_others_untouched(&after, &sync["connector_id"]);
    let is_untrusted =
        sync["metrics"]["quarantined"] == true || sync["status"] == "failed" || sync["superseded"] == true;
    if is_untrusted || sync["sync_mode"] == "incremental" {
        assert!(after.live_keys().is_superset(&before.live_keys()), "{} removed something", sync["sync_id"]);
        assert!(after.paths.is_superset(&before.paths), "{} closed a path", sync["sync_id"]);
    }

    // Ending an earlier scan's review lets overdue grace periods run out, which is the timer's doing and not this sync's.
    if then_roll_back && !before.is_under_review {
        world.decide("rollback", &sync).await.success();
        let restored = State::of(world).await;
        assert_eq!(restored.entities, before.entities);
        assert_eq!(restored.live_keys(), before.live_keys());
        assert_eq!(restored.paths, before.paths);
    }
}

/// Four workloads of the connector's own, and an identity that both connectors claim.
fn estate(connector: &str, system: &str, tier: u8) -> Graph {
    let graph =
        Graph::of(connector).system(system).node_with("identity", "shared", json!({"tier": tier, connector: true}));
    (0..4).fold(graph.grant("shared", &format!("{connector}-common")), |graph, index| {
        let [identity, workload, table] =
            ["identity", "workload", "table"].map(|kind| format!("{connector}-{kind}-{index}"));
        let graph = graph.node_with("identity", &identity, json!({"tier": tier})).grant(&identity, &table);
        graph.workload(&workload, &identity).edge(&workload, "USES", "shared")
    })
}

fn shaped(world: &World, connector: &str, shape: Shape, last_sent: &mut Graph) -> Value {
    let whole = estate(connector, "test", 0);
    *last_sent = match shape {
        Shape::Partial { nodes_lost, edges_lost, tier } => {
            let lost = nodes_lost.iter().filter_map(|&index| whole.nodes.get(index)?["nodeId"].as_str());
            let mut graph = estate(connector, "test", tier).without(lost);
            graph.edges.retain(|edge| edges_lost.iter().all(|&index| whole.edges.get(index) != Some(edge)));
            graph
        }
        Shape::Empty => Graph::of(connector),
        Shape::Repeated => last_sent.clone(),
        Shape::Late => return world.scan_of(&Graph::of(connector).field("scannedAt", "2026-01-01T00:00:00Z".into())),
        Shape::Rekeyed => estate(connector, "rekeyed", 0),
        Shape::Incremental { tier } => {
            Graph::of(connector).node_with("identity", "shared", json!({"tier": tier})).incremental()
        }
    };
    world.scan_of(last_sent)
}

struct State {
    /// Straight from the store, by key.
    claims: BTreeMap<String, Claim>,
    edges: BTreeMap<String, Edge>,
    /// What the API says of the live ones, by id.
    entities: BTreeMap<String, Value>,
    paths: BTreeSet<String>,
    is_under_review: bool,
}

impl State {
    async fn of(world: &World) -> Self {
        let id = |item: &Value| item["id"].as_str().unwrap().to_owned();
        let said = |it: &Value| (id(it), json!([it["source_id"], it["properties"], it["connector_owners"]]));
        Self {
            claims: rows(world, "claims").await,
            edges: rows(world, "edges").await,
            entities: world.items("/entities?limit=1000").await.iter().map(said).collect(),
            paths: world.items("/authority-paths?limit=1000").await.iter().map(id).collect(),
            is_under_review: world.get("/status").await["waiting_for_review"] != json!([]),
        }
    }

    fn live_keys(&self) -> BTreeSet<&String> {
        let claims = self.claims.iter().filter(|(_, claim)| claim.is_live()).map(|(key, _)| key);
        claims.chain(self.edges.iter().filter(|(_, edge)| edge.is_live()).map(|(key, _)| key)).collect()
    }

    fn assert_others_untouched(&self, after: &Self, connector: &Value) {
        let others = |state: &Self| {
            let claims: Vec<_> =
                state.claims.values().filter(|it| it.connector_id.as_str() != connector).cloned().collect();
            let edges: Vec<_> =
                state.edges.values().filter(|it| it.connector_id.as_str() != connector).cloned().collect();
            (claims, edges)
        };
        assert_eq!(others(after), others(self));
    }

    fn assert_nothing_deleted(&self, after: &Self, purged: &[Value]) {
        for (key, claim) in &self.claims {
            assert_eq!(after.claims.contains_key(key), !purged.contains(&json!(claim.entity_id)), "claim {key}");
        }
        for (key, edge) in &self.edges {
            assert!(
                after.edges.contains_key(key) || edge.ends().iter().any(|end| purged.contains(&json!(end))),
                "edge {key}"
            );
        }
    }
}

async fn rows<T: DeserializeOwned>(world: &World, table: &str) -> BTreeMap<String, T> {
    let table = TABLES.iter().find(|candidate| candidate.name == table).unwrap();
    let head = world.store.head(&world.tenant).await.unwrap();
    let rows = world.store.rows(&world.tenant, table, head, &Select::All, &Page::first(10_000)).await.unwrap();
    rows.into_iter().map(|row| (row.key, serde_json::from_str(&row.body).unwrap())).collect()
}
