//! The services' options. Each is a flag and an environment variable.

use std::fs::File;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, value_parser};
use selvage_api::{ApiOptions, JwtIssuers};
use selvage_pipeline::{Config, Courier};

use crate::record::{ArchiveArgs, SigningArgs};
use crate::webhooks::WebhookArgs;

/// It has no `Debug`, because the URI can hold a password.
#[derive(Clone, Args)]
#[non_exhaustive]
pub struct StoreArgs {
    /// A mongodb:// URI, or a directory for the embedded store
    #[arg(long, env = "SELVAGE_STORE", hide_env_values = true)]
    pub store: String,
}

#[derive(Debug, Clone, Args)]
#[non_exhaustive]
pub struct PipelineArgs {
    /// How long the stitcher waits for more scans
    #[arg(long, env = "STITCH_DEBOUNCE_MS", value_name = "MS", default_value_t = 60_000)]
    stitch_debounce_ms: u32,
    /// When false, a new tenant's paths are built with no correlation rules. `selvage stitch --rules` switches one later
    #[arg(long, env = "STITCHER_ENABLED", value_name = "BOOL", default_value_t = true, action = ArgAction::Set,
          value_parser = BoolishValueParser::new())]
    stitcher_enabled: bool,
    /// How long a dead worker's job waits
    #[arg(long, env = "SELVAGE_LEASE_MS", value_name = "MS", default_value_t = 30_000,
          value_parser = value_parser!(u32).range(100..))]
    lease_ms: u32,
    /// How long a request waits for a worker to finish its job
    #[arg(long, env = "SELVAGE_WAIT_MS", value_name = "MS", default_value_t = 600_000)]
    wait_ms: u32,
    /// The largest scan, after decompression
    #[arg(long, env = "SELVAGE_MAX_SCAN_BYTES", value_name = "BYTES", default_value_t = Config::default().limits.scan_bytes)]
    max_scan_bytes: u64,
    /// The most rows that one page of a search may read
    #[arg(long, env = "SELVAGE_MAX_SEARCH_ROWS", value_name = "ROWS", default_value_t = Config::default().search_rows)]
    max_search_rows: usize,
    #[command(flatten)]
    webhooks: WebhookArgs,
    #[command(flatten)]
    pub signing: SigningArgs,
    #[command(flatten)]
    pub(crate) archive: ArchiveArgs,
}

impl PipelineArgs {
    pub fn config(&self) -> Config {
        let millis = |millis: u32| Duration::from_millis(millis.into());
        let mut config = Config::default();
        config.debounce = millis(self.stitch_debounce_ms);
        config.stitcher_enabled = self.stitcher_enabled;
        config.lease = millis(self.lease_ms);
        config.patience = millis(self.wait_ms);
        config.limits.scan_bytes = self.max_scan_bytes;
        config.search_rows = self.max_search_rows;
        config
    }

    /// What sends webhooks for this store. `None` when it is a database and no key file was given.
    pub fn courier(&self, store: &str) -> Result<Option<Arc<dyn Courier>>> {
        self.webhooks.courier(store)
    }
}

#[derive(Debug, Clone, Args)]
#[non_exhaustive]
pub struct ApiArgs {
    /// The address of the API. Port 0 takes a free port, which the log names
    #[arg(long, env = "SELVAGE_LISTEN", value_name = "HOST:PORT", default_value = "127.0.0.1:8080")]
    pub(crate) listen: String,
    /// How many scans are read at once
    #[arg(long, env = "SELVAGE_CONCURRENT_SCANS", value_name = "N", default_value_t = ApiOptions::default().concurrent_scans)]
    concurrent_scans: NonZeroUsize,
    /// Requests a minute for each credential. 0 sets no limit
    #[arg(long, env = "SELVAGE_RATE_LIMIT", value_name = "N",
          default_value_t = ApiOptions::default().requests_per_minute.map_or(0, NonZeroU32::get))]
    rate_limit: u32,
    /// Accept JWTs from the issuers in this JSON file
    #[arg(long, env = "SELVAGE_JWT_ISSUERS", value_name = "FILE")]
    jwt_issuers: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) tls: TlsArgs,
}

impl ApiArgs {
    pub(crate) fn options(&self) -> Result<ApiOptions> {
        let mut options = ApiOptions::default();
        options.concurrent_scans = self.concurrent_scans;
        options.requests_per_minute = NonZeroU32::new(self.rate_limit);
        if let Some(path) = &self.jwt_issuers {
            let cannot_use = || format!("cannot use the JWT issuers in {}", path.display());
            options.jwt_issuers =
                JwtIssuers::read(File::open(path).with_context(cannot_use)?).with_context(cannot_use)?;
        }
        Ok(options)
    }
}

#[derive(Debug, Clone, Args)]
pub(crate) struct TlsArgs {
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, env = "SELVAGE_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    pub(crate) tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, env = "SELVAGE_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    pub(crate) tls_key: Option<PathBuf>,
    /// Accept only clients with a certificate from one of these PEM authorities
    #[arg(long, env = "SELVAGE_TLS_CLIENT_CA", value_name = "FILE", requires = "tls_cert")]
    pub(crate) tls_client_ca: Option<PathBuf>,
}

#[derive(Debug, Clone, Args)]
#[non_exhaustive]
pub struct WorkerArgs {
    /// Serve /health, /ready and /metrics on this address
    #[arg(long, env = "SELVAGE_WORKER_LISTEN", value_name = "HOST:PORT")]
    pub(crate) worker_listen: Option<String>,
    #[command(flatten)]
    pub(crate) jobs: JobArgs,
}

#[derive(Debug, Clone, Copy, Args)]
pub(crate) struct JobArgs {
    /// How many tenants a worker serves at once
    #[arg(long, env = "SELVAGE_WORKER_JOBS", value_name = "N", default_value_t = 2, value_parser = value_parser!(u8).range(1..))]
    pub(crate) worker_jobs: u8,
}

#[derive(Debug, Clone, Args)]
#[non_exhaustive]
pub struct ServeArgs {
    #[command(flatten)]
    pub(crate) api: ApiArgs,
    #[command(flatten)]
    pub(crate) pipeline: PipelineArgs,
    #[command(flatten)]
    pub(crate) jobs: JobArgs,
}
