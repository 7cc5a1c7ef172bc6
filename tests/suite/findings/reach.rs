//! The findings about where a workload can get to.

use serde_json::{Value, json};

use super::{NONE, estate, only, open, text};
use crate::harness::{Graph, World, lab2};

on_both_stores!(
    a_permission_four_hops_away_opens_and_resolves_the_agents_finding,
    a_wildcard_counts_in_its_own_account_for_actions_that_fit,
    the_tenants_patterns_apply_without_a_scan,
    an_azure_scope_covers_what_lies_below_it,
    whoever_can_become_an_administrator_is_one,
    a_call_leaves_the_estate_until_its_host_is_known,
    severity_follows_assurance_across_systems,
);

const ACCOUNT: &str = "111122223333";
const BUCKET: &str = "arn:aws:s3:::payroll";

/// Lets `reader` do `actions` on a resource with these properties.
fn allow(graph: Graph, resource: &str, properties: Value, actions: Value) -> Graph {
    let graph = graph.node_with("resource", resource, properties).grant("reader", resource);
    graph.node_with("permission", &format!("reader:{resource}:permission"), json!({"actions": actions}))
}

fn ungranted() -> Graph {
    estate().without_edge("reader", "reader:payroll:role")
}

fn everything(actions: Value) -> Graph {
    allow(ungranted(), "all", json!({"arn": "*", "account_id": ACCOUNT}), actions)
}

async fn a_permission_four_hops_away_opens_and_resolves_the_agents_finding(world: World) {
    let far = estate().without_edge("agent", "reader").node("connection", "tool").node("credential", "key");
    let far =
        far.edge("agent", "INVOKES", "tool").edge("tool", "USES", "key").edge("key", "AUTHENTICATES_AS", "reader");
    let revoked = far.without_edge("reader:payroll:permission", "payroll");
    world.send(&revoked).await;
    assert_eq!(open(&world).await, NONE);

    world.send(&far).await;
    let opened = only(&world).await;
    assert_eq!(open(&world).await, ["high: agent can reach payroll, which is confidential (read)"]);
    assert_eq!(opened["path_ids"], json!([world.get("/authority-paths?workload=agent").await["items"][0]["id"]]));
    assert!(text(&opened["remediation"]).starts_with("Remove payroll from reader:payroll:permission"));

    world.send(&revoked).await;
    let resolved = only(&world).await;
    assert_eq!(
        json!([resolved["status"], resolved["opened_by_sync_id"], resolved["resolved_by_sync_id"]]),
        json!(["resolved", "s2", "s3"])
    );
    assert_eq!(world.routes("workload=agent").await, NONE);

    world.send(&far).await;
    let again = only(&world).await;
    assert_eq!(json!([again["id"], again["status"]]), json!([opened["id"], "open"]));
}

async fn a_wildcard_counts_in_its_own_account_for_actions_that_fit(world: World) {
    let with_bucket = |graph: Graph, account| {
        let tagged = |arn| json!({"arn": arn, "account_id": account, "sensitivity": "restricted"});
        graph.node_with("resource", "bucket", tagged(BUCKET)).node_with(
            "resource",
            "objects",
            tagged("arn:aws:s3:::payroll/*"),
        )
    };
    let denied = json!({"deny_policy": {"Statement": [
        {"Effect": "Deny", "Action": "s3:*", "Resource": [BUCKET, "arn:aws:s3:::payroll/*"]},
    ]}});
    let reads = || with_bucket(everything(json!(["s3:GetObject"])), ACCOUNT);
    for silent in [
        with_bucket(everything(json!(["ec2:*"])), ACCOUNT),
        with_bucket(everything(json!(["s3:GetObject"])), "444455556666"),
        reads().node_with("identity", "reader", denied),
    ] {
        world.send(&reads()).await;
        assert_eq!(
            open(&world).await,
            ["critical: agent can reach bucket, which is restricted (read; account 111122223333)"]
        );
        world.send(&silent).await;
        assert_eq!(open(&world).await, NONE);
    }
}

async fn the_tenants_patterns_apply_without_a_scan(world: World) {
    world.send(&everything(json!(["s3:*"]))).await;
    world.set("finding", json!({"sensitive_patterns": ["TABLE-1*"], "restricted_patterns": [BUCKET]})).await;
    let unscanned = "high: agent may be able to reach arn:aws:s3:::payroll, which is restricted (read, write, manage)";
    assert_eq!(open(&world).await, [unscanned, "high: job-1 can reach table-1, which is confidential (read)"]);

    let route = format!("/admin/tenants/{}/finding-settings", world.tenant);
    for bad in [json!({"own_domain": []}), json!({"dormancy_days": 0}), json!({"own_domains": ["https://a.test"]})] {
        assert_eq!(world.call("PUT", &route, bad.to_string()).await.status, 400);
    }
    world.set("finding", json!({})).await;
    assert_eq!(open(&world).await, NONE);
}

async fn an_azure_scope_covers_what_lies_below_it(world: World) {
    let group = "/providers/Microsoft.Management/managementGroups/prod";
    let vault = "/subscriptions/s/resourceGroups/g/providers/Microsoft.KeyVault/vaults/keys";
    let graph = allow(ungranted(), "prod", json!({"arm_id": group, "parent_scope": "/"}), json!(["*/delete"]));
    let graph = graph.node_with("resource", "keys", json!({"arm_id": vault, "sensitivity": "confidential"}));
    let under = |parent: Value| {
        graph.clone().node_with("resource", "s", json!({"arm_id": "/subscriptions/s", "parent_scope": parent}))
    };

    world.send(&under(Value::Null)).await;
    assert_eq!(open(&world).await, ["medium: agent may be able to reach keys, which is confidential (write)"]);
    world.send(&under(group.into())).await;
    assert_eq!(open(&world).await, ["high: agent can reach keys, which is confidential (write)"]);
    world.send(&under("/".into())).await;
    assert_eq!(open(&world).await, NONE);
}

async fn whoever_can_become_an_administrator_is_one(world: World) {
    let with_callers = |graph: Graph| {
        let graph = graph.node("identity", "ci").node("human_identity", "person");
        graph.edge("ci", "TRUSTED_BY", "reader").edge("person", "MEMBER_OF", "reader")
    };
    let admin = with_callers(everything(json!(["*"])));
    world.send(&admin).await;
    let expected = ["critical: agent", "high: 1 person in reader", "high: ci"]
        .map(|it| format!("{it} can administer account {ACCOUNT}"));
    assert_eq!(open(&world).await, expected);
    let pack = world
        .get(&format!("/findings/{}/evidence-pack", text(&world.items("/findings?entity=ci").await[0]["id"])))
        .await;
    assert_eq!(pack["content"]["hops"].as_array().unwrap().len(), 4);

    world
        .send(&admin.clone().node_with("permission", "reader:all:permission", json!({"not_actions": ["iam:*"]})))
        .await;
    assert_eq!(open(&world).await, NONE);
    world.send(&admin.node_with("permission", "reader:all:permission", json!({"actions": ["x"], "admin": true}))).await;
    assert_eq!(open(&world).await, expected);
}

async fn a_call_leaves_the_estate_until_its_host_is_known(world: World) {
    let calls = ungranted().node_with("connection", "hook", json!({"endpoint_uri": "https://api.example.net/v1"}));
    let calls = calls.edge("agent", "INVOKES", "hook");
    let outside = ["medium: agent can call api.example.net, which is outside the estate"];
    world.send(&calls).await;
    assert_eq!(open(&world).await, outside);

    world.set("finding", json!({"own_domains": ["example.net"]})).await;
    assert_eq!(open(&world).await, NONE);
    world.set("finding", json!({"own_domains": ["ample.net"]})).await;
    assert_eq!(open(&world).await, outside);
    world
        .send(&Graph::of("b").node_with("resource", "api", json!({"endpoint_uri": "https://api.example.net/v2"})))
        .await;
    assert_eq!(open(&world).await, NONE);
}

async fn severity_follows_assurance_across_systems(world: World) {
    for scan in lab2::scans() {
        world.send_scan(scan).await;
    }
    let found = world.items("/findings?finding_type=reachable_sensitive_domain&limit=2").await;
    let ranks: Vec<_> = found.iter().map(|it| (text(&it["assurance"]), text(&it["severity"]))).collect();
    assert_eq!(ranks.len(), 5);
    assert!(ranks[..2].iter().all(|(assurance, _)| *assurance != "inferred"), "{ranks:?}");
    assert!(ranks[2..].iter().all(|rank| rank.0 == "inferred" && rank.1 != ranks[0].1), "{ranks:?}");
}
