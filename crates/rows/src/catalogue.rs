//! Every table, and the type of its rows.

use selvage_revisions::error::{Error, Result};
use selvage_storage::{Row, StoreError, Table, TableKind, Write};

use crate::stored::{Catalogued, Stored};

/// Raise it when the JSON of any revisioned row changes. Every earlier form must still be read.
pub const ROW_FORMAT: u32 = 2;

macro_rules! catalogue {
    (revisioned { $($name:ident($row:ty),)+ } records { $($record:ty,)+ }) => {
        catalogue!($($row,)+ $($record,)+);

        /// A row that a job can write. Whatever must see every kind of row matches on this.
        pub enum AnyRow {
            $($name(Box<$row>),)+
        }

        impl AnyRow {
            pub fn to_write(&self) -> Result<Write> {
                match self {
                    $(Self::$name(row) => row.to_write(),)+
                }
            }
        }

        $(impl From<$row> for AnyRow {
            fn from(row: $row) -> Self {
                Self::$name(Box::new(row))
            }
        })+
    };
    ($($stored:ty,)+) => {
        /// Every table that the pipeline uses. Open a store with this list.
        pub const TABLES: &[&Table] = &[$(<$stored>::TABLE),+];
        const INDEXERS: &[fn(&str, &str) -> Result<Vec<Option<String>>>] =
            &[$(|key, body| Ok(<$stored>::from_body(key, body)?.index_values())),+];

        $(impl Catalogued for $stored {
            fn to_json(&self) -> serde_json::Result<String> {
                serde_json::to_string(self)
            }

            fn from_json(body: &str) -> serde_json::Result<Self> {
                serde_json::from_str(body)
            }
        })+
    };
}

catalogue! {
    revisioned {
        Checkpoint(crate::checkpoint::Checkpoint),
        Claim(selvage_domain::Claim),
        ClassMember(crate::links::ClassMember),
        Confirmation(crate::links::Confirmation),
        Connector(crate::connector::Connector),
        ConnectorKeys(crate::connector_keys::ConnectorKeysRow),
        Correlation(crate::links::CorrelationRow),
        Coverage(crate::evidence::Coverage),
        DeadLetter(crate::evidence::DeadLetterRow),
        Deadline(crate::deadlines::Deadline),
        Edge(selvage_domain::Edge),
        Entity(selvage_domain::Entity),
        Evidence(crate::evidence::EvidenceRow),
        Finding(crate::findings::FindingRow),
        FindingSettings(crate::settings_row::SettingsRow<selvage_findings::FindingSettings>),
        Grant(crate::paths::GrantRow),
        Journal(crate::journal::JournalEntry),
        LinkSettings(selvage_correlation_rules::CorrelationSettings),
        Manifest(crate::manifests::StoredManifest),
        PartList(crate::part_lists::PartList),
        Posture(crate::posture::PostureRow),
        Receipt(crate::receipts::ReceiptRow),
        Review(crate::filing::Filed<crate::stitch_audit::ReviewRow>),
        Route(crate::paths::RouteRow),
        SafetySettings(crate::settings_row::SettingsRow<selvage_circuit_breaker::SafetySettings>),
        StitchAudit(crate::filing::Filed<crate::stitch_audit::AuditRow>),
        StitchRun(crate::stitch_runs::StitchRunRow),
        StitchState(crate::stitch_runs::StitchState),
        Sync(crate::syncs::SyncRow),
        Usage(crate::evidence::UsageRow),
        Watch(crate::watches::Watch),
        Watermark(crate::watermarks::WatermarkRow),
    }
    records {
        crate::alerts::Alert,
        crate::alerts::StandingCause,
        crate::credentials::Session,
        crate::credentials::StoredKey,
        crate::deliveries::Delivery,
        crate::monitor::MonitorState,
        crate::schedule::StoredSchedule,
        crate::stitch_indexes::IndexPart,
        crate::submission::Receipt,
        crate::sweeps::SweepMark,
        crate::uploads::Upload,
        crate::uploads::UploadPart,
        crate::webhooks::StoredWebhook,
    }
}

/// The revisioned tables, but for the two that have a row for each revision.
pub fn checkpointed_tables() -> impl Iterator<Item = &'static Table> {
    let record = [crate::journal::JournalEntry::TABLE, crate::manifests::StoredManifest::TABLE];
    TABLES.iter().copied().filter(move |table| table.kind == TableKind::Revisioned && !record.contains(table))
}

/// The write that puts a revisioned row back as a store gave it, with its index values. With no body, it closes it.
pub fn rewrite(table: &str, key: String, body: Option<String>) -> Result<Write> {
    let found = TABLES.iter().find(|it| it.name == table && it.kind == TableKind::Revisioned);
    let &table = found.ok_or_else(|| no_table(table))?;
    Ok(match body {
        Some(body) => Write::Put(table, reindex(table, key, body)?),
        None => Write::Close(table, key),
    })
}

/// A store gives a row back without its index values, which follow from its body.
pub fn reindex(table: &Table, key: String, body: String) -> Result<Row> {
    let (_, index) =
        TABLES.iter().zip(INDEXERS).find(|(it, _)| it.name == table.name).ok_or_else(|| no_table(table.name))?;
    Ok(Row { index_values: index(&key, &body)?, key, body })
}

fn no_table(name: &str) -> Error {
    Error::BadRequest(format!("there is no table `{name}`"))
}

/// [`reindex`], as a store takes it to fill a new index.
pub fn index_values(table: &Table, key: &str, body: &str) -> Result<Vec<Option<String>>, StoreError> {
    let row = reindex(table, key.to_owned(), body.to_owned());
    row.map(|row| row.index_values).map_err(|error| StoreError::Corrupt(error.to_string()))
}

/// The tables from which a purge that wrote to these may have erased history. The review queue's rows had left it
/// before the purge, so the purge has no need to write there.
pub fn purged_tables(written: impl IntoIterator<Item = String>) -> impl Iterator<Item = String> {
    written.into_iter().chain([crate::filing::Filed::<crate::stitch_audit::ReviewRow>::TABLE.name.to_owned()])
}
