//! An acceptance covers what was accepted, and can be given to a risk or by selectors.

use itertools::Itertools;
use selvage_pipeline::Role;
use serde_json::{Value, json};

use super::bundles::fleet;
use super::text;
use super::town::{ADMIN, PII, Town, allow, reads_pii, trusting};
use crate::authority::asking::name;
use crate::authority::company::{DEV, PROD};
use crate::harness::{HOUR, World};

on_both_stores!(
    more_actions_or_more_of_the_resource_open_a_finding_again_and_less_does_not,
    a_risk_is_accepted_as_it_stands,
    selectors_pick_by_where_a_finding_starts_and_what_it_reaches,
    a_selector_picks_parts_of_bundles,
    a_selection_needs_an_admin_a_selector_and_a_finding,
    the_pack_shows_the_acceptance_while_it_lasts,
);

/// With any other fields.
pub(super) fn terms(mut request: Value) -> Value {
    (request["until"], request["reason"]) = (json!("2027-01-01T00:00:00Z"), json!("known"));
    request
}

/// The entities that have a finding of this status.
async fn having(world: &World, status: &str) -> Vec<String> {
    let findings = world.items(&format!("/findings?status={status}")).await;
    findings.iter().map(|finding| name(finding, "entity_id")).sorted().dedup().collect()
}

async fn more_actions_or_more_of_the_resource_open_a_finding_again_and_less_does_not(world: World) {
    let on = |action: &str, part: &str| allow(action, &format!("{PII}/{part}"));
    let town = |rights: Value| Town::new().user(PROD, "al", &[], rights).files();
    let accepted = json!([on("s3:GetObject", "hr/*"), on("s3:GetObject", "it/*")]);
    for (later, status) in [
        (json!([on("s3:GetObject", "hr/2026/*")]), "accepted"),
        (json!([on("s3:GetObject", "*")]), "open"),
        (json!([on("s3:GetObject", "hr/*"), on("s3:GetObjectVersion", "hr/*")]), "open"),
    ] {
        let world = world.neighbour().await;
        world.import(&town(accepted.clone())).await;
        world.post("/findings/accept", terms(json!({"selectors": [PII]}))).await;
        world.import(&town(later.clone())).await;
        assert_eq!(having(&world, status).await, ["al"], "{later}");
        world.replay_every_run().await;
    }
}

async fn a_risk_is_accepted_as_it_stands(world: World) {
    world.send(&fleet(3, 1)).await;
    let route = format!("/risks/{}", &text(&world.items("/risks").await[0]["id"])[..8]);
    let report = world.post(&format!("{route}/accept"), terms(json!({}))).await;
    assert_eq!(report["finding_ids"].as_array().unwrap().len(), 3);
    assert_eq!(world.items("/risks?all=true").await.len(), 0);

    world.send(&fleet(4, 1)).await;
    assert_eq!(having(&world, "open").await, ["job-3"]);
    world.post(&format!("{route}/reopen"), json!({})).await;
    assert_eq!(having(&world, "open").await.len(), 4);
    assert_eq!(world.call("POST", &format!("{route}/reopen"), "").await.status, 404);
}

async fn selectors_pick_by_where_a_finding_starts_and_what_it_reaches(world: World) {
    let town = Town::new().function(PROD, "report", reads_pii()).user(DEV, "boss", &[], json!(ADMIN));
    world.import(&town.role(PROD, "partner", trusting("999999999999"), reads_pii()).files()).await;
    let picked = async |request: Value| {
        let mut request = terms(request);
        request["dry_run"] = json!(true);
        let mut names = Vec::new();
        for id in world.post("/findings/accept", request).await["finding_ids"].as_array().unwrap() {
            names.push(name(&world.get(&format!("/findings/{}", text(id))).await, "entity_id"));
        }
        names.into_iter().sorted().dedup().join(", ")
    };
    let dev = world.entity(DEV).await;
    for (request, expected) in [
        (json!({"from": [format!("account:{DEV}")]}), "boss"),
        (json!({"from": [format!("account:{}", text(&dev["display_name"]))], "to": ["admin"]}), "boss"),
        (json!({"selectors": [format!("ou:{}", text(&dev["properties"]["parent_id"])), "type:iam_user"]}), "boss"),
        (json!({"selectors": ["system:aws", "type:workload"]}), "report"),
        (json!({"selectors": ["system:servicenow"]}), ""),
        (json!({"selectors": ["exposure:external", "sensitivity:restricted"]}), "account 999999999999"),
        (json!({"to": ["tag:sensitivity=restricted"], "from": ["arn:aws:lambda:*"]}), "report"),
        (json!({"from": ["arn:aws:s3:::customer-*"]}), ""),
        (json!({"finding_type": "admin_access"}), "boss"),
    ] {
        assert_eq!(picked(request.clone()).await, expected, "{request}");
    }
    assert_eq!(having(&world, "accepted").await, [""; 0]);

    world.post("/findings/accept", terms(json!({"selectors": ["exposure:single", "system:aws"]}))).await;
    world.post("/findings/reopen", json!({"selectors": ["admin"]})).await;
    assert!(having(&world, "accepted").await.contains(&"report".to_owned()));
    assert_eq!(world.items("/findings?status=open&finding_type=admin_access").await.len(), 1);
}

async fn a_selector_picks_parts_of_bundles(world: World) {
    world.send(&fleet(21, 22)).await;
    world.post("/findings/accept", terms(json!({"to": ["table-2?"]}))).await;
    assert_eq!(world.items("/findings?entity=job-4&status=accepted").await.len(), 2);
    let whole = world.post("/findings/accept", terms(json!({"from": ["job-5"]}))).await;
    assert_eq!(
        (whole["finding_ids"].as_array().unwrap().len(), having(&world, "accepted").await),
        (1, vec!["job-5".into()])
    );
    world.post("/findings/reopen", json!({"to": ["table-21"]})).await;
    assert_eq!(world.items("/findings?entity=job-5&status=accepted").await.len(), 21);
}

async fn a_selection_needs_an_admin_a_selector_and_a_finding(world: World) {
    world.send(&fleet(1, 1)).await;
    let status =
        async |world: &World, body: Value| world.call("POST", "/findings/accept", body.to_string()).await.status;
    let fitting = json!({"selectors": ["job-*"]});
    assert_eq!(status(&world.with_role(Role::Read).await, terms(fitting.clone())).await, 403);
    assert_eq!(status(&world.neighbour().await, terms(fitting.clone())).await, 404);
    let unexplained = json!({"selectors": ["job-*"], "until": "2027-01-01T00:00:00Z"});
    for bad in [fitting, unexplained, terms(json!({})), terms(json!({"selectors": ["acount:dev"]}))] {
        assert_eq!(status(&world, bad.clone()).await, 400, "{bad}");
    }
    assert_eq!(having(&world, "open").await, ["job-0"]);
}

async fn the_pack_shows_the_acceptance_while_it_lasts(world: World) {
    world.send(&fleet(1, 1)).await;
    let route = format!("/findings/{}", text(&world.items("/findings").await[0]["id"]));
    let pack = format!("{route}/evidence-pack");
    let (before, until) = (world.get(&pack).await, world.clock.now().plus(HOUR));
    let accepted = world.post(&format!("{route}/accept"), json!({"until": until, "reason": "moves in May"})).await;
    assert_eq!(world.get(&pack).await["content"]["finding"], accepted);
    let markdown = world.get(&format!("{pack}?format=markdown")).await;
    assert!(["moves in May", "Accepted by"].iter().all(|it| text(&markdown).contains(it)), "{markdown}");
    world.pass(HOUR).await;
    assert_eq!(world.get(&pack).await, before);
}
