//! Registering, listing and removing webhooks.

use schemars::JsonSchema;
use selvage_credentials::caller::Caller;
use selvage_domain::TenantId;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::List;
use selvage_rows::actor::Role;
use selvage_rows::stored::{Database, Stored, put};
use selvage_rows::webhooks::{StoredWebhook, Webhook, WebhookFormat, WebhookId};
use selvage_storage::{Effect, Expect, Page, Select};
use serde::{Deserialize, Serialize};

use crate::webhooks::courier::{Courier, WebhookRequest};

/// Each adds a row to the transaction of every alert.
const MAX_WEBHOOKS: usize = 20;
const MAX_NAME_BYTES: usize = 200;

/// The only place where the signing secret ever appears. It has no `Debug`, so it cannot be logged by mistake.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct NewWebhook {
    /// Verifies deliveries with any Standard Webhooks library.
    pub secret: String,
    #[serde(flatten)]
    pub details: Webhook,
}

#[boxed]
pub async fn create_webhook(
    db: &Database,
    courier: Option<&dyn Courier>,
    caller: &Caller,
    id: WebhookId,
    request: WebhookRequest,
) -> Result<NewWebhook> {
    caller.require(Role::Admin)?;
    if request.name.as_ref().is_some_and(|name| name.len() > MAX_NAME_BYTES) {
        return Err(Error::BadRequest(format!("a webhook's name is at most {MAX_NAME_BYTES} bytes")));
    }
    if webhooks(db, &caller.tenant).await?.items.len() >= MAX_WEBHOOKS {
        return Err(Error::Conflict(format!("a tenant has at most {MAX_WEBHOOKS} webhooks; remove one first")));
    }
    let sealed = required(courier)?.seal(&caller.tenant, id, &request)?;
    let mut details = Webhook::new(id, request.format, sealed.host, db.now(), caller.principal.principal_id.clone());
    (details.name, details.events) = (request.name, request.events);
    details.min_severity = request.min_severity.unwrap_or(details.min_severity);
    details.send_resolved = request.send_resolved.unwrap_or(details.send_resolved);
    // Nobody is paged for a finding unless they ask to be.
    let wants_all = details.events.is_empty() && details.format != WebhookFormat::PagerDuty;
    if wants_all || details.events.iter().any(|event| event.is_about_findings()) {
        details.findings_after = Some(db.latest(&caller.tenant).await?.revision);
    }
    let stored = StoredWebhook { details, ciphertext: sealed.ciphertext, paused_until: None };
    db.store.commit(&caller.tenant, &[put(&stored, Expect::Absent)?]).await?;
    Ok(NewWebhook { secret: sealed.signing_secret, details: stored.details })
}

#[boxed]
pub async fn webhooks(db: &Database, tenant: &TenantId) -> Result<List<Webhook>> {
    let stored: Vec<StoredWebhook> = db.read_records(tenant, &Select::All, &Page::first(Select::MAX_VALUES)).await?;
    let mut webhooks: Vec<_> = stored.into_iter().map(|stored| stored.details).collect();
    webhooks.sort_by_key(|webhook| (webhook.created_at, webhook.id));
    Ok(List::whole(webhooks))
}

#[boxed]
pub async fn delete_webhook(db: &Database, tenant: &TenantId, id: WebhookId) -> Result<Webhook> {
    let stored = stored_webhook(db, tenant, id).await?;
    db.store.commit(tenant, &[Effect::Delete(StoredWebhook::TABLE, stored.key())]).await?;
    Ok(stored.details)
}

pub(crate) async fn stored_webhook(db: &Database, tenant: &TenantId, id: WebhookId) -> Result<StoredWebhook> {
    db.record(tenant, &id.to_string()).await?.ok_or_else(|| Error::NotFound(format!("there is no webhook {id}")))
}

pub(crate) fn required(courier: Option<&dyn Courier>) -> Result<&dyn Courier> {
    let advice = "webhooks need a key to encrypt their secrets, and this deployment has none: write one with \
                  `openssl rand -hex 32`, and give its file to every service as SELVAGE_SECRETS_KEY_FILE";
    courier.ok_or_else(|| Error::Conflict(advice.to_owned()))
}
