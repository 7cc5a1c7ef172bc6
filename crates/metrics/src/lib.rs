//! Prometheus metrics: what this process has done, and what the store holds.
//!
//! This crate must not know about HTTP. No label may name a tenant or a connector: any admin can read them all.

mod deployment;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use prometheus_client::encoding::text::{encode_eof, encode_registry};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use selvage_pipeline::{AlertCause, JobObserver, JobOutcome, Service};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

const PREFIX: &str = "selvage";
const SECONDS: [f64; 14] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0, 180.0, 600.0];
const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
const BREAKERS: [(AlertCause, &str); 4] = [
    (AlertCause::ScanHeld, "scan_held"),
    (AlertCause::ScanRejected, "scan_rejected"),
    (AlertCause::PathsHeld, "paths_held"),
    (AlertCause::StitchHalted, "stitch_halted"),
];

type Labels = Vec<(&'static str, String)>;
type Timings = Family<Labels, Histogram, fn() -> Histogram>;

/// One process's metrics. Clones count together.
#[derive(Debug, Clone)]
pub struct Metrics {
    registry: Arc<Registry>,
    requests: Timings,
    jobs: Timings,
    trips: Family<Labels, Counter>,
}

impl Metrics {
    /// The OpenMetrics text. While the store is down it has `selvage_store_up 0` and none of the store's gauges.
    pub async fn render(&self, service: &Service) -> Result<String, fmt::Error> {
        let tenants = service.tenant_overviews().await;
        let tenants = tenants.inspect_err(|error| tracing::warn!(%error, "could not read the store for metrics"));
        let mut text = String::new();
        encode_registry(&mut text, &self.registry)?;
        encode_registry(&mut text, &deployment::gauges(tenants.ok().as_deref()))?;
        encode_eof(&mut text).map(|()| text)
    }

    /// `route` is the pattern that matched, never the path. A caller cannot add label values without limit.
    pub fn request_answered(&self, method: &str, route: Option<&str>, status: u16, took: Duration) {
        let method = if METHODS.contains(&method) { method } else { "other" };
        let labels = labels([("method", method), ("route", route.unwrap_or("none")), ("status", &status.to_string())]);
        self.requests.get_or_create(&labels).observe(took.as_secs_f64());
    }
}

impl Default for Metrics {
    fn default() -> Self {
        let timings = || Timings::new_with_constructor(|| Histogram::new(SECONDS));
        let (requests, jobs, trips) = (timings(), timings(), Family::<Labels, Counter>::default());
        // A counter that first appears at 1 shows no increase, and the first trip would raise no alarm.
        BREAKERS.iter().for_each(|(_, name)| drop(trips.get_or_create(&labels([("breaker", name)]))));
        let mut registry = Registry::with_prefix(PREFIX);
        registry.register("http_request_duration_seconds", "Time to answer a request", requests.clone());
        registry.register("job_duration_seconds", "Time for one attempt at a job", jobs.clone());
        registry.register("breaker_trips", "Jobs in which a breaker tripped", trips.clone());
        Self { registry: Arc::new(registry), requests, jobs, trips }
    }
}

impl JobObserver for Metrics {
    fn job_ended(&self, kind: &'static str, outcome: JobOutcome, took: Duration) {
        self.jobs.get_or_create(&labels([("kind", kind), ("outcome", outcome.into())])).observe(took.as_secs_f64());
    }

    fn cause_occurred(&self, cause: AlertCause) {
        if let Some((_, name)) = BREAKERS.iter().find(|(breaker, _)| *breaker == cause) {
            self.trips.get_or_create(&labels([("breaker", name)])).inc();
        }
    }
}

fn labels<const N: usize>(pairs: [(&'static str, &str); N]) -> Labels {
    pairs.map(|(name, value)| (name, value.to_owned())).into()
}
