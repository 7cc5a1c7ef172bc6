//! Where alerts are sent.

use schemars::JsonSchema;
use selvage_domain::{Revision, Time};
use selvage_storage::{Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::alerts::{AlertEvent, AlertSeverity};
use crate::stored::Stored;

selvage_domain::hex_id!(
    /// Names one webhook.
    WebhookId,
    8
);

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum WebhookFormat {
    /// Selvage's own JSON.
    #[default]
    Generic,
    Slack,
    Teams,
    PagerDuty,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Webhook {
    pub id: WebhookId,
    pub name: Option<String>,
    pub format: WebhookFormat,
    /// The rest of the URL can be a secret.
    pub host: String,
    /// Empty means all.
    pub events: Vec<AlertEvent>,
    pub min_severity: AlertSeverity,
    pub send_resolved: bool,
    pub created_at: Time,
    pub created_by: String,
    /// When its receiver answered 410. It gets nothing more until a test is delivered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disabled_at: Option<Time>,
    /// It is told what the runs after this revision do to findings. Without it, it gets no events about findings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub findings_after: Option<Revision>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredWebhook {
    pub details: Webhook,
    pub ciphertext: String,
    /// Its receiver has asked to be left alone until then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paused_until: Option<Time>,
}

impl Webhook {
    /// One with no name, that wants every event, as is usual for its format.
    #[doc(hidden)]
    pub fn new(id: WebhookId, format: WebhookFormat, host: String, created_at: Time, created_by: String) -> Self {
        let pages_someone = format == WebhookFormat::PagerDuty;
        let min_severity = if pages_someone { AlertSeverity::Critical } else { AlertSeverity::Info };
        let ((name, events, disabled_at, findings_after), send_resolved) = (Default::default(), pages_someone);
        Self {
            id,
            name,
            format,
            host,
            events,
            min_severity,
            send_resolved,
            created_at,
            created_by,
            disabled_at,
            findings_after,
        }
    }
}

impl Stored for StoredWebhook {
    const TABLE: &Table = &Table { name: "webhooks", kind: TableKind::Records, indexes: &[] };

    fn key(&self) -> String {
        self.details.id.to_string()
    }
}
