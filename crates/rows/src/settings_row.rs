//! What a tenant's three settings documents have in common.

use selvage_circuit_breaker::SafetySettings;
use selvage_correlation_rules::CorrelationSettings;
use selvage_domain::{Revision, Time};
use selvage_findings::FindingSettings;
use selvage_revisions::error::{Error, Result};
use selvage_storage::{Page, Select};
use serde::{Deserialize, Serialize};

use crate::stored::{Snapshot, Stored as _};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SettingsRow<T> {
    #[serde(flatten)]
    pub settings: T,
    pub updated_by: Option<String>,
    pub updated_at: Option<Time>,
}

/// One of a tenant's settings documents.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum SettingsSection {
    Safety,
    Correlation,
    Finding,
}

/// The revision that last wrote the section, or 0 if none has.
pub async fn version(snapshot: &Snapshot, section: SettingsSection) -> Result<Revision> {
    let table = match section {
        SettingsSection::Safety => SettingsRow::<SafetySettings>::TABLE,
        SettingsSection::Correlation => CorrelationSettings::TABLE,
        SettingsSection::Finding => SettingsRow::<FindingSettings>::TABLE,
    };
    let rows = snapshot.store.rows(&snapshot.tenant, table, snapshot.revision, &Select::All, &Page::first(1)).await?;
    Ok(rows.first().map_or(Revision(0), |row| row.valid_from))
}

/// Refuses a write that was made from another version than the one in force.
pub async fn check_version(snapshot: &Snapshot, section: SettingsSection, replaces: Option<Revision>) -> Result<()> {
    match replaces {
        Some(seen) if seen != version(snapshot, section).await? => Err(changed_meanwhile(section)),
        _ => Ok(()),
    }
}

pub fn changed_meanwhile(section: SettingsSection) -> Error {
    Error::Conflict(format!(
        "someone else changed the {section} settings after these were read, so nothing was saved; read them again and \
         repeat your change"
    ))
}
