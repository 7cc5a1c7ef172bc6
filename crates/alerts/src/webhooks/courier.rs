//! The contract with whatever carries a notification.

use std::fmt::Debug;

use async_trait::async_trait;
use schemars::JsonSchema;
use selvage_domain::{TenantId, Time};
use selvage_revisions::error::Result;
use selvage_rows::alerts::{AlertEvent, AlertSeverity};
use selvage_rows::deliveries::{DeliveryId, Notification};
use selvage_rows::webhooks::{WebhookFormat, WebhookId};
use serde::{Deserialize, Serialize};

#[async_trait]
pub trait Courier: Debug + Send + Sync + 'static {
    /// Checks the request's target and encrypts it, with a new signing secret, for this webhook alone.
    fn seal(&self, tenant: &TenantId, webhook: WebhookId, request: &WebhookRequest) -> Result<SealedTarget>;

    /// Makes one attempt, which ends within half a minute.
    async fn deliver(&self, parcel: Parcel<'_>) -> ParcelReceipt;

    /// The same, with the time before which the receiver wants no other attempt, if it names one.
    ///
    /// It is a method of its own because couriers outside this project implement `deliver` and build a `ParcelReceipt`
    /// from its fields, so neither can change.
    async fn deliver_and_ask_when(&self, parcel: Parcel<'_>) -> (ParcelReceipt, Option<Time>) {
        (self.deliver(parcel).await, None)
    }
}

/// It has no `Debug`, because it holds the signing secret.
pub struct SealedTarget {
    /// The only part of the URL that may be shown.
    pub host: String,
    /// All that is stored of the URL and the secrets.
    pub ciphertext: String,
    pub signing_secret: String,
}

#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Parcel<'a> {
    pub id: DeliveryId,
    pub webhook_id: WebhookId,
    pub format: WebhookFormat,
    pub ciphertext: &'a str,
    pub notification: &'a Notification,
    pub now: Time,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParcelReceipt {
    /// The receiver's HTTP status, if it answered.
    pub status_code: Option<u16>,
    /// `None` when it was delivered. It never quotes the URL or the answer.
    pub error: Option<String>,
}

/// It has no `Debug`, because the URL and the routing key are secrets.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct WebhookRequest {
    /// Required, except for PagerDuty, where it defaults to the Events API. It is never shown again.
    pub url: Option<String>,
    pub format: WebhookFormat,
    pub name: Option<String>,
    /// PagerDuty's integration key. It is never shown again.
    pub routing_key: Option<String>,
    /// Only these events. Empty means all, but for PagerDuty none about findings.
    pub events: Vec<AlertEvent>,
    /// Defaults to `critical` for PagerDuty, and otherwise to `info`.
    pub min_severity: Option<AlertSeverity>,
    /// Whether to send acknowledgements and resolutions too. Defaults to true for PagerDuty only.
    pub send_resolved: Option<bool>,
}
