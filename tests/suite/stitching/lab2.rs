//! What the Lab 2 estate must give.

use itertools::Itertools as _;
use serde_json::{Value, json};

use super::{
    EMAIL, NONE, OAUTH, OIDC, TRUST, conclusions, disabled, disagreements, each, last_run, list, queue, text, twin,
};
use crate::harness::lab2::{self, OAUTH_CLIENT, ROLE, SERVICE_PRINCIPAL};
use crate::harness::{Backend, World};

on_both_stores!(
    the_estate_gives_exactly_its_ten_paths,
    the_bedrock_agent_reaches_the_hr_table_across_three_systems,
    the_bedrock_agent_reaches_the_bucket_in_another_account,
    the_foundry_agent_reaches_incidents_through_one_logic_app,
    the_oauth_client_is_listed_once,
    lineage_shows_each_source_record_and_rule_firing,
    connectors_in_another_order_give_the_same_links,
    disabling_the_oidc_rule_separates_the_role,
    enabling_it_again_brings_back_the_same_ids_with_their_history,
    the_client_id_rule_gives_a_surer_and_shorter_route,
);

async fn the_estate_gives_exactly_its_ten_paths(world: World) {
    load(&world).await;

    let mut found = Vec::new();
    for assurance in ["configured", "conditional", "inferred"] {
        found.extend(world.routes(&format!("assurance={assurance}")).await.into_iter().map(|route| (route, assurance)));
    }
    found.sort();
    assert_eq!(found, lab2::expected_paths());
    let kinds = [vec!["BRIDGES_TO"; 2], vec!["SAME_ENTITY"; 5]].concat();
    assert_eq!(each(&world.items("/correlations").await, "kind"), kinds);
}

async fn the_bedrock_agent_reaches_the_hr_table_across_three_systems(world: World) {
    load(&world).await;

    let path = only_path(&world, "bedrock-hr-agent", "sn-table-hr-profile").await;
    assert_eq!(path["length"], 7);
    assert_eq!(path["source_systems_traversed"], json!(["aws_iam", "entra_id", "servicenow"]));
    assert_eq!(rules_of(&world, &path).await, [OIDC, OAUTH]);
    let mut ids = Vec::new();
    for member in [ROLE, SERVICE_PRINCIPAL, OAUTH_CLIENT] {
        assert_eq!(world.entity(member).await["canonical_identity_id"], path["canonical_identity_id"]);
        ids.push(world.id(member).await);
    }
    let canonical = text(&path["canonical_identity_id"]);
    assert_eq!(canonical, ids.iter().min().unwrap());

    let groups = world.items(&format!("/authority-paths/grouped?identity={canonical}")).await;
    let group = groups.iter().find(|group| group["workload_id"] == path["workload_id"]).unwrap();
    assert!(list(&group["paths"]).contains(&path));
}

async fn the_bedrock_agent_reaches_the_bucket_in_another_account(world: World) {
    load(&world).await;

    let path = only_path(&world, "bedrock-hr-agent", "s3-customer-pii").await;
    assert_eq!((&path["length"], rules_of(&world, &path).await), (&json!(4), vec![TRUST.to_owned()]));
    let bridge = world.get(&format!("/correlations/{}", text(&path["contributing_correlation_ids"][0]))).await;
    assert_eq!((&bridge["from_id"], &bridge["to_id"]), (&path["route"][1], &path["route"][2]));
    assert_eq!(each(list(&bridge["source_records"]), "connector_id"), ["aws-nimbus-data", "aws-nimbus-workloads"]);
}

async fn the_foundry_agent_reaches_incidents_through_one_logic_app(world: World) {
    load(&world).await;

    let path = only_path(&world, "foundry-helpdesk-agent", "sn-table-incident").await;
    assert_eq!(rules_of(&world, &path).await, ["connection-endpoint-bridge"]);
    assert_eq!(path["source_systems_traversed"], json!(["azure_foundry", "azure", "servicenow"]));
    let apps = world.items("/entities?q=logic-app").await;
    assert_eq!(each(&apps, "entity_type"), ["resource"]);
    assert_eq!(apps[0]["connector_owners"], json!(["entra-nimbus", "foundry-nimbus", "servicenow-nimbus"]));
}

async fn the_oauth_client_is_listed_once(world: World) {
    load(&world).await;

    assert_eq!(world.source_ids("q=servicenow-openai-client").await.len(), 2);
    assert_eq!(world.source_ids("q=servicenow-openai-client&canonical=true").await.len(), 1);
    let (records, identities) = (world.source_ids("").await, world.source_ids("canonical=true&limit=2").await);
    assert_eq!(records.len() - identities.len(), 2 + 2, "two identities have three records each");
}

async fn lineage_shows_each_source_record_and_rule_firing(world: World) {
    load(&world).await;

    let lineage = world.get(&format!("/identities/{}/lineage", world.id(ROLE).await)).await;
    assert_eq!(lineage["source_record_count"], 4);
    let connectors = ["aws-nimbus-workloads", "entra-nimbus", "foundry-nimbus", "servicenow-nimbus"];
    assert_eq!(each(list(&lineage["source_records"]), "connector_id"), connectors);
    assert_eq!(each(list(&lineage["rule_firings"]), "rule_id"), [OIDC, OAUTH]);
    assert_eq!(lineage["canonical"]["display_name"], "servicenow-openai-client");
    assert_eq!(world.get(&format!("/identities/{OAUTH_CLIENT}/lineage")).await, lineage);
    assert_eq!(each(list(&world.get("/identities/sn-user-1/lineage").await["rule_firings"]), "rule_id"), [EMAIL; 3]);
}

async fn connectors_in_another_order_give_the_same_links(world: World) {
    for order in [[4, 3, 2, 1, 0], [2, 0, 4, 1, 3]] {
        let shuffled = world.neighbour().await;
        let expected = in_order(&twin(&shuffled).await, &[0, 1, 2, 3, 4], true).await;
        assert_eq!(disagreements(&expected, &in_order(&shuffled, &order, true).await), NONE);
    }
}

#[tokio::test]
async fn every_order_gives_the_same_result_stitched_after_each_scan_or_once() {
    let fresh = async || World::start(Backend::InMemory).await.unwrap();
    let expected = in_order(&fresh().await, &[0, 1, 2, 3, 4], true).await;
    for (order, stitch_each) in (0..5).permutations(5).cartesian_product([true, false]) {
        let found = in_order(&fresh().await, &order, stitch_each).await;
        assert_eq!(disagreements(&expected, &found), NONE, "{order:?}, stitched after each: {stitch_each}");
    }
}

async fn disabling_the_oidc_rule_separates_the_role(world: World) {
    load(&world).await;
    // So low that either breaker would trip, were an operator's change not exempt.
    world.set("safety", json!({"path_threshold": 0.01, "stitch_threshold": 0.01})).await;

    world.set("correlation", disabled(OIDC)).await;
    let run = last_run(&world).await;
    assert_eq!((text(&run["status"]), text(&run["mode"]), &run["reasons"]), ("completed", "full_rescan", &json!([])));
    world.post("/admin/stitch-runs", json!({"mode": "full_rescan"})).await;

    assert_eq!(world.entity(ROLE).await["canonical_identity_id"], Value::Null);
    assert_eq!(world.get(&format!("/identities/{SERVICE_PRINCIPAL}/lineage")).await["source_record_count"], 3);
    assert_eq!(each(&world.items("/correlations?status=deprecated").await, "rule_id"), [OIDC]);
    let removed = world.items("/authority-paths?status=removed").await;
    assert_eq!(each(&removed, "removed_by_stitch_run_id"), [text(&run["id"]); 4]);
    assert!(removed.iter().all(|path| path["removed_by_sync_id"].is_null()));
    assert_eq!(each(&world.paths().await, "status"), ["active"; 6]);
}

async fn enabling_it_again_brings_back_the_same_ids_with_their_history(world: World) {
    load(&world).await;
    let (before, link) = (conclusions(&world).await, world.items(&format!("/correlations?rule_id={OIDC}")).await);

    for settings in [disabled(OIDC), json!({})] {
        world.pass(crate::harness::HOUR).await;
        world.set("correlation", settings).await;
    }

    assert_eq!(disagreements(&before, &conclusions(&world).await), NONE);
    let histories = world.items(&format!("/identities/{ROLE}/correlation-history")).await;
    let returned = histories.iter().find(|it| it["id"] == link[0]["id"]).unwrap();
    assert_eq!((&returned["created_at"], &returned["deprecated_at"]), (&link[0]["created_at"], &Value::Null));
    let decisions = list(&returned["history"]).iter().map(|event| text(&event["decision"])).collect_vec();
    assert_eq!(decisions, ["created", "deprecated", "restored"]);
}

async fn the_client_id_rule_gives_a_surer_and_shorter_route(world: World) {
    load(&world).await;
    world.set("correlation", json!({"rules": {"mcp-server-to-entra-sp": {"enabled": true}}})).await;

    let path = only_path(&world, "bedrock-hr-agent", "sn-table-hr-profile").await;
    assert_eq!((text(&path["assurance"]), &path["length"]), ("conditional", &json!(6)));
}

async fn load(world: &World) {
    for scan in lab2::scans() {
        world.send_scan(scan).await;
    }
}

async fn in_order(world: &World, order: &[usize], stitch_each: bool) -> Vec<String> {
    let scans = lab2::scans();
    for &index in order {
        queue(world, scans[index].clone()).await;
        if stitch_each {
            world.service.run_due_jobs(&world.tenant).await.unwrap();
        }
    }
    world.service.run_due_jobs(&world.tenant).await.unwrap();
    assert_eq!(world.items("/stitch-runs").await.len(), if stitch_each { order.len() } else { 1 });
    conclusions(world).await
}

async fn only_path(world: &World, workload: &str, destination: &str) -> Value {
    let paths = world.items(&format!("/stitched-paths?workload={workload}&destination={destination}")).await;
    paths.into_iter().exactly_one().unwrap()
}

async fn rules_of(world: &World, path: &Value) -> Vec<String> {
    let mut correlations = world.items("/correlations").await;
    correlations.retain(|it| list(&path["contributing_correlation_ids"]).contains(&it["id"]));
    each(&correlations, "rule_id").into_iter().map(str::to_owned).collect()
}
