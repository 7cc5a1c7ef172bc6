//! Empties the outbox. A delivery is claimed by putting its next attempt off, so one whose sender dies is sent again.

use std::collections::HashSet;
use std::time::Duration;

use futures::StreamExt as _;
use futures::future::join_all;
use itertools::Itertools as _;
use selvage_domain::{TenantId, Time};
use selvage_storage::Expect;
use tokio_util::sync::CancellationToken;

use super::{
    Courier, Delivery, DeliveryAttempt, DeliveryStatus, Notification, NotificationKind, Parcel, ParcelReceipt,
    StoredWebhook, WebhookId,
};
use crate::records::{self, Read};
use crate::tables::Stored;
use crate::{Alert, AlertCause, AlertId, Caller, Result, Service, keys};

const POLL_INTERVAL: Duration = Duration::from_secs(1);
const TENANTS_AT_ONCE: usize = 16;
/// Well over the time that a courier may take.
const CLAIM: Duration = Duration::from_mins(2);
/// The seconds between attempts. They add up to about a day.
const BACKOFF: [u64; 8] = [5, 30, 120, 600, 1800, 7200, 21_600, 54_000];
/// The receiver says that it will never want this.
const GONE: u16 = 410;

impl Service {
    /// Sends every tenant's deliveries until `shutdown`. With no courier it leaves them to a process that has one.
    pub async fn keep_delivering(&self, shutdown: &CancellationToken) {
        while self.config.courier.is_some() && !shutdown.is_cancelled() {
            let deliver = |tenant: TenantId| async move {
                if let Err(error) = self.deliver_until(&tenant, shutdown).await {
                    tracing::error!(%tenant, %error, "could not send a tenant's webhooks");
                }
            };
            match self.store.tenants().await {
                Ok(tenants) => futures::stream::iter(tenants).for_each_concurrent(TENANTS_AT_ONCE, deliver).await,
                Err(error) => tracing::error!(%error, "could not reach the outbox"),
            }
            shutdown.run_until_cancelled(tokio::time::sleep(POLL_INTERVAL)).await;
        }
    }

    /// Makes one round of attempts at the tenant's deliveries that are due, if this process has a courier.
    pub async fn deliver_webhooks(&self, tenant: &TenantId) -> Result<()> {
        if self.config.courier.is_none() {
            return Ok(());
        }
        self.deliver_until(tenant, &CancellationToken::new()).await
    }

    /// Sends a test message at once, whatever the webhook's filters, and logs it. It is not tried again.
    pub async fn test_webhook(&self, caller: &Caller, id: WebhookId) -> Result<Delivery> {
        let (webhook, at) = (self.stored_webhook(&caller.tenant, id).await?, self.now());
        let mut alert = Alert::new(AlertCause::Test, "A test from Selvage", "None.", at)
            .because([format!("{} asked for it", caller.principal.principal_id)]);
        alert.id = AlertId::from(keys::random()?);
        let notification = Notification { kind: NotificationKind::Raised, tenant_id: caller.tenant.clone(), at, alert };
        let mut delivery = Delivery::new(id, notification);
        let receipt = send(self.courier()?, &webhook, &delivery, at).await;
        delivery.note(receipt, at, None);
        self.store.commit(&caller.tenant, &[records::put(&delivery, Expect::Absent)?]).await?;
        Ok(delivery)
    }

    async fn deliver_until(&self, tenant: &TenantId, stop: &CancellationToken) -> Result<()> {
        let pending = self.records_to_change::<Delivery>(tenant, &DeliveryStatus::Pending.select()).await?;
        let queues = pending.into_iter().into_group_map_by(|it| it.record.webhook_id);
        let sent = queues.into_iter().map(|(webhook, queue)| self.deliver_queue(tenant, webhook, queue, stop));
        join_all(sent).await.into_iter().collect()
    }

    async fn deliver_queue(
        &self,
        tenant: &TenantId,
        webhook: WebhookId,
        queue: Vec<Read<Delivery>>,
        stop: &CancellationToken,
    ) -> Result<()> {
        // An alert's news stays in order, or a late retry would reopen an incident that has been resolved.
        let mut held_up = HashSet::new();
        for delivery in queue.into_iter().take_while(|_| !stop.is_cancelled()) {
            let alert = delivery.record.notification.alert.id;
            if held_up.contains(&alert) || delivery.record.next_attempt_at > Some(self.now()) {
                held_up.insert(alert);
                continue;
            }
            // A receiver that is down, or that another process is sending to, gets no more in this round.
            if !self.try_delivery(tenant, webhook, delivery).await? {
                break;
            }
        }
        Ok(())
    }

    /// Whether the delivery has ended, one way or the other.
    async fn try_delivery(&self, tenant: &TenantId, webhook: WebhookId, due: Read<Delivery>) -> Result<bool> {
        let (Read { record: mut delivery, unchanged }, courier, now) = (due, self.courier()?, self.now());
        delivery.next_attempt_at = Some(now.plus(CLAIM));
        if !self.commit_unless_beaten(tenant, &[records::put(&delivery, unchanged)?]).await? {
            return Ok(false);
        }
        let (receipt, pause) = match self.record::<StoredWebhook>(tenant, &webhook.to_string()).await? {
            Some(webhook) => (send(courier, &webhook, &delivery, now).await, BACKOFF.get(delivery.attempts.len())),
            None => (ParcelReceipt { status_code: None, error: Some("the webhook was removed".to_owned()) }, None),
        };
        match &receipt.error {
            None => tracing::info!(%tenant, %webhook, delivery = %delivery.id, "webhook delivered"),
            Some(error) => tracing::warn!(%tenant, %webhook, delivery = %delivery.id, error, "webhook not delivered"),
        }
        let pause = pause.filter(|_| receipt.status_code != Some(GONE));
        let retry_at = pause.map(|&seconds| self.now().plus(Duration::from_secs(seconds)));
        let note = |delivery: &mut Delivery| delivery.note(receipt.clone(), now, retry_at);
        let noted = self.update_record(tenant, &delivery.key(), note).await?;
        Ok(noted.is_none_or(|delivery| delivery.status != DeliveryStatus::Pending))
    }
}

async fn send(courier: &dyn Courier, webhook: &StoredWebhook, delivery: &Delivery, now: Time) -> ParcelReceipt {
    let (Delivery { id, webhook_id, notification, .. }, format) = (delivery, webhook.details.format);
    let ciphertext = &webhook.ciphertext;
    courier.deliver(Parcel { id: *id, webhook_id: *webhook_id, format, ciphertext, notification, now }).await
}

impl Delivery {
    fn note(&mut self, ParcelReceipt { status_code, error }: ParcelReceipt, at: Time, retry_at: Option<Time>) {
        // A sender that was paused past its claim may report a failure after another has succeeded.
        let is_delivered = error.is_none() || self.status == DeliveryStatus::Delivered;
        (self.status, self.next_attempt_at) = match retry_at {
            _ if is_delivered => (DeliveryStatus::Delivered, None),
            Some(_) => (DeliveryStatus::Pending, retry_at),
            None => (DeliveryStatus::Failed, None),
        };
        self.attempts.push(DeliveryAttempt { at, status_code, error });
    }
}
