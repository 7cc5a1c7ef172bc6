//! Small estates, written in a line or two. A node's id is its source id.

use selvage_domain::Time;
use serde_json::{Value, json};

/// What one connector sees.
#[derive(Debug, Clone)]
pub(crate) struct Graph {
    header: Value,
    system: String,
    pub(crate) nodes: Vec<Value>,
    pub(crate) edges: Vec<Value>,
}

impl Graph {
    pub(crate) fn of(connector: &str) -> Self {
        Self {
            header: json!({"connectorId": connector}),
            system: "test".to_owned(),
            nodes: Vec::new(),
            edges: Vec::new(),
        }
    }

    /// The source system of the nodes that are added after this.
    pub(crate) fn system(self, system: &str) -> Self {
        Self { system: system.to_owned(), ..self }
    }

    /// Sets a top-level field of the scan, such as `scanScope`.
    pub(crate) fn field(mut self, name: &str, value: Value) -> Self {
        self.header[name] = value;
        self
    }

    pub(crate) fn incremental(self) -> Self {
        self.field("scanScope", json!({"mode": "incremental"}))
    }

    pub(crate) fn node(self, node_type: &str, id: &str) -> Self {
        self.node_with(node_type, id, json!({}))
    }

    /// Replaces the node if there is one with this id.
    pub(crate) fn node_with(mut self, node_type: &str, id: &str, properties: Value) -> Self {
        self.nodes.retain(|node| node["nodeId"] != id);
        self.nodes.push(json!({
            "nodeId": id, "nodeType": node_type, "sourceSystem": self.system, "sourceId": id, "properties": properties,
        }));
        self
    }

    pub(crate) fn reference(self, node_type: &str, id: &str) -> Self {
        let mut graph = self.node(node_type, id);
        graph.nodes.last_mut().unwrap()["reference"] = true.into();
        graph
    }

    /// Nodes named `{type}-0`, `{type}-1` and so on.
    pub(crate) fn many(self, node_type: &str, count: usize) -> Self {
        (0..count).fold(self, |graph, index| graph.node(node_type, &format!("{node_type}-{index}")))
    }

    pub(crate) fn edge(mut self, from: &str, edge_type: &str, to: &str) -> Self {
        self.edges.push(json!({"edgeType": edge_type, "sourceNodeId": from, "targetNodeId": to}));
        self
    }

    /// Lets `holder` read `resource`, by a role and a permission of their own. Adds the resource if it is new.
    pub(crate) fn grant(self, holder: &str, resource: &str) -> Self {
        let (role, permission) = (format!("{holder}:{resource}:role"), format!("{holder}:{resource}:permission"));
        let has_resource = self.nodes.iter().any(|node| node["nodeId"] == resource);
        (if has_resource { self } else { self.node("resource", resource) })
            .node("role", &role)
            .node_with("permission", &permission, json!({"actions": ["read"]}))
            .edge(holder, "HAS_ROLE", &role)
            .edge(&role, "GRANTS", &permission)
            .edge(&permission, "APPLIES_TO", resource)
    }

    /// Adds a workload that runs as `identity`, which must be in the graph.
    pub(crate) fn workload(self, id: &str, identity: &str) -> Self {
        self.node("workload", id).edge(id, "RUNS_AS", identity)
    }

    /// A copy without these nodes and their edges.
    pub(crate) fn without(&self, ids: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut graph = self.clone();
        for id in ids {
            let id = id.as_ref();
            graph.nodes.retain(|node| node["nodeId"] != id);
            graph.edges.retain(|edge| edge["sourceNodeId"] != id && edge["targetNodeId"] != id);
        }
        graph
    }

    /// A copy without the edges from one node to another.
    pub(crate) fn without_edge(&self, from: &str, to: &str) -> Self {
        let mut graph = self.clone();
        graph.edges.retain(|edge| edge["sourceNodeId"] != from || edge["targetNodeId"] != to);
        graph
    }

    pub(crate) fn scan(&self, sync_id: &str, scanned_at: Time) -> Value {
        let fields = json!({"syncId": sync_id, "scannedAt": scanned_at, "nodes": self.nodes, "edges": self.edges});
        Value::Object([fields, self.header.clone()].iter().flat_map(|part| part.as_object().unwrap().clone()).collect())
    }
}
