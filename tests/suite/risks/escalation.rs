//! Findings and risks that rest on an escalation.

use itertools::Itertools;
use serde_json::{Value, json};

use super::town::{ADMIN, Town, allow, reads_pii, service};
use super::{list, text};
use crate::authority::company::{DEV, PROD};
use crate::harness::World;

on_both_stores!(
    an_escalation_says_how_and_its_fix_takes_the_right,
    a_fix_also_takes_the_escalations_that_a_greater_right_hid,
    an_escalation_to_one_of_a_crowd_has_hops_and_no_path,
    the_ranking_offers_the_grant_that_an_escalation_rests_on,
);

fn passing() -> Value {
    json!(["iam:PassRole", "lambda:CreateFunction", "lambda:InvokeFunction"].map(|action| allow(action, "*")))
}

async fn an_escalation_says_how_and_its_fix_takes_the_right(world: World) {
    let town = Town::new().function(DEV, "boss", json!(ADMIN)).group(DEV, "builders", 6, passing());
    world.import(&town.user(DEV, "passer", &[], passing()).files()).await;
    let risks = world.items("/risks").await;
    let starts = risks.iter().map(|it| (text(&it["exposure"]), text(&it["title"]).ends_with("by escalation")));
    itertools::assert_equal(starts, [("broad", true), ("single", true), ("single", false)]);
    let (how, fix) = (text(&risks[1]["escalations"][0]), &risks[1]["fix"]);
    assert!(how.starts_with("passer can ") && how.contains("iam:PassRole"), "{how}");
    assert!(text(&fix["title"]).contains("iam:PassRole") && list(&fix["remove"]).count() == 1, "{fix}");

    let finding = world.items("/findings?entity=passer").await.into_iter().exactly_one().unwrap();
    assert!(text(&finding["title"]).contains("by escalation with"), "{finding}");
    let pack = world.get(&format!("/findings/{}/evidence-pack?format=markdown", text(&finding["id"]))).await;
    assert!(text(&pack).contains("## Escalation") && text(&pack).contains("ESCALATES_TO"), "{pack}");
    world.try_every_fix().await;
}

async fn a_fix_also_takes_the_escalations_that_a_greater_right_hid(world: World) {
    let beside = |right: Value| json!(list(&passing()).cloned().chain([right]).collect_vec());
    let town = (Town::new().function(PROD, "boss", json!(ADMIN)).function(PROD, "etl", reads_pii()))
        .user(PROD, "admin", &[], beside(json!(ADMIN)))
        .user(PROD, "self", &[], beside(allow("iam:PutUserPolicy", &format!("arn:aws:iam::{PROD}:user/self"))))
        .user(PROD, "keys", &[], beside(allow("iam:CreateAccessKey", "*")));
    world.import(&town.files()).await;
    assert_eq!(world.items("/risks").await.len(), 5);
    world.try_every_fix().await;
    world.replay_every_run().await;
}

async fn an_escalation_to_one_of_a_crowd_has_hops_and_no_path(world: World) {
    let town = (0..30).fold(Town::new(), |town, index| town.role(PROD, &format!("r-{index}"), service(), json!([])));
    let creating = json!([
        allow("iam:PassRole", "*"),
        allow("lambda:CreateFunction", "*"),
        allow("lambda:CreateEventSourceMapping", "*")
    ]);
    world.import(&town.role(PROD, "reader", service(), reads_pii()).function(PROD, "passer", creating).files()).await;
    let finding = world.items("/findings?entity=passer").await.into_iter().exactly_one().unwrap();
    assert_eq!((&finding["path_ids"], &finding["path_count"]), (&json!([]), &json!(0)));
    let pack = world.get(&format!("/findings/{}/evidence-pack", text(&finding["id"]))).await;
    assert_eq!(pack["content"]["hops"][1]["edge_type"], "ESCALATES_TO");
}

async fn the_ranking_offers_the_grant_that_an_escalation_rests_on(world: World) {
    let town = ["a", "b"].iter().fold(Town::new(), |town, name| town.role(PROD, name, service(), reads_pii()));
    world.import(&town.function(PROD, "passer", passing()).files()).await;
    let ranking = world.get("/what-if/ranking").await;
    let first = &ranking["items"][0];
    assert_eq!((&first["edge_type"], &first["sensitive_paths_closed"]), (&json!("APPLIES_TO"), &json!(2)), "{ranking}");
}
