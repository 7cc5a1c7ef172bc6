//! Writing a job's changes as the tenant's next revision.

use std::collections::VecDeque;
use std::time::Duration;

use itertools::Itertools as _;
use selvage_alerts::{raising, resolution};
use selvage_domain::Revision;
use selvage_jobs::changes::{Changes, PendingWrite};
use selvage_jobs::dispatch;
use selvage_jobs::prune::horizon::by_retention;
use selvage_jobs::seal::facts::Facts;
use selvage_jobs::seal::manifest;
use selvage_jobs::stitch::stitcher::Stitcher;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::stamp::Stamp;
use selvage_revisions::tally::Tally;
use selvage_rows::alerts::{Alert, StandingCause};
use selvage_rows::findings::FindingRow;
use selvage_rows::journal;
use selvage_rows::journal::JournalEntry;
use selvage_rows::link_settings::load;
use selvage_rows::stitch_indexes::SavedIndexes;
use selvage_rows::stitch_runs::rules_enabled;
use selvage_rows::stored::{Snapshot, Stored};
use selvage_rows::task::{FollowUp, StitchTask, Task};
use selvage_storage::{Effect, Lease, StoreError, Write};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::service::Service;

/// Well inside what one MongoDB transaction can hold on a small cache, and short enough to let SQLite's other writers in.
const BATCH_ROWS: usize = 2000;
const BATCH_BYTES: usize = 4 << 20;
/// As many as MongoDB writes side by side.
const BATCHES_IN_FLIGHT: usize = 2;

impl Service {
    /// False if `stop` came before the job could be published.
    pub(crate) async fn execute(&self, lease: &Lease, task: Task, stop: &CancellationToken) -> Result<bool> {
        let snapshot = Snapshot::new(self.db.store.clone(), lease.job.tenant.clone(), lease.head);
        self.check_may_publish(&snapshot).await?;
        let stitcher_enabled = match &task {
            Task::Stitch(StitchTask { rules_enabled: Some(asked), .. }) => *asked,
            _ => rules_enabled(&snapshot, self.config.stitcher_enabled).await?,
        };
        let stamp = Stamp { run_id: lease.job.id, revision: lease.head.next(), now: self.now() };
        // Taken out, so that a job that fails after this point leaves no graph in memory that the store never got.
        let mut stitcher = self.stitchers.take_for(&task, &snapshot.tenant, stitcher_enabled);
        let changes = dispatch::decide(&snapshot, &stamp, &task, &mut stitcher).await?;
        let facts = Facts::gather(&snapshot.tenant, &task, &changes);
        let Changes { writes, alerts, mut follow_ups, outcome, .. } = changes;
        match task {
            Task::Stitch(_) => follow_ups.extend(by_retention(&snapshot, stamp.now).await?),
            // They hold the keys on which entities were matched.
            Task::Purge { .. } if !writes.is_empty() => SavedIndexes::discard(&snapshot).await?,
            Task::Sweep { prune } => self.sweep(lease, &snapshot, prune).await?,
            _ => {}
        }

        let mut batches = Batches { service: self, lease, rows: Vec::new(), bytes: 0, in_flight: VecDeque::new() };
        let mut tally = Tally::default();
        for write in writes.into_iter().map(PendingWrite::into_write) {
            let write = write?;
            tally.add(&write);
            batches.push(write).await?;
            if stop.is_cancelled() {
                return batches.settle().await.map(|()| false);
            }
        }
        if let Err(error) = save_indexes(&mut stitcher, &snapshot).await {
            tracing::warn!(%error, "could not save the stitcher's indexes, so the next to start will derive more");
        }
        let previous = match lease.head {
            Revision(0) => stamp.now,
            head => journal::entry(&snapshot, head).await?.published_at,
        };
        let mut entry = JournalEntry {
            revision: stamp.revision,
            run_id: stamp.run_id,
            task,
            now: stamp.now,
            published_at: self.now().max(previous),
            stitcher_enabled,
            outcome,
            calls_for_stitch: follow_ups.iter().any(FollowUp::is_stitch),
            outputs: tally.finish(),
            header_sha256: None,
        };
        let manifest = manifest::seal(&snapshot, facts, &mut entry, &self.config.signing_keys).await?;
        batches.rows.extend([entry.to_write()?, manifest.to_write()?]);
        batches.send().await?;
        batches.settle().await?;

        let debounce = self.debounce(&snapshot).await?;
        let jobs = follow_ups.iter().map(|next| next.job(stamp.run_id, self.now(), debounce).map(Effect::Enqueue));
        self.publish(lease, jobs.collect::<Result<_>>()?, &alerts).await?;
        self.stitchers.keep(&snapshot.tenant, stitcher);
        if entry.wrote::<FindingRow>()
            && let Err(error) = self.tell_of_findings(&snapshot.tenant).await
        {
            tracing::warn!(%error, "could not tell webhooks of findings, which the monitor will do");
        }
        Ok(true)
    }

    /// The alerts and their deliveries are part of the revision's own transaction.
    async fn publish(&self, lease: &Lease, effects: Vec<Effect>, alerts: &[Alert]) -> Result<()> {
        let tenant = &lease.job.tenant;
        loop {
            match self
                .db
                .store
                .publish(lease, &[raising::raising(&self.db, tenant, alerts).await?, effects.clone()].concat())
                .await
            {
                // Someone acknowledged or escalated one of the alerts since it was read.
                Err(StoreError::Conflict { table, .. })
                    if [Alert::TABLE.name, StandingCause::TABLE.name].contains(&table) => {}
                published => break published?,
            }
        }
        if let Some(observer) = &self.config.observer {
            alerts.iter().map(|alert| alert.cause).dedup().for_each(|cause| observer.cause_occurred(cause));
        }
        if let Err(error) = resolution::resolve_alerts(&self.db, tenant).await {
            tracing::warn!(%error, "could not resolve alerts, which the monitor will do");
        }
        Ok(())
    }

    /// A process that runs its own jobs has no worker to come back later, so a tenant cannot make it wait.
    pub(crate) async fn debounce(&self, snapshot: &Snapshot) -> Result<Duration> {
        let own = if self.config.runs_own_jobs { None } else { load(snapshot).await?.debounce_ms };
        Ok(own.map_or(self.config.debounce, Duration::from_millis))
    }
}

/// They are of the graph that the job read, and so hold whether or not it is published.
async fn save_indexes(stitcher: &mut Stitcher, snapshot: &Snapshot) -> Result<()> {
    for indexes in stitcher.indexes_to_save(snapshot).await? {
        indexes.save(snapshot).await?;
    }
    Ok(())
}

/// Keeps batches with the store while the next is being serialized.
struct Batches<'a> {
    service: &'a Service,
    lease: &'a Lease,
    rows: Vec<Write>,
    bytes: usize,
    in_flight: VecDeque<JoinHandle<Result<(), StoreError>>>,
}

impl Batches<'_> {
    async fn push(&mut self, write: Write) -> Result<()> {
        if let Write::Put(_, row) = &write {
            self.bytes += row.body.len();
        }
        self.rows.push(write);
        if self.rows.len() >= BATCH_ROWS || self.bytes >= BATCH_BYTES { self.send().await } else { Ok(()) }
    }

    async fn send(&mut self) -> Result<()> {
        self.wait_for_all_but(BATCHES_IN_FLIGHT - 1).await?;
        let (store, lease, rows) = (self.service.db.store.clone(), self.lease.clone(), std::mem::take(&mut self.rows));
        self.bytes = 0;
        self.in_flight.push_back(tokio::spawn(async move { store.write(&lease, rows).await }));
        Ok(())
    }

    async fn settle(&mut self) -> Result<()> {
        self.wait_for_all_but(0).await
    }

    async fn wait_for_all_but(&mut self, newest: usize) -> Result<()> {
        for batch in self.in_flight.drain(..self.in_flight.len().saturating_sub(newest)) {
            batch.await.map_err(|error| Error::internal("write a batch", error))??;
        }
        Ok(())
    }
}
