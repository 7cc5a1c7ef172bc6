use std::collections::BTreeSet;

use itertools::Itertools;
use selvage_domain::Digest;
use selvage_pipeline::{AuthorityPath, DecisionKind, PathId, PathStatus};
use serde_json::json;

use crate::tenant::{Tenant, drawn};

/// Keeps the scan guards quiet, so that only the path breaker can trip.
fn padded(walks: &str) -> String {
    format!("{walks}\n{}", (0..10).map(|n| format!("pad{n} OWNED_BY u")).join("\n"))
}

async fn states(tenant: &Tenant) -> Vec<String> {
    let paths = tenant.paths(json!({"status": "all"})).await;
    let state = |path: &AuthorityPath| {
        let blamed =
            path.removed_by_sync_id.iter().chain(&path.held_by_sync_id).map(|sync_id| format!(" by {sync_id}"));
        format!("{}: {}{}", drawn(&path.trail), path.status, blamed.format(""))
    };
    paths.iter().map(state).sorted().collect()
}

#[tokio::test]
async fn a_revoked_grant_names_its_sync_and_a_rollback_brings_it_back_under_its_id() {
    let tenant = Tenant::new().await;
    let kept = "w RUNS_AS a GRANTS p1 APPLIES_TO d1 \n w RUNS_AS b \n p2 APPLIES_TO d2";
    tenant.scan("first", &padded(&format!("{kept} \n b GRANTS p2")), json!({})).await;
    let ids = async || tenant.paths(json!({})).await.into_iter().map(|path| path.id).collect_vec();
    let before = ids().await;

    tenant.scan("second", &padded(kept), json!({})).await;
    assert_eq!(states(&tenant).await, ["w a d1: active", "w b d2: removed by second"]);

    tenant.decide("second", DecisionKind::Rollback).await;
    assert_eq!(ids().await, before);
}

#[tokio::test]
async fn losing_most_paths_is_held_until_approved_and_a_held_route_gains_no_new_path() {
    let tenant = Tenant::new().await;
    let kept = "w \n a GRANTS p APPLIES_TO d1";
    tenant.scan("first", &padded(&format!("{kept} \n w RUNS_AS a")), json!({})).await;
    tenant.scan("second", &padded(kept), json!({})).await;
    tenant.scan("third", &padded(&format!("{kept} \n p APPLIES_TO d2")), json!({})).await;
    assert_eq!(states(&tenant).await, ["w a d1: removal_held by second"]);

    tenant.decide("second", DecisionKind::Approve).await;
    assert_eq!(states(&tenant).await, ["w a d1: removed by second"]);
}

#[tokio::test]
async fn a_held_path_that_can_be_derived_again_is_active() {
    let tenant = Tenant::new().await;
    let (whole, cut) = (padded("w RUNS_AS a GRANTS p APPLIES_TO d"), padded("w RUNS_AS a \n p APPLIES_TO d"));
    tenant.scan("first", &whole, json!({})).await;
    tenant.scan("second", &cut, json!({})).await;
    assert_eq!(states(&tenant).await, ["w a d: removal_held by second"]);

    tenant.scan("third", &whole, json!({})).await;
    assert_eq!(states(&tenant).await, ["w a d: active"]);
}

#[tokio::test]
async fn a_removal_that_a_held_scan_causes_is_held_however_small() {
    let tenant = Tenant::new().await;
    let walks = "w RUNS_AS a GRANTS p APPLIES_TO d \n w RUNS_AS b GRANTS p \n w RUNS_AS c GRANTS p";
    let mut properties = json!({"p": {"actions": ["s3:GetObject"]}});
    tenant.scan("first", &padded(walks), properties.clone()).await;

    properties["a"] = json!({"deny_policy": {"Statement": {"Effect": "Deny", "Action": "*", "Resource": "*"}}});
    tenant.scan("partial", &format!("{walks} \n pad0 OWNED_BY u"), properties).await;
    assert_eq!(states(&tenant).await, ["w a d: removal_held by partial", "w b d: active", "w c d: active"]);
}

#[tokio::test]
async fn a_warm_stitcher_and_a_cold_one_store_the_same_paths_and_count_them_right() {
    let groups = [
        ("w1 w2", "RUNS_AS", "a b"),
        ("a b", "CALLS", "b c"),
        ("a b c", "GRANTS", "p1 p2"),
        ("p1 p2", "APPLIES_TO", "d1 d2"),
    ];
    let edges = groups.iter().flat_map(|(from, edge_type, to)| {
        from.split(' ').cartesian_product(to.split(' ')).map(move |(from, to)| format!("{from} {edge_type} {to}"))
    });
    let edges = edges.collect_vec();
    let (warm, mut cold, mut statuses) = (Tenant::new().await, Tenant::new().await, Vec::new());
    for round in 0..25 {
        let chosen = edges.iter().filter(|edge| Digest::of(format!("{round} {edge}")).as_bytes()[0] < 150);
        let walks = padded(&format!("w1\nw2\na\nb\nc\np1\np2\nd1\nd2\n{}", chosen.format("\n")));
        let before = live_ids(&warm).await;
        cold.restart();
        for tenant in [&warm, &cold] {
            tenant.scan(&format!("s{round}"), &walks, json!({})).await;
        }
        assert_eq!(states(&warm).await, states(&cold).await);

        let after = live_ids(&warm).await;
        for tenant in [&warm, &cold] {
            let runs = tenant.service.stitch_runs(&tenant.id, Default::default()).await.unwrap();
            let counts = &runs.items[0].metrics.paths;
            let listed =
                [before.len(), after.len(), after.difference(&before).count(), before.difference(&after).count()];
            let counted = [counts.live_before, counts.live_after, counts.opened, counts.closed + counts.held];
            assert_eq!(counted, listed.map(|count| count as u64));
        }
        statuses.extend(warm.paths(json!({"status": "all"})).await.iter().map(|path| path.status));
    }
    assert!(statuses.contains(&PathStatus::RemovalHeld) && statuses.contains(&PathStatus::Removed));
}

async fn live_ids(tenant: &Tenant) -> BTreeSet<PathId> {
    tenant.paths(json!({"status": "active"})).await.iter().map(|path| path.id).collect()
}
