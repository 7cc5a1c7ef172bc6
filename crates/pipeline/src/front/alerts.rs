//! Alerts, health and webhooks.

use selvage_alerts::health::{ConnectorHealth, ConnectorQuery};
use selvage_alerts::inbox::{AlertQuery, AlertSummary};
use selvage_alerts::overview::{SystemOverview, TenantOverview};
use selvage_alerts::webhooks::courier::WebhookRequest;
use selvage_alerts::webhooks::log::DeliveryQuery;
use selvage_alerts::webhooks::registry::NewWebhook;
use selvage_alerts::webhooks::{dispatch, log, registry};
use selvage_alerts::{health, inbox, monitor, overview, schedule};
use selvage_credentials::caller::Caller;
use selvage_domain::{ConnectorId, TenantId};
use selvage_revisions::error::Result;
use selvage_revisions::page::List;
use selvage_revisions::random::random;
use selvage_rows::alerts::{Alert, AlertId};
use selvage_rows::deliveries::Delivery;
use selvage_rows::schedule::ConnectorSchedule;
use selvage_rows::webhooks::{Webhook, WebhookId};
use tokio_util::sync::CancellationToken;

use crate::service::Service;

impl Service {
    /// Monitors every tenant until `shutdown`. Processes that do this side by side share the work.
    pub async fn keep_monitoring(&self, shutdown: &CancellationToken) {
        monitor::keep_monitoring(&self.db, &|tenant| Box::pin(async move { self.monitor(&tenant).await }), shutdown)
            .await
    }

    /// Resolves, raises and escalates the tenant's alerts, and writes its digest if one is due. It also tells webhooks
    /// of any findings that a worker did not.
    pub async fn monitor(&self, tenant: &TenantId) -> Result<()> {
        monitor::monitor(&self.db, tenant).await?;
        self.tell_of_findings(tenant).await
    }

    /// Newest first.
    pub async fn alerts(&self, tenant: &TenantId, query: AlertQuery) -> Result<List<Alert>> {
        inbox::alerts(&self.db, tenant, query).await
    }

    pub async fn alert(&self, tenant: &TenantId, id: AlertId) -> Result<Alert> {
        inbox::alert(&self.db, tenant, id).await
    }

    pub async fn alert_summary(&self, tenant: &TenantId) -> Result<AlertSummary> {
        inbox::alert_summary(&self.db, tenant).await
    }

    /// Stops the alert's escalation and reminders. A repeat changes nothing.
    pub async fn acknowledge_alert(&self, caller: &Caller, id: AlertId) -> Result<Alert> {
        inbox::acknowledge_alert(&self.db, caller, id).await
    }

    /// By connector id.
    pub async fn connectors_health(&self, tenant: &TenantId, query: ConnectorQuery) -> Result<List<ConnectorHealth>> {
        health::connectors_health(&self.db, tenant, query).await
    }

    pub async fn connector_health(&self, tenant: &TenantId, id: &ConnectorId) -> Result<ConnectorHealth> {
        health::connector_health(&self.db, tenant, id).await
    }

    /// Every tenant, for an operator only.
    pub async fn system_overview(&self, caller: &Caller) -> Result<SystemOverview> {
        overview::system_overview(&self.db, caller).await
    }

    /// It checks no credential, so show nothing but totals to anyone who is not an operator.
    pub async fn tenant_overviews(&self) -> Result<Vec<TenantOverview>> {
        overview::tenant_overviews(&self.db).await
    }

    /// Replaces the schedule of a connector that has sent a scan.
    pub async fn put_connector_schedule(
        &self,
        caller: &Caller,
        connector_id: &ConnectorId,
        schedule: ConnectorSchedule,
    ) -> Result<ConnectorHealth> {
        schedule::put_connector_schedule(&self.db, caller, connector_id, schedule).await
    }

    /// Sends every tenant's deliveries until `shutdown`. With no courier it leaves them to a process that has one.
    pub async fn keep_delivering(&self, shutdown: &CancellationToken) {
        if let Some(courier) = self.config.courier.as_deref() {
            dispatch::keep_delivering(&self.db, courier, shutdown).await;
        }
    }

    /// Makes one round of attempts at the tenant's deliveries that are due, if this process has a courier.
    pub async fn deliver_webhooks(&self, tenant: &TenantId) -> Result<()> {
        let Some(courier) = self.config.courier.as_deref() else { return Ok(()) };
        dispatch::deliver_webhooks(&self.db, courier, tenant).await
    }

    /// Sends a test message at once, whatever the webhook's filters, and logs it. It is not tried again.
    pub async fn test_webhook(&self, caller: &Caller, id: WebhookId) -> Result<Delivery> {
        dispatch::test_webhook(&self.db, self.config.courier.as_deref(), caller, id).await
    }

    /// Newest first.
    pub async fn deliveries(&self, tenant: &TenantId, query: DeliveryQuery) -> Result<List<Delivery>> {
        log::deliveries(&self.db, tenant, query).await
    }

    pub async fn create_webhook(&self, caller: &Caller, request: WebhookRequest) -> Result<NewWebhook> {
        registry::create_webhook(&self.db, self.config.courier.as_deref(), caller, random()?.into(), request).await
    }

    /// For a request that may arrive twice. `None` if the tenant has a webhook with this id already.
    #[doc(hidden)]
    pub async fn create_webhook_once(
        &self,
        caller: &Caller,
        id: WebhookId,
        request: WebhookRequest,
    ) -> Result<Option<NewWebhook>> {
        match registry::create_webhook(&self.db, self.config.courier.as_deref(), caller, id, request).await {
            Err(_) if self.webhooks(&caller.tenant).await?.items.iter().any(|it| it.id == id) => Ok(None),
            made => made.map(Some),
        }
    }

    /// Oldest first.
    pub async fn webhooks(&self, tenant: &TenantId) -> Result<List<Webhook>> {
        registry::webhooks(&self.db, tenant).await
    }

    /// Deletes the webhook with its secrets. What was still to be sent to it fails.
    pub async fn delete_webhook(&self, tenant: &TenantId, id: WebhookId) -> Result<Webhook> {
        registry::delete_webhook(&self.db, tenant, id).await
    }
}
