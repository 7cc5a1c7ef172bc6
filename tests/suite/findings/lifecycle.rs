//! What happens to a finding besides opening and resolving.

use selvage_domain::Digest;
use selvage_pipeline::Role;
use serde_json::{Value, json};

use super::{DAY, estate, only, open, seen, text};
use crate::harness::World;

on_both_stores!(
    an_acceptance_ends_on_its_date_or_when_the_finding_gets_worse,
    an_acceptance_needs_an_admin_a_reason_and_a_date_to_come,
    a_finding_stays_open_while_its_path_is_held,
    a_scan_with_nothing_new_changes_no_finding_pack_or_posture,
    a_purge_takes_findings_and_evidence,
    a_finding_lists_few_of_its_paths_and_counts_them_all,
);

async fn route(world: &World, part: &str) -> String {
    format!("/findings/{}/{part}", &text(&only(world).await["id"])[..8])
}

fn ten_days(world: &World) -> Value {
    json!({"until": world.clock.now().plus(DAY * 10), "reason": "migration"})
}

async fn an_acceptance_ends_on_its_date_or_when_the_finding_gets_worse(world: World) {
    world.send(&estate()).await;
    let accept = route(&world, "accept").await;
    assert_eq!(world.post(&accept, ten_days(&world)).await["acceptance"]["reason"], "migration");
    world.pass(DAY * 9).await;
    let posture = world.get("/posture").await;
    assert_eq!(json!([posture["open_findings"], posture["accepted_findings"]]), json!([0, 1]));
    world.pass(DAY).await;
    assert_eq!(open(&world).await.len(), 1);

    world.post(&accept, ten_days(&world)).await;
    assert_eq!(world.post(&route(&world, "reopen").await, json!({})).await["status"], "open");
    world.post(&accept, ten_days(&world)).await;
    world.send(&estate().node_with("resource", "payroll", json!({"sensitivity": "restricted"}))).await;
    assert_eq!(open(&world).await, ["critical: agent can reach payroll, which is restricted (read)"]);
}

async fn an_acceptance_needs_an_admin_a_reason_and_a_date_to_come(world: World) {
    world.send(&estate()).await;
    let (accept, body) = (route(&world, "accept").await, ten_days(&world).to_string());
    assert_eq!(world.with_role(Role::Read).await.call("POST", &accept, body.clone()).await.status, 403);
    assert_eq!(world.neighbour().await.call("POST", &accept, body.clone()).await.status, 404);
    for bad in
        [json!({"until": "2030-01-01T00:00:00Z", "reason": " "}), json!({"until": world.clock.now(), "reason": "x"})]
    {
        assert_eq!(world.call("POST", &accept, bad.to_string()).await.status, 400);
    }
    world.send(&estate().without_edge("agent", "reader")).await;
    assert_eq!(world.call("POST", &accept, body).await.status, 409);
}

async fn a_finding_stays_open_while_its_path_is_held(world: World) {
    let busy = (0..20).fold(estate(), |graph, index| graph.grant("reader", &format!("more-{index}")));
    world.send(&busy).await;
    let sync = world.send(&busy.without_edge("agent", "reader")).await;
    world.restarted(|_| {}).post("/admin/stitch-runs", json!({"mode": "full_rescan"})).await;
    let agents = async || world.items("/findings?status=all&entity=agent").await.remove(0);
    let held = agents().await;
    assert_eq!(json!([held["status"], held["removal_held"]]), json!(["open", true]));

    world.decide("approve", &sync).await.success();
    assert_eq!(agents().await["status"], "resolved");
}

async fn a_scan_with_nothing_new_changes_no_finding_pack_or_posture(world: World) {
    let graph = estate().field("evidence", json!([seen("reader", "sign_in", "2026-04-01T00:00:00Z")]));
    world.send(&graph).await;
    let pack_route = route(&world, "evidence-pack").await;
    let state = async || [only(&world).await, world.get(&pack_route).await, world.get("/posture/history").await];
    let before = state().await;
    world.send(&graph).await;
    world.post("/admin/stitch-runs", json!({"mode": "full_rescan"})).await;
    assert_eq!(state().await, before);

    let [_, mut pack, _] = before;
    pack.sort_all_objects();
    assert_eq!(pack["integrity_hash"], json!(Digest::of(pack["content"].to_string())));
    let markdown = world.get(&format!("{pack_route}?format=markdown")).await;
    for expected in
        [text(&pack["integrity_hash"]), "### agent → reader → payroll", "| reader | sign_in | 2026-04-01T00:00:00Z |"]
    {
        assert!(text(&markdown).contains(expected), "{expected} in {}", text(&markdown));
    }
    world.send(&graph.without_edge("agent", "reader")).await;
    assert_eq!(world.get(&pack_route).await["content"]["paths"][0]["status"], "removed");
    assert_eq!(world.get(&format!("{pack_route}?as_of={}", pack["content"]["revision"])).await, pack);
}

async fn a_purge_takes_findings_and_evidence(world: World) {
    let first =
        world.send(&estate().field("evidence", json!([seen("agent", "sign_in", "2026-04-01T00:00:00Z")]))).await;
    let then = format!("as_of={}", first["revision"].as_u64().unwrap() + 1);
    for _ in 0..2 {
        world.send(&estate().without(["agent"])).await;
    }
    let count = async |list| world.items(&format!("/{list}?{then}")).await.len();
    assert_eq!([count("findings").await, count("evidence").await, count("evidence/rollups").await], [1; 3]);
    world.post("/admin/purge", json!({"entity_ids": [world.id("agent").await]})).await;
    assert_eq!([count("findings").await, count("evidence").await, count("evidence/rollups").await], [0; 3]);
    assert_eq!(open(&world).await, ["high: reader can reach payroll, which is confidential (read)"]);
}

async fn a_finding_lists_few_of_its_paths_and_counts_them_all(world: World) {
    let graph = (0..29).map(|index| format!("group-{index}")).fold(estate(), |graph, group| {
        graph.node("identity", &group).edge("reader", "MEMBER_OF", &group).grant(&group, "payroll")
    });
    world.send(&graph).await;
    let finding = only(&world).await;
    assert_eq!((finding["path_ids"].as_array().unwrap().len(), &finding["path_count"]), (20, &json!(30)));
}
