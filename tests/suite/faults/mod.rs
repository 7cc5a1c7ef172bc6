//! Whatever fails, an accepted scan is applied once, and nobody sees half of it.

mod chaos;
mod cluster;
#[cfg(target_os = "linux")]
mod exhaustion;
mod front;
mod fuzz;
mod mongod;
mod outage;
mod sharding;
mod simulation;

use std::str::FromStr;
use std::time::{Duration, Instant};

use futures::TryStreamExt as _;
use selvage_audit::{Pins, Verdict};
use selvage_domain::TenantId;
use selvage_pipeline::{BundleQuery, Caller, Service};
use tempfile::TempDir;

use crate::harness::Graph;

/// Only there so that a broken build fails instead of hanging.
const PATIENCE: Duration = Duration::from_secs(300);

/// A number from the environment, with which a test can be run for longer.
fn setting<T: FromStr>(variable: &str, default: T) -> T {
    std::env::var(variable).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{variable} is no number")))
}

fn seed() -> u64 {
    setting("SELVAGE_TEST_SEED", 1)
}

async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look().await {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// Exports the tenant's record, checks its chain, and runs every job again.
async fn assert_record_verifies(service: &Service, tenant: &TenantId) {
    let (auditor, folder) = (Caller::local(tenant.clone(), "auditor"), TempDir::new().unwrap());
    let export = async || service.export_record(&auditor, BundleQuery::default()).await.ok()?.try_concat().await.ok();
    selvage_audit::unpack(eventually("an export", export).await.as_slice(), folder.path()).unwrap();
    let report = selvage_audit::verify(folder.path(), &Pins::default()).await.unwrap();
    assert_eq!((report.result, report.difference), (Verdict::Verified, None), "{tenant}");
}

/// Resources named `{prefix}-0`, `{prefix}-1` and so on. Unlike [`Graph::many`], it is quick for thousands.
fn resources(prefix: &str, count: usize) -> Graph {
    let node = |index| Graph::of("bulk").node("resource", &format!("{prefix}-{index}")).nodes;
    let mut graph = Graph::of("bulk").incremental();
    graph.nodes = (0..count).flat_map(node).collect();
    graph
}
