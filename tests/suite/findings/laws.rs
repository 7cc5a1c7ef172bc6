//! What holds for any estate and any history.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::text;
use crate::harness::{Backend, Graph, World};

const ACCOUNT: &str = "111122223333";

/// Which variant each node has, and whether each possible edge is there.
#[derive(Debug, Clone)]
struct Shape(Vec<bool>);

fn shapes() -> impl Strategy<Value = Vec<Shape>> {
    let flips = prop::collection::vec(prop::collection::vec(0..64_usize, 1..5), 3);
    (prop::collection::vec(any::<bool>(), 64), flips).prop_map(|(mut bits, flips)| {
        let next = |flips: Vec<usize>| {
            flips.into_iter().for_each(|index| bits[index] ^= true);
            Shape(bits.clone())
        };
        flips.into_iter().map(next).collect()
    })
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(6), failure_persistence: None, max_shrink_iters: 50, ..Config::default() })]

    #[test]
    fn a_what_if_equals_really_making_the_change(shapes in shapes(), choice in any::<prop::sample::Index>(), whole in any::<bool>()) {
        tokio::runtime::Runtime::new().unwrap().block_on(try_then_make(shapes[0].graph(), choice, whole));
    }

    #[test]
    fn each_risk_s_fix_closes_its_findings(shapes in shapes()) {
        tokio::runtime::Runtime::new().unwrap().block_on(async {
            let world = World::start(Backend::InMemory).await.unwrap();
            make(&world, &shapes[0].graph()).await;
            world.try_every_fix().await;
        });
    }

    #[test]
    fn history_reads_as_it_stood_and_replays_cold(shapes in shapes()) {
        tokio::runtime::Runtime::new().unwrap().block_on(live_through(shapes));
    }
}

impl Shape {
    fn graph(&self) -> Graph {
        let mut bits = self.0.iter().copied();
        let mut pick = |a: Value, b: Value| if bits.next().unwrap() { a } else { b };
        let place = |arn, sensitivity: Value| json!({"arn": arn, "account_id": ACCOUNT, "sensitivity": sensitivity});
        let denial = json!({"Statement": [{"Effect": "Deny", "Action": "*", "Resource": "arn:aws:s3:::pay*"}]});
        let graph = (Graph::of("a")
            .node("workload", "w0")
            .node("workload", "w1")
            .node("role", "r0")
            .node("role", "r1"))
        .node_with("identity", "i0", pick(json!({"owners_reported": true}), json!({})))
        .node_with("identity", "i1", pick(json!({"deny_policy": denial}), json!({})))
        .node_with("owner", "o", json!({"enabled": pick(true.into(), false.into())}))
        .node_with("connection", "c", json!({"endpoint_uri": pick("https://a.test".into(), "https://b.test".into())}))
        .node_with("permission", "p0", json!({"actions": [pick("*".into(), "ec2:*".into())]}))
        .node_with("permission", "p1", json!({"actions": ["s3:GetObject"], "admin": pick(true.into(), false.into())}))
        .node_with("resource", "d0", place("*", Value::Null))
        .node_with("resource", "d1", place("arn:aws:s3:::pay", pick("restricted".into(), Value::Null)))
        .node_with("resource", "d2", place("arn:aws:s3:::pay/*", pick("confidential".into(), Value::Null)))
        .node_with("resource", "d3", json!({"endpoint_uri": pick("https://a.test/x".into(), Value::Null)}));
        let layers: [(&[_], _, &[_]); 7] = [
            (&["w0", "w1"], "RUNS_AS", &["i0", "i1"]),
            (&["i0", "i1"], "TRUSTED_BY", &["i0", "i1"]),
            (&["w0", "i1"], "USES", &["c"]),
            (&["w1", "i0"], "OWNED_BY", &["o"]),
            (&["i0", "i1"], "HAS_ROLE", &["r0", "r1"]),
            (&["r0", "r1"], "GRANTS", &["p0", "p1"]),
            (&["p0", "p1"], "APPLIES_TO", &["d0", "d1", "d2"]),
        ];
        let edges = layers.into_iter().flat_map(|(from, kind, to)| iproduct!(from, [kind], to));
        // Two chances each, so that most estates have paths.
        let present = edges.filter(|(from, _, to)| from != to).zip(bits.tuples()).filter(|(_, (a, b))| a | b);
        present.fold(graph, |graph, ((from, kind, to), _)| graph.edge(from, kind, to))
    }
}

/// Applies the graph in full, whatever the guards make of it.
async fn make(world: &World, graph: &Graph) {
    let sync = world.send(graph).await;
    if sync["review"]["state"] == "waiting" {
        world.decide("approve", &sync).await.success();
    }
}

fn ids(items: &[Value]) -> BTreeSet<String> {
    items.iter().map(|item| text(&item["id"]).to_owned()).collect()
}

async fn try_then_make(graph: Graph, choice: prop::sample::Index, whole: bool) {
    let world = World::start(Backend::InMemory).await.unwrap();
    make(&world, &graph).await;
    let edge = choice.get(&graph.edges);
    let (from, to) = (text(&edge["sourceNodeId"]), text(&edge["targetNodeId"]));
    let (cut, changed) = match whole {
        true => (json!({"entity": to}), graph.without([to])),
        false => (json!({"edge": {"from": from, "to": to}}), graph.without_edge(from, to)),
    };
    let answer = world.post("/what-if", json!({"remove": [cut]})).await;
    let before = [world.paths().await, world.items("/findings").await];
    make(&world, &changed).await;
    make(&world, &changed).await;
    let after = [world.paths().await, world.items("/findings").await];

    for (kind, before, after) in
        itertools::izip!(["paths", "findings"], before.map(|it| ids(&it)), after.map(|it| ids(&it)))
    {
        let told = |fate| ids(answer[format!("{kind}_{fate}")]["items"].as_array().unwrap());
        assert_eq!((told("closed"), told("opened")), (&before - &after, &after - &before), "{kind}");
        assert!(told("surviving").is_subset(&after));
    }
    assert_eq!(answer["sensitive_paths_after"], world.get("/posture").await["sensitive_paths"]);
}

async fn live_through(shapes: Vec<Shape>) {
    let world = World::start(Backend::InMemory).await.unwrap();
    let state = async |query: String| {
        let lists = ["entities", "authority-paths", "findings", "posture", "risks"];
        futures::future::join_all(lists.map(async |list| world.get(&format!("/{list}?{query}")).await)).await
    };
    let mut recorded = Vec::new();
    for shape in shapes {
        make(&world, &shape.graph()).await;
        let then = state(String::new()).await;
        let open = then[2]["items"].as_array().unwrap().len();
        assert_eq!(then[3]["open_findings"], open);
        recorded.push((world.service.head(&world.tenant).await.unwrap(), world.clock.now(), then));
    }
    for (revision, time, then) in recorded {
        assert_eq!(state(format!("as_of={revision}")).await, then);
        assert_eq!(state(format!("as_of={time}")).await, then);
    }
    for run in world.items("/stitch-runs").await {
        let replay = world.post(&format!("/admin/stitch-runs/{}/replay", text(&run["id"])), json!({})).await;
        assert_eq!(replay["differences"], json!([]));
        assert_eq!(replay["matches"], true);
    }
}
