//! Who gets a finding, and what it says to change.

use itertools::Itertools;
use serde_json::json;

use super::text;
use super::town::{ADMIN, GITHUB, PII, READ_ONLY, Town, allow, github, reads_pii, role_arn, service, trusting};
use crate::authority::company::{DEV, ORGANIZATION, PROD, REGION, to, when};
use crate::harness::{Graph, World};

on_both_stores!(
    a_user_a_role_with_no_workload_and_an_outside_account_have_findings,
    a_group_has_one_finding_with_its_head_count,
    a_head_count_follows_the_members,
    a_resource_that_admits_strangers_has_a_finding,
    listing_is_no_sensitive_access,
    a_remediation_names_what_the_customer_can_change,
    a_trust_that_no_outsider_stands_for_still_names_the_data,
);

const SENSITIVE: &str = "/findings?finding_type=reachable_sensitive_domain";

async fn sorted(world: &World, path: &str) -> Vec<String> {
    world.titles(path).await.into_iter().sorted().collect()
}

async fn a_user_a_role_with_no_workload_and_an_outside_account_have_findings(world: World) {
    world.import_case("no-workload").await;
    let expected =
        ["account 999999999999", "ecs-task (ECS tasks)", "partner", "vendor-key"].map(|it| format!("{it} critical"));
    assert_eq!(world.found("reachable_sensitive_domain").await, expected);
    let risks = world.titles("/risks").await;
    assert_eq!((risks.len(), risks[0].as_str()), (3, "Account 999999999999 can read pii (restricted)"));
    world.try_every_fix().await;
}

async fn a_group_has_one_finding_with_its_head_count(world: World) {
    let town = (Town::new().team("dev", 6).person("ann").person("bo").person("cy"))
        .permission_set(PROD, "Read", &[("GROUP", "dev"), ("USER", "ann")], reads_pii())
        .permission_set(PROD, "Audit", &[("USER", "bo"), ("USER", "cy")], json!(READ_ONLY))
        .permission_set(PROD, "Unassigned", &[], reads_pii())
        .group(PROD, "analysts", 3, reads_pii())
        .user(PROD, "both", &["analysts"], reads_pii())
        .group(PROD, "jobs", 1, reads_pii())
        .function(PROD, "etl", reads_pii());
    world.import(&town.files()).await;
    let starts = [
        "2 people in Audit in 111111111111",
        "4 people in analysts",
        "6 people in dev",
        "AWSReservedSSO_Unassigned_0a",
        "ann",
        "both",
        "etl",
        "jobs-0",
    ];
    let expected = starts.map(|it| format!("{it} can reach {PII}, which is restricted (read; account prod)"));
    assert_eq!(sorted(&world, SENSITIVE).await, expected);
    world.try_every_fix().await;
}

async fn a_head_count_follows_the_members(world: World) {
    let team = |people: usize| {
        let graph = Graph::of("a").node_with("identity", "team", json!({"subtype": "group"})).many("human_identity", 6);
        let graph = graph.node_with("resource", "pay", json!({"sensitivity": "restricted"})).grant("team", "pay");
        (0..people).fold(graph, |graph, index| graph.edge(&format!("human_identity-{index}"), "MEMBER_OF", "team"))
    };
    let guest = team(2).node_with("human_identity", "human_identity-1", json!({"enabled": false}));
    for (graph, expected) in [
        (team(0), ("team", "high", "single")),
        (team(2), ("2 people in team", "critical", "single")),
        (guest, ("1 person in team", "critical", "single")),
        (team(5), ("5 people in team", "critical", "broad")),
    ] {
        world.send(&graph).await;
        let finding = world.items("/findings").await.into_iter().exactly_one().unwrap();
        let who = text(&finding["title"]).split(" can ").next().unwrap();
        assert_eq!((who, text(&finding["severity"]), text(&finding["exposure"])), expected);
    }
    world.replay_every_run().await;
}

async fn a_resource_that_admits_strangers_has_a_finding(world: World) {
    let objects = |action| allow(action, "arn:aws:s3:::site/*");
    let own = when(to("*", objects("s3:DeleteObject")), json!({"StringEquals": {"aws:PrincipalOrgID": ORGANIZATION}}));
    let mut logs = objects("s3:PutObject");
    logs["Principal"] = json!({"Service": "cloudtrail.amazonaws.com"});
    let site = json!([to("*", objects("s3:GetObject")), to("666666666666", objects("s3:PutObject")), own, logs]);
    let call = to("*", allow("lambda:InvokeFunction", &format!("arn:aws:lambda:{REGION}:{PROD}:function:etl")));
    let town = (Town::new().function(PROD, "etl", reads_pii()).group(PROD, "staff", 3, json!([])))
        .policy("s3api-get-bucket-policy", "site", site)
        .policy("lambda-get-policy", "etl", json!([call]));
    world.import(&town.files()).await;
    assert_eq!(world.found("public_access").await, ["anyone critical", "anyone high"]);
    assert_eq!(world.found("external_access").await, ["account 666666666666 medium"]);
    // All who can call the function because anyone can are in its row.
    let expected = [
        "Anyone can read customer-pii (restricted)",
        "Anyone can read site (prod)",
        "etl (prod) can read customer-pii (restricted)",
        "Account 666666666666 can read and change site (prod)",
    ];
    assert_eq!(world.titles("/risks").await, expected);
    world.try_every_fix().await;
}

async fn listing_is_no_sensitive_access(world: World) {
    let on_network = when(reads_pii(), json!({"IpAddress": {"aws:SourceIp": "203.0.113.0/24"}}));
    let town = (Town::new().function(PROD, "lists", allow("s3:ListBucket", PII)))
        .function(PROD, "writes", allow("s3:PutObject", &format!("{PII}/*")))
        .function(PROD, "perhaps", json!([allow("s3:ListBucket", PII), on_network]));
    world.import(&town.files()).await;
    let found = world.items(SENSITIVE).await;
    let found = found.iter().map(|it| json!([text(&it["title"]).split(' ').next(), it["severity"], it["levels"]]));
    assert_eq!(json!(found.collect_vec()), json!([["writes", "critical", ["write"]], ["perhaps", "high", ["read"]]]));
}

async fn a_remediation_names_what_the_customer_can_change(world: World) {
    let town = (Town::new().function(PROD, "boss", json!(ADMIN)).team("ops", 2))
        .permission_set(PROD, "Look", &[("GROUP", "ops")], json!(READ_ONLY))
        .function(DEV, "far", allow("sts:AssumeRole", &role_arn(PROD, "export")))
        .role(PROD, "export", trusting(&role_arn(DEV, "far-role")), reads_pii())
        .role(PROD, "aws-service-role/config.amazonaws.com/AWSServiceRoleForConfig", service(), json!(READ_ONLY));
    world.import(&town.files()).await;
    for (entity, start, rest) in [
        ("boss", "Detach AdministratorAccess from boss-role", "stop boss from acting through boss-role"),
        ("ops", "Replace the assignment of ops to Look in 111111111111", "narrower"),
        ("far", "Narrow the trust of export", "detach own from export"),
        ("AWSServiceRoleForConfig", "Remove AWSServiceRoleForConfig", ""),
    ] {
        let finding = world.items(&format!("{SENSITIVE}&entity={entity}")).await.remove(0);
        let remediation = text(&finding["remediation"]);
        assert!(remediation.starts_with(start) && remediation.contains(rest), "{remediation}");
        assert!(!remediation.contains("Access statement"), "{remediation}");
    }
}

async fn a_trust_that_no_outsider_stands_for_still_names_the_data(world: World) {
    let trust = json!({"Statement": [github(PROD, "aud", "sts.amazonaws.com")]});
    let graph = (Graph::of("a").system("aws_iam"))
        .node_with("identity", "ci", json!({"arn": role_arn(PROD, "ci"), "trust_policy": trust}))
        .system("test")
        .node_with("resource", "pay", json!({"sensitivity": "restricted"}));
    world.send(&graph.node("identity", "reader").edge("ci", "AUTHENTICATES_AS", "reader").grant("reader", "pay")).await;
    let risk = world.items("/risks").await.remove(0);
    assert_eq!(risk["title"], "Any GitHub repository can read pay (restricted)");
    assert_eq!(risk["route_names"], json!(["any GitHub repository", "ci (111111111111)", "reader", "pay"]));
    assert!(text(&risk["fix"]["title"]).contains(&format!("{GITHUB}:sub")));
    world.try_every_fix().await;
}
