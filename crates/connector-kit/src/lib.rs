//! What a connector needs: build a scan, give its records the ids that other connectors use, check it and submit it.
//!
//! This crate must not know about a store or a server. `examples/deploy_jobs.rs` is a whole connector.

mod builder;
mod client;
pub mod ids;
mod record;
mod retry;

pub use builder::{NodeBuilder, ScanBuilder};
pub use client::{Client, SubmitError, Submitted};
pub use record::{Record, endpoint_uri};
pub use retry::{Retry, rate_limit_wait};
pub use selvage_attestation::{InvalidKey, SigningKey};
pub use selvage_domain::scan::{
    EvidenceRecord, Limits, Problem, Run, RunInput, RunWindow, Scan, ScanError, ScanErrors, ScanMode, ScanScope,
    ValidScan,
};
pub use selvage_domain::{ConnectorId, EdgeType, EntityType, SyncId, Time};

/// Checks a scan as a server with the default limits would at `now`.
pub fn validate(scan: &Scan, now: Time) -> Result<ValidScan, ScanError> {
    ValidScan::check(scan, Limits::default(), now)
}

/// A random sync id. Keep it when you send one scan again, and take a new one for each new scan.
pub fn new_sync_id() -> SyncId {
    #[expect(clippy::expect_used, reason = "a UUID is short, printable and never blank")]
    uuid::Uuid::new_v4().to_string().parse().expect("a UUID is a valid sync id")
}
