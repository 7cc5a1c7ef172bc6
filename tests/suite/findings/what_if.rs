//! Changes on paper.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{estate, text};
use crate::harness::{World, lab2};

on_both_stores!(
    a_what_if_tells_what_survives_and_writes_nothing,
    removing_a_link_closes_the_paths_that_use_it,
    the_ranking_passes_over_a_busy_step_that_has_a_way_round,
    a_what_if_about_nothing_is_refused,
);

fn counts(answer: &Value) -> [u64; 4] {
    ["paths_closed", "paths_surviving", "findings_closed", "findings_surviving"]
        .map(|it| answer[it]["count"].as_u64().unwrap())
}

async fn cut(world: &World, from: &str, to: &str) -> Value {
    world.post("/what-if", json!({"remove": [{"edge": {"from": from, "to": to}}]})).await
}

async fn a_what_if_tells_what_survives_and_writes_nothing(world: World) {
    let graph =
        estate().node("identity", "spare").edge("agent", "RUNS_AS", "spare").edge("spare", "TRUSTED_BY", "reader");
    world.send(&graph.grant("spare", "payroll")).await;
    let head = world.service.head(&world.tenant).await.unwrap();

    assert_eq!(counts(&cut(&world, "agent", "reader").await)[..3], [0, 1, 0]);
    let detached = cut(&world, "reader", "reader:payroll:role").await;
    assert_eq!(counts(&detached), [1, 0, 0, 1]);
    assert_eq!(detached["paths_closed"]["items"][0]["still_reached_through"], json!(world.id("spare").await));
    assert_eq!(counts(&world.post("/what-if", json!({"remove": [{"entity": "payroll"}]})).await), [2, 0, 1, 0]);
    assert_eq!(world.service.head(&world.tenant).await.unwrap(), head);
}

async fn removing_a_link_closes_the_paths_that_use_it(world: World) {
    for scan in lab2::scans() {
        world.send_scan(scan).await;
    }
    let paths = world.paths().await;
    let links =
        paths.iter().flat_map(|path| path["contributing_correlation_ids"].as_array().unwrap()).map(text).counts();
    assert!(!links.is_empty());
    for (link, users) in links {
        assert_eq!(world.post("/what-if", json!({"remove": [{"link": link}]})).await["paths_closed"]["count"], users);
    }
}

async fn the_ranking_passes_over_a_busy_step_that_has_a_way_round(world: World) {
    let graph = estate().workload("second", "reader").workload("third", "reader").node("role", "spare");
    let graph = graph.edge("reader", "HAS_ROLE", "spare").edge("spare", "GRANTS", "reader:payroll:permission");
    world.send(&graph).await;

    let ranking = world.get("/what-if/ranking").await;
    let fixes = ranking["items"].as_array().unwrap();
    assert_eq!(fixes.iter().map(|fix| fix["sensitive_paths_closed"].as_u64().unwrap()).collect_vec(), [3, 1, 1, 1]);
    assert_eq!(
        json!([fixes[0]["title"], fixes[0]["findings_closed"]]),
        json!(["Remove payroll from reader:payroll:permission", 3])
    );
    assert_eq!(counts(&world.post("/what-if", json!({"remove": [fixes[0]["remove"]]})).await), [3, 0, 3, 0]);
}

async fn a_what_if_about_nothing_is_refused(world: World) {
    world.send(&estate()).await;
    for (remove, status) in [
        (json!([]), 400),
        (json!([{"entity": "nobody"}]), 404),
        (json!([{"edge": {"from": "reader", "to": "agent"}}]), 404),
        (json!([{"edge": {"from": "agent", "to": "reader", "edge_type": "CALLS"}}]), 404),
    ] {
        assert_eq!(world.call("POST", "/what-if", json!({"remove": remove}).to_string()).await.status, status);
    }
}
