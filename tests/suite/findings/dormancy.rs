//! Unused access is a finding only where a log would have shown its use.

use serde_json::json;

use super::{DAY, NONE, estate, open, seen};
use crate::harness::{Graph, World};

on_both_stores!(
    dormancy_opens_on_time_and_a_use_resolves_it,
    silence_is_no_finding_until_a_log_covers_it,
    a_new_identity_is_not_dormant,
);

fn tracked() -> Graph {
    estate().node("resource", "payroll").node_with("identity", "reader", json!({"usage_tracked": true}))
}

fn logged(world: &World, graph: Graph, days: u32, last_use: Option<u32>) -> Graph {
    let now = world.clock.now();
    let window = json!({"source": "role_last_used", "windowStart": now.minus(DAY * days), "windowEnd": now});
    let uses = last_use.map(|days| seen("reader", "role_last_used", now.minus(DAY * days)));
    graph.field("run", json!({"windows": [window]})).field("evidence", Vec::from_iter(uses).into())
}

async fn dormancy_opens_on_time_and_a_use_resolves_it(world: World) {
    world.send(&logged(&world, tracked(), 400, Some(85))).await;
    world.pass(DAY * 4).await;
    assert_eq!(open(&world).await, NONE);
    world.restarted(|_| {}).pass(DAY).await;
    assert_eq!(open(&world).await, ["medium: reader has access and was last seen in use on 2026-02-05"]);

    world.send(&logged(&world, tracked(), 400, Some(30))).await;
    assert_eq!(open(&world).await, NONE);
    world.set("finding", json!({"dormancy_days": 20})).await;
    assert_eq!(open(&world).await.len(), 1);
}

async fn silence_is_no_finding_until_a_log_covers_it(world: World) {
    world.send(&tracked()).await;
    world.pass(DAY * 200).await;
    world.send(&logged(&world, tracked(), 30, None)).await;
    world.pass(DAY * 70).await;
    assert_eq!(open(&world).await, NONE);

    world.send(&logged(&world, tracked(), 71, None)).await;
    assert_eq!(open(&world).await, ["medium: reader has access and has not been seen in use"]);
    world.send(&tracked().without_edge("reader", "reader:payroll:role")).await;
    assert_eq!(open(&world).await, NONE);
}

async fn a_new_identity_is_not_dormant(world: World) {
    let properties = json!({"usage_tracked": true, "created_at": world.clock.now().minus(DAY * 10)});
    world.send(&logged(&world, tracked().node_with("identity", "reader", properties), 400, None)).await;
    assert_eq!(open(&world).await, NONE);
}
