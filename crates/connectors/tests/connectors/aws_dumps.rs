//! What a dump says beyond its grants: outsiders, limits, and whether it is whole.

use selvage_connectors::import;
use serde_json::{Value, json};

use crate::aws::{ADMIN, GITHUB, allow, dump, inline, role};
use crate::estate::{Estate, file, options};

const ACCOUNT: &str = "111122223333";
const DEPLOY: &str = "arn:aws:iam::111122223333:role/deploy";

fn trusting_github(condition: Value) -> Estate {
    let provider = format!("arn:aws:iam::{ACCOUNT}:oidc-provider/{GITHUB}");
    let statement = json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity",
                           "Principal": {"Federated": provider}, "Condition": condition});
    role(json!({"AssumeRolePolicyDocument": {"Statement": statement}}))
}

#[test]
fn a_subject_is_a_workload_under_any_quantifier_and_a_wider_trust_admits_an_outsider() {
    let (sub, aud) = (format!("{GITHUB}:sub"), format!("{GITHUB}:aud"));
    let cases = [
        (
            json!({"ForAllValues:StringLike": {&sub: "repo:acme/app:*"}, "Null": {&sub: "false"}}),
            "repo:acme/app:*",
            "github_actions",
            false,
        ),
        (json!({"StringLikeIfExists": {&sub: "repo:acme/*"}}), "repo:acme/*", "github_actions", false),
        (json!({"StringLike": {&sub: "repo:acme*"}}), "repo:acme*", "outsider", false),
        (json!({"StringEquals": {&aud: "sts.amazonaws.com"}}), "*", "outsider", false),
        (json!({"StringNotLike": {&sub: "repo:rival/*"}}), "*", "outsider", true),
    ];
    for (condition, subject, subtype, is_conditional) in cases {
        let (estate, id) = (trusting_github(condition), format!("{GITHUB}/{subject}"));
        assert_eq!(estate.entities[&id]["subtype"], subtype, "{subject}");
        let admitted = Vec::from_iter(estate.edges.into_iter().filter(|edge| edge.1 == "AUTHENTICATES_TO"));
        assert_eq!(admitted, [(id, "AUTHENTICATES_TO".into(), DEPLOY.into(), is_conditional)]);
    }
}

#[test]
fn outsiders_are_claimed_by_a_scan_that_never_misses_one() {
    let principals = json!({"AWS": [ACCOUNT, "444455556666"], "Service": "ec2.amazonaws.com"});
    let trust = json!([{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principals},
                       {"Effect": "Allow", "Action": "sts:TagSession", "Principal": "*"}]);
    let estate = role(json!({"AssumeRolePolicyDocument": {"Statement": trust}}));
    let outsiders = &estate.scan("outsiders").scan;
    assert_eq!(Vec::from_iter(outsiders.nodes.iter().map(|node| &node.source_id)), ["outsider/account/444455556666"]);
    assert_eq!(estate.mode("outsiders"), "incremental");
    let expected = json!({"name": "account 444455556666", "subtype": "outsider", "audience": "account/444455556666"});
    assert_eq!(json!(estate.entity("account 444455556666")), expected);
    assert_eq!(estate.targets("account 444455556666", "TRUSTED_BY"), [DEPLOY]);
}

#[test]
fn a_policy_has_its_own_denials_and_a_partial_dump_clears_those_that_went() {
    let deny = json!({"Effect": "Deny", "Action": ["s3:*"], "Resource": ["*"]});
    let estate = role(json!({"RoleId": "AROA1", "RolePolicyList": inline(deny.clone())}));
    assert_eq!(estate.entity("own")["deny_policy"]["Statement"], json!([deny]));
    let deploy = estate.entity("deploy");
    assert_eq!(
        [&deploy["policies_in_graph"], &deploy["tags"], &deploy["unique_id"]],
        [&json!(true), &json!({}), &json!("AROA1")]
    );

    let boundary = json!({"PermissionsBoundaryArn": "arn:aws:iam::111122223333:policy/later"});
    let mut page =
        dump(ACCOUNT, json!({"RolePolicyList": inline(allow("s3:*", "*")), "PermissionsBoundary": boundary}));
    page["IsTruncated"] = true.into();
    let estate = Estate::of(&[file("iam.json", page)]);
    assert_eq!(estate.entity("own")["deny_policy"]["Statement"], json!([]));
    assert_eq!(estate.entity("own statement #1")["conditions"], json!({}));
    assert_eq!(estate.entity("deploy")["unknown_policies"], json!([boundary["PermissionsBoundaryArn"]]));
}

#[test]
fn a_filtered_dump_removes_nothing() {
    let whole = dump(ACCOUNT, json!({"AttachedManagedPolicies": [{"PolicyArn": ADMIN}]}));
    let (mut roles_only, mut no_users) = (whole.clone(), whole.clone());
    roles_only["Policies"] = json!([]);
    no_users["Policies"][0]["AttachmentCount"] = 2.into();
    let user = json!({"Arn": "arn:aws:iam::111122223333:user/ci", "UserName": "ci", "GroupList": ["readers"]});
    for filtered in [roles_only, no_users, json!({"UserDetailList": [user], "GroupDetailList": []})] {
        let estate = Estate::of(&[file("iam.json", filtered)]);
        assert!(estate.mode("iam") == "incremental" && estate.warnings("iam").contains("seems to be filtered"));
    }
    assert_eq!(Estate::of(&[file("iam.json", whole)]).mode("iam"), "full");
}

#[test]
fn an_empty_list_of_functions_reaches_its_region_or_asks_for_it() {
    let empty = |path| [file(path, json!({"Functions": []}))];
    let mut options = options();
    options.instance = Some(ACCOUNT.into());
    let refusal = import(&empty("lambda.json"), &options).unwrap_err().to_string();
    assert!(refusal.contains("which AWS region") && refusal.contains("--instance 111122223333/REGION"), "{refusal}");

    options.instance = Some("111122223333/eu-west-1".into());
    for estate in [Estate::with(&empty("lambda.json"), &options), Estate::of(&empty("111122223333/eu-west-1/f.json"))] {
        assert_eq!(estate.mode("aws-111122223333-eu-west-1-lambda"), "full");
    }
}

#[test]
fn identity_centers_optional_fields_are_optional() {
    let users = json!([{"IdentityStoreId": "d-1", "UserId": "u1", "UserName": "a", "Emails": [{"Type": "work"}]},
                       {"IdentityStoreId": "d-1", "UserId": "u2", "Emails": [{"Primary": true}, {"Value": "b@example.com"}]}]);
    let estate = Estate::of(&[file("users.json", json!({ "Users": users }))]);
    assert_eq!([&estate.entities["u1"]["name"], &estate.entities["u2"]["email"]], ["a", "b@example.com"]);
}

#[test]
fn a_compute_service_that_a_role_trusts_is_a_workload() {
    let trust =
        |effect: &str, principal: Value| json!({"Effect": effect, "Action": "sts:AssumeRole", "Principal": principal});
    let service = |name: &str| trust("Allow", json!({ "Service": name }));
    let workloads = |statements: Value| {
        let estate = role(json!({"AssumeRolePolicyDocument": {"Statement": statements}}));
        let running = estate.edges.iter().filter(|edge| edge.1 == "RUNS_AS" && edge.2 == DEPLOY);
        Vec::from_iter(running.map(|edge| estate.entities[&edge.0]["name"].as_str().unwrap().to_owned()))
    };
    assert_eq!(workloads(service("ecs-tasks.amazonaws.com")), ["deploy (ECS tasks)"]);
    assert_eq!(workloads(service("states.eu-west-1.amazonaws.com")), ["deploy (state machines)"]);
    assert_eq!(workloads(service("glue.amazonaws.com.cn")), ["deploy (Glue jobs)"]);
    for none in [
        service("config.amazonaws.com"),
        service("glue.other.amazonaws.com"),
        trust("Allow", json!("*")),
        json!([service("glue.amazonaws.com"), trust("Deny", json!("*"))]),
    ] {
        assert_eq!(workloads(none), [""; 0]);
    }
}
