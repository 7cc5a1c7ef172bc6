//! The catalogue of tables, and how a typed value becomes a row.

use selvage_domain::{Claim, Digest, Edge, Entity};
use selvage_storage::{Row, StoreError, Table};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// Every table that the pipeline uses. Open a store with this list.
pub const TABLES: &[&Table] = &[
    crate::alerts::Alert::TABLE,
    crate::alerts::MonitorState::TABLE,
    crate::alerts::StandingCause::TABLE,
    crate::health::StoredSchedule::TABLE,
    crate::journal::JournalEntry::TABLE,
    crate::keys::StoredKey::TABLE,
    crate::linking::rows::ClassMember::TABLE,
    crate::linking::rows::Confirmation::TABLE,
    crate::linking::rows::CorrelationRow::TABLE,
    crate::linking::rows::Filed::<crate::ReviewItem>::TABLE,
    crate::linking::rows::Filed::<crate::StitchAuditEntry>::TABLE,
    selvage_correlation_rules::CorrelationSettings::TABLE,
    crate::paths::rows::GrantRow::TABLE,
    crate::paths::rows::RouteRow::TABLE,
    crate::connector::Connector::TABLE,
    crate::safety::TenantSafetySettings::TABLE,
    crate::sessions::Session::TABLE,
    crate::staging::Upload::TABLE,
    crate::staging::UploadPart::TABLE,
    crate::stitch::StitchRun::TABLE,
    crate::stitch::StitchState::TABLE,
    crate::syncs::ConnectorSync::TABLE,
    crate::syncs::Receipt::TABLE,
    crate::webhooks::Delivery::TABLE,
    crate::webhooks::StoredWebhook::TABLE,
    Claim::TABLE,
    Edge::TABLE,
    Entity::TABLE,
];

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
