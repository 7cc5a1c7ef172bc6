//! The catalogue of tables, and how a typed value becomes a row.

use selvage_domain::{Claim, Digest, Edge, Entity};
use selvage_storage::{Row, StoreError, Table, TableKind, Write};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Takes the type of each table's rows.
macro_rules! catalogue {
    ($($stored:ty,)+) => {
        /// Every table that the pipeline uses. Open a store with this list.
        pub const TABLES: &[&Table] = &[$(<$stored>::TABLE),+];
        const INDEXERS: &[fn(&str, &str) -> Result<Vec<Option<String>>>] =
            &[$(|key, body| Ok(<$stored>::from_body(key, body)?.index_values())),+];
    };
}

catalogue![
    crate::alerts::Alert,
    crate::alerts::MonitorState,
    crate::alerts::StandingCause,
    crate::audit::ConnectorKeys,
    crate::audit::DestinationReceipt,
    crate::audit::StoredManifest,
    crate::audit::Watermark,
    crate::evidence::DeadLetter,
    crate::evidence::ExecutionEvidence,
    crate::evidence::Usage,
    crate::evidence::rows::Coverage,
    crate::findings::Posture,
    crate::findings::TenantFindingSettings,
    crate::findings::deadlines::Deadline,
    crate::findings::dormancy::Watch,
    crate::findings::rows::FindingRow,
    crate::health::StoredSchedule,
    crate::journal::JournalEntry,
    crate::keys::StoredKey,
    crate::linking::rows::ClassMember,
    crate::linking::rows::Confirmation,
    crate::linking::rows::CorrelationRow,
    crate::linking::rows::Filed<crate::ReviewItem>,
    crate::linking::rows::Filed<crate::StitchAuditEntry>,
    selvage_correlation_rules::CorrelationSettings,
    crate::paths::rows::GrantRow,
    crate::paths::rows::RouteRow,
    crate::connector::Connector,
    crate::safety::TenantSafetySettings,
    crate::sessions::Session,
    crate::staging::Upload,
    crate::staging::UploadPart,
    crate::stitch::StitchRun,
    crate::stitch::StitchState,
    crate::syncs::ConnectorSync,
    crate::syncs::Receipt,
    crate::webhooks::Delivery,
    crate::webhooks::StoredWebhook,
    Claim,
    Edge,
    Entity,
];

/// The write that puts a revisioned row back as a store gave it, with its index values. With no body, it closes it.
pub(crate) fn rewrite(table: &str, key: String, body: Option<String>) -> Result<Write> {
    let found = TABLES.iter().find(|it| it.name == table && it.kind == TableKind::Revisioned);
    let &table = found.ok_or_else(|| no_table(table))?;
    Ok(match body {
        Some(body) => Write::Put(table, reindex(table, key, body)?),
        None => Write::Close(table, key),
    })
}

/// A store gives a row back without its index values, which follow from its body.
pub(crate) fn reindex(table: &Table, key: String, body: String) -> Result<Row> {
    let (_, index) =
        TABLES.iter().zip(INDEXERS).find(|(it, _)| it.name == table.name).ok_or_else(|| no_table(table.name))?;
    Ok(Row { index_values: index(&key, &body)?, key, body })
}

fn no_table(name: &str) -> Error {
    Error::BadRequest(format!("there is no table `{name}`"))
}

/// A type that is kept as rows of one table. Its JSON is part of the stored format.
pub(crate) trait Stored: Serialize + DeserializeOwned + Send + Sync + 'static {
    const TABLE: &'static Table;

    fn key(&self) -> String;

    /// One value for each of the table's indexes, in their order.
    fn index_values(&self) -> Vec<Option<String>> {
        Vec::new()
    }

    fn to_row(&self) -> Result<Row> {
        let body = serde_json::to_string(self).map_err(|error| Error::internal("write a row", error))?;
        Ok(Row { key: self.key(), index_values: self.index_values(), body })
    }

    fn from_body(key: &str, body: &str) -> Result<Self> {
        let corrupt = |error| StoreError::Corrupt(format!("`{key}` in {}: {error}", Self::TABLE.name)).into();
        serde_json::from_str(body).map_err(corrupt)
    }
}

/// Stands for a connector's text in a key or index, where that text could be too long or hold any character.
pub(crate) fn fingerprint(text: &str) -> String {
    hex::encode(&Digest::of(text).as_bytes()[..12])
}
