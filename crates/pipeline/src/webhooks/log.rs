//! A delivery, which is the outbox's row until it ends and the log's afterwards.

use std::time::Duration;

use schemars::JsonSchema;
use selvage_domain::{Hasher, TenantId, Time};
use selvage_storage::{Effect, Order, Page, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use super::{Notification, WebhookId};
use crate::page::{Cursor, Limit, List};
use crate::tables::Stored;
use crate::{AlertId, Result, Service};

const KEPT_FOR: Duration = Duration::from_hours(30 * 24);
const PRUNED_AT_ONCE: usize = 500;

selvage_domain::hex_id!(
    /// Names one notification to one webhook. Every attempt sends it as `webhook-id`.
    DeliveryId,
    16
);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Delivery {
    pub id: DeliveryId,
    pub webhook_id: WebhookId,
    pub status: DeliveryStatus,
    /// Oldest first.
    pub attempts: Vec<DeliveryAttempt>,
    /// Null once it has been delivered or has failed.
    pub next_attempt_at: Option<Time>,
    pub notification: Notification,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    /// It will not be tried again.
    Failed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DeliveryAttempt {
    pub at: Time,
    /// The receiver's HTTP status, if it answered.
    pub status_code: Option<u16>,
    pub error: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DeliveryQuery {
    pub webhook_id: Option<WebhookId>,
    pub alert_id: Option<AlertId>,
    pub status: Option<DeliveryStatus>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

impl Service {
    /// Newest first.
    pub async fn deliveries(&self, tenant: &TenantId, query: DeliveryQuery) -> Result<List<Delivery>> {
        let keep = |delivery: &Delivery| {
            query.webhook_id.is_none_or(|id| delivery.webhook_id == id)
                && query.alert_id.is_none_or(|id| delivery.notification.alert.id == id)
        };
        let select = query.status.map_or(Select::All, DeliveryStatus::select);
        self.list_records(tenant, &select, Order::Descending, (query.limit, query.cursor.as_ref()), keep).await
    }

    pub(crate) async fn prune_deliveries(&self, tenant: &TenantId) -> Result<()> {
        let cutoff = self.now().minus(KEPT_FOR);
        loop {
            let oldest: Vec<Delivery> = self.read_records(tenant, &Select::All, &Page::first(PRUNED_AT_ONCE)).await?;
            let expired = oldest.iter().filter(|delivery| delivery.notification.at < cutoff);
            let effects: Vec<_> = expired.map(|delivery| Effect::Delete(Delivery::TABLE, delivery.key())).collect();
            if effects.is_empty() {
                return Ok(());
            }
            self.store.commit(tenant, &effects).await?;
        }
    }
}

impl Delivery {
    pub(super) fn new(webhook_id: WebhookId, notification: Notification) -> Self {
        let alert = &notification.alert;
        let hash = Hasher::new("delivery").part(alert.id.as_bytes()).part(alert.notifications.to_string());
        Self {
            id: DeliveryId::from_hash(hash.part(webhook_id.as_bytes())),
            webhook_id,
            status: DeliveryStatus::Pending,
            attempts: Vec::new(),
            next_attempt_at: Some(notification.at),
            notification,
        }
    }
}

impl DeliveryStatus {
    pub(crate) fn select(self) -> Select {
        Select::Index("status", vec![self.to_string()])
    }
}

/// Keyed so that the news of one alert is in the order in which it happened.
impl Stored for Delivery {
    const TABLE: &Table = &Table { name: "webhook_deliveries", kind: TableKind::Records, indexes: &["status"] };

    fn key(&self) -> String {
        let Notification { at, alert, .. } = &self.notification;
        format!("{}/{:010}/{}", at.sort_key(), alert.notifications, self.id)
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.status.to_string())]
    }
}
