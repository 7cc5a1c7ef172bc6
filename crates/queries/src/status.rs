//! Whether a tenant's answers are current, and what waits for an operator.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use selvage_domain::{Revision, SyncId, TenantId, Time};
use selvage_path_materializer::{Grant, Route};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::paths::{HELD, Half, HalfRow};
use selvage_rows::stitch_runs::{StitchState, StitchStatus, last_run};
use selvage_rows::stored::{Snapshot, Stored};
use selvage_rows::syncs;
use selvage_storage::{Job, Page, Select};
use serde::{Deserialize, Serialize};

use crate::jobs::{JobStatus, QueuedJob};
use crate::stitch_runs::StitchRun;
use crate::syncs::ConnectorSync;

/// Every page of the console asks for the status. Held rows are in order of a hash, so the first are a fair sample.
const HELD_ROWS_READ: usize = 500;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct TenantStatus {
    pub tenant_id: TenantId,
    pub revision: Revision,
    /// Links and paths are those of the graph at this revision.
    pub stitched_through: Revision,
    /// As of the last stitch run.
    pub entities: u64,
    pub paths: u64,
    /// Oldest first. Until each is decided, answers may show access that is gone.
    pub waiting_for_review: Vec<ConnectorSync>,
    /// The last stitch run, if the stitch breaker halted it.
    pub halted_run: Option<StitchRun>,
    /// Syncs and stitch runs that are queued or running.
    pub jobs_pending: u64,
    pub jobs_dead: u64,
    /// A grace period or a finding's deadline has passed, and no worker has acted on it yet.
    #[serde(default)]
    pub timer_overdue: bool,
    /// Paths that can no longer be derived are kept, and no sync waits for review on their behalf. A forced stitch run
    /// removes them.
    #[serde(default)]
    pub removals_held: bool,
    /// The syncs that those were held for, such as one that was rejected. Rolling one back restores its paths.
    #[serde(default)]
    pub removals_held_for: Vec<SyncId>,
}

#[boxed]
pub async fn status(snapshot: &Snapshot, queue: Vec<Job>, now: Time) -> Result<TenantStatus> {
    let jobs: Vec<QueuedJob> = queue.into_iter().map(Into::into).collect();
    let state = StitchState::load(snapshot).await?;
    let dead = jobs.iter().filter(|job| job.status == JobStatus::Dead);
    let pending = jobs.iter().filter(|job| job.status != JobStatus::Dead && job.kind != "timer");
    let waiting = syncs::waiting(snapshot).await?;
    let mut held = &held_for::<Route>(snapshot).await? | &held_for::<Grant>(snapshot).await?;
    held.retain(|id| waiting.iter().all(|sync| Some(&sync.sync_id) != id.as_ref()));
    Ok(TenantStatus {
        removals_held: !held.is_empty(),
        removals_held_for: held.into_iter().flatten().collect(),
        tenant_id: snapshot.tenant.clone(),
        revision: snapshot.revision,
        stitched_through: state.through,
        entities: state.live_entities(),
        paths: state.live_paths,
        waiting_for_review: waiting.into_iter().map(Into::into).collect(),
        halted_run: last_run(snapshot).await?.filter(|run| run.status == StitchStatus::Halted).map(Into::into),
        jobs_pending: pending.count() as u64,
        jobs_dead: dead.count() as u64,
        timer_overdue: jobs.iter().any(|job| {
            job.kind == "timer" && job.status == JobStatus::Waiting && job.due < now && job.enqueued_at < job.due
        }),
    })
}

async fn held_for<T: Half>(snapshot: &Snapshot) -> Result<BTreeSet<Option<SyncId>>>
where
    HalfRow<T>: Stored,
{
    let held = Select::Index("held", vec![HELD.to_string()]);
    let rows: Vec<HalfRow<T>> = snapshot.read(&held, &Page::first(HELD_ROWS_READ)).await?;
    Ok(rows.iter().filter_map(|row| Some(row.spans.held()?.moment.sync_id.clone())).collect())
}
