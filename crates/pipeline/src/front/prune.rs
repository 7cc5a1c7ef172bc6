//! Deleting a tenant's early history.

use schemars::JsonSchema;
use selvage_credentials::caller::{Caller, acting};
use selvage_domain::{Revision, Time};
use selvage_jobs::prune::horizon::Horizon;
use selvage_jobs::prune::run::run;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::AsOf;
use selvage_revisions::stamp::Stamp;
use selvage_rows::catalogue::checkpointed_tables;
use selvage_rows::checkpoint::Checkpoint;
use selvage_rows::journal::{self, JournalEntry};
use selvage_rows::stored::{Snapshot, Stored as _};
use selvage_rows::task::{Outcome, Task};
use serde::{Deserialize, Serialize};

use crate::service::Service;
use crate::worker::sweep::Needless;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PruneRequest {
    /// The earliest moment that must stay readable.
    pub before: AsOf,
    /// Also forget the entities, links, paths and findings that had ended by then, and the logs of that time.
    #[serde(default)]
    pub forget_ended: bool,
    pub reason: Option<String>,
    /// Show what would be deleted, and delete nothing.
    #[serde(default)]
    pub dry_run: bool,
}

impl PruneRequest {
    pub fn before(before: AsOf) -> Self {
        Self { before, forget_ended: false, reason: None, dry_run: false }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PruneReport {
    pub dry_run: bool,
    /// The revision that signs the checkpoint. Null in a dry run, and when there was nothing to prune.
    pub revision: Option<Revision>,
    /// The earliest revision that can be read afterwards. 0 while nothing has been pruned.
    pub horizon: Revision,
    pub horizon_at: Option<Time>,
    /// What keeps the horizon earlier than was asked for.
    pub held_back_by: Option<String>,
    /// How many revisions lose their manifest and journal entry.
    pub revisions: u64,
    /// How many of those are scans, whose stored copies go too.
    pub scans: u64,
    /// How many old versions of rows are deleted.
    pub row_versions: u64,
    /// How many rows leave the present lists, such as that of syncs. A prune whose horizon is past this one deletes them.
    pub rows_forgotten: u64,
}

impl Service {
    /// Signs a checkpoint, and deletes the history before it. Workers do the deleting, soon after this returns.
    pub async fn prune(&self, caller: &Caller, request: PruneRequest) -> Result<PruneReport> {
        self.prune_as_asked(caller, request).await
    }

    #[boxed]
    async fn prune_as_asked(&self, caller: &Caller, request: PruneRequest) -> Result<PruneReport> {
        let PruneRequest { before, forget_ended, reason, dry_run } = request;
        let (action, latest) = (acting(caller, reason)?, self.latest(&caller.tenant).await?);
        let last = Checkpoint::load(&latest).await?;
        let wish = match before.revision_or_time() {
            Ok(revision) => revision.min(latest.revision),
            Err(time) if last.as_ref().is_some_and(|last| time < last.horizon_at) => Revision(0),
            Err(time) => journal::revision_at(&latest, time).await?,
        };
        let Horizon { revision: before, held_back_by } = Horizon::up_to(&latest, wish).await?;
        let mut report = PruneReport { dry_run, held_back_by, ..PruneReport::default() };
        let plan = run(&latest, &Stamp::on_paper(&latest, self.now()), before, forget_ended).await?;
        let Outcome::Pruned(planned) = plan.outcome else {
            last.iter().for_each(|last| report.note_horizon(last));
            return Ok(report);
        };
        report.note_horizon(&planned);
        report.rows_forgotten = plan.writes.len() as u64 - 1;
        report.count(&latest, &planned).await?;
        if dry_run {
            return Ok(report);
        }
        let entry = self.perform(caller, Task::Prune { before, forget_ended, action: Some(action) }).await?;
        if let Outcome::Pruned(checkpoint) = &entry.outcome {
            report.note_horizon(checkpoint);
        }
        if self.config.runs_own_jobs {
            self.run_due_jobs(&caller.tenant).await?;
            self.db.store.compact().await?;
        }
        Ok(PruneReport { revision: Some(entry.revision), ..report })
    }
}

impl PruneReport {
    fn note_horizon(&mut self, checkpoint: &Checkpoint) {
        (self.horizon, self.horizon_at) = (checkpoint.horizon.revision, Some(checkpoint.horizon_at));
    }

    async fn count(&mut self, latest: &Snapshot, checkpoint: &Checkpoint) -> Result<()> {
        for table in checkpointed_tables() {
            let mut needless = Needless::closed(latest, checkpoint, table);
            while let Some(versions) = needless.next().await? {
                self.row_versions += versions.len() as u64;
            }
        }
        let mut entries = Needless::earlier(latest, checkpoint, JournalEntry::TABLE);
        while let Some(versions) = entries.next().await? {
            for version in versions {
                self.revisions += 1;
                self.scans += u64::from(JournalEntry::from_body(&version.key, &version.body)?.task.payload().is_some());
            }
        }
        Ok(())
    }
}
