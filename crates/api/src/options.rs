use std::num::{NonZeroU32, NonZeroUsize};
use std::time::Duration;

use selvage_metrics::Metrics;

use crate::JwtIssuers;

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ApiOptions {
    /// How many scans are read at once. Each is held in memory until it is stored, so this bounds the memory in use.
    pub concurrent_scans: NonZeroUsize,
    /// How long a sender may keep the server waiting for a body.
    pub stall_limit: Duration,
    /// For each credential. A minute's worth may come at once. `None` sets no limit.
    pub requests_per_minute: Option<NonZeroU32>,
    pub jwt_issuers: JwtIssuers,
    /// What `/metrics` reports of this process.
    pub metrics: Metrics,
}

impl Default for ApiOptions {
    fn default() -> Self {
        Self {
            concurrent_scans: const { NonZeroUsize::new(4).unwrap() },
            stall_limit: Duration::from_secs(30),
            requests_per_minute: NonZeroU32::new(60_000),
            jwt_issuers: JwtIssuers::default(),
            metrics: Metrics::default(),
        }
    }
}
