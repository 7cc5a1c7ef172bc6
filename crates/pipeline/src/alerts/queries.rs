//! Reading and acknowledging alerts.

use std::cmp::Reverse;

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, SyncId, TenantId};
use selvage_storage::{Order, Select};
use serde::{Deserialize, Serialize};

use super::{Alert, AlertEvent, AlertId, AlertSeverity, AlertStatus};
use crate::page::{Cursor, Limit, List};
use crate::records::Read;
use crate::tables::Stored;
use crate::webhooks::NotificationKind;
use crate::{Caller, Error, Result, Service};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AlertQuery {
    pub status: Option<AlertStatus>,
    pub acknowledged: Option<bool>,
    pub event: Option<AlertEvent>,
    pub severity: Option<AlertSeverity>,
    pub connector_id: Option<ConnectorId>,
    /// Finds an alert by any of its syncs.
    pub sync_id: Option<SyncId>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

/// What a bell and a banner show.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AlertSummary {
    /// Neither acknowledged nor resolved.
    pub open: u64,
    /// The part of `open` that is P1.
    pub critical: u64,
    /// Acknowledged, and their cause still stands.
    pub acknowledged: u64,
    /// The newest open P1 alert.
    pub banner: Option<Alert>,
}

impl Service {
    /// Newest first.
    pub async fn alerts(&self, tenant: &TenantId, query: AlertQuery) -> Result<List<Alert>> {
        let has_sync = |alert: &Alert, id| alert.sync_id.iter().chain(&alert.earlier_sync_ids).any(|it| it == id);
        let keep = |alert: &Alert| {
            query.acknowledged.is_none_or(|wanted| alert.acknowledged_at.is_some() == wanted)
                && query.event.is_none_or(|event| alert.event == event)
                && query.severity.is_none_or(|severity| alert.severity == severity)
                && (query.connector_id.is_none() || alert.connector_id == query.connector_id)
                && query.sync_id.as_ref().is_none_or(|id| has_sync(alert, id))
        };
        let select = query.status.map_or(Select::All, |status| Select::Index("status", vec![status.to_string()]));
        self.list_records(tenant, &select, Order::Descending, (query.limit, query.cursor.as_ref()), keep).await
    }

    pub async fn alert(&self, tenant: &TenantId, id: AlertId) -> Result<Alert> {
        self.record_by(tenant, "id", id).await?.ok_or_else(|| no_such_alert(id))
    }

    pub async fn alert_summary(&self, tenant: &TenantId) -> Result<AlertSummary> {
        let unresolved = self.unresolved_alerts(tenant).await?.into_iter().map(|found| found.record);
        let (open, acknowledged): (Vec<_>, Vec<_>) = unresolved.partition(|alert| alert.status == AlertStatus::Open);
        let critical = || open.iter().filter(|alert| alert.severity == AlertSeverity::Critical);
        Ok(AlertSummary {
            open: open.len() as u64,
            critical: critical().count() as u64,
            acknowledged: acknowledged.len() as u64,
            banner: critical().min_by_key(|alert| Reverse(alert.key())).cloned(),
        })
    }

    /// Stops the alert's escalation and reminders. A repeat changes nothing.
    pub async fn acknowledge_alert(&self, caller: &Caller, id: AlertId) -> Result<Alert> {
        let (tenant, key) = (&caller.tenant, self.alert(&caller.tenant, id).await?.key());
        loop {
            let Read { record: mut alert, unchanged } =
                self.record_to_change::<Alert>(tenant, &key).await?.ok_or_else(|| no_such_alert(id))?;
            if alert.acknowledged_at.is_some() {
                return Ok(alert);
            }
            alert.acknowledged_at = Some(self.now());
            alert.acknowledged_by = Some(caller.principal.principal_id.clone());
            let effects = if alert.status == AlertStatus::Open {
                alert.status = AlertStatus::Acknowledged;
                self.outbox(tenant).await?.announce(&mut alert, NotificationKind::Acknowledged, unchanged)?
            } else {
                vec![crate::records::put(&alert, unchanged)?]
            };
            if self.commit_unless_beaten(tenant, &effects).await? {
                return Ok(alert);
            }
        }
    }
}

fn no_such_alert(id: AlertId) -> Error {
    Error::NotFound(format!("there is no alert {id}"))
}
