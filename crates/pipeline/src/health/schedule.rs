//! What an admin says about when a connector should be heard from.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, Time};
use selvage_storage::{Expect, Table, TableKind};
use serde::{Deserialize, Serialize};

use super::ConnectorHealth;
use crate::tables::Stored;
use crate::{Caller, Result, Service, records};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ConnectorSchedule {
    /// When left out, it is learned from scans that arrive regularly.
    pub expected_interval_minutes: Option<NonZeroU32>,
    /// No more scans are expected, so silence is no fault. What it reported stays.
    pub retired: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredSchedule {
    connector_id: ConnectorId,
    pub(super) schedule: ConnectorSchedule,
    updated_by: String,
    updated_at: Time,
}

impl Stored for StoredSchedule {
    const TABLE: &Table = &Table { name: "connector_schedules", kind: TableKind::Records, indexes: &[] };

    fn key(&self) -> String {
        self.connector_id.to_string()
    }
}

impl Service {
    /// Replaces the schedule of a connector that has sent a scan.
    pub async fn put_connector_schedule(
        &self,
        caller: &Caller,
        connector_id: &ConnectorId,
        schedule: ConnectorSchedule,
    ) -> Result<ConnectorHealth> {
        let tenant = &caller.tenant;
        let connector_id = self.connector_health(tenant, connector_id).await?.connector_id;
        let (updated_by, updated_at) = (caller.principal.principal_id.clone(), self.now());
        let stored = StoredSchedule { connector_id, schedule, updated_by, updated_at };
        self.store.commit(tenant, &[records::put(&stored, Expect::Anything)?]).await?;
        self.resolve_alerts(tenant).await?;
        self.connector_health(tenant, &stored.connector_id).await
    }
}
