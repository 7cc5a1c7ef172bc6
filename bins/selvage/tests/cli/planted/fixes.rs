//! Makes the change that a row asks for, as its owner would in the source system. It knows nothing of what was planted.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::exports::{Exports, list, rows, text};
use crate::desk::Desk;

const GITHUB: &str = "token.actions.githubusercontent.com";

pub(super) fn apply(row: &Value, desk: &Desk, exports: &mut Exports) {
    for cut in list(&row["fix"]["remove"]) {
        let ids = [&cut["entity"], &cut["edge"]["from"], &cut["edge"]["to"]];
        let ends = Vec::from_iter(ids.into_iter().filter_map(Value::as_str).map(|id| &row["entities"][id]));
        let kinds = Vec::from_iter(ends.iter().map(|it| (text(&it["source_system"]), text(&it["entity_type"]))));
        let (from, to) = (text(&ends[0]["source_id"]), text(&ends[ends.len() - 1]["source_id"]));
        let actions = |end: &Value| {
            let entity = desk.run(&["api", "GET", &format!("/entities/{}", text(&end["id"]))]).exits(0).json();
            set(&entity["properties"]["actions"])
        };
        match kinds[..] {
            [("aws_iam", "permission")] => shut_out_strangers(from, exports),
            [("servicenow", "permission")] => retire_acl(from, exports),
            [("aws_iam", "identity"), ("aws_iam", "role")] => detach(from, to, exports),
            [("aws_iam", "role"), ("aws_iam", "permission")] => narrow(to, &actions(ends[1]), None, exports),
            [("aws_iam", "permission"), ("aws_iam", "resource")] => narrow(from, &actions(ends[0]), Some(to), exports),
            [_, ("aws_iam", "identity")] => distrust(from, to, exports),
            [_, ("aws_identity_center", "identity")] => unassign_permission_set(from, to, exports),
            [("entra_id", _), ("azure" | "entra_id", "role")] => unassign_role(from, to, exports),
            _ => unreachable!("no edit is known for {ends:?}, in {}", row["fix"]["title"]),
        }
    }
}

fn distrust(caller: &str, role: &str, exports: &mut Exports) {
    let statements = rows(&mut exports.in_iam(account(role), role)["AssumeRolePolicyDocument"]["Statement"]);
    if caller.starts_with(GITHUB) {
        for statement in statements.iter_mut().filter(|it| it["Principal"].to_string().contains(GITHUB)) {
            statement["Condition"] =
                json!({"StringEquals": {format!("{GITHUB}:sub"): "repo:own/app:ref:refs/heads/main"}});
        }
        return;
    }
    let name = if caller == "outsider/anyone" { "\"*\"" } else { caller.rsplit('/').next().unwrap() };
    statements.retain(|statement| !statement.to_string().to_lowercase().contains(name));
}

/// From a bucket's policy, which is `ACCOUNT/ARN/policy`. The made-up company's own accounts never start with 9.
fn shut_out_strangers(policy: &str, exports: &mut Exports) {
    let bucket = policy.trim_end_matches("/policy").rsplit(':').next().unwrap();
    for reply in exports.replies(&format!("s3api-get-bucket-policy/{bucket}.json")) {
        let mut document: Value = serde_json::from_str(text(&reply["Policy"])).unwrap();
        let is_stranger = |it: &Value| it["Principal"] == "*" || it["Principal"].to_string().contains("iam::9");
        rows(&mut document["Statement"]).retain(|it| it["Effect"] == "Deny" || !is_stranger(it));
        reply["Policy"] = json!(document.to_string());
    }
}

fn retire_acl(permission: &str, exports: &mut Exports) {
    let acls = exports.replies("servicenow/sys_security_acl.json").flat_map(|reply| rows(&mut reply["result"]));
    acls.filter(|acl| permission.contains(text(&acl["sys_id"]))).for_each(|acl| acl["active"] = json!("false"));
}

fn detach(holder: &str, policy: &str, exports: &mut Exports) {
    let (detail, name) = (exports.in_iam(account(holder), holder), policy.rsplit('/').next().unwrap());
    for (key, policies) in detail.as_object_mut().unwrap() {
        if key.ends_with(if policy.starts_with(holder) { "PolicyList" } else { "ManagedPolicies" }) {
            rows(policies).retain(|it| !text(&it["PolicyName"]).eq_ignore_ascii_case(name));
        }
    }
}

/// Takes one resource, or else all, out of the statement that has these actions.
fn narrow(permission: &str, actions: &BTreeSet<String>, resource: Option<&str>, exports: &mut Exports) {
    let policy = permission.split("/statement/").next().unwrap();
    let documents: Vec<_> = match policy.split_once("/policy/").filter(|_| policy.starts_with("arn:")) {
        Some((holder, name)) => {
            let lists = exports.in_iam(account(holder), holder).as_object_mut().unwrap().iter_mut();
            let inline = lists.filter(|(key, _)| key.ends_with("PolicyList")).flat_map(|(_, list)| rows(list));
            inline
                .filter(|it| text(&it["PolicyName"]).eq_ignore_ascii_case(name))
                .map(|it| &mut it["PolicyDocument"])
                .collect()
        }
        None => vec![&mut exports.in_iam(&policy[..12], policy)["PolicyVersionList"][0]["Document"]],
    };
    for document in documents {
        rows(&mut document["Statement"]).retain_mut(|statement| {
            if statement["Effect"] == "Deny" || set(&statement["Action"]) != *actions {
                return true;
            }
            let resources = rows(&mut statement["Resource"]);
            resources.retain(|it| resource.is_some_and(|gone| !text(it).eq_ignore_ascii_case(&gone[13..])));
            !resources.is_empty()
        });
    }
}

/// `set` is `ARN/accounts/ACCOUNT`.
fn unassign_permission_set(holder: &str, set: &str, exports: &mut Exports) {
    let (arn, account) = set.split_once("/accounts/").unwrap();
    for reply in exports.replies(&format!("assignments/{account}-{}", arn.rsplit('/').next().unwrap())) {
        rows(&mut reply["AccountAssignments"]).retain(|it| it["PrincipalId"] != holder);
    }
}

/// In Entra or Azure. `role` is `SCOPE/roles/DEFINITION`.
fn unassign_role(holder: &str, role: &str, exports: &mut Exports) {
    let (scope, definition) = role.rsplit_once("/roles/").unwrap();
    for reply in exports.replies("/role-assignments.json") {
        rows(&mut reply["value"]).retain(|row| {
            let row = row.get("properties").unwrap_or(row);
            let is_there = row["scope"].as_str().is_none_or(|own| own.eq_ignore_ascii_case(scope));
            !(row["principalId"] == holder && text(&row["roleDefinitionId"]).ends_with(definition) && is_there)
        });
    }
}

fn account(arn: &str) -> &str {
    arn.split(':').nth(4).unwrap()
}

fn set(actions: &Value) -> BTreeSet<String> {
    list(actions).map(|action| text(action).to_lowercase()).collect()
}
