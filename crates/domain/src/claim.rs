//! What one connector says about one record.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::scan::{CorrelationKey, Node};
use crate::{ConnectorId, EntityId, EntityType, Properties, SyncId, Time};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub entity_id: EntityId,
    pub connector_id: ConnectorId,
    pub source_system: String,
    pub source_id: String,
    pub entity_type: EntityType,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    pub properties: Properties,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub correlation_keys: Vec<CorrelationKey>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lineage_records: Vec<Properties>,
    /// The `scannedAt` of the scan that made the claim.
    pub first_seen_at: Time,
    /// The `scannedAt` at which a field took its value, for the fields that changed since the claim was made.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub field_changes: BTreeMap<String, Time>,
    /// The last scan that had something new to say about it.
    pub observed: Sighting,
    /// Whether a trusted scan has seen it. Only known claims count in the safety ratios.
    pub known: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub absence: Option<Absence>,
    /// A removed claim is kept, so that the removal can be rolled back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removal: Option<Removal>,
}

/// A part of a claim that takes its value, and so its place in the entity, on its own.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Field<'a> {
    Type,
    DisplayName,
    Property(&'a str),
}

/// A scan in which something was present.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Sighting {
    pub sync_id: SyncId,
    pub scanned_at: Time,
}

/// Why a claim is stale.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Absence {
    /// The sync that began the absence: the first trusted one, or the held one while no trusted scan has missed it.
    pub sync_id: SyncId,
    /// When that sync was applied, on our own clock.
    pub since: Time,
    /// How many trusted scans in a row have missed it. The grace clock runs only when this is above zero.
    pub counted: u32,
    pub last_seen: Sighting,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Removal {
    pub sync_id: SyncId,
    pub at: Time,
    /// Set when the sync did not remove it but made it, and was then rolled back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
}

impl Claim {
    /// The claim that a node makes when its connector has no live claim on the record.
    pub fn new(entity_id: EntityId, connector_id: ConnectorId, node: &Node, observed: Sighting, known: bool) -> Self {
        Self {
            entity_id,
            connector_id,
            source_system: node.source_system.clone(),
            source_id: node.source_id.clone(),
            entity_type: node.node_type,
            display_name: node.display_name.clone(),
            properties: node.properties.clone(),
            correlation_keys: node.correlation_keys.clone(),
            lineage_records: node.lineage_records.clone(),
            first_seen_at: observed.scanned_at,
            field_changes: BTreeMap::new(),
            observed,
            known,
            absence: None,
            removal: None,
        }
    }

    pub fn is_live(&self) -> bool {
        self.removal.is_none()
    }

    pub fn counted_absences(&self) -> u32 {
        self.absence.as_ref().map_or(0, |absence| absence.counted)
    }

    /// The `scannedAt` at which the field took its present value.
    pub fn changed_at(&self, field: Field<'_>) -> Time {
        self.field_changes.get(&field.key()).copied().unwrap_or(self.first_seen_at)
    }

    pub fn mark_changed(&mut self, field: Field<'_>, scanned_at: Time) {
        self.field_changes.insert(field.key(), scanned_at);
    }

    /// Drops the record of a field that the claim no longer has.
    pub fn forget(&mut self, field: Field<'_>) {
        self.field_changes.remove(&field.key());
    }
}

impl Field<'_> {
    fn key(self) -> String {
        match self {
            Self::Type => "entity_type".to_owned(),
            Self::DisplayName => "display_name".to_owned(),
            Self::Property(key) => format!("properties.{key}"),
        }
    }
}
