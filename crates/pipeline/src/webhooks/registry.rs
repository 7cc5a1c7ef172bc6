//! Registering, listing and removing webhooks.

use schemars::JsonSchema;
use selvage_domain::{TenantId, Time};
use selvage_storage::{Effect, Expect, Page, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use super::Courier;
use crate::tables::Stored;
use crate::{AlertEvent, AlertSeverity, Caller, Error, List, Result, Service, keys, records};

/// Each adds a row to the transaction of every alert.
const MAX_WEBHOOKS: usize = 20;
const MAX_NAME_BYTES: usize = 200;

selvage_domain::hex_id!(
    /// Names one webhook.
    WebhookId,
    8
);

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
    /// Only these events. Empty means all.
    pub events: Vec<AlertEvent>,
    /// Defaults to `critical` for PagerDuty, and otherwise to `info`.
    pub min_severity: Option<AlertSeverity>,
    /// Whether to send acknowledgements and resolutions too. Defaults to true for PagerDuty only.
    pub send_resolved: Option<bool>,
}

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
}

/// The only place where the signing secret ever appears. It has no `Debug`, so it cannot be logged by mistake.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NewWebhook {
    /// Verifies deliveries with any Standard Webhooks library.
    pub secret: String,
    #[serde(flatten)]
    pub details: Webhook,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredWebhook {
    pub(super) details: Webhook,
    pub(super) ciphertext: String,
}

impl Stored for StoredWebhook {
    const TABLE: &Table = &Table { name: "webhooks", kind: TableKind::Records, indexes: &[] };

    fn key(&self) -> String {
        self.details.id.to_string()
    }
}

impl Service {
    pub async fn create_webhook(&self, caller: &Caller, request: WebhookRequest) -> Result<NewWebhook> {
        if request.name.as_ref().is_some_and(|name| name.len() > MAX_NAME_BYTES) {
            return Err(Error::BadRequest(format!("a webhook's name is at most {MAX_NAME_BYTES} bytes")));
        }
        if self.webhooks(&caller.tenant).await?.items.len() >= MAX_WEBHOOKS {
            return Err(Error::Conflict(format!("a tenant has at most {MAX_WEBHOOKS} webhooks; remove one first")));
        }
        let id = WebhookId::from(keys::random()?);
        let sealed = self.courier()?.seal(&caller.tenant, id, &request)?;
        let pages_someone = request.format == WebhookFormat::PagerDuty;
        let usual_severity = if pages_someone { AlertSeverity::Critical } else { AlertSeverity::Info };
        let details = Webhook {
            id,
            name: request.name,
            format: request.format,
            host: sealed.host,
            events: request.events,
            min_severity: request.min_severity.unwrap_or(usual_severity),
            send_resolved: request.send_resolved.unwrap_or(pages_someone),
            created_at: self.now(),
            created_by: caller.principal.principal_id.clone(),
        };
        let stored = StoredWebhook { details, ciphertext: sealed.ciphertext };
        self.store.commit(&caller.tenant, &[records::put(&stored, Expect::Absent)?]).await?;
        Ok(NewWebhook { secret: sealed.signing_secret, details: stored.details })
    }

    /// Oldest first.
    pub async fn webhooks(&self, tenant: &TenantId) -> Result<List<Webhook>> {
        let stored: Vec<StoredWebhook> =
            self.read_records(tenant, &Select::All, &Page::first(Select::MAX_VALUES)).await?;
        let mut webhooks: Vec<_> = stored.into_iter().map(|stored| stored.details).collect();
        webhooks.sort_by_key(|webhook| (webhook.created_at, webhook.id));
        Ok(List::whole(webhooks))
    }

    /// Deletes the webhook with its secrets. What was still to be sent to it fails.
    pub async fn delete_webhook(&self, tenant: &TenantId, id: WebhookId) -> Result<Webhook> {
        let stored = self.stored_webhook(tenant, id).await?;
        self.store.commit(tenant, &[Effect::Delete(StoredWebhook::TABLE, stored.key())]).await?;
        Ok(stored.details)
    }

    pub(super) async fn stored_webhook(&self, tenant: &TenantId, id: WebhookId) -> Result<StoredWebhook> {
        self.record(tenant, &id.to_string()).await?.ok_or_else(|| Error::NotFound(format!("there is no webhook {id}")))
    }

    pub(super) fn courier(&self) -> Result<&dyn Courier> {
        let advice = "webhooks need a key to encrypt their secrets, and this deployment has none: write one with \
                      `openssl rand -hex 32`, and give its file to every service as SELVAGE_SECRETS_KEY_FILE";
        self.config.courier.as_deref().ok_or_else(|| Error::Conflict(advice.to_owned()))
    }
}
