//! Asking for a job and waiting for it. The workers may be in this process or in others.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use selvage_credentials::caller::Caller;
use selvage_domain::TenantId;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::random::random;
use selvage_rows::journal::JournalEntry;
use selvage_rows::sweeps::SweepMark;
use selvage_rows::task::{FollowUp, Outcome, Task};
use selvage_rows::{journal, stitch_runs};
use selvage_storage::{Effect, JobId, JobState};

use crate::service::Service;
use crate::worker::upgrade::upgrade_store;

const FIRST_POLL: Duration = Duration::from_millis(5);
const LONGEST_POLL: Duration = Duration::from_millis(250);

impl Service {
    /// Queues an operator's job, and returns once it and the stitch run that it calls for are published.
    #[boxed]
    pub(crate) async fn perform(&self, caller: &Caller, task: Task) -> Result<JournalEntry> {
        if !matches!(task, Task::DeclareKeyLost { .. }) {
            self.before_queueing(&caller.tenant).await?;
        }
        let job = task.job(JobId::from(random()?), self.now())?;
        let run_id = job.id;
        self.db.store.commit(&caller.tenant, &[Effect::Enqueue(job)]).await?;
        self.queue_moved.notify_waiters();

        let entry = self.await_run(&caller.tenant, run_id).await?;
        if let Outcome::Refused { reason } = entry.outcome {
            return Err(Error::Conflict(reason));
        }
        self.await_stitch(&caller.tenant, &entry).await?;
        Ok(entry)
    }

    /// A process that runs its own jobs queues none that it could not publish, so that a refusal leaves nothing behind.
    #[boxed]
    pub(crate) async fn before_queueing(&self, tenant: &TenantId) -> Result<()> {
        if self.config.runs_own_jobs {
            self.check_may_publish(&self.latest(tenant).await?).await?;
        }
        upgrade_store(&*self.db.store).await?;
        self.has_queued.store(true, Ordering::SeqCst);
        Ok(())
    }

    #[boxed]
    pub(crate) async fn await_run(&self, tenant: &TenantId, run_id: JobId) -> Result<JournalEntry> {
        let mut wait = Wait::new(self, tenant, run_id);
        loop {
            wait.next().await?;
            if let Some(entry) = journal::entry_of_run(&self.latest(tenant).await?, run_id).await? {
                return Ok(entry);
            }
            let job = self.db.store.jobs(Some(tenant)).await?.into_iter().find(|job| job.id == run_id);
            if let Some(dead) = job.filter(|job| job.state == JobState::Dead) {
                return Err(Error::JobFailed { id: run_id, error: dead.last_error.unwrap_or_default() });
            }
        }
    }

    /// The mark of the last sweep, once that is no longer deleting scans.
    #[boxed]
    pub(crate) async fn await_sweep(&self, tenant: &TenantId) -> Result<Option<SweepMark>> {
        let Some(mark) = SweepMark::last(&self.db, tenant).await? else { return Ok(None) };
        let mut wait = Wait::new(self, tenant, mark.job_id);
        // One that is not running writes a new mark before it deletes again.
        let is_running = |job: &selvage_storage::Job| job.id == mark.job_id && job.state == JobState::Running;
        while self.db.store.jobs(Some(tenant)).await?.iter().any(is_running) {
            wait.next().await.map_err(|error| match error {
                Error::StillQueued(_) => Error::Busy("old scans are being deleted; send this one again".to_owned()),
                other => other,
            })?;
        }
        Ok(Some(mark))
    }

    /// Waits for a stitch run that has read what the job wrote, bringing it forward if it is being debounced.
    #[boxed]
    pub(crate) async fn await_stitch(&self, tenant: &TenantId, entry: &JournalEntry) -> Result<()> {
        if !entry.calls_for_stitch || stitch_runs::has_run_since(&self.latest(tenant).await?, entry.revision).await? {
            return Ok(());
        }
        let is_debounced = |job: &selvage_storage::Job| {
            job.state == JobState::Waiting
                && job.attempts == 0
                && job.due > self.now()
                && matches!(Task::of(job), Ok(Task::Stitch(_)))
        };
        if self.db.store.jobs(Some(tenant)).await?.iter().any(is_debounced) {
            let urgent = FollowUp::Stitch { urgent: true }.job(JobId::from(random()?), self.now(), Duration::ZERO)?;
            self.db.store.commit(tenant, &[Effect::Enqueue(urgent)]).await?;
            self.queue_moved.notify_waiters();
        }

        let mut wait = Wait::new(self, tenant, entry.run_id);
        loop {
            wait.next().await?;
            let jobs = self.db.store.jobs(Some(tenant)).await?;
            if stitch_runs::has_run_since(&self.latest(tenant).await?, entry.revision).await? {
                return Ok(());
            }
            let stitches: Vec<_> =
                jobs.into_iter().filter(|job| matches!(Task::of(job), Ok(Task::Stitch(_)))).collect();
            if let Some(dead) = stitches.last().filter(|_| stitches.iter().all(|job| job.state == JobState::Dead)) {
                return Err(Error::JobFailed { id: dead.id, error: dead.last_error.clone().unwrap_or_default() });
            }
        }
    }
}

struct Wait<'a> {
    service: &'a Service,
    tenant: &'a TenantId,
    run_id: JobId,
    started: Instant,
    pause: Option<Duration>,
}

impl<'a> Wait<'a> {
    fn new(service: &'a Service, tenant: &'a TenantId, run_id: JobId) -> Self {
        Self { service, tenant, run_id, started: Instant::now(), pause: None }
    }

    /// Lets the queue move on before the next look. The first look needs no pause.
    async fn next(&mut self) -> Result<()> {
        if let Some(pause) = self.pause {
            if self.started.elapsed() > self.service.config.patience {
                return Err(Error::StillQueued(self.run_id));
            }
            _ = tokio::time::timeout(pause, self.service.queue_moved.notified()).await;
        }
        self.pause = Some(self.pause.map_or(FIRST_POLL, |pause| (pause * 2).min(LONGEST_POLL)));
        if self.service.config.runs_own_jobs {
            self.service.run_due_jobs(self.tenant).await?;
        }
        Ok(())
    }
}
