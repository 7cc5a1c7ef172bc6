use serde_json::{Value, json};

use crate::estate::{Estate, SECRET, file, fixtures};

pub(crate) const ADMIN: &str = "arn:aws:iam::aws:policy/AdministratorAccess";
pub(crate) const GITHUB: &str = "token.actions.githubusercontent.com";

pub(crate) fn inline(statements: Value) -> Value {
    json!([{"PolicyName": "own", "PolicyDocument": {"Statement": statements}}])
}

pub(crate) fn allow(action: &str, resource: &str) -> Value {
    json!({"Effect": "Allow", "Action": action, "Resource": resource})
}

/// A dump with the role `deploy`, which has the given fields.
pub(crate) fn dump(account: &str, mut role: Value) -> Value {
    role["RoleName"] = "deploy".into();
    role["Arn"] = format!("arn:aws:iam::{account}:role/deploy").into();
    let version = |action, default| json!({"IsDefaultVersion": default, "Document": {"Statement": allow(action, "*")}});
    let versions = [version("s3:Old", false), version("*", true)];
    json!({"RoleDetailList": [role], "Policies": [{"Arn": ADMIN, "PolicyName": "Admin", "PolicyVersionList": versions}]})
}

pub(crate) fn role(fields: Value) -> Estate {
    Estate::of(&[file("iam.json", dump("111122223333", fields))])
}

#[test]
fn an_aws_managed_policy_gives_each_account_only_itself() {
    let admin = |account| file(account, dump(account, json!({"AttachedManagedPolicies": [{"PolicyArn": ADMIN}]})));
    let estate = Estate::of(&[admin("111122223333"), admin("444455556666")]);
    assert_eq!(estate.reach("arn:aws:iam::111122223333:role/deploy"), ["* in 111122223333"]);
    assert_eq!(estate.reach("arn:aws:iam::444455556666:role/deploy"), ["* in 444455556666"]);
    assert_eq!(estate.entity("Admin statement #1")["actions"], json!(["*"]));
    assert_eq!(estate.mode("aws-111122223333-iam"), "full");
}

#[test]
fn a_truncated_dump_is_incremental_and_says_so() {
    for (marker, value) in [("IsTruncated", json!(true)), ("NextToken", json!("n")), ("Marker", json!("m"))] {
        let mut page = dump("111122223333", json!({}));
        page[marker] = value;
        let estate = Estate::of(&[file("iam.json", page)]);
        assert_eq!(estate.mode("iam"), "incremental");
        assert!(estate.scan("iam").receipt.warnings[0].contains("goes on past"));
    }
}

#[test]
fn a_user_has_its_groups_grants_and_denials() {
    let deny = json!({"Effect": "Deny", "Action": "sts:*", "Resource": "arn:aws:iam::*:role/admin"});
    let policies = inline(json!([allow("s3:GetObject", "arn:aws:s3:::logs/*"), deny]));
    let user = json!({"Arn": "arn:aws:iam::111122223333:user/ci", "UserName": "ci", "GroupList": ["Readers"]});
    let group = json!({"Arn": "arn:aws:iam::111122223333:group/x/readers", "GroupName": "readers", "GroupPolicyList": policies});
    let estate = Estate::of(&[file("iam.json", json!({"UserDetailList": [user], "GroupDetailList": [group]}))]);

    assert_eq!(estate.reach("ci"), ["arn:aws:s3:::logs/*"]);
    let only_denial = json!([{"Effect": "Deny", "Action": ["sts:*"], "Resource": ["arn:aws:iam::*:role/admin"]}]);
    assert_eq!(estate.entity("ci")["sts_policy"]["Statement"], only_denial);
    assert_eq!(estate.entity("ci")["deny_policy"]["Statement"], only_denial);
    assert_eq!(estate.entity("readers")["deny_policy"]["Statement"], only_denial);
}

#[test]
fn a_negated_or_conditional_statement_keeps_its_limits() {
    let mfa = json!({"Bool": {"aws:MultiFactorAuthPresent": true}});
    let statement =
        json!({"Effect": "Allow", "NotAction": "iam:*", "NotResource": "arn:aws:s3:::hr", "Condition": mfa});
    let estate = role(json!({"RolePolicyList": inline(statement)}));
    assert_eq!(estate.reach("deploy"), ["* in 111122223333?"]);
    let expected = json!({"name": "own statement #1", "not_actions": ["iam:*"], "not_resources": ["arn:aws:s3:::hr"],
                          "conditions": {"Bool": {"aws:MultiFactorAuthPresent": ["true"]}}});
    assert_eq!(json!(estate.entity("own statement #1")), expected);
}

#[test]
fn a_policy_that_the_dump_lacks_is_unknown_not_empty() {
    let missing = "arn:aws:iam::111122223333:policy/missing";
    let boundary = json!({"PermissionsBoundaryArn": ADMIN});
    let estate = role(json!({"AttachedManagedPolicies": [{"PolicyArn": missing}], "PermissionsBoundary": boundary}));
    assert_eq!(estate.entity("deploy")["unknown_policies"], json!([missing]));
    assert_eq!(estate.entity("deploy")["boundary_policy"]["Statement"][0]["Action"], json!(["*"]));
    assert_eq!(estate.reach("deploy"), [""; 0]);
}

#[test]
fn list_roles_gives_trust_and_leaves_the_policies_unknown() {
    let trust = "%7B%22Statement%22:%7B%22Effect%22:%22Allow%22,%22Action%22:%22sts:AssumeRole%22,\
                 %22Principal%22:%7B%22AWS%22:%22arn:aws:iam::444455556666:user/a+b%22%7D%7D%7D";
    let listed = json!({"Arn": "arn:aws:iam::111122223333:role/x/Deploy", "RoleName": "Deploy", "AssumeRolePolicyDocument": trust});
    let estate = Estate::of(&[file("roles.json", json!({"Roles": [listed]}))]);
    let role = &estate.entities["arn:aws:iam::111122223333:role/deploy"];
    assert_eq!(role["trust_policy"]["Statement"][0]["Principal"]["AWS"][0], "arn:aws:iam::444455556666:user/a+b");
    assert!(!role.contains_key("sts_policy"));
}

#[test]
fn only_a_named_subject_that_is_not_denied_becomes_a_workload() {
    let statement = |effect, subjects: Value| {
        let provider = format!("arn:aws:iam::111122223333:oidc-provider/{GITHUB}");
        json!({"Effect": effect, "Action": "sts:AssumeRoleWithWebIdentity", "Principal": {"Federated": provider},
               "Condition": {"StringLike": {format!("{GITHUB}:sub"): subjects}}})
    };
    let allowed = json!(["repo:acme/app:ref:refs/heads/main", "repo:acme/web:*", "repo:acme/old:*", "repo:*", "*"]);
    let denied = json!(["repo:acme/old:*", "repo:acme/web:pull_request"]);
    let trust = json!({"Statement": [statement("Allow", allowed), statement("Deny", denied)]});
    let estate = role(json!({"AssumeRolePolicyDocument": trust}));
    let admitted = estate.edges.iter().filter(|edge| edge.1 == "AUTHENTICATES_TO");
    let admitted = admitted.filter(|edge| estate.entities[&edge.0]["subtype"] == "github_actions");
    let admitted: Vec<_> = admitted.map(|edge| (edge.0.trim_start_matches(GITHUB), edge.3)).collect();
    assert_eq!(admitted, [("/repo:acme/app:ref:refs/heads/main", false), ("/repo:acme/web:*", true)]);
}

#[test]
fn an_external_id_is_withheld_and_its_condition_kept() {
    let condition = json!({"StringEquals": {"sts:ExternalId": SECRET}});
    let statement = json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": "*", "Condition": condition});
    let estate = role(json!({"AssumeRolePolicyDocument": {"Statement": statement}}));
    let kept = &estate.entity("deploy")["trust_policy"]["Statement"][0]["Condition"];
    assert_eq!(kept, &json!({"StringEquals": {"sts:ExternalId": ["(withheld)"]}}));
}

#[test]
fn a_later_use_of_a_role_changes_its_evidence_and_not_its_entity() {
    let used = |date| role(json!({"RoleLastUsed": {"LastUsedDate": date}}));
    let (april, never) = (used(json!("2026-04-20T16:41:09+00:00")), used(Value::Null));
    assert_eq!(april.entities, never.entities);
    assert_eq!(april.scan("iam").scan.evidence[0].occurred_at.as_deref(), Some("2026-04-20T16:41:09+00:00"));
    assert!(never.scan("iam").scan.evidence.is_empty() && never.entity("deploy")["usage_tracked"] == true);
    assert!(!role(json!({})).entity("deploy").contains_key("usage_tracked"));
}

#[test]
fn an_agent_reaches_through_its_action_group_and_the_functions_that_follow() {
    let estate = Estate::of(&fixtures(&["aws"]));
    assert!(estate.reach("bedrock-hr-agent").contains(&"arn:aws:s3:::nimbus-mcp-cache/*".to_owned()));
    assert_eq!(estate.entity("mcp-server")["environment"].as_object().unwrap().len(), 1);
    assert_eq!(estate.mode("bedrock-agents"), "incremental");
}

#[test]
fn a_person_reaches_a_tagged_bucket_through_identity_center() {
    let estate = Estate::of(&fixtures(&["aws"])).linked();
    assert_eq!(estate.reach("HR Admin"), ["arn:aws:s3:::nimbus-customer-pii/*", "arn:aws:s3:::payroll/*"]);
    assert_eq!(estate.entity("arn:aws:s3:::nimbus-customer-pii/*")["sensitivity"], "restricted");
}

#[test]
fn a_page_that_lacks_a_roles_policy_does_not_overwrite_what_is_known_of_the_role() {
    let mut page = dump("111122223333", json!({"AttachedManagedPolicies": [{"PolicyArn": ADMIN}]}));
    (page["Policies"], page["IsTruncated"]) = (json!([]), json!(true));
    let estate = Estate::of(&[file("iam.json", page)]);
    assert!(["sts_policy", "unknown_policies"].iter().all(|key| !estate.entity("deploy").contains_key(*key)));
}

#[test]
fn a_secret_in_the_condition_of_a_roles_own_policy_is_withheld() {
    let mut statement = allow("sts:AssumeRole", "arn:aws:iam::444455556666:role/vendor");
    statement["Condition"] = json!({"StringEquals": {"sts:ExternalId": SECRET, "aws:Referer": SECRET}});
    let estate = Estate::of(&[file("iam.json", dump("111122223333", json!({"RolePolicyList": inline(statement)})))]);
    assert_eq!(estate.reach("deploy"), ["arn:aws:iam::444455556666:role/vendor?"]);
}
