//! The contract with whatever carries a notification.

use std::fmt::Debug;

use async_trait::async_trait;
use schemars::JsonSchema;
use selvage_domain::{TenantId, Time};
use serde::{Deserialize, Serialize};

use super::{DeliveryId, WebhookFormat, WebhookId, WebhookRequest};
use crate::{Alert, Result};

#[async_trait]
pub trait Courier: Debug + Send + Sync + 'static {
    /// Checks the request's target and encrypts it, with a new signing secret, for this webhook alone.
    fn seal(&self, tenant: &TenantId, webhook: WebhookId, request: &WebhookRequest) -> Result<SealedTarget>;

    /// Makes one attempt, which ends within half a minute.
    async fn deliver(&self, parcel: Parcel<'_>) -> ParcelReceipt;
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

/// One piece of news about an alert, with the alert as it was then.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Notification {
    pub kind: NotificationKind,
    pub tenant_id: TenantId,
    pub at: Time,
    pub alert: Alert,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NotificationKind {
    Raised,
    Escalated,
    Reminder,
    Acknowledged,
    Resolved,
}
