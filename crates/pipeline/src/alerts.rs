//! Things that an operator should look at.

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, Hasher, SyncId, TenantId, Time};
use selvage_storage::{Order, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::page::{Cursor, Limit, List};
use crate::stitch::stamp::Stamp;
use crate::tables::Stored;
use crate::{Caller, Error, Result, Service};

selvage_domain::hex_id!(
    /// Names one alert.
    AlertId,
    16
);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Alert {
    pub id: AlertId,
    pub event: AlertEvent,
    pub severity: AlertSeverity,
    pub connector_id: Option<ConnectorId>,
    pub sync_id: Option<SyncId>,
    pub title: String,
    /// The causes, in plain words.
    pub reasons: Vec<String>,
    pub recommended_action: String,
    pub created_at: Time,
    pub acknowledged_at: Option<Time>,
    pub acknowledged_by: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AlertEvent {
    /// A scan was rejected.
    ScanFailed,
    /// A scan applied, with a poor health score or errors of its own.
    ScanDegraded,
    /// A connector reports that it was denied access to part of its source.
    PermissionDenied,
    /// A scan, the removal of paths or a stitch run was held.
    CircuitBreakerTriggered,
    /// An operator rejected a scan and wants another.
    RescanRequested,
    /// A job failed every attempt.
    JobDeadLettered,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AlertSeverity {
    Info,
    Warning,
    Alert,
    Critical,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AlertQuery {
    pub acknowledged: Option<bool>,
    pub event: Option<AlertEvent>,
    pub connector_id: Option<ConnectorId>,
    pub sync_id: Option<SyncId>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

impl Alert {
    /// The id follows from the run, the event and the title, so a job that is tried twice raises it once.
    pub(crate) fn new(stamp: &Stamp, event: AlertEvent, title: String, recommended_action: String) -> Self {
        Self {
            id: AlertId::from_hash(
                Hasher::new("alert").part(stamp.run_id.as_bytes()).part(event.to_string()).part(&title),
            ),
            event,
            severity: event.severity(),
            connector_id: None,
            sync_id: None,
            title,
            reasons: Vec::new(),
            recommended_action,
            created_at: stamp.now,
            acknowledged_at: None,
            acknowledged_by: None,
        }
    }

    pub(crate) fn about(self, connector_id: &ConnectorId, sync_id: &SyncId) -> Self {
        Self { connector_id: Some(connector_id.clone()), sync_id: Some(sync_id.clone()), ..self }
    }

    pub(crate) fn because(self, reasons: impl IntoIterator<Item: ToString>) -> Self {
        Self { reasons: reasons.into_iter().map(|reason| reason.to_string()).collect(), ..self }
    }
}

impl AlertEvent {
    fn severity(self) -> AlertSeverity {
        match self {
            Self::ScanFailed | Self::JobDeadLettered => AlertSeverity::Critical,
            Self::CircuitBreakerTriggered | Self::PermissionDenied => AlertSeverity::Alert,
            Self::ScanDegraded | Self::RescanRequested => AlertSeverity::Warning,
        }
    }
}

impl Stored for Alert {
    const TABLE: &Table = &Table { name: "alerts", kind: TableKind::Records, indexes: &["id"] };

    fn key(&self) -> String {
        format!("{}/{}", self.created_at.sort_key(), self.id)
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.id.to_string())]
    }
}

impl Service {
    /// Newest first.
    pub async fn alerts(&self, tenant: &TenantId, query: AlertQuery) -> Result<List<Alert>> {
        let keep = |alert: &Alert| {
            query.acknowledged.is_none_or(|wanted| alert.acknowledged_at.is_some() == wanted)
                && query.event.is_none_or(|event| alert.event == event)
                && (query.connector_id.is_none() || alert.connector_id == query.connector_id)
                && (query.sync_id.is_none() || alert.sync_id == query.sync_id)
        };
        self.list_records(tenant, &Select::All, Order::Descending, (query.limit, query.cursor.as_ref()), keep).await
    }

    pub async fn acknowledge_alert(&self, caller: &Caller, id: AlertId) -> Result<Alert> {
        let not_found = || Error::NotFound(format!("there is no alert {id}"));
        let alert: Alert = self.record_by(&caller.tenant, "id", id).await?.ok_or_else(not_found)?;
        let now = self.now();
        let acknowledge = |alert: &mut Alert| {
            alert.acknowledged_at.get_or_insert(now);
            alert.acknowledged_by.get_or_insert_with(|| caller.principal.principal_id.clone());
        };
        self.update_record(&caller.tenant, &alert.key(), acknowledge).await?.ok_or_else(not_found)
    }
}
