//! What finds a person.

use serde_json::json;

use super::each;
use crate::authority::asking::name;
use crate::harness::{Graph, World};

on_both_stores!(one_identity_s_records_are_not_ambiguous, a_search_ignores_accents_and_order_and_counts);

async fn one_identity_s_records_are_not_ambiguous(world: World) {
    let login = json!({"email": "ann@acme.example", "user_name": "a.1"});
    world.send(&Graph::of("directory").person("okta", "ann").person("okta", "bob")).await;
    world
        .send(&Graph::of("crm").account("crm", "ann", login).grant("crm-ann", "leads").account("crm", "bob", json!({})))
        .await;
    for spelling in ["ann", "ANN@acme.example", "a.1"] {
        assert_eq!(world.entity(spelling).await["source_id"], "okta-ann", "{spelling}");
        let reached = world.items(&format!("/entities/{spelling}/reach")).await;
        let told = reached.iter().map(|it| (name(it, "destination_id"), it["assurance"].clone()));
        assert_eq!(Vec::from_iter(told), [("leads".to_owned(), json!("configured"))], "{spelling}");
        assert_eq!(world.decision(spelling, "read", "leads").await, "allowed", "{spelling}");
    }
    assert_eq!(world.items("/entities/okta-ann/reach").await[0]["assurance"], "inferred");
    let without_her = world.post("/what-if", json!({"remove": [{"entity": "ann@acme.example"}]})).await;
    assert_eq!(without_her["access_changes"]["grants"]["closed"], 1);
    // Two people have the one name, and a removal is of one record.
    for (method, path) in [("GET", "/entities/bob"), ("POST", "/admin/entities/ann/confirm-removal")] {
        let refusal = world.call(method, path, ()).await;
        assert!(refusal.body["detail"].as_str().unwrap().contains("more than one"), "{path}");
    }
}

async fn a_search_ignores_accents_and_order_and_counts(world: World) {
    let person = |graph: Graph, name: &str| graph.account("okta", name, json!({}));
    let graph = ["Søren Müller", "Soren Mullerton", "Anna Muller"].into_iter().fold(Graph::of("directory"), person);
    world.send(&graph.node("role", "muller-soren-policy").person("crm", "x")).await;
    let first = world.get("/entities?q=muller,+S%C3%98REN&order=importance&limit=2").await;
    assert_eq!(
        (each(&first["items"], "display_name"), &first["total"]),
        (vec!["Søren Müller", "Soren Mullerton"], &json!(3))
    );
    assert_eq!(world.items("/entities?q=soren+muller&limit=1").await.len(), 3);
    assert_eq!(world.get("/entities?q=x@acme").await["total"], 1);
}
