//! No bad scan destroys data. Each fixture is padded so that only the guard that its test names can trip.

mod breakers;
mod grace;
mod histories;
mod operators;
mod preview;
mod scope;
mod small;

use serde_json::Value;

use crate::harness::Graph;

/// Five workloads with a path each, and enough else that losing them leaves a fair health score.
fn five_workloads() -> Graph {
    let graph = Graph::of("servicenow").node("identity", "client").grant("client", "incidents").many("owner", 12);
    (0..5).fold(graph, |graph, index| graph.workload(&format!("workload-{index}"), "client"))
}

/// The ids that [`Graph::many`] gives its first nodes.
fn first(count: usize, node_type: &str) -> Vec<String> {
    (0..count).map(|index| format!("{node_type}-{index}")).collect()
}

/// The guards that tripped on a sync.
fn guards(sync: &Value) -> Vec<&str> {
    sync["review"]["reasons"].as_array().into_iter().flatten().map(|reason| reason["guard"].as_str().unwrap()).collect()
}

const NONE: [&str; 0] = [];
