//! A generated estate, which knows by its own means how many links and paths it should give.

pub(crate) mod realistic;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{BufWriter, Write as _};
use std::time::SystemTime;

use anyhow::Result;
use selvage_domain::scan::{Node, Scan, ScanEdge, ScanMode, ScanScope};
use selvage_domain::{EdgeType, EntityType};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

/// A node's place in [`Estate::nodes`].
pub(crate) type Index = usize;
/// A connector and a source system.
pub(crate) type Source = (&'static str, &'static str);

#[derive(Default)]
pub(crate) struct Estate {
    pub(crate) nodes: Vec<(&'static str, Node)>,
    /// An edge belongs to the connector of its first end.
    edges: Vec<(Index, EdgeType, Index)>,
    /// The steps that the rules should find.
    hops: Vec<(Index, Index)>,
    links: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Counts {
    pub(crate) entities: u64,
    pub(crate) edges: u64,
    pub(crate) links: u64,
    pub(crate) routes: u64,
    pub(crate) grants: u64,
    pub(crate) paths: u64,
}

impl Estate {
    pub(crate) fn add(&mut self, (connector, system): Source, of: EntityType, properties: Value) -> Index {
        let index = self.nodes.len();
        let mut node = Node::new(of, system, format!("{system}-{of}-{index}"));
        node.display_name = Some(format!("{of} {index}"));
        node.properties = properties.as_object().cloned().unwrap_or_default().into();
        self.nodes.push((connector, node));
        index
    }

    pub(crate) fn connect(&mut self, from: Index, edge_type: EdgeType, to: Index) {
        self.edges.push((from, edge_type, to));
    }

    /// A new role that grants one permission on all of `resources`.
    pub(crate) fn role(&mut self, source: Source, resources: &[Index]) -> Index {
        let role = self.add(source, EntityType::Role, json!({}));
        let permission = self.add(source, EntityType::Permission, json!({"actions": ["read"]}));
        self.connect(role, EdgeType::GRANTS, permission);
        resources.iter().for_each(|&resource| self.connect(permission, EdgeType::APPLIES_TO, resource));
        role
    }

    pub(crate) fn expect_bridge(&mut self, from: Index, to: Index) {
        self.hops.push((from, to));
        self.links += 1;
    }

    pub(crate) fn expect_same_entity(&mut self, a: Index, b: Index) {
        self.expect_bridge(a, b);
        self.hops.push((b, a));
    }

    pub(crate) fn of_type(&self, of: EntityType) -> impl Iterator<Item = (&'static str, &Node)> {
        self.nodes.iter().map(|(connector, node)| (*connector, node)).filter(move |(_, node)| node.node_type == of)
    }

    /// A plain search from every workload, which shares no code with the product's.
    pub(crate) fn counts(&self) -> Counts {
        let mut steps: HashMap<(Index, &str), Vec<Index>> = HashMap::new();
        for (from, edge_type, to) in &self.edges {
            let kind = if edge_type.is_forwarding() { "route" } else { edge_type.as_str() };
            steps.entry((*from, kind)).or_default().push(*to);
        }
        self.hops.iter().for_each(|&(from, to)| steps.entry((from, "route")).or_default().push(to));
        let next = |from: Index, kind: &'static str| steps.get(&(from, kind)).into_iter().flatten().copied();
        let destinations = |holder: Index| {
            let permissions = next(holder, "HAS_ROLE").flat_map(|role| next(role, "GRANTS"));
            permissions.flat_map(|permission| next(permission, "APPLIES_TO")).collect::<HashSet<_>>().len() as u64
        };
        let grants: Vec<u64> = (0..self.nodes.len()).map(destinations).collect();

        let (mut routes, mut paths) = (0, 0);
        for workload in (0..self.nodes.len()).filter(|&index| self.nodes[index].1.node_type == EntityType::Workload) {
            let (mut seen, mut frontier) = (HashSet::from([workload]), vec![workload]);
            while let Some(holder) = frontier.pop() {
                routes += u64::from(grants[holder] > 0);
                paths += grants[holder];
                frontier.extend(next(holder, "route").filter(|&to| seen.insert(to)));
            }
        }
        let edges = self.edges.iter().collect::<HashSet<_>>().len() as u64;
        Counts {
            entities: self.nodes.len() as u64,
            edges,
            links: self.links,
            routes,
            grants: grants.iter().sum(),
            paths,
        }
    }

    /// One full scan for each connector, as files, so that writing them is no part of any measure.
    pub(crate) fn scans(&self, round: &str) -> Result<Vec<NamedTempFile>> {
        let mut parts: BTreeMap<&str, (Vec<Node>, Vec<ScanEdge>)> = BTreeMap::new();
        let mut references = HashSet::new();
        self.nodes.iter().for_each(|(connector, node)| parts.entry(connector).or_default().0.push(node.clone()));
        for (from, edge_type, to) in &self.edges {
            let ((connector, from), (owner, target)) = (&self.nodes[*from], &self.nodes[*to]);
            let (nodes, edges) = parts.entry(connector).or_default();
            edges.push(ScanEdge::new(&from.node_id, edge_type.clone(), &target.node_id));
            nodes.extend((owner != connector && references.insert((connector, to))).then(|| reference_to(target)));
        }
        let scan = |(connector, (nodes, edges))| scan_file(connector, round, ScanMode::Full, nodes, edges);
        parts.into_iter().map(scan).collect()
    }
}

pub(crate) fn reference_to(node: &Node) -> Node {
    let mut reference = Node::new(node.node_type, &node.source_system, &node.source_id);
    reference.reference = true;
    reference
}

pub(crate) fn scan_file(
    connector: &str,
    round: &str,
    mode: ScanMode,
    nodes: Vec<Node>,
    edges: Vec<ScanEdge>,
) -> Result<NamedTempFile> {
    let mut scan = Scan::new(format!("{connector}-{round}").parse()?, connector.parse()?, SystemTime::now().into());
    (scan.scan_scope, scan.nodes, scan.edges) = (ScanScope::new(mode), nodes, edges);
    let file = NamedTempFile::new()?;
    let mut writer = BufWriter::new(file.as_file());
    serde_json::to_writer(&mut writer, &scan)?;
    writer.flush()?;
    drop(writer);
    Ok(file)
}
