//! The regular look at a tenant, for whatever only the passing of time reveals.

use std::collections::BTreeSet;
use std::time::Duration;

use selvage_domain::{TenantId, Time};
use selvage_storage::{Expect, Job, JobId, JobState, Table, TableKind};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::raising::opening;
use super::{Alert, symptoms};
use crate::records::{self, Read};
use crate::tables::Stored;
use crate::{Result, Service};

const INTERVAL: Duration = Duration::from_secs(30);
const STALLED_AFTER: Duration = Duration::from_mins(10);
const KEY: &str = "state";

impl Service {
    /// Monitors every tenant until `shutdown`. Processes that do this side by side share the work.
    pub async fn keep_monitoring(&self, shutdown: &CancellationToken) {
        while !shutdown.is_cancelled() {
            if let Err(error) = self.monitor_tenants(shutdown).await {
                tracing::error!(%error, "could not list the tenants to monitor");
            }
            shutdown.run_until_cancelled(tokio::time::sleep(INTERVAL)).await;
        }
    }

    /// Resolves, raises and escalates the tenant's alerts, and writes its digest if one is due.
    pub async fn monitor(&self, tenant: &TenantId) -> Result<()> {
        self.resolve_alerts(tenant).await?;
        self.raise_symptoms(tenant).await?;
        self.escalate_alerts(tenant).await?;
        self.close_the_day(tenant).await
    }

    async fn monitor_tenants(&self, shutdown: &CancellationToken) -> Result<()> {
        for tenant in self.store.tenants().await?.iter().take_while(|_| !shutdown.is_cancelled()) {
            if let Err(error) = self.monitor_if_due(tenant).await {
                tracing::error!(%tenant, %error, "could not monitor a tenant");
            }
        }
        Ok(())
    }

    async fn monitor_if_due(&self, tenant: &TenantId) -> Result<()> {
        match self.monitor_state(tenant).await?.record.checked_at {
            Some(checked_at) if self.now().since(checked_at) < INTERVAL => Ok(()),
            _ => self.monitor(tenant).await,
        }
    }

    async fn raise_symptoms(&self, tenant: &TenantId) -> Result<()> {
        let Read { record: mut state, unchanged } = self.monitor_state(tenant).await?;
        let situation = self.situation(tenant).await?;
        let (jobs, now) = (&situation.jobs, situation.now);
        state.observe(jobs, now);
        self.commit_unless_beaten(tenant, &[records::put(&state, unchanged)?]).await?;

        let pulses = self.pulses(&situation.snapshot, jobs).await?;
        let mut alerts: Vec<_> = pulses.iter().filter_map(|pulse| symptoms::silence(pulse, now)).collect();
        alerts.extend(state.stalled(jobs, now).into_iter().chain(symptoms::backlog(jobs, now)));

        let unresolved = self.unresolved_alerts(tenant).await?;
        let standing: BTreeSet<_> = unresolved.iter().map(|it| it.record.cause_key()).collect();
        let outbox = self.outbox(tenant).await?;
        for alert in alerts.into_iter().filter(|alert| !standing.contains(&alert.cause_key())) {
            self.commit_unless_beaten(tenant, &opening(alert, Expect::Absent, &outbox)?).await?;
        }
        Ok(())
    }

    pub(crate) async fn monitor_state(&self, tenant: &TenantId) -> Result<Read<MonitorState>> {
        let first = || Read { record: MonitorState::default(), unchanged: Expect::Absent };
        Ok(self.record_to_change(tenant, KEY).await?.unwrap_or_else(first))
    }
}

/// What one look leaves for the next.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct MonitorState {
    pub(crate) checked_at: Option<Time>,
    /// The queue does not say when a job started, so this is when it was first seen running.
    running: Option<(JobId, Time)>,
    /// The midnight at which the next digest begins.
    pub(super) digest_from: Option<Time>,
    /// The types of finding that a digest has announced.
    pub(super) finding_types: BTreeSet<String>,
}

impl MonitorState {
    fn observe(&mut self, jobs: &[Job], now: Time) {
        let running = jobs.iter().find(|job| job.state == JobState::Running);
        self.running = running.map(|job| self.running.filter(|&(id, _)| id == job.id).unwrap_or((job.id, now)));
        self.checked_at = Some(now);
    }

    pub(super) fn stalled(&self, jobs: &[Job], now: Time) -> Option<Alert> {
        let (id, since) = self.running.filter(|&(_, since)| now.since(since) > STALLED_AFTER)?;
        let job = jobs.iter().find(|job| job.id == id && job.state == JobState::Running)?;
        Some(symptoms::stall(job, since, now))
    }
}

impl Stored for MonitorState {
    const TABLE: &Table = &Table { name: "monitor_state", kind: TableKind::Records, indexes: &[] };

    fn key(&self) -> String {
        KEY.to_owned()
    }
}
