//! The canonical view of a linked identity, and the keys and lineage that a connector declares.

use serde_json::json;

use super::{EMAIL, classes, entra, people};
use crate::harness::{Graph, World};

on_both_stores!(
    the_canonical_view_picks_survivors_and_flags_conflicts,
    declared_keys_link_beside_extracted_ones,
    a_lineage_record_names_the_row_behind_a_property,
    a_guests_upn_is_no_address,
);

async fn the_canonical_view_picks_survivors_and_flags_conflicts(world: World) {
    let record = |system: &str, properties| {
        let mut graph = Graph::of(system).system(system).node_with("human_identity", system, properties);
        graph.nodes[0]["displayName"] = format!("name in {system}").into();
        graph
    };
    world
        .send(&record(
            "entra_id",
            json!({"email": "HR@example.com", "team": "old", "tags": ["x"], "resource_key": "e"}),
        ))
        .await;
    world
        .send(&record("okta", json!({"email": "hr@example.com", "team": "new", "tags": ["y"], "resource_key": "o"})))
        .await;
    let canonical = async || world.get("/identities/okta/lineage").await["canonical"].take();

    let view = canonical().await;
    let first = if world.id("entra_id").await < world.id("okta").await { "e" } else { "o" };
    assert_eq!(
        view["properties"],
        json!({"email": "HR@example.com", "team": "new", "tags": ["x", "y"], "resource_key": first})
    );
    assert_eq!((&view["display_name"], &view["conflicts"]), (&json!("name in okta"), &json!(["resource_key", "team"])));
    let team = &view["property_provenance"]["team"];
    assert_eq!((&team["connector_id"], &team["others"][0]["value"]), (&json!("okta"), &json!("old")));

    world.set("correlation", json!({"rule_params": {EMAIL: {"authoritative_sources": ["okta"]}}})).await;
    assert_eq!(canonical().await["properties"]["email"], "hr@example.com");
}

async fn declared_keys_link_beside_extracted_ones(world: World) {
    let declaring = |key: &str| {
        let mut graph = Graph::of("aws").system("aws_iam").node("identity", "role");
        graph.nodes[0]["correlationKeys"] =
            json!([{"type": "oidc_subject", "value": key}, {"type": "unknown", "value": "sp2"}]);
        graph
    };
    world.send(&entra(&["sp1", "sp2"])).await;
    world.send(&declaring(" SP1 ")).await;
    assert_eq!(classes(&world).await, ["role sp1"]);

    world.send(&declaring("sp2")).await;
    assert_eq!(classes(&world).await, ["role sp2"], "a change to the keys alone is stitched");
}

async fn a_lineage_record_names_the_row_behind_a_property(world: World) {
    let mut graph =
        Graph::of("hr").node_with("human_identity", "person", json!({"email": "hr@example.com", "team": "pay"}));
    let records = json!([{"source_record_id": "row-7", "fields": ["email"]}]);
    graph.nodes[0]["lineageRecords"] = records.clone();
    world.send(&graph).await;

    let lineage = world.get("/identities/person/lineage").await;
    let source_of = |property: &str| &lineage["canonical"]["property_provenance"][property]["source_record_id"];
    assert_eq!((source_of("email"), source_of("team")), (&json!("row-7"), &json!("person")));
    assert_eq!(lineage["source_records"][0]["lineage_records"], records);
}

async fn a_guests_upn_is_no_address(world: World) {
    let (member, guest) = ("hr@example.com", "hr_example.org#EXT#@example.com");
    let directory = Graph::of("entra").system("entra_id").node_with("human_identity", "member", json!({"upn": member}));
    world.send(&directory.node_with("human_identity", "guest", json!({"upn": guest}))).await;
    world.send(&people("servicenow", &[("user", member), ("visitor", guest)])).await;

    assert_eq!(classes(&world).await, ["member user"]);
}
