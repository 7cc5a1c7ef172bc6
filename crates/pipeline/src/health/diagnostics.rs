//! What someone needs to know before they look for a fault: how this process is set up, and how their tenant is.

use schemars::JsonSchema;
use selvage_domain::{TenantId, Time};
use selvage_storage::FORMAT_VERSION;
use serde::{Deserialize, Serialize};

use super::TenantOverview;
use crate::{AuditStatus, Result, Service};

/// It says nothing of any other tenant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnostics {
    pub version: String,
    /// By the clock of the process that answered.
    pub now: Time,
    /// The back end, with no credentials.
    pub store: String,
    pub store_format: u32,
    pub stitcher_enabled: bool,
    pub stitch_debounce_ms: u64,
    pub lease_ms: u64,
    pub max_scan_bytes: u64,
    /// Whether manifests are signed, and with which keys.
    pub audit: AuditStatus,
    pub webhooks: WebhookDiagnostics,
    pub tenant: TenantOverview,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WebhookDiagnostics {
    /// Whether this process has a key for their secrets.
    pub enabled: bool,
    pub registered: u64,
}

impl Service {
    pub async fn diagnostics(&self, tenant: &TenantId) -> Result<Diagnostics> {
        let config = &self.config;
        let registered = self.webhooks(tenant).await?.items.len() as u64;
        Ok(Diagnostics {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            now: self.now(),
            store: self.store.describe(),
            store_format: FORMAT_VERSION,
            stitcher_enabled: config.stitcher_enabled,
            stitch_debounce_ms: config.debounce.as_millis() as u64,
            lease_ms: config.lease.as_millis() as u64,
            max_scan_bytes: config.limits.scan_bytes,
            audit: self.audit_status(tenant).await?,
            webhooks: WebhookDiagnostics { enabled: config.courier.is_some(), registered },
            tenant: self.tenant_overview(tenant).await?,
        })
    }
}
