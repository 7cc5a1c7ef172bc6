//! How claims, edges and entities are keyed and indexed.

use std::collections::BTreeSet;

use selvage_authority::linking::Record;
use selvage_domain::{Claim, ConnectorId, Edge, EdgeType, Entity, EntityId, Removal};
use selvage_path_materializer::shelves;
use selvage_revisions::error::Result;
use selvage_storage::{Page, Select};
use selvage_storage::{Table, TableKind};

use crate::stored::{Snapshot, Stored, fingerprint};

/// An entity's claims are the rows under its id as a prefix. The `connector` index, here and for edges, need have only
/// the live ones, so what was removed costs later scans nothing.
impl Stored for Claim {
    const TABLE: &Table =
        &Table { name: "claims", kind: TableKind::Revisioned, indexes: &["connector", "absent", "removed_by"] };

    fn key(&self) -> String {
        claim_key(self.entity_id, &self.connector_id)
    }

    fn index_values(&self) -> Vec<Option<String>> {
        let connector = self.is_live().then(|| self.connector_id.to_string());
        let absent = connector.clone().filter(|_| self.absence.is_some());
        vec![connector, absent, removed_by(self.removal.as_ref())]
    }
}

/// An entity's outgoing edges are the rows under its id as a prefix. The `to` index has its incoming ones.
impl Stored for Edge {
    const TABLE: &Table =
        &Table { name: "edges", kind: TableKind::Revisioned, indexes: &["connector", "to", "removed_by"] };

    fn key(&self) -> String {
        edge_key(self.from_id, &self.edge_type, self.to_id, &self.connector_id)
    }

    fn index_values(&self) -> Vec<Option<String>> {
        let connector = self.is_live().then(|| self.connector_id.to_string());
        vec![connector, Some(self.to_id.to_string()), removed_by(self.removal.as_ref())]
    }
}

impl Stored for Entity {
    const TABLE: &Table = &Table {
        name: "entities",
        kind: TableKind::Revisioned,
        indexes: &[
            "type",
            "source_id",
            "name",
            "address",
            "shelf",
            "second_shelf",
            "third_shelf",
            "email",
            "upn",
            "user_name",
        ],
    };

    fn key(&self) -> String {
        self.id.to_string()
    }

    fn index_values(&self) -> Vec<Option<String>> {
        let [shelf, second_shelf, third_shelf] = shelves(self).map(|shelf| Some(fingerprint(&shelf?)));
        let [email, upn, user_name] = selvage_systems::handles(&Record::new(self)).map(|it| Some(name_index(&it?)));
        vec![
            Some(self.entity_type.to_string()),
            Some(name_index(&self.source_id)),
            (self.display_name != self.source_id).then(|| name_index(&self.display_name)),
            address(self).map(|address| name_index(&address)),
            shelf,
            second_shelf,
            third_shelf,
            email,
            upn,
            user_name,
        ]
    }
}

/// Every connector's edges from or to these entities, live or removed, each once.
pub async fn edges_touching(snapshot: &Snapshot, ids: BTreeSet<EntityId>) -> Result<Vec<Edge>> {
    let mut edges: Vec<Edge> = snapshot.by_index("to", &ids).await?;
    edges.retain(|edge| !ids.contains(&edge.from_id));
    edges.extend(snapshot.by_prefix(&ids).await?);
    Ok(edges)
}

pub fn claim_key(entity_id: EntityId, connector_id: &ConnectorId) -> String {
    format!("{entity_id}/{connector_id}")
}

/// All the edges from one entity to another share the prefix `{from}/{to}/`.
pub fn edge_key(from: EntityId, edge_type: &EdgeType, to: EntityId, connector_id: &ConnectorId) -> String {
    // A connector id has no control characters, so the line break keeps the two apart.
    format!("{from}/{to}/{}", fingerprint(&format!("{connector_id}\n{edge_type}")))
}

/// The value to look for in the indexes of names, which ignore letter case.
pub fn name_index(text: &str) -> String {
    fingerprint(&text.to_lowercase())
}

/// The accounts, live or removed, that have one of these as an address or a user name. By id.
pub async fn with_handles(snapshot: &Snapshot, handles: &[String]) -> Result<Vec<Entity>> {
    let (values, mut found) = (Vec::from_iter(handles.iter().map(|handle| name_index(handle))), Vec::<Entity>::new());
    for index in ["email", "upn", "user_name"] {
        found.extend(snapshot.by_index(index, &values).await?);
    }
    found.sort_by_key(|entity| entity.id);
    found.dedup_by_key(|entity| entity.id);
    Ok(found)
}

/// What the entity's own cloud calls it.
pub fn address(entity: &Entity) -> Option<String> {
    selvage_systems::spelling(entity)
}

/// The live entities that their systems file on these shelves. With a limit, at most so many from each index.
pub async fn shelved(snapshot: &Snapshot, shelves: &[String], limit: Option<usize>) -> Result<Vec<Entity>> {
    let (values, mut found) = (Vec::from_iter(shelves.iter().map(|shelf| fingerprint(shelf))), Vec::new());
    for index in ["shelf", "second_shelf", "third_shelf"] {
        found.extend(match limit {
            Some(limit) => snapshot.read::<Entity>(&Select::Index(index, values.clone()), &Page::first(limit)).await?,
            None => snapshot.by_index(index, &values).await?,
        });
    }
    Ok(found)
}

fn removed_by(removal: Option<&Removal>) -> Option<String> {
    removal.map(|removal| removal.sync_id.to_string())
}
