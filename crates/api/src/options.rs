use std::num::NonZeroUsize;
use std::time::Duration;

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ApiOptions {
    /// How many scans are read at once. Each is held in memory until it is stored, so this bounds the memory in use.
    pub concurrent_scans: NonZeroUsize,
    /// How long a sender may keep the server waiting for a body.
    pub stall_limit: Duration,
}

impl Default for ApiOptions {
    fn default() -> Self {
        Self { concurrent_scans: const { NonZeroUsize::new(4).unwrap() }, stall_limit: Duration::from_secs(30) }
    }
}
