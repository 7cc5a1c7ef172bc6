//! History can be deleted, and what is left answers and verifies as before.

mod pruning;
mod years;

use serde_json::{Value, json};

use crate::harness::{Graph, World};

/// Each day one of ten workloads goes and another comes, and one resource changes. `reader` always has a finding.
fn estate(day: usize) -> Graph {
    let graph = Graph::of("a")
        .node_with("resource", "payroll", json!({"sensitivity": "restricted"}))
        .node_with("resource", "ledger", json!({"sensitivity": "restricted"}))
        .node_with("resource", "counter", json!({ "day": day }))
        .node_with("identity", "reader", json!({ "seen": day }))
        .node("identity", "client")
        .grant("reader", "payroll")
        .grant("client", "ledger")
        .workload("report", "reader");
    (day..day + 10).fold(graph, |graph, number| graph.workload(&format!("job-{number}"), "client"))
}

impl World {
    pub(crate) async fn prune(&self, before: u64, more: Value) -> Value {
        let mut request = more;
        request["before"] = before.to_string().into();
        self.post("/admin/prune", request).await
    }

    async fn revision(&self) -> u64 {
        self.service.head(&self.tenant).await.unwrap().0
    }
}
