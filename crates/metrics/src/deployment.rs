//! The gauges that are read from the store at each scrape. Every process gives the same values.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge;
use prometheus_client::registry::Registry;
use selvage_pipeline::{QueueDepth, TenantOverview};

use crate::{Labels, PREFIX, labels};

type Gauge = gauge::Gauge<u64, AtomicU64>;

/// `None` when the store could not be read.
pub(crate) fn gauges(tenants: Option<&[TenantOverview]>) -> Registry {
    let mut gauges = Gauges(Registry::with_prefix(PREFIX));
    gauges.one("store_up", "Whether the store could be read", tenants.is_some().into());
    if let Some(tenants) = tenants {
        gauges.sizes(tenants);
        gauges.findings(tenants);
        gauges.freshness(tenants);
        gauges.queues(tenants);
    }
    gauges.0
}

struct Gauges(Registry);

impl Gauges {
    fn sizes(&mut self, tenants: &[TenantOverview]) {
        let sum = |of: fn(&TenantOverview) -> u64| tenants.iter().map(of).sum::<u64>();
        self.one("tenants", "Tenants that have had a job", tenants.len() as u64);
        self.one("entities", "Live entities", sum(|it| it.entities));
        self.one("authority_paths", "Live paths", sum(|it| it.paths));
        self.one("syncs_waiting_for_review", "Syncs that wait for a decision", sum(|it| it.waiting_for_review));
        self.one("webhook_deliveries_pending", "Deliveries in the outbox", sum(|it| it.deliveries_pending));
        let connectors = [
            ("healthy", sum(|it| it.connectors.healthy)),
            ("degraded", sum(|it| it.connectors.degraded)),
            ("failed", sum(|it| it.connectors.failed)),
            ("stale", sum(|it| it.connectors.stale)),
            ("retired", sum(|it| it.connectors.retired)),
        ];
        self.by("status", "connectors", "Connectors", connectors);
        let alerts = [("P1", sum(|it| it.critical_alerts)), ("P2", sum(|it| it.open_alerts - it.critical_alerts))];
        self.by("tier", "alerts_open", "Alerts that are neither acknowledged nor resolved", alerts);
    }

    fn findings(&mut self, tenants: &[TenantOverview]) {
        let mut totals = BTreeMap::<String, u64>::new();
        for (severity, count) in tenants.iter().flat_map(|it| &it.open_findings) {
            *totals.entry(severity.to_string()).or_default() += count;
        }
        let totals = totals.iter().map(|(severity, &count)| (severity.as_str(), count));
        self.by("severity", "findings_open", "Findings that are neither accepted nor resolved", totals);
    }

    fn freshness(&mut self, tenants: &[TenantOverview]) {
        let max = |of: fn(&TenantOverview) -> u64| tenants.iter().map(of).max().unwrap_or(0);
        self.one("sync_age_seconds", "The longest silence of a connector", max(|it| it.oldest_sync_age_seconds));
        self.one("stitch_lag_seconds", "The age of the oldest change not stitched", max(|it| it.stitch_lag_seconds));
    }

    fn queues(&mut self, tenants: &[TenantOverview]) {
        let syncs: Vec<_> = tenants.iter().map(|it| it.sync_queue).collect();
        let stitches: Vec<_> = tenants.iter().map(|it| it.stitch_queue).collect();
        let queues = [("sync", syncs), ("stitch", stitches)];
        let depths = queues.iter().flat_map(|(queue, depths)| {
            let sum = |of: fn(&QueueDepth) -> u64| depths.iter().map(of).sum();
            let states = [
                ("due", sum(|it| it.due)),
                ("scheduled", sum(|it| it.scheduled)),
                ("running", sum(|it| it.running)),
                ("dead", sum(|it| it.dead)),
            ];
            states.map(|(state, jobs)| (labels([("queue", queue), ("state", state)]), jobs))
        });
        self.family("queue_depth", "Jobs that have not been published", depths);
        let longest = |depths: &[QueueDepth]| depths.iter().map(|it| it.oldest_due_seconds).max().unwrap_or(0);
        let waits = queues.iter().map(|(queue, depths)| (*queue, longest(depths)));
        self.by("queue", "queue_wait_seconds", "The longest that a due job has waited", waits);
    }

    fn one(&mut self, name: &str, help: &str, value: u64) {
        let gauge = Gauge::default();
        gauge.set(value);
        self.0.register(name, help, gauge);
    }

    fn by<'a>(
        &mut self,
        label: &'static str,
        name: &str,
        help: &str,
        values: impl IntoIterator<Item = (&'a str, u64)>,
    ) {
        self.family(name, help, values.into_iter().map(|(text, value)| (labels([(label, text)]), value)));
    }

    fn family(&mut self, name: &str, help: &str, values: impl Iterator<Item = (Labels, u64)>) {
        let family = Family::<Labels, Gauge>::default();
        values.for_each(|(labels, value)| _ = family.get_or_create(&labels).set(value));
        self.0.register(name, help, family);
    }
}
