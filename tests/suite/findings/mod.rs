//! Findings, evidence, what-if and exports.

mod dormancy;
mod evidence;
mod exports;
mod held_scans;
mod laws;
mod lifecycle;
mod reach;
mod suggestions;
mod trusts;
mod what_if;

use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::{Graph, World};

const DAY: Duration = Duration::from_hours(24);
const NONE: [&str; 0] = [];

/// An agent that reads a confidential table, beside enough other paths that no change to it trips a breaker.
fn estate() -> Graph {
    let filler = (0..8).fold(Graph::of("a"), |graph, index| {
        let [job, identity, table] = ["job", "identity", "table"].map(|kind| format!("{kind}-{index}"));
        graph.node("identity", &identity).workload(&job, &identity).grant(&identity, &table)
    });
    let graph = filler.node_with("resource", "payroll", json!({"sensitivity": "confidential"}));
    graph.node("identity", "reader").workload("agent", "reader").grant("reader", "payroll")
}

/// Each open finding's severity and title, sorted.
async fn open(world: &World) -> Vec<String> {
    let findings = world.items("/findings?status=open").await;
    findings.iter().map(|it| format!("{}: {}", text(&it["severity"]), text(&it["title"]))).sorted().collect()
}

/// The tenant's only finding, whatever its status.
async fn only(world: &World) -> Value {
    world.items("/findings?status=all").await.into_iter().exactly_one().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn seen(node: &str, evidence_type: &str, at: impl serde::Serialize) -> Value {
    json!({"nodeId": node, "evidenceType": evidence_type, "sourceRecordId": "r", "occurredAt": at})
}
