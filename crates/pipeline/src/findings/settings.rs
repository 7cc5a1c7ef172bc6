//! A tenant's settings for findings, as they are stored and changed.

use schemars::JsonSchema;
use selvage_domain::{TenantId, Time};
use selvage_findings::FindingSettings;
use selvage_storage::{Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::changes::Changes;
use crate::safety::split_signature;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;
use crate::tables::Stored;
use crate::task::{FollowUp, Task};
use crate::{Action, Caller, Error, Result, Service};

const KEY: &str = "settings";

/// The server fills in who and when, so a document that was read can be changed and put back.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "serde_json::Map<String, serde_json::Value>")]
#[schemars(!try_from)]
#[non_exhaustive]
pub struct TenantFindingSettings {
    #[serde(flatten)]
    pub settings: FindingSettings,
    pub updated_by: Option<String>,
    pub updated_at: Option<Time>,
}

impl TryFrom<serde_json::Map<String, serde_json::Value>> for TenantFindingSettings {
    type Error = serde_json::Error;

    fn try_from(fields: serde_json::Map<String, serde_json::Value>) -> Result<Self, Self::Error> {
        split_signature(fields).map(|(settings, updated_by, updated_at)| Self { settings, updated_by, updated_at })
    }
}

impl Stored for TenantFindingSettings {
    const TABLE: &Table = &Table { name: "finding_settings", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        KEY.to_owned()
    }
}

impl Service {
    pub async fn finding_settings(&self, tenant: &TenantId) -> Result<TenantFindingSettings> {
        load(&self.latest(tenant).await?).await
    }

    /// Replaces the settings, and returns once a full rescan has applied them.
    pub async fn put_finding_settings(
        &self,
        caller: &Caller,
        settings: FindingSettings,
    ) -> Result<TenantFindingSettings> {
        let problems = settings.problems();
        if !problems.is_empty() {
            return Err(Error::BadRequest(problems.join("\n")));
        }
        let entry = self.perform(caller, Task::SetFindingSettings { settings, action: caller.acting(None) }).await?;
        load(&self.latest(&caller.tenant).await?.at(entry.revision)).await
    }
}

pub(crate) async fn load(snapshot: &Snapshot) -> Result<TenantFindingSettings> {
    Ok(snapshot.get(KEY).await?.unwrap_or_default())
}

pub(crate) fn replace(stamp: &Stamp, settings: &FindingSettings, action: &Action) -> Changes {
    let mut changes = Changes { follow_ups: vec![FollowUp::FullRescan], ..Changes::default() };
    changes.put(TenantFindingSettings {
        settings: settings.clone(),
        updated_by: Some(action.by.principal_id.clone()),
        updated_at: Some(stamp.now),
    });
    changes
}
