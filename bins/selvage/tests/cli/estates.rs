//! Small scans and exports.

use serde_json::{Value, json};

/// Jobs that all run as one identity, which can read one bucket. `minute` orders a connector's scans.
pub(crate) fn jobs(sync_id: &str, minute: u8, names: &[&str]) -> Value {
    let node = |id: &str, kind: &str| json!({"nodeId": id, "nodeType": kind, "sourceSystem": "ci", "sourceId": id});
    let edge = |from: &str, kind: &str, to: &str| json!({"edgeType": kind, "sourceNodeId": from, "targetNodeId": to});
    let mut read = node("read", "permission");
    read["properties"] = json!({"actions": ["read"]});
    let mut nodes = vec![node("runner", "identity"), read, node("bucket", "resource")];
    let mut edges = vec![edge("runner", "GRANTS", "read"), edge("read", "APPLIES_TO", "bucket")];
    nodes.extend(names.iter().map(|name| node(name, "workload")));
    edges.extend(names.iter().map(|name| edge(name, "RUNS_AS", "runner")));
    let scanned_at = format!("2026-04-21T09:{minute:02}:00Z");
    json!({"syncId": sync_id, "connectorId": "ci", "scannedAt": scanned_at, "nodes": nodes, "edges": edges})
}

/// What `aws iam get-account-authorization-details` prints for one user with a grant of its own and one from a group.
pub(crate) fn iam_dump() -> Value {
    let policy = |name: &str, action: &str, resource: &str| {
        let statement = json!({"Effect": "Allow", "Action": action, "Resource": resource});
        json!([{"PolicyName": name, "PolicyDocument": {"Version": "2012-10-17", "Statement": [statement]}}])
    };
    json!({
        "UserDetailList": [{
            "UserName": "exporter", "UserId": "AIDAEXAMPLE", "Path": "/", "Arn": "arn:aws:iam::111122223333:user/exporter",
            "GroupList": ["readers"], "UserPolicyList": policy("send", "sqs:SendMessage", "arn:aws:sqs:eu-west-1:111122223333:out"),
        }],
        "GroupDetailList": [{
            "GroupName": "readers", "GroupId": "AGPAEXAMPLE", "Path": "/", "Arn": "arn:aws:iam::111122223333:group/readers",
            "GroupPolicyList": policy("read-reports", "s3:GetObject", "arn:aws:s3:::reports/*"),
        }],
        "RoleDetailList": [],
        "Policies": [],
    })
}
