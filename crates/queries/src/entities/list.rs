//! Listing entities.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_domain::{Claim, ConnectorId, Entity, EntityId, EntityStatus, EntityType, Provenance, SyncId, Time};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::{AsOf, Cursor, Limit, List, ListOrder};
use selvage_rows::connector::Connector;
use selvage_rows::graph::name_index;
use selvage_rows::stored::Snapshot;
use selvage_rows::{journal, links};
use selvage_storage::{Order, Select};
use serde::{Deserialize, Serialize};

use crate::entities::search::Sought;
use crate::ranking::Foremost;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EntityQuery {
    pub entity_type: Option<EntityType>,
    pub source_system: Option<String>,
    pub source_id: Option<String>,
    pub connector_id: Option<ConnectorId>,
    /// Active and stale entities, unless it is given.
    pub status: Option<StatusFilter>,
    /// Words in the name, source id, ARN, ARM id, address or user name. Their order, case and accents do not matter.
    pub q: Option<String>,
    /// By `importance`, the closest names come first, and people and workloads before policies.
    pub order: Option<ListOrder>,
    /// One row for each linked identity: the first of its members that the other filters match.
    pub canonical: Option<bool>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StatusFilter {
    Active,
    Stale,
    Removed,
    All,
}

/// An entity, with what is derived for it on reading.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EntityDocument {
    #[serde(flatten)]
    pub entity: Entity,
    pub property_provenance: BTreeMap<String, Provenance>,
    /// The lowest id among the entities that it is linked with as one identity. It can change.
    pub canonical_identity_id: Option<EntityId>,
    /// The newest scan known to have had it.
    pub last_seen_sync_id: Option<SyncId>,
    pub last_seen_at: Option<Time>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "EntityDocumentList")]
#[non_exhaustive]
pub struct EntityList {
    pub items: Vec<EntityDocument>,
    /// Pass it as `cursor` to get the next page. Null on the last page.
    pub next_cursor: Option<Cursor>,
    /// On all pages together. It is counted when `q` or `order` is given.
    #[serde(default)]
    pub total: Option<usize>,
}

#[boxed]
pub async fn entities(latest: &Snapshot, query: EntityQuery) -> Result<EntityList> {
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let select = match (&query.source_id, query.entity_type) {
        (Some(source_id), _) => Select::Index("source_id", vec![name_index(source_id)]),
        (_, Some(entity_type)) => Select::Index("type", vec![entity_type.to_string()]),
        _ => Select::All,
    };
    let sought = Sought::new(query.q.as_deref().unwrap_or_default());
    let (keep, limit) = (query.filter(&sought), query.limit.unwrap_or_default().get());
    if query.q.is_some() || query.order.is_some() {
        let (mut page, mut batches) = (Foremost::new(query.limit, query.cursor.as_ref())?, snapshot.batches(select));
        while let Some(mut batch) = batches.next().await? {
            batch.retain(&keep);
            if query.canonical == Some(true) {
                keep_first_members(&snapshot, &mut batch, &keep).await?;
            }
            for entity in batch {
                let rank = if query.order == Some(ListOrder::Importance) { sought.rank(&entity) } else { 0 };
                page.offer((rank, entity.id), || entity);
            }
        }
        let (total, List { items, next_cursor }) = (Some(page.offered), page.finish(snapshot.revision));
        return Ok(EntityList { items: documents(&snapshot, items).await?, next_cursor, total });
    }
    let (mut items, mut cursor) = (Vec::new(), query.cursor.clone());
    let next_cursor = loop {
        let room = Limit::try_from(limit - items.len()).ok();
        let mut page: List<Entity> = snapshot.list(&select, Order::Ascending, (room, cursor.as_ref()), &keep).await?;
        if query.canonical == Some(true) {
            keep_first_members(&snapshot, &mut page.items, &keep).await?;
        }
        items.extend(page.items);
        cursor = page.next_cursor;
        if cursor.is_none() || items.len() == limit {
            break cursor;
        }
    };
    Ok(EntityList { items: documents(&snapshot, items).await?, next_cursor, total: None })
}

impl EntityQuery {
    fn filter(&self, sought: &Sought) -> impl Fn(&Entity) -> bool + Sync {
        move |entity| {
            let has_status = match self.status {
                None => entity.is_live(),
                Some(StatusFilter::Active) => entity.status == EntityStatus::Active,
                Some(StatusFilter::Stale) => entity.status == EntityStatus::Stale,
                Some(StatusFilter::Removed) => entity.status == EntityStatus::Removed,
                Some(StatusFilter::All) => true,
            };
            has_status
                && self.entity_type.is_none_or(|entity_type| entity.entity_type == entity_type)
                && self.source_system.as_ref().is_none_or(|system| entity.source_system == *system)
                && self.source_id.as_ref().is_none_or(|id| entity.source_id == *id)
                && self.connector_id.as_ref().is_none_or(|id| entity.connector_owners.contains(id))
                && sought.is_in(entity)
        }
    }
}

async fn keep_first_members(
    snapshot: &Snapshot,
    entities: &mut Vec<Entity>,
    keep: impl Fn(&Entity) -> bool,
) -> Result<()> {
    let canonical_ids = links::canonical_ids(snapshot, entities.iter().map(|entity| entity.id).collect_vec()).await?;
    let classes = links::members(snapshot, canonical_ids.values().copied().collect_vec()).await?;
    let mut first: HashMap<EntityId, EntityId> = HashMap::new();
    for member in snapshot.get_many::<Entity>(classes.keys()).await?.iter().filter(|member| keep(member)) {
        first.entry(classes[&member.id]).or_insert(member.id);
    }
    entities.retain(|entity| canonical_ids.get(&entity.id).is_none_or(|class| first.get(class) == Some(&entity.id)));
    Ok(())
}

pub(crate) async fn documents(snapshot: &Snapshot, entities: Vec<Entity>) -> Result<Vec<EntityDocument>> {
    let ids = entities.iter().map(|entity| entity.id).collect_vec();
    let claims: Vec<Claim> = snapshot.by_prefix(&ids).await?;
    let connectors: Vec<Connector> =
        snapshot.get_many(claims.iter().map(|claim| &claim.connector_id).collect_vec()).await?;
    let canonical_ids = links::canonical_ids(snapshot, ids).await?;
    let histories: HashMap<_, _> = connectors.iter().map(|it| (&it.connector_id, &it.history)).collect();
    let claims = claims.iter().into_group_map_by(|claim| claim.entity_id);

    let document = |entity: Entity| {
        let claims = claims.get(&entity.id).map_or(&[][..], Vec::as_slice);
        let sightings = claims.iter().filter_map(|claim| Some(histories.get(&claim.connector_id)?.last_seen(claim)));
        let last_seen = sightings.max_by_key(|seen| seen.scanned_at);
        EntityDocument {
            property_provenance: Entity::provenance(claims),
            canonical_identity_id: canonical_ids.get(&entity.id).copied(),
            last_seen_at: last_seen.as_ref().map(|seen| seen.scanned_at),
            last_seen_sync_id: last_seen.map(|seen| seen.sync_id),
            entity,
        }
    };
    Ok(entities.into_iter().map(document).collect())
}
