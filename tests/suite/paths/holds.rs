use std::collections::BTreeSet;

use itertools::Itertools as _;
use selvage_domain::Digest;
use serde_json::Value;

use super::{drawn, walks};
use crate::harness::{Graph, World};

on_both_stores!(
    losing_most_paths_is_held_until_approved_and_a_held_route_gains_no_new_path,
    a_held_path_that_can_be_derived_again_is_active,
    a_run_counts_the_paths_that_it_opens_and_ends,
);

async fn losing_most_paths_is_held_until_approved_and_a_held_route_gains_no_new_path(world: World) {
    let kept = "w \n a GRANTS p APPLIES_TO d1";
    world.send(&padded(&format!("{kept} \n w RUNS_AS a"))).await;
    let cut = world.send(&padded(kept)).await;
    world.send(&padded(&format!("{kept} \n p APPLIES_TO d2"))).await;
    assert_eq!(drawn(&world.paths().await, "held_by_sync_id"), ["w a d1: s2"]);

    world.decide("approve", &cut).await.success();
    assert_eq!(drawn(&world.items("/authority-paths?status=all").await, "removed_by_sync_id"), ["w a d1: s2"]);
}

async fn a_held_path_that_can_be_derived_again_is_active(world: World) {
    let whole = padded("w RUNS_AS a GRANTS p APPLIES_TO d");
    world.send(&whole).await;
    world.send(&whole.without_edge("a", "p")).await;
    assert_eq!(drawn(&world.paths().await, "status"), ["w a d: removal_held"]);

    world.send(&whole).await;
    assert_eq!(drawn(&world.paths().await, "status"), ["w a d: active"]);
}

async fn a_run_counts_the_paths_that_it_opens_and_ends(world: World) {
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
    let ids = async |status: &str| {
        let paths = world.items(&format!("/authority-paths?status={status}")).await;
        BTreeSet::from_iter(paths.iter().map(|path| path["id"].to_string()))
    };
    let mut ever_held = false;
    for round in 0..25 {
        let mut chosen = edges.iter().filter(|edge| Digest::of(format!("{round} {edge}")).as_bytes()[0] < 150);
        let before = ids("active").await;
        world.send(&padded(&format!("w1\nw2\na\nb\nc\np1\np2\nd1\nd2\n{}", chosen.join("\n")))).await;
        let after = ids("active").await;

        let counts = world.get("/stitch-runs?limit=1").await["items"][0]["metrics"]["paths"].take();
        let count = |name: &str| counts[name].as_u64().unwrap() as usize;
        assert_eq!(
            [count("live_before"), count("live_after"), count("opened"), count("closed") + count("held")],
            [before.len(), after.len(), after.difference(&before).count(), before.difference(&after).count()]
        );
        ever_held |= !ids("removal_held").await.is_empty();
    }
    assert!(ever_held && !ids("removed").await.is_empty());
}

/// Keeps the scan guards quiet, so that only the path breaker can trip.
fn padded(lines: &str) -> Graph {
    walks(&format!("{lines}\n{}", (0..10).map(|n| format!("pad{n} OWNED_BY u")).join("\n")), &Value::Null)
}
