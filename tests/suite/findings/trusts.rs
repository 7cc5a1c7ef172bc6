//! The findings about who may become an identity, and who answers for it.

use serde_json::{Value, json};

use super::{NONE, estate, open};
use crate::harness::{Graph, World};

on_both_stores!(
    a_trust_is_broad_when_it_names_no_caller,
    a_trust_is_unresolved_until_its_account_is_scanned,
    an_orphan_has_access_and_no_active_owner,
);

fn trusting(statement: Value) -> Graph {
    let properties =
        json!({"arn": "arn:aws:iam::111122223333:role/deploy", "trust_policy": {"Statement": [statement]}});
    Graph::of("a").system("aws_iam").node_with("identity", "deploy", properties)
}

fn aws(principal: Value) -> Graph {
    trusting(json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": principal}}))
}

fn github(claim: &str, value: &str) -> Graph {
    trusting(json!({
        "Effect": "Allow",
        "Action": "sts:AssumeRoleWithWebIdentity",
        "Principal": {"Federated": "arn:aws:iam::111122223333:oidc-provider/token.actions.githubusercontent.com"},
        "Condition": {"StringLike": {format!("token.actions.githubusercontent.com:{claim}"): value}},
    }))
}

async fn a_trust_is_broad_when_it_names_no_caller(world: World) {
    world.send(&aws("*".into())).await;
    assert_eq!(open(&world).await, ["critical: deploy trusts every AWS principal (account 111122223333)"]);
    for (graph, count) in [
        (github("aud", "sts.amazonaws.com"), 1),
        (github("sub", "repo:acme/*"), 0),
        (github("sub", "repo:acme*"), 1),
        (aws("111122223333".into()), 0),
    ] {
        world.send(&graph).await;
        assert_eq!(world.items("/findings?finding_type=broad_trust&severity=critical").await.len(), count);
        assert_eq!(open(&world).await.len(), count);
    }
}

async fn a_trust_is_unresolved_until_its_account_is_scanned(world: World) {
    world.send(&aws(json!(["444455556666", "AROAEXAMPLEEXAMPLE123"]))).await;
    let deleted = "low: deploy trusts the deleted principal AROAEXAMPLEEXAMPLE123 (account 111122223333)";
    assert_eq!(
        open(&world).await,
        [deleted, "medium: deploy trusts account 444455556666, which is not scanned (account 111122223333)"]
    );

    let other = json!({"arn": "arn:aws:iam::444455556666:role/ci"});
    world.send(&Graph::of("b").system("aws_iam").node_with("identity", "ci", other)).await;
    assert_eq!(open(&world).await, [deleted]);
    world.send(&aws("444455556666".into())).await;
    assert_eq!(open(&world).await, NONE);
}

async fn an_orphan_has_access_and_no_active_owner(world: World) {
    let reported = json!({"owners_reported": true});
    let base =
        estate().node("resource", "payroll").many("human_identity", 9).node_with("identity", "idle", reported.clone());
    let owned = base.clone().node("human_identity", "owner").edge("agent", "OWNED_BY", "owner");
    let orphaned = ["medium: agent has access, and its owners are gone or disabled: owner"];
    let disabled = owned.clone().node_with("human_identity", "owner", json!({"enabled": false}));

    world.send(&disabled).await;
    assert_eq!(open(&world).await, orphaned);
    world.send(&disabled.edge("agent", "OWNED_BY", "human_identity-0")).await;
    assert_eq!(open(&world).await, NONE);
    world.send(&owned).await;
    world.send(&base).await;
    assert_eq!(open(&world).await, NONE, "a stale owner is not gone yet");
    world.send(&base).await;
    assert_eq!(open(&world).await, orphaned);

    world.send(&base.node_with("identity", "reader", reported).edge("agent", "OWNED_BY", "human_identity-1")).await;
    assert_eq!(open(&world).await, ["medium: reader has access and no owner"]);
}
