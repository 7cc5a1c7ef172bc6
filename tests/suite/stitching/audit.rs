//! The record of what stitching decided, and the settings that steer it.

use axum::http::StatusCode;
use selvage_domain::EntityId;
use serde_json::{Value, json};

use super::{EMAIL, NONE, blocked, classes, disabled, each, holders, last_run, list, people, text};
use crate::harness::{Graph, HOUR, World};

on_both_stores!(
    a_duplicate_email_unlinks_the_person_and_waits_for_review,
    blocking_the_duplicate_settles_the_review,
    the_audit_only_grows_and_the_past_stays_readable,
    a_full_rescan_confirms_links_without_rewriting_them,
    manual_links_join_records_and_bridge_one_way,
    settings_can_be_put_back_and_wrong_ones_change_nothing,
);

async fn a_duplicate_email_unlinks_the_person_and_waits_for_review(world: World) {
    one_person(&world).await;
    assert_eq!(classes(&world).await, ["a e s"]);

    add_duplicate(&world).await;
    assert_eq!(classes(&world).await, NONE);
    let (run, queue) = (last_run(&world).await, world.items("/review-queue").await);
    assert_eq!((each(&queue, "cause"), each(&queue, "match_key_value")), (vec!["ambiguous"], vec!["hr@example.com"]));
    assert_eq!(queue[0]["opened_by_stitch_run_id"], run["id"]);
    let decided = audit(&world, &format!("stitch_run_id={}", text(&run["id"]))).await;
    assert_eq!(each(&decided, "decision"), ["deprecated", "deprecated", "deprecated", "dropped"]);
    for name in ["a", "e", "e2", "s"] {
        let dropped = audit(&world, &format!("decision=dropped&entity_id={}", world.id(name).await)).await;
        assert_eq!(each(&dropped, "review_id"), [text(&queue[0]["id"])], "{name}");
    }
}

async fn blocking_the_duplicate_settles_the_review(world: World) {
    one_person(&world).await;
    add_duplicate(&world).await;

    let blocklist = [blocked(&world, "e2", "a").await, blocked(&world, "e2", "s").await];
    world.set("correlation", json!({"blocklist": blocklist})).await;
    assert_eq!(classes(&world).await, ["a e s"]);
    assert_eq!(each(&world.items("/review-queue").await, "cause"), ["blocked"; 2]);
    assert_eq!(each(&audit(&world, "decision=resolved").await, "cause"), ["ambiguous"]);
}

async fn the_audit_only_grows_and_the_past_stays_readable(world: World) {
    one_person(&world).await;
    let (links, entries) = (world.items("/correlations").await, audit(&world, "").await);
    let revision = last_run(&world).await["revision"].take();

    world.pass(HOUR).await;
    world.set("correlation", disabled(EMAIL)).await;
    assert!(audit(&world, "").await.ends_with(&entries));
    assert_eq!(each(&audit(&world, &format!("decision=skipped&rule_id={EMAIL}")).await, "cause"), ["rule_disabled"]);
    assert_eq!(world.items(&format!("/correlations?as_of={revision}")).await, links);
    let deprecated = world.items("/correlations?status=deprecated").await;
    assert_eq!(each(&deprecated, "last_confirmed_at"), each(&links, "last_confirmed_at"));
    assert_eq!(each(&world.items("/identities/a/correlation-history").await, "status"), ["deprecated"; 2]);
    assert_eq!(world.get("/identities/a/lineage").await["source_record_count"], 1);
}

async fn a_full_rescan_confirms_links_without_rewriting_them(world: World) {
    one_person(&world).await;
    assert_eq!(each(&audit(&world, "").await, "decision"), ["created"; 3]);

    world.pass(HOUR).await;
    let run = world.post("/admin/stitch-runs", json!({"mode": "full_rescan"})).await;
    assert_eq!(each(&audit(&world, "decision=confirmed").await, "stitch_run_id"), [text(&run["id"]); 3]);
    let histories = world.items("/identities/a/correlation-history").await;
    assert_eq!(each(&histories, "last_confirmed_at"), [text(&run["started_at"]); 3]);
    assert!(histories.iter().all(|link| list(&link["history"]).len() == 1));
}

async fn manual_links_join_records_and_bridge_one_way(world: World) {
    let add =
        |graph: Graph, name| graph.node("identity", name).grant(name, "data").workload(&format!("{name}-job"), name);
    world.send(&["old", "new", "vault"].into_iter().fold(Graph::of("apps"), add)).await;
    let (old, new, vault) = (world.id("old").await, world.id("new").await, world.id("vault").await);

    let links = json!([{"entity_ids": [old, new], "kind": "SAME_ENTITY"}, {"entity_ids": [new, vault], "kind": "AUTHENTICATES_TO"}]);
    world.set("correlation", json!({"manual_links": links})).await;
    assert_eq!(classes(&world).await, ["new old"]);
    assert_eq!(each(&world.items("/correlations").await, "rule_id"), ["manual"; 2]);
    assert_eq!(holders(&world, "new-job").await, ["new: configured", "old: inferred", "vault: conditional"]);
    assert_eq!(holders(&world, "vault-job").await, ["vault: configured"]);
}

async fn settings_can_be_put_back_and_wrong_ones_change_nothing(world: World) {
    one_person(&world).await;
    let stored = world.set("correlation", disabled(EMAIL)).await;
    assert_eq!(stored["rules"][EMAIL]["updated_at"], json!(world.clock.now()));
    assert!(!text(&stored["rules"][EMAIL]["updated_by"]).is_empty());
    world.pass(HOUR).await;
    assert_eq!(world.set("correlation", stored.clone()).await, stored);

    let nobody = EntityId::new(&world.tenant, "test", "nobody");
    let path = format!("/admin/tenants/{}/correlation-settings", world.tenant);
    for (wrong, problem) in [
        (json!({"blocklist": [{"entity_a": world.id("a").await, "entity_b": nobody}]}), "blocklist[0].entity_b"),
        (disabled("human-identity"), "rules.human-identity: no such rule"),
    ] {
        let refused = world.call("PUT", &path, wrong.to_string()).await;
        assert_eq!(refused.status, StatusCode::BAD_REQUEST);
        assert!(refused.body.to_string().contains(problem), "{}", refused.body);
    }
    assert_eq!(world.get(&path).await, stored);
}

async fn one_person(world: &World) {
    world.send(&people("aws_identity_center", &[("a", "HR@example.com")])).await;
    world.send(&people("entra_id", &[("e", "hr@Example.COM")])).await;
    world.send(&people("servicenow", &[("s", "hr@example.com")])).await;
}

async fn add_duplicate(world: &World) {
    world.send(&people("entra_id", &[("e2", "hr@example.com")]).incremental()).await;
}

/// Read an entry at a time, so that paging is tested too.
async fn audit(world: &World, query: &str) -> Vec<Value> {
    world.items(&format!("/stitch-audit?limit=1&{query}")).await
}
