//! The options that webhooks need from the deployment.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use clap::Args;
use selvage_pipeline::Courier;
use selvage_webhooks::{HttpCourier, Network, TargetPolicy, Vault};

const OWN_KEY_FILE: &str = "secrets.key";

#[derive(Debug, Clone, Args)]
pub(crate) struct WebhookArgs {
    /// A file of 64 hex digits that encrypts webhooks' secrets [default: the embedded store makes its own]
    #[arg(long, env = "SELVAGE_SECRETS_KEY_FILE", value_name = "FILE")]
    secrets_key_file: Option<PathBuf>,
    /// Addresses and ranges that webhooks may reach though they are not public, separated by commas
    #[arg(long, env = "SELVAGE_WEBHOOK_ALLOW", value_name = "CIDR", value_delimiter = ',')]
    webhook_allow: Vec<Network>,
}

impl WebhookArgs {
    pub(crate) fn courier(&self, store: &str) -> Result<Option<Arc<dyn Courier>>> {
        let vault = match &self.secrets_key_file {
            Some(path) => Vault::with_key_file(path.clone()).with_context(|| path.display().to_string())?,
            None if store.contains("://") => return Ok(None),
            None => Vault::with_own_key_file(Path::new(store).join(OWN_KEY_FILE)),
        };
        Ok(Some(Arc::new(HttpCourier::new(vault, TargetPolicy::allowing(self.webhook_allow.clone())))))
    }
}
