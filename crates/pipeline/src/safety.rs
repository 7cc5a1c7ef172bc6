//! A tenant's thresholds and grace periods, as they are stored and changed.

use schemars::JsonSchema;
use selvage_circuit_breaker::SafetySettings;
use selvage_domain::{TenantId, Time};
use selvage_storage::{Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::changes::Changes;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;
use crate::tables::Stored;
use crate::task::{FollowUp, Task};
use crate::{Action, Caller, Error, Result, Service};

const KEY: &str = "settings";

/// The server fills in who and when, so a document that was read can be changed and put back.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "serde_json::Map<String, serde_json::Value>")]
#[schemars(!try_from)]
#[non_exhaustive]
pub struct TenantSafetySettings {
    #[serde(flatten)]
    pub settings: SafetySettings,
    pub updated_by: Option<String>,
    pub updated_at: Option<Time>,
}

/// Serde's `flatten` would ignore a misspelt threshold and silently leave the default in force.
impl TryFrom<serde_json::Map<String, serde_json::Value>> for TenantSafetySettings {
    type Error = serde_json::Error;

    fn try_from(fields: serde_json::Map<String, serde_json::Value>) -> Result<Self, Self::Error> {
        split_signature(fields).map(|(settings, updated_by, updated_at)| Self { settings, updated_by, updated_at })
    }
}

/// The settings in a document, who last changed them, and when.
pub(crate) fn split_signature<T: serde::de::DeserializeOwned>(
    mut fields: serde_json::Map<String, serde_json::Value>,
) -> serde_json::Result<(T, Option<String>, Option<Time>)> {
    fields.retain(|_, value| !value.is_null());
    let updated_by = serde_json::from_value(fields.remove("updated_by").unwrap_or_default())?;
    let updated_at = serde_json::from_value(fields.remove("updated_at").unwrap_or_default())?;
    Ok((serde_json::from_value(fields.into())?, updated_by, updated_at))
}

impl Stored for TenantSafetySettings {
    const TABLE: &Table = &Table { name: "safety_settings", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        KEY.to_owned()
    }
}

impl Service {
    pub async fn safety_settings(&self, tenant: &TenantId) -> Result<TenantSafetySettings> {
        Ok(self.latest(tenant).await?.get(KEY).await?.unwrap_or_default())
    }

    /// Replaces the settings. They apply to the scans that follow, and to grace periods already running.
    pub async fn put_safety_settings(&self, caller: &Caller, settings: SafetySettings) -> Result<TenantSafetySettings> {
        settings.validate().map_err(|problems| Error::BadRequest(problems.to_string()))?;
        let entry = self.perform(caller, Task::SetSafetySettings { settings, action: caller.acting(None) }).await?;
        Ok(self.latest(&caller.tenant).await?.at(entry.revision).get(KEY).await?.unwrap_or_default())
    }
}

pub(crate) async fn load(snapshot: &Snapshot) -> Result<SafetySettings> {
    Ok(snapshot.get::<TenantSafetySettings>(KEY).await?.unwrap_or_default().settings)
}

pub(crate) fn replace(stamp: &Stamp, settings: &SafetySettings, action: &Action) -> Changes {
    let mut changes = Changes { follow_ups: vec![FollowUp::Timer(stamp.now)], ..Changes::default() };
    let (updated_by, updated_at) = (Some(action.by.principal_id.clone()), Some(stamp.now));
    changes.put(TenantSafetySettings { settings: settings.clone(), updated_by, updated_at });
    changes
}
