//! How evidence, its rollups and its dead letters are stored.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, Digest, EntityId, Properties, Revision, SyncId, Time};
use selvage_findings::Period;
use selvage_storage::{Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::stored::{Stored, fingerprint};

/// How many of an entity's latest records an evidence pack shows.
pub const EVIDENCE_IN_A_PACK: usize = 5;

selvage_domain::hex_id!(
    /// Follows from a row's connector, entity and content, so sending a row again adds nothing.
    EvidenceId,
    16
);

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum EvidenceType {
    OutboundHttpCall,
    SignIn,
    AgentRunSummary,
    RoleLastUsed,
    /// The destination's own record of a request.
    Receipt,
}

/// One record of a source's log.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EvidenceRow {
    pub id: EvidenceId,
    pub entity_id: EntityId,
    pub evidence_type: EvidenceType,
    pub source_record_id: String,
    pub occurred_at: Time,
    pub source_timestamp: String,
    pub window_start: Option<Time>,
    pub window_end: Option<Time>,
    pub properties: Properties,
    pub source_hash: Digest,
    pub connector_id: ConnectorId,
    pub sync_id: SyncId,
    pub revision: Revision,
}

/// All of one entity's evidence of one type and, for calls, to one host.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UsageRow {
    pub entity_id: EntityId,
    pub evidence_type: EvidenceType,
    pub host: Option<String>,
    pub first_seen_at: Time,
    pub last_seen_at: Time,
    pub records: u64,
}

/// A row of evidence that could not be used, as its scan gave it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeadLetterRow {
    pub id: EvidenceId,
    pub reason: DeadLetterReason,
    pub node_id: String,
    pub entity_id: Option<EntityId>,
    pub evidence_type: String,
    pub source_record_id: String,
    pub occurred_at: Option<String>,
    pub source_hash: Digest,
    pub connector_id: ConnectorId,
    pub sync_id: SyncId,
    pub revision: Revision,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum DeadLetterReason {
    /// Its `nodeId` is no node of the scan.
    UnknownEntity,
    UnknownType,
    MissingRecordId,
    MissingTimestamp,
    /// It is not RFC 3339.
    InvalidTimestamp,
    /// It is over five minutes ahead of the server's clock.
    FutureTimestamp,
    /// Its window ends before it starts.
    InvalidWindow,
}

/// The periods for which one connector has sent whole logs.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub connector_id: ConnectorId,
    pub periods: BTreeMap<EvidenceType, Period>,
}

impl Coverage {
    /// The period that ends last.
    pub fn latest(&self) -> Option<Period> {
        self.periods.values().copied().max_by_key(|period| period.end)
    }
}

/// An entity's evidence is the rows under its id as a prefix, oldest first.
impl Stored for EvidenceRow {
    const TABLE: &Table = &Table { name: "execution_evidence", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        format!("{}/{}/{}", self.entity_id, self.occurred_at.sort_key(), self.id)
    }
}

impl Stored for UsageRow {
    const TABLE: &Table = &Table { name: "evidence_rollups", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        format!(
            "{}/{}/{}",
            self.entity_id,
            self.evidence_type,
            self.host.as_deref().map(fingerprint).unwrap_or_default()
        )
    }
}

impl Stored for DeadLetterRow {
    const TABLE: &Table =
        &Table { name: "evidence_dead_letters", kind: TableKind::Revisioned, indexes: &["sync", "entity"] };

    fn key(&self) -> String {
        self.id.to_string()
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.sync_id.to_string()), self.entity_id.map(|id| id.to_string())]
    }
}

impl Stored for Coverage {
    const TABLE: &Table = &Table { name: "evidence_coverage", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        self.connector_id.to_string()
    }
}
