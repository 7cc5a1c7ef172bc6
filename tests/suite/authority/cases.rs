//! Small accounts that are easy to get wrong, each with its right answer.

use std::collections::BTreeSet;

use serde_json::json;

use super::asking::{name, route};
use crate::harness::World;

on_both_stores!(
    asking_for_assume_role_gives_the_callers_that_the_trust_admits,
    another_account_s_resource_is_conditional_until_its_policy_is_read,
    a_policy_variable_takes_the_principal_s_value,
    a_false_condition_gives_nothing_and_a_missing_boundary_casts_doubt,
    a_bucket_and_its_objects_are_one_question,
    findings_go_by_the_actions_that_fit,
    an_export_has_the_path_that_a_finding_rests_on,
    calling_a_function_or_agent_leads_on_but_makes_no_administrator,
    a_trust_is_judged_by_whom_its_conditions_admit,
    a_token_fits_every_trust_that_its_subject_matches,
    a_dump_alone_gives_paths_to_what_a_compute_service_runs,
    an_accepted_finding_opens_again_when_its_access_widens,
);

const PII: &str = "arn:aws:s3:::pii";

/// Each case reuses names, so each gets a tenant of its own.
async fn case(world: &World, name: &str) -> World {
    let world = world.neighbour().await;
    world.import_case(name).await;
    world
}

async fn asking_for_assume_role_gives_the_callers_that_the_trust_admits(world: World) {
    let role = ("resource", "arn:aws:iam::222222222222:role/t");
    for (name, callers, decision) in
        [("assume-not-trusted", vec![], "denied"), ("assume-trusted-by-name", vec!["r configured"], "allowed")]
    {
        let world = case(&world, name).await;
        assert_eq!(world.who(&[role, ("action", "sts:AssumeRole")]).await, callers);
        assert_eq!(world.who(&[role]).await, callers);
        assert_eq!(world.decision("r", "sts:AssumeRole", role.1).await, decision);
    }
}

async fn another_account_s_resource_is_conditional_until_its_policy_is_read(world: World) {
    let queue = case(&world, "cross-account-queue").await;
    assert_eq!(queue.who(&[("resource", "arn:aws:sqs:us-east-1:333333333333:q")]).await, ["r conditional"]);
    assert_eq!(queue.items("/entities/r/reach").await[0]["assurance"], "conditional");

    let objects = case(&world, "cross-account-objects").await;
    let query = [("resource", "arn:aws:s3:::b/k"), ("account", "333333333333")];
    assert_eq!(objects.who(&query).await, ["r conditional"]);
    let gaps = objects.get(&route("/who-can", &query)).await["not_evaluated"].to_string();
    assert!(gaps.contains("The bucket's policy has not been read"), "{gaps}");
}

async fn a_policy_variable_takes_the_principal_s_value(world: World) {
    for (name, own, other) in [("variable-allow", "allowed", "denied"), ("variable-deny", "denied", "allowed")] {
        let world = case(&world, name).await;
        for (key, expected) in [("arn:aws:s3:::b/home/al/k", own), ("arn:aws:s3:::b/home/bo/k", other)] {
            let query = [("resource", key), ("account", "222222222222")];
            assert_eq!(world.who(&query).await.is_empty(), expected == "denied", "{name} {key}");
            let can = [("who", "al"), ("action", "s3:GetObject"), query[0], query[1]];
            assert_eq!(world.get(&route("/can", &can)).await["decision"], expected, "{name} {key}");
        }
    }
}

async fn a_false_condition_gives_nothing_and_a_missing_boundary_casts_doubt(world: World) {
    let query = [("resource", "arn:aws:s3:::b/k"), ("account", "222222222222")];
    let never = case(&world, "allow-condition-false").await;
    assert_eq!((never.who(&query).await.len(), never.items("/entities/r/reach").await.len()), (0, 0));
    assert_eq!(case(&world, "boundary-missing").await.who(&query).await, ["r conditional"]);
}

async fn a_bucket_and_its_objects_are_one_question(world: World) {
    let buckets = case(&world, "bucket-vs-objects").await;
    for resource in ["arn:aws:s3:::b", "arn:aws:s3:::b/*"] {
        let items = buckets.items(&route("/who-can", &[("resource", resource)])).await;
        let mut parts: Vec<_> = items.iter().map(|it| format!("{} {}", name(it, "origin_id"), it["parts"])).collect();
        parts.sort();
        assert_eq!(parts, [r#"p ["arn:aws:s3:::b/hr/*"]"#, r#"r ["arn:aws:s3:::b/*"]"#]);
    }
    let named = case(&world, "object-account").await;
    for resource in ["arn:aws:s3:::pii/x.csv", "arn:aws:s3:::pii/*"] {
        assert_eq!(named.who(&[("resource", resource)]).await, ["reader configured"]);
    }
}

async fn findings_go_by_the_actions_that_fit(world: World) {
    world.import_case("findings-disagree").await;
    world.set("finding", json!({"restricted_patterns": ["arn:aws:s3:::customer-pii"]})).await;
    world.pass(crate::harness::HOUR).await;
    let critical =
        ["boss", "deny-put", "deny-put-objects", "narrow", "wider"].map(|role| format!("fn-{role} critical"));
    let mut found = world.found("reachable_sensitive_domain").await;
    // It may call every function, and so has what they have.
    found.retain(|finding| !finding.starts_with("fn-passer"));
    assert_eq!(found, critical);
}

async fn an_export_has_the_path_that_a_finding_rests_on(world: World) {
    world.import_case("star-export").await;
    let finding = world.items("/findings?finding_type=reachable_sensitive_domain").await.remove(0);
    let export = world.get(&route("/export", &[("subject", "paths"), ("format", "csv"), ("destination", PII)])).await;
    assert!(export.as_str().unwrap().contains(finding["path_ids"][0].as_str().unwrap()), "{export}");
}

async fn calling_a_function_or_agent_leads_on_but_makes_no_administrator(world: World) {
    let functions = case(&world, "invoke").await;
    let secret = [("resource", "arn:aws:secretsmanager:us-east-1:222222222222:secret:s-AbCdEf")];
    assert_eq!(
        functions.who(&secret).await,
        ["adm", "editor", "f", "named", "star"].map(|it| format!("{it} configured"))
    );
    assert_eq!(functions.found("admin_access").await, ["adm high", "editor high", "f critical"]);
    assert_eq!(functions.items("/entities/star/reach?level=manage").await[0]["hops"][0]["by_code"], true);
    let cut = json!({"remove": [{"edge": {"from": "star", "to": "f"}}]});
    let closed = &functions.post("/what-if", cut).await["access_changes"]["items"][0];
    assert_eq!((name(closed, "origin_id"), &closed["change"]), ("star".to_owned(), &json!("closed")));

    let agents = case(&world, "invoke-agent").await;
    assert_eq!(
        agents.who(&[("resource", PII)]).await,
        ["agent-role", "bot", "caller"].map(|it| format!("{it} configured"))
    );
}

async fn a_trust_is_judged_by_whom_its_conditions_admit(world: World) {
    world.import_case("trusts").await;
    let expected =
        ["cognito-guest critical", "gh-open critical", "org-only medium", "vacuous critical", "vacuous2 critical"];
    assert_eq!(world.found("broad_trust").await, expected);
}

async fn a_dump_alone_gives_paths_to_what_a_compute_service_runs(world: World) {
    world.import_case("ecs-agentcore").await;
    let paths = world.items("/authority-paths").await;
    let workloads = BTreeSet::from_iter(paths.iter().map(|path| name(path, "workload_id")));
    assert_eq!(Vec::from_iter(workloads), ["task (AgentCore runtimes)", "task (ECS tasks)"]);
}

async fn a_token_fits_every_trust_that_its_subject_matches(world: World) {
    world.import_case("one-repository").await;
    let main = "repo:acme/app:ref:refs/heads/main";
    let paths = world.items(&route("/authority-paths", &[("workload", main)])).await;
    let mut reached: Vec<_> = paths.iter().map(|path| name(path, "destination_id")).collect();
    reached.sort();
    assert_eq!(reached, ["backups", "pii", "site"].map(|bucket| format!("arn:aws:s3:::{bucket}/*")));
    assert!(world.who(&[("resource", PII)]).await.contains(&format!("{main} configured")));
}

async fn an_accepted_finding_opens_again_when_its_access_widens(world: World) {
    let sensitive = "/findings?finding_type=reachable_sensitive_domain";
    world.import_case("accepted-then-widened/first").await;
    assert_eq!(world.items(sensitive).await.len(), 0, "it only lists");
    world.import_case("accepted-then-widened/reads").await;
    let route = format!("/findings/{}", world.items(sensitive).await[0]["id"].as_str().unwrap());
    world.post(&format!("{route}/accept"), json!({"until": "2027-01-01T00:00:00Z", "reason": "it only reads"})).await;
    world.import_case("accepted-then-widened/reads").await;
    assert_eq!(world.get(&route).await["status"], "accepted");
    world.import_case("accepted-then-widened/later").await;
    assert_eq!(world.get(&route).await["status"], "open");
}
