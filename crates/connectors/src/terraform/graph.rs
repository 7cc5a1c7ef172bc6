//! What the importers make of some facts, and how two such graphs differ.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use selvage_domain::proposal::Cause;
use selvage_domain::scan::{Node, Scan, ScanEdge, ScanMode, ScanScope};
use selvage_domain::{EdgeType, EntityType, Properties};
use serde_json::Value;

use super::exports::Batch;
use crate::import::{ImportError, ImportOptions, Input, import};

/// What only a resource's own record says of it. Without these it is just a name.
const OWN: [&str; 7] =
    ["exists", "policy_read", "tags", "sensitivity", "restrict_public_buckets", "federated_credentials", "permissions"];
/// A dump that seems filtered spells these out when they are empty.
const EMPTY_IS_NONE: [&str; 5] =
    ["conditions", "customer_policies", "deny_policy", "manages_identity_center", "unknown_policies"];
const OF_A_ROLE: [EdgeType; 3] = [EdgeType::GRANTS, EdgeType::APPLIES_TO, EdgeType::DEFINED_BY];

#[derive(Default)]
pub(super) struct Graph {
    nodes: BTreeMap<String, Node>,
    edges: BTreeMap<(String, String, EdgeType), ScanEdge>,
}

impl Graph {
    pub(super) fn import(batches: Vec<Batch>, options: &ImportOptions) -> Result<Self, ImportError> {
        let mut graph = Self::default();
        for (instance, files) in batches {
            let inputs = files.into_iter().map(|(path, content)| Input::new(path, content.to_string())).collect_vec();
            for imported in import(&inputs, &ImportOptions { instance, ..options.clone() })?.scans {
                imported.scan.nodes.into_iter().for_each(|node| graph.add(node));
                let key = |it: &ScanEdge| (it.source_node_id.clone(), it.target_node_id.clone(), it.edge_type.clone());
                graph.edges.extend(imported.scan.edges.into_iter().map(|edge| (key(&edge), edge)));
            }
        }
        Ok(graph)
    }

    /// What the earlier graph has and this one lacks will be removed. So it gets what others may rest on too.
    pub(super) fn keeping_shared(mut self, earlier: &Self) -> Self {
        for node in
            earlier.nodes.values().filter(|it| is_shared(it) && self.claimed(&it.node_id).is_none()).collect_vec()
        {
            let mut bare = node.clone();
            bare.properties =
                node.properties.to_map().into_iter().filter(|(name, _)| !OWN.contains(&name.as_str())).collect();
            self.nodes.insert(node.node_id.clone(), bare);
        }
        for (key, edge) in earlier.edges.iter().filter(|(key, _)| earlier.is_shared_edge(key)) {
            self.edges.entry(key.clone()).or_insert_with(|| edge.clone());
        }
        self
    }

    /// `None` if the two are the same.
    pub(super) fn cause(&self, earlier: &Self, name: &str) -> Option<Cause> {
        let telling = |graph: &Self, id| {
            let node = graph.claimed(id)?;
            let counts = |name: &str| if is_shared(node) { OWN.contains(&name) } else { name != "customer_policies" };
            let properties: Properties =
                node.properties.to_map().into_iter().filter(|(name, _)| counts(name)).collect();
            Some(properties).filter(|it| !it.is_empty() || !is_shared(node))
        };
        let ids = self.nodes.keys().chain(earlier.nodes.keys()).filter(|id| telling(self, id) != telling(earlier, id));
        let mut node_ids: BTreeSet<_> = ids.cloned().collect();
        // A resource's own policy is on no route. It bears on whatever ends at the resource.
        let guarded = node_ids
            .iter()
            .filter_map(|id| id.strip_suffix("/policy"))
            .flat_map(|it| [it.to_owned(), format!("{it}/*")]);
        node_ids.extend(guarded.collect_vec());
        let keys =
            self.edges.keys().chain(earlier.edges.keys()).filter(|key| self.edges.get(key) != earlier.edges.get(key));
        let edges: BTreeSet<_> =
            keys.filter(|key| !self.is_shared_edge(key)).map(|(from, to, _)| [from.clone(), to.clone()]).collect();
        (!node_ids.is_empty() || !edges.is_empty()).then(|| Cause { name: name.to_owned(), node_ids, edges })
    }

    pub(super) fn into_scan(self, mut empty: Scan) -> Scan {
        empty.scan_scope = ScanScope::new(ScanMode::Incremental);
        (empty.nodes, empty.edges) = (self.nodes.into_values().collect(), self.edges.into_values().collect());
        empty
    }

    fn add(&mut self, mut node: Node) {
        let mut properties = node.properties.to_map();
        properties.retain(|name, value| !(EMPTY_IS_NONE.contains(&name.as_str()) && is_empty(value)));
        if let Some(known) = self.nodes.remove(&node.node_id) {
            for (name, value) in known.properties.to_map() {
                match (properties.entry(name).or_insert_with(|| value.clone()), value) {
                    (Value::Array(items), Value::Array(others)) => {
                        *items = others.into_iter().chain(items.drain(..)).unique().collect()
                    }
                    (own, value) => *own = value,
                }
            }
            let display_name = known.display_name.clone().or(node.display_name.take());
            node = if known.reference { node } else { known };
            node.display_name = display_name;
        }
        node.properties = properties.into();
        self.nodes.insert(node.node_id.clone(), node);
    }

    fn claimed(&self, id: &str) -> Option<&Node> {
        self.nodes.get(id).filter(|node| !node.reference)
    }

    /// Everyone who has one of Microsoft's roles at a scope has the same record of it.
    fn is_shared_edge(&self, (from, _, kind): &(String, String, EdgeType)) -> bool {
        OF_A_ROLE.contains(kind) && self.nodes.get(from).is_some_and(is_shared)
    }
}

/// Whether records outside the plan may claim it too.
fn is_shared(node: &Node) -> bool {
    let is_own = match node.source_system.as_str() {
        "oidc" => false,
        aws if aws.starts_with("aws") => node.properties.text("subtype").as_deref() != Some("outsider"),
        _ => node.node_type == EntityType::Workload,
    };
    node.reference || node.node_type == EntityType::Resource || !is_own
}

fn is_empty(value: &Value) -> bool {
    let statements = value.get("Statement").unwrap_or(value);
    *value == false
        || statements.as_array().is_some_and(Vec::is_empty)
        || value.as_object().is_some_and(|it| it.is_empty())
}
