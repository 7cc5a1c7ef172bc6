//! One entity: its relationships and its versions.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_domain::{
    CorrelationId, Edge, EdgeType, Entity, EntityId, EntitySummary, Properties, Reference, Revision, SyncId, Time,
};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{AsOf, Cursor, Limit, List};
use selvage_rows::entity_change::{ChangeKind, changed_fields};
use selvage_rows::journal::JournalEntry;
use selvage_rows::stored::Snapshot;
use selvage_rows::{journal, links};
use selvage_storage::{Order, Select};
use serde::{Deserialize, Serialize};

use crate::entities::list::{EntityDocument, documents};
use crate::names::{resolve, summaries};

/// The name under which bridges are shown beside the connectors' edges.
const STITCHER: &str = "stitcher";

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MomentQuery {
    pub as_of: Option<AsOf>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct VersionQuery {
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EntityDetail {
    #[serde(flatten)]
    pub document: EntityDocument,
    /// One for each connector that reports it. At most 1000 edges in each direction, then the bridges.
    pub relationships: Vec<Relationship>,
    /// Whether it has more relationships than are listed.
    pub relationships_truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Relationship {
    pub edge_type: EdgeType,
    pub direction: RelationshipDirection,
    pub from_id: EntityId,
    pub to_id: EntityId,
    /// The entity at the other end. Null when no connector has claimed it.
    pub other: Option<EntitySummary>,
    /// What the connector calls the other end, when no connector has claimed it.
    pub unresolved: Option<Reference>,
    /// `stitcher` for a bridge.
    pub source_connector_id: String,
    pub via_correlation_id: Option<CorrelationId>,
    pub properties: Properties,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RelationshipDirection {
    Outgoing,
    Incoming,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EntityVersion {
    /// Counts from 1.
    pub version: u64,
    pub change: ChangeKind,
    pub changed_fields: Vec<String>,
    pub valid_from: Revision,
    pub valid_to: Option<Revision>,
    pub changed_at: Time,
    pub sync_id: Option<SyncId>,
    #[serde(flatten)]
    pub entity: Entity,
}

#[boxed]
pub async fn entity(latest: &Snapshot, name: &str, query: MomentQuery) -> Result<EntityDetail> {
    let snapshot = journal::snapshot_for(latest, query.as_of, None).await?;
    let entity = resolve(&snapshot, name).await?;
    let (relationships, relationships_truncated) = relationships(&snapshot, entity.id).await?;
    let document = documents(&snapshot, vec![entity]).await?.pop();
    let document = document.ok_or_else(|| Error::NotFound(format!("there is no entity `{name}`")))?;
    Ok(EntityDetail { document, relationships, relationships_truncated })
}

#[boxed]
pub async fn entity_versions(latest: &Snapshot, name: &str, query: VersionQuery) -> Result<List<EntityVersion>> {
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let mut history = snapshot.history::<Entity>(resolve(&snapshot, name).await?.id).await?;
    // The version that stood at the horizon is told of as if it began there.
    let horizon = selvage_rows::checkpoint::horizon(latest).await?;
    history.retain(|version| version.valid_to.is_none_or(|closed| closed > horizon));
    let position = |&index: &usize| history[index].valid_from.max(horizon).sort_key();
    let ahead = (0..history.len()).filter(|index| query.cursor.as_ref().is_none_or(|it| position(index) > it.position));
    let page = List::cut(ahead.collect(), query.limit.unwrap_or_default().get(), snapshot.revision, position);
    let entries: Vec<JournalEntry> = snapshot.get_many(page.items.iter().map(position).collect_vec()).await?;

    let version = |(index, entry): (usize, JournalEntry)| {
        let (before, after) = (index.checked_sub(1).map(|earlier| &history[earlier].row), &history[index]);
        EntityVersion {
            version: index as u64 + 1,
            change: ChangeKind::between(before, &after.row),
            changed_fields: before.map(|before| changed_fields(before, &after.row)).unwrap_or_default(),
            valid_from: after.valid_from,
            valid_to: after.valid_to,
            changed_at: entry.published_at,
            sync_id: after
                .row
                .removed_by_sync_id
                .as_ref()
                .or(entry.task.sync_id().filter(|_| after.valid_from >= horizon))
                .cloned(),
            entity: after.row.clone(),
        }
    };
    Ok(List { items: page.items.into_iter().zip(entries).map(version).collect(), next_cursor: page.next_cursor })
}

async fn relationships(snapshot: &Snapshot, id: EntityId) -> Result<(Vec<Relationship>, bool)> {
    let page = (Some(Limit::MAX), None);
    let (from_it, to_it) = (Select::Prefixes(vec![id.to_string()]), Select::Index("to", vec![id.to_string()]));
    let outgoing: List<Edge> = snapshot.list(&from_it, Order::Ascending, page, Edge::is_live).await?;
    let incoming =
        snapshot.list(&to_it, Order::Ascending, page, |edge: &Edge| edge.is_live() && edge.from_id != id).await?;
    let is_truncated = outgoing.next_cursor.is_some() || incoming.next_cursor.is_some();
    let edges = outgoing.items.into_iter().chain(incoming.items).collect_vec();
    let links = links::links_touching(snapshot, vec![id]).await?;

    let ends = edges.iter().flat_map(Edge::ends).chain(links.iter().flat_map(|link| link.entity_ids));
    let names = summaries(snapshot, ends.collect_vec()).await?;
    let reported = edges.into_iter().map(|edge| {
        let bare = Relationship::new(id, edge.ends(), edge.edge_type, &names);
        let unresolved = edge.references.into_iter().find(|end| end.id != id && bare.other.is_none());
        Relationship {
            source_connector_id: edge.connector_id.to_string(),
            properties: edge.properties,
            unresolved,
            ..bare
        }
    });
    let bridges =
        links.iter().flat_map(|link| link.hops.iter().map(move |hop| (link.id, hop))).filter_map(|(via, hop)| {
            let bare = Relationship::new(id, [hop.from_id, hop.to_id], hop.edge_type.clone()?, &names);
            Some(Relationship { via_correlation_id: Some(via), ..bare })
        });
    Ok((reported.chain(bridges).collect(), is_truncated))
}

impl Relationship {
    fn new(
        of: EntityId,
        [from_id, to_id]: [EntityId; 2],
        edge_type: EdgeType,
        names: &BTreeMap<EntityId, EntitySummary>,
    ) -> Self {
        let (direction, other) = match from_id == of {
            true => (RelationshipDirection::Outgoing, to_id),
            false => (RelationshipDirection::Incoming, from_id),
        };
        Self {
            edge_type,
            direction,
            from_id,
            to_id,
            other: names.get(&other).cloned(),
            unresolved: None,
            source_connector_id: STITCHER.to_owned(),
            via_correlation_id: None,
            properties: Properties::default(),
        }
    }
}
