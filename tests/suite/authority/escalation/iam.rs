//! One account's IAM dump with users, groups and managed policies, and the escalations in an answer.

use itertools::Itertools as _;
use serde_json::{Value, json};

use crate::authority::asking::route;
use crate::authority::company::{PROD, document};
use crate::harness::World;

pub(super) fn allow(actions: &str, resource: &str) -> Value {
    json!({"Effect": "Allow", "Action": actions.split(' ').collect_vec(), "Resource": resource})
}

pub(super) fn iam(resource: &str) -> String {
    format!("arn:aws:iam::{PROD}:{resource}")
}

/// `trusted` is a service without its domain.
pub(super) fn role(name: &str, trusted: &str, statements: Value) -> Value {
    let principal = json!({ "Service": format!("{trusted}.amazonaws.com") });
    json!({
        "Arn": iam(&format!("role/{name}")),
        "RoleName": name.rsplit('/').next(),
        "AssumeRolePolicyDocument": document(&json!([{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal}])),
        "RolePolicyList": inline(&statements),
    })
}

pub(super) fn user(name: &str, statements: Value) -> Value {
    json!({"Arn": iam(&format!("user/{name}")), "UserName": name, "UserPolicyList": inline(&statements)})
}

pub(super) fn group(name: &str, statements: Value) -> Value {
    json!({"Arn": iam(&format!("group/{name}")), "GroupName": name, "GroupPolicyList": inline(&statements)})
}

pub(super) fn policy(name: &str, statements: Value) -> Value {
    let version = json!({"IsDefaultVersion": true, "Document": document(&statements)});
    json!({"Arn": iam(&format!("policy/{name}")), "PolicyName": name, "PolicyVersionList": [version]})
}

pub(super) fn with(mut record: Value, key: &str, value: Value) -> Value {
    record[key] = value;
    record
}

pub(super) fn bounded(principal: Value, by: &str) -> Value {
    with(principal, "PermissionsBoundary", json!({ "PermissionsBoundaryArn": iam(&format!("policy/{by}")) }))
}

pub(super) fn dump(records: impl IntoIterator<Item = Value>) -> Value {
    let records = records.into_iter().collect_vec();
    let having = |key: &str| records.iter().filter(|record| record.get(key).is_some()).collect_vec();
    json!({
        "RoleDetailList": having("RoleName"),
        "UserDetailList": having("UserName"),
        "GroupDetailList": having("GroupName"),
        "Policies": having("PolicyName"),
    })
}

fn inline(statements: &Value) -> Value {
    json!([{"PolicyName": "own", "PolicyDocument": document(statements)}])
}

impl World {
    /// Each escalation that is the first hop of something that it reaches: technique, target and assurance.
    pub(super) async fn escalations(&self, who: &str) -> Vec<String> {
        let items = self.items(&format!("/entities/{who}/reach")).await;
        let told = items.iter().filter_map(|item| {
            let hop = &item["hops"][0];
            let to = &item["entities"][hop["to_id"].as_str()?]["display_name"];
            Some([&hop["escalation"]["technique"], to, &hop["assurance"]].map(Value::as_str))
        });
        told.filter_map(|[a, b, c]| Some(format!("{} {} {}", a?, b?, c?))).sorted().dedup().collect()
    }

    /// Who can read an object of a bucket in `PROD`, and who can without escalation.
    pub(super) async fn object_readers(&self, bucket: &str) -> [Vec<String>; 2] {
        let object = format!("arn:aws:s3:::{bucket}/k");
        let asked = [("resource", object.as_str()), ("action", "s3:GetObject"), ("account", PROD)];
        let listed = self.get(&route("/who-can", &asked)).await;
        assert_eq!(listed["total"], self.items(&route("/who-can", &asked)).await.len());
        [self.who(&asked).await, self.who(&[&asked[..], &[("no_escalation", "true")]].concat()).await]
    }
}
