//! Evidence is only ever added, and says how sure we are that a path is in use.

use itertools::Itertools;
use serde_json::json;

use super::{estate, seen, text};
use crate::harness::World;

on_both_stores!(
    one_summary_in_two_windows_is_two_rows_however_often_it_is_sent,
    a_bad_row_is_dead_lettered_and_the_rest_applies,
    a_path_gives_its_strongest_proof,
);

const NOON: &str = "2026-04-01T12:00:00Z";

async fn one_summary_in_two_windows_is_two_rows_however_often_it_is_sent(world: World) {
    let summaries = [1, 2, 2].map(|day| {
        let mut row = seen("agent", "agent_run_summary", format!("2026-04-0{day}T14:00:00.1234567+02:00"));
        row["windowStart"] = format!("2026-04-0{day}T00:00:00Z").into();
        row
    });
    let graph = estate().field("evidence", json!(summaries));
    assert_eq!(world.send(&graph).await["metrics"]["evidence_recorded"], 2);
    let rows = world.items("/evidence?entity=agent").await;
    assert_eq!(world.send(&graph).await["metrics"]["evidence_recorded"], 0);

    assert_eq!(world.items("/evidence").await, rows);
    assert_eq!(
        rows.iter().map(|row| text(&row["source_timestamp"])).collect_vec(),
        [2, 1].map(|day| format!("2026-04-0{day}T14:00:00.1234567+02:00"))
    );
    let rollup = &world.items("/evidence/rollups").await[0];
    assert_eq!(json!([rollup["records"], rollup["last_seen_at"]]), json!([2, "2026-04-02T12:00:00.1234567Z"]));
}

async fn a_bad_row_is_dead_lettered_and_the_rest_applies(world: World) {
    let rows = json!([
        seen("agent", "sign_in", ()),
        seen("agent", "sign_in", "yesterday"),
        seen("agent", "sign_in", "2030-01-01T00:00:00Z"),
        seen("agent", "rumour", NOON),
        seen("nobody", "sign_in", NOON),
        seen("agent", "sign_in", NOON),
    ]);
    for _ in 0..2 {
        let sync = world.send(&estate().field("evidence", rows.clone())).await;
        assert_eq!(sync["metrics"]["evidence_dead_lettered"], 5);
    }
    let dead = world.items("/evidence/dead-letters?sync_id=s1").await;
    let reasons = dead.iter().map(|row| text(&row["reason"])).sorted().collect_vec();
    assert_eq!(
        reasons,
        ["future_timestamp", "invalid_timestamp", "missing_timestamp", "unknown_entity", "unknown_type"]
    );
    assert_eq!((world.items("/evidence").await.len(), world.paths().await.len()), (1, 9));
}

async fn a_path_gives_its_strongest_proof(world: World) {
    let graph = estate().without_edge("agent", "reader");
    let graph = graph.node_with("connection", "hook", json!({"endpoint_uri": "https://hr.example.com/v1"}));
    let graph = graph.edge("agent", "INVOKES", "hook").edge("hook", "AUTHENTICATES_AS", "reader");
    let call = |host| {
        let mut row = seen("agent", "outbound_http_call", NOON);
        row["properties"] = json!({"host": host});
        row
    };
    for (row, proof, at) in [
        (seen("job-0", "sign_in", NOON), "configuration", None),
        (call("other.example.com"), "logged_run", Some(NOON)),
        (seen("reader", "sign_in", "2026-04-09T00:00:00Z"), "independent", Some("2026-04-09T00:00:00Z")),
        (call("hr.example.com"), "logged_call", Some(NOON)),
    ] {
        world.send(&graph.clone().field("evidence", json!([row]))).await;
        let usage = &world.items("/authority-paths?workload=agent").await[0]["usage"];
        assert_eq!(json!([usage["proof"], usage["last_seen_at"]]), json!([proof, at]));
    }
}
