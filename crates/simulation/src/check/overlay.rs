//! The entities and edges that a plan is about, as they are and as they would be.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools as _;
use selvage_domain::proposal;
use selvage_domain::scan::{Node, ValidScan};
use selvage_domain::{
    Claim, ConnectorId, Edge, EdgeType, Entity, EntityId, EntityStatus, Properties, Removal, Sighting, TenantId,
};
use selvage_revisions::error::Result;
use selvage_rows::graph::edges_touching;
use selvage_rows::stored::Snapshot;
use serde_json::{Map, Value};

use crate::check::causes::Cause;

type EdgeKey = (EntityId, EntityId, EdgeType);

/// One of a plan's two scans.
pub(super) struct State<'a> {
    ids: HashMap<&'a str, EntityId>,
    nodes: BTreeMap<EntityId, &'a Node>,
    edges: BTreeMap<EdgeKey, &'a Properties>,
    connector_id: &'a ConnectorId,
    seen: Sighting,
}

/// The rows that are looked at, and those of them that have changed since they were last taken.
#[derive(Default)]
pub(super) struct Rows {
    pub(super) entities: BTreeMap<EntityId, Entity>,
    edges: BTreeMap<EdgeKey, BTreeMap<ConnectorId, Edge>>,
    changed_entities: BTreeSet<EntityId>,
    changed_edges: Vec<Edge>,
}

impl<'a> State<'a> {
    pub(super) fn of(tenant: &TenantId, scan: &'a ValidScan) -> Self {
        let id = |node: &Node| EntityId::new(tenant, &node.source_system, &node.source_id);
        let ids: HashMap<_, _> = scan.nodes.iter().map(|node| (node.node_id.as_str(), id(node))).collect();
        let edges = scan.edges.iter().filter_map(|edge| {
            let (from, to) = (ids.get(edge.source_node_id.as_str())?, ids.get(edge.target_node_id.as_str())?);
            Some(((*from, *to, edge.edge_type.clone()), &edge.properties))
        });
        Self {
            nodes: scan.nodes.iter().filter(|node| !node.reference).map(|node| (id(node), node)).collect(),
            edges: edges.collect(),
            ids,
            connector_id: &scan.connector_id,
            seen: Sighting { sync_id: scan.sync_id.clone(), scanned_at: scan.scanned_at },
        }
    }

    /// By the node ids of either state.
    pub(super) fn cause(&self, other: &Self, cause: &proposal::Cause) -> Cause {
        let id = |node_id: &String| self.ids.get(node_id.as_str()).or(other.ids.get(node_id.as_str())).copied();
        Cause {
            name: cause.name.clone(),
            entities: cause.node_ids.iter().filter_map(id).collect(),
            edges: cause.edges.iter().filter_map(|[from, to]| Some([id(from)?, id(to)?])).collect(),
        }
    }

    fn entity(&self, id: EntityId, node: &Node) -> Option<Entity> {
        Entity::fold(&[&Claim::new(id, self.connector_id.clone(), node, self.seen.clone(), true)])
    }

    fn edge(&self, (from_id, to_id, edge_type): EdgeKey, properties: &Properties) -> Edge {
        let (connector_id, properties) = (self.connector_id.clone(), properties.clone());
        Edge { from_id, edge_type, to_id, connector_id, properties, references: Vec::new(), known: true, removal: None }
    }
}

impl Rows {
    /// Reads the stored rows that a plan may change.
    pub(super) async fn load(&mut self, snapshot: &Snapshot, [before, after]: &[State<'_>; 2]) -> Result<()> {
        let ids = before.nodes.keys().chain(after.nodes.keys()).filter(|id| !self.entities.contains_key(id));
        let entities: Vec<Entity> = snapshot.get_many(ids.collect_vec()).await?;
        self.entities.extend(entities.into_iter().filter(Entity::is_live).map(|entity| (entity.id, entity)));
        let pairs = before.edges.keys().chain(after.edges.keys()).map(|(from, to, _)| format!("{from}/{to}/"));
        let mut edges: Vec<Edge> = snapshot.by_prefix(pairs.collect_vec()).await?;
        let going = before.nodes.keys().filter(|id| !after.nodes.contains_key(id)).copied().collect();
        edges.extend(edges_touching(snapshot, going).await?);
        for edge in edges.into_iter().filter(Edge::is_live) {
            self.edges.entry(key(&edge)).or_default().entry(edge.connector_id.clone()).or_insert(edge);
        }
        Ok(())
    }

    /// Adds what the graph lacks of the state that a plan starts from.
    pub(super) fn fill(&mut self, before: &State<'_>) {
        for (&id, node) in &before.nodes {
            let filled = self.entities.get(&id).map(|live| {
                let properties = node.properties.to_map().into_iter().chain(live.properties.to_map()).collect();
                Entity { properties, ..live.clone() }
            });
            filled.or_else(|| before.entity(id, node)).into_iter().for_each(|entity| self.put(entity));
        }
        for (key, properties) in &before.edges {
            if self.edges.get(key).is_none_or(BTreeMap::is_empty) {
                self.put_edge(before.edge(key.clone(), properties));
            }
        }
    }

    pub(super) fn change(&mut self, [before, after]: &[State<'_>; 2]) {
        for (&id, &node) in after.nodes.iter().filter(|(id, node)| before.nodes.get(id) != Some(node)) {
            let old = before.nodes.get(&id).map(|old| old.properties.to_map()).unwrap_or_default();
            let changed = self.entities.get(&id).filter(|live| live.is_live()).map(|live| Entity {
                properties: merged(live.properties.to_map(), &old, node.properties.to_map()).into(),
                ..live.clone()
            });
            changed.or_else(|| after.entity(id, node)).into_iter().for_each(|entity| self.put(entity));
        }
        let going: BTreeSet<_> = before.nodes.keys().filter(|id| !after.nodes.contains_key(id)).copied().collect();
        for entity in going.iter().filter_map(|id| self.entities.get(id)).cloned().collect_vec() {
            self.put(Entity { status: EntityStatus::Removed, ..entity });
        }
        let is_replaced = |key| before.edges.get(key).is_some_and(|old| after.edges.get(key) != Some(old));
        let ending =
            self.edges.iter().filter(|(key, _)| is_replaced(key) || going.contains(&key.0) || going.contains(&key.1));
        let removal = Some(Removal { sync_id: after.seen.sync_id.clone(), at: after.seen.scanned_at, undone: false });
        for edge in ending.flat_map(|(_, edges)| edges.values()).cloned().collect_vec() {
            self.put_edge(Edge { removal: removal.clone(), ..edge });
        }
        for (key, properties) in after.edges.iter().filter(|(key, new)| before.edges.get(key) != Some(new)) {
            self.put_edge(after.edge(key.clone(), properties));
        }
    }

    pub(super) fn put(&mut self, entity: Entity) {
        if self.entities.get(&entity.id) != Some(&entity) {
            self.changed_entities.insert(entity.id);
            self.entities.insert(entity.id, entity);
        }
    }

    pub(super) fn put_edge(&mut self, edge: Edge) {
        let reports = self.edges.entry(key(&edge)).or_default();
        reports.remove(&edge.connector_id);
        reports.extend(edge.is_live().then(|| (edge.connector_id.clone(), edge.clone())));
        self.changed_edges.push(edge);
    }

    pub(super) fn take_changed(&mut self) -> (Vec<Entity>, Vec<Edge>) {
        let entities = std::mem::take(&mut self.changed_entities).into_iter().map(|id| self.entities[&id].clone());
        (entities.collect(), std::mem::take(&mut self.changed_edges))
    }
}

fn key(edge: &Edge) -> EdgeKey {
    (edge.from_id, edge.to_id, edge.edge_type.clone())
}

/// A list may have items that the plan does not manage, such as an SCP's other targets. Those stay.
fn merged(mut live: Map<String, Value>, old: &Map<String, Value>, new: Map<String, Value>) -> Map<String, Value> {
    let items = |value: Option<&Value>| value.and_then(Value::as_array).cloned().unwrap_or_default();
    for name in old.keys().chain(new.keys()).unique().filter(|&name| old.get(name) != new.get(name)) {
        let (had, has) = (items(old.get(name)), items(new.get(name)));
        let others = items(live.remove(name).as_ref()).into_iter().filter(|it| !had.contains(it) && !has.contains(it));
        let value = match (others.collect_vec(), new.get(name)) {
            (others, value) if others.is_empty() => value.cloned(),
            (others, _) => Some([others, has].concat().into()),
        };
        live.extend(value.map(|value| (name.clone(), value)));
    }
    live
}
