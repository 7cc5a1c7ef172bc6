//! Agents and people as subjects, the names that find them, and lists that are cut.

mod agents;
mod laws;
mod lists;
mod names;
mod people;

use serde_json::{Value, json};

use crate::harness::Graph;
use crate::risks::{list, text};

const NONE: [&str; 0] = [];

impl Graph {
    /// An enabled account with the address `NAME@acme.example`. Its id has its system in front.
    fn person(self, system: &str, name: &str) -> Self {
        self.account(system, name, json!({"email": format!("{name}@acme.example"), "enabled": true}))
    }

    fn account(self, system: &str, name: &str, properties: Value) -> Self {
        self.system(system)
            .node_with("human_identity", &format!("{system}-{name}"), properties)
            .named(name)
            .system("test")
    }

    /// Gives the last node a display name.
    fn named(mut self, name: &str) -> Self {
        self.nodes.last_mut().unwrap()["displayName"] = name.into();
        self
    }

    fn restricted(self, resource: &str) -> Self {
        self.node_with("resource", resource, json!({"sensitivity": "restricted"}))
    }

    /// It runs as `NAME-id`.
    fn agent(self, name: &str, tags: Value) -> Self {
        let identity = &format!("{name}-id");
        let graph = self.node("identity", identity).workload(name, identity);
        graph.node_with("workload", name, json!({"subtype": "agent", "tags": tags}))
    }

    fn endpoint(self, agent: &str, host: &str) -> Self {
        let graph = self.node_with("connection", host, json!({ "endpoint_uri": format!("https://{host}/") }));
        graph.edge(agent, "INVOKES", host)
    }

    /// With members named `NAME0`, `NAME1` and so on.
    fn team(self, name: &str, people: usize) -> Self {
        let join = |graph: Self, member: String| {
            graph.person("okta", &member).edge(&format!("okta-{member}"), "MEMBER_OF", name)
        };
        (0..people)
            .map(|it| format!("{name}{it}"))
            .fold(self.node_with("identity", name, json!({"subtype": "group"})), join)
    }
}

/// One field of each item.
fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    list(items).map(|item| text(&item[field])).collect()
}
