//! A list that is cut starts with what matters, and a summary has one row for each person.

use itertools::Itertools as _;
use serde_json::json;

use super::each;
use crate::authority::asking::name;
use crate::harness::{Graph, World};

on_both_stores!(a_takeover_is_first_among_many, a_review_has_one_row_for_each_person_or_workload);

fn permit(graph: Graph, holder: &str, resource: &str, properties: serde_json::Value) -> Graph {
    graph.grant(holder, resource).node_with("permission", &format!("{holder}:{resource}:permission"), properties)
}

async fn a_takeover_is_first_among_many(world: World) {
    let graph = Graph::of("app").restricted("pii").node("identity", "id").workload("job", "id").grant("id", "pii");
    let graph = (0..60).fold(graph, |graph, it| graph.grant("id", &format!("table-{it}")));
    let graph = permit(graph, "id", "tenant", json!({"actions": ["*"], "admin": true}));
    let reader = |graph: Graph, it| graph.node("workload", &format!("w{it}")).grant(&format!("w{it}"), "tenant");
    world.send(&(0..30).fold(graph, reader)).await;

    for list in ["/entities/job/reach?", "/authority-paths?order=importance&"] {
        let all = world.items(&format!("{list}limit=7")).await;
        let reached = all.iter().map(|item| name(item, "destination_id")).collect_vec();
        assert_eq!(reached[..2], ["tenant", "pii"], "{list}");
        assert_eq!(all.len(), if list.contains("reach") { 62 } else { 92 });
        assert!(all.iter().all_unique());
    }
    assert_eq!(world.items("/entities/job/reach").await[0]["administers"], true);
    let groups = world.items("/authority-paths/grouped?order=importance&limit=4").await;
    assert_eq!((&groups[0]["workload"]["display_name"], groups.len()), (&json!("job"), 31));
    let first = world.get("/who-can?resource=tenant&limit=2").await["items"].as_array().unwrap().clone();
    assert_eq!(first.iter().map(|item| name(item, "origin_id")).sorted().collect_vec(), ["id", "job"]);
    let summary = world.get("/entities/job/reach/summary?limit=2").await;
    assert_eq!((each(&summary["items"], "destination"), &summary["total"]), (vec!["tenant", "pii"], &json!(62)));
}

async fn a_review_has_one_row_for_each_person_or_workload(world: World) {
    let graph =
        Graph::of("app").team("staff", 3).grant("staff", "ledger").node("identity", "unused").grant("unused", "ledger");
    let graph = graph.agent("=bot", json!({"owner": "staff1@acme.example"})).grant("=bot-id", "ledger");
    world.send(&graph).await;
    let crm = Graph::of("crm").person("crm", "staff0").person("crm", "staff1").reference("resource", "ledger");
    world.send(&permit(crm, "crm-staff0", "ledger", json!({"actions": ["write"]}))).await;

    let rows = world.items("/who-can/summary?resource=ledger&limit=2").await;
    let told = rows
        .iter()
        .map(|it| format!("{} {} {} {}", it["name"], it["level"], it["assurance"], it["ways"]).replace('"', ""));
    let expected = ["=bot read configured 1", "staff0 write configured 2", "staff1 read configured 1"];
    assert_eq!(
        told.sorted().collect_vec(),
        [&expected[..], &["staff2 read configured 1", "unused read configured 1"]].concat()
    );
    assert_eq!((&rows[0]["email"], &rows[0]["source_system"]), (&json!("staff0@acme.example"), &json!("crm")));

    let sheet = world.get("/who-can?resource=ledger&format=csv").await;
    let (lines, head) =
        (sheet.as_str().unwrap().lines().collect_vec(), world.get("/manifests").await["items"][0].clone());
    assert_eq!(lines.len(), 1 + rows.len());
    assert!(lines[1..].iter().all(|line| line.ends_with(head["sha256"].as_str().unwrap())), "{sheet}");
    assert!(lines.iter().any(|line| line.starts_with("'=bot,") && line.contains(",staff1@acme.example,")), "{sheet}");
}
