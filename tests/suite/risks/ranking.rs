//! The order of risks, and what is folded.

use itertools::Itertools;
use serde_json::{Value, json};

use super::town::{ADMIN, READ_ONLY, Town, allow, github, reads_pii, role_arn, service, trusting};
use super::{list, text};
use crate::authority::company::{DEV, MANAGEMENT, PROD};
use crate::harness::{Graph, World};

on_both_stores!(
    the_worst_comes_first_and_one_cause_is_one_row,
    a_look_alike_of_a_vendor_s_role_is_not_folded,
    reading_a_public_bucket_from_another_account_is_no_risk_of_its_own,
    two_trusts_in_one_stranger_are_two_risks,
    a_risk_keeps_its_id_as_its_findings_come_and_go,
);

const STRANGER: &str = "999999999999";

/// What Control Tower, StackSets and Organizations put in each account.
fn landing_zone() -> Town {
    let auditor = "aws-controltower-AuditAdministratorRole";
    let audited = "aws-controltower-AdministratorExecutionRole";
    let stack_sets = "aws-service-role/stacksets.cloudformation.amazonaws.com/AWSServiceRoleForCloudFormationStackSets";
    let town = Town::new().role(DEV, auditor, service(), allow("sts:AssumeRole", &role_arn("*", audited)));
    [PROD, DEV].into_iter().fold(town, |town, account| {
        town.role(account, "AWSControlTowerExecution", trusting(MANAGEMENT), json!(ADMIN))
            .role(account, "stacksets-exec-0a", trusting(&role_arn(MANAGEMENT, stack_sets)), json!(ADMIN))
            .role(account, audited, trusting(&role_arn(DEV, auditor)), json!(ADMIN))
    })
}

fn folded(answer: &Value) -> Vec<&str> {
    list(&answer["folded"]).map(|it| text(&it["kind"])).collect()
}

async fn the_worst_comes_first_and_one_cause_is_one_row(world: World) {
    let export = allow("sts:AssumeRole", &role_arn(PROD, "pii-export"));
    let town = (landing_zone().team("dev", 6).team("platform", 2))
        .role(DEV, "gha-legacy", github(DEV, "aud", "sts.amazonaws.com"), export.clone())
        .role(PROD, "pii-export", trusting(DEV), reads_pii())
        .role(PROD, "monitoring", trusting(STRANGER), allow("ec2:Describe*", "*"))
        .role(PROD, "partner", trusting("888888888888"), json!(READ_ONLY))
        .permission_set(DEV, "Dev", &[("GROUP", "dev")], export.clone())
        .permission_set(PROD, "Admin", &[("GROUP", "platform")], json!(ADMIN))
        .permission_set(MANAGEMENT, "Admin", &[("GROUP", "platform")], json!(ADMIN))
        .group(PROD, "analysts", 5, json!(READ_ONLY))
        .user(PROD, "vendor-key", &[], reads_pii())
        .function(PROD, "etl", reads_pii());
    world.import(&town.files()).await;
    let agent = Graph::of("a").node_with("workload", "helper", json!({"subtype": "agent"})).grant("helper", "cluster");
    world.send(&agent.node_with("permission", "helper:cluster:permission", json!({"admin": true}))).await;

    let answer = world.get("/risks").await;
    let row = |it: &Value| format!("{} {}: {}", text(&it["severity"]), text(&it["exposure"]), text(&it["title"]));
    let rows = list(&answer["items"]).map(row).collect_vec();
    let expected = [
        "critical public: Any GitHub repository can read customer-pii (restricted)",
        "critical external: Account 888888888888 can read customer-pii (restricted)",
        "critical broad: 6 people in dev can read customer-pii (restricted)",
        "critical broad: 5 people in analysts (prod) can read customer-pii (restricted)",
        "critical agent: helper can administer cluster",
        "critical single: 2 people in platform can administer account",
        "critical single: vendor-key (prod) can read customer-pii (restricted)",
        "critical single: etl (prod) can read customer-pii (restricted)",
        "medium external: monitoring (prod) trusts account 999999999999, which is not scanned",
        "medium agent: helper has access and no owner",
    ];
    assert!(rows.len() == expected.len() && rows.iter().zip(expected).all(|(a, b)| a.starts_with(b)), "{rows:#?}");
    let first = &answer["items"][0];
    let route = ["any GitHub repository", "gha-legacy (dev)", "pii-export (prod)", "customer-pii"];
    assert_eq!((&first["route_names"], list(&first["finding_ids"]).count()), (&json!(route), 2));
    assert_eq!(folded(&answer), ["Control Tower", "Identity Center", "StackSets", "roles on the routes above"]);
    assert_eq!(world.get(&format!("/risks/{}", &text(&first["id"])[..8])).await, *first);
    assert_eq!(
        world.titles("/risks?exposure=agent").await,
        ["helper can administer cluster", "helper has access and no owner"]
    );
    assert_eq!(world.titles("/risks?min_severity=high&limit=3").await.len(), 8);
    world.try_every_fix().await;
    world.replay_every_run().await;
}

async fn reading_a_public_bucket_from_another_account_is_no_risk_of_its_own(world: World) {
    let mut anyone = reads_pii();
    anyone["Principal"] = "*".into();
    let town = Town::new().function(DEV, "far", json!(READ_ONLY)).function(PROD, "near", json!(READ_ONLY));
    let town =
        town.function(DEV, "named", reads_pii()).policy("s3api-get-bucket-policy", "customer-pii", json!([anyone]));
    world.import(&town.files()).await;
    let titles = world.titles("/risks").await;
    let who = titles.iter().filter_map(|title| title.split(' ').next()).sorted().collect_vec();
    assert_eq!(who, ["Anyone", "named", "near"], "{titles:#?}");
    assert_eq!(folded(&world.get("/risks").await), ["access to what is public anyway"]);
}

async fn a_look_alike_of_a_vendor_s_role_is_not_folded(world: World) {
    let town = landing_zone()
        .role(PROD, "OrganizationAccountAccessRole", trusting(STRANGER), json!(ADMIN))
        .role(DEV, "OrganizationAccountAccessRole", trusting("*"), json!(READ_ONLY))
        .role(PROD, "aws-controltower-ConfigRecorderRole", service(), json!(ADMIN))
        .role(PROD, "aws-controltower-ForwardSnsNotificationRole", service(), reads_pii())
        .role(PROD, "AWSReservedSSO_Admin_0a", service(), json!(ADMIN));
    for town in [town.clone(), town.without_organization()] {
        let world = world.neighbour().await;
        world.import(&town.files()).await;
        let titles = world.titles("/risks").await;
        let expected = [
            "AWSReservedSSO_Admin_0a",
            "Account",
            "OrganizationAccountAccessRole",
            "aws-controltower-ConfigRecorderRole",
            "aws-controltower-ForwardSnsNotificationRole",
        ];
        itertools::assert_equal(titles.iter().filter_map(|it| it.split(' ').next()).sorted(), expected);
    }
}

async fn two_trusts_in_one_stranger_are_two_risks(world: World) {
    let open = |town: Town, name| town.role(PROD, name, github(PROD, "sub", "*"), reads_pii());
    world.import(&["old", "older"].into_iter().fold(Town::new(), open).files()).await;
    let risks = world.items("/risks").await;
    let routes = risks.iter().map(|it| (text(&it["route_names"][1]), list(&it["fix"]["remove"]).count()));
    itertools::assert_equal(routes.sorted(), [("old (prod)", 1), ("older (prod)", 1)]);
    world.try_every_fix().await;
}

async fn a_risk_keeps_its_id_as_its_findings_come_and_go(world: World) {
    let secret = json!({"sensitivity": "restricted"});
    let graph = Graph::of("a").node("identity", "reader").node_with("resource", "pay", secret.clone());
    let graph = graph.grant("reader", "pay").workload("one", "reader");
    world.send(&graph).await;
    let before = world.get("/risks").await;
    world.send(&graph.workload("two", "reader").node_with("resource", "tax", secret).grant("reader", "tax")).await;
    let after = world.items("/risks").await.into_iter().exactly_one().unwrap();
    assert_eq!((&after["id"], list(&after["finding_ids"]).count()), (&before["items"][0]["id"], 4));
    assert_eq!(world.get(&format!("/risks?as_of={}", before["revision"])).await, before);
    assert_eq!(world.call("GET", "/risks/ffff0000", ()).await.status, 404);
}
