//! The live records around those that a plan names.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;
use selvage_domain::proposal::{Surroundings, Wanted};
use selvage_domain::{Edge, EdgeType, Entity, EntityId, EntityType};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::connector::Connector;
use selvage_rows::graph::name_index;
use selvage_rows::stored::Snapshot;
use selvage_storage::Select;
use serde_json::Value;

const MAX_NAMES: usize = 50_000;
const HOLDING: [EdgeType; 2] = [EdgeType::HAS_ROLE, EdgeType::MEMBER_OF];
const GRANTING: [EdgeType; 2] = [EdgeType::GRANTS, EdgeType::APPLIES_TO];

#[boxed]
pub async fn surroundings(snapshot: &Snapshot, wanted: &Wanted) -> Result<Surroundings> {
    if wanted.names.len() + wanted.changing.len() + wanted.mentions.len() > MAX_NAMES {
        return Err(Error::BadRequest(format!("give at most {MAX_NAMES} names")));
    }
    let mut ids = named(snapshot, &wanted.changing).await?;
    ids.extend(mentioning(snapshot, &wanted.mentions).await?);
    let mut next = ids.clone();
    while !next.is_empty() {
        let edges: Vec<Edge> = snapshot.by_index("to", next).await?;
        let holders = edges.iter().filter(|edge| edge.is_live() && HOLDING.contains(&edge.edge_type));
        next = holders.map(|edge| edge.from_id).filter(|&id| ids.insert(id)).collect();
    }
    ids.extend(named(snapshot, &wanted.names).await?);
    let (mut next, mut edges) = (ids.clone(), BTreeSet::new());
    while !next.is_empty() {
        let mut found: Vec<Edge> = snapshot.by_prefix(next).await?;
        found.retain(|it| it.is_live() && (HOLDING.contains(&it.edge_type) || GRANTING.contains(&it.edge_type)));
        next = found.iter().map(|edge| edge.to_id).filter(|&id| ids.insert(id)).collect();
        edges.extend(found.into_iter().map(|edge| (edge.from_id, edge.edge_type, edge.to_id)));
    }
    let entities = snapshot.get_many(ids).await?.into_iter().filter(Entity::is_live).collect();
    let connectors: Vec<Connector> = snapshot.all(Select::All).await?;
    let connector_ids = connectors.into_iter().map(|connector| connector.connector_id).collect();
    Ok(Surroundings { entities, edges: edges.into_iter().collect(), connector_ids })
}

async fn named(snapshot: &Snapshot, names: &BTreeSet<String>) -> Result<BTreeSet<EntityId>> {
    let (values, mut found) = (names.iter().map(|name| name_index(name)).collect_vec(), BTreeMap::new());
    for index in ["name", "source_id"] {
        found.extend(snapshot.by_index(index, &values).await?.into_iter().map(|it: Entity| (it.id, it.is_live())));
    }
    Ok(found.into_iter().filter_map(|(id, is_live)| is_live.then_some(id)).collect())
}

async fn mentioning(snapshot: &Snapshot, texts: &BTreeSet<String>) -> Result<Vec<EntityId>> {
    let types = [EntityType::Identity, EntityType::Credential].into_iter().filter(|_| !texts.is_empty());
    let entities: Vec<Entity> = snapshot.by_index("type", types.collect_vec()).await?;
    let is_wanted = |value: &Value| value.as_str().is_some_and(|text| texts.contains(text));
    Ok(entities
        .iter()
        .filter(|it| it.is_live() && it.properties.to_map().values().any(is_wanted))
        .map(|it| it.id)
        .collect())
}
