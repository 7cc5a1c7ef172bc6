//! A tenant's journal as the steps that would bring another store to the same state.

use std::io::Read;

use selvage_circuit_breaker::SafetySettings;
use selvage_correlation_rules::CorrelationSettings;
use selvage_domain::{ConnectorId, EntityId, Revision, SyncId, Time};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::journal;
use selvage_rows::journal::JournalEntry;
use selvage_rows::stitch_runs::StitchMode;
use selvage_rows::stored::Snapshot;
use selvage_rows::syncs::DecisionKind;
use selvage_rows::task::{Outcome, Task};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordedStep {
    pub revision: Revision,
    /// The time that its job decided with.
    pub at: Time,
    #[serde(flatten)]
    pub job: RecordedJob,
}

/// A job that changed the graph, its links or its paths, less who asked for it.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "job", rename_all = "snake_case")]
#[non_exhaustive]
pub enum RecordedJob {
    Sync { sync_id: SyncId, connector_id: ConnectorId },
    Stitch { mode: StitchMode, force: bool, stitcher_enabled: bool },
    Timer,
    Review { sync_id: SyncId, decision: DecisionKind },
    ConfirmRemoval { entity_id: EntityId },
    Purge { entity_ids: Vec<EntityId> },
    SetSafetySettings { settings: SafetySettings },
    SetCorrelationSettings { settings: CorrelationSettings },
}

#[boxed]
pub async fn recorded_steps(latest: &Snapshot) -> Result<Vec<RecordedStep>> {
    selvage_rows::checkpoint::check_kept(latest, Revision(0)).await?;
    let entries = journal::entries_since(latest, Revision(0)).await?;
    Ok(entries.into_iter().filter_map(RecordedStep::of).collect())
}

pub async fn recorded_scan(latest: &Snapshot, revision: Revision) -> Result<impl Read + use<>> {
    match journal::entry(latest, revision).await?.task {
        Task::Sync(submission) => submission.payload.open(&*latest.store, &latest.tenant).await,
        _ => Err(Error::NotFound(format!("revision {revision} is not a sync"))),
    }
}

impl RecordedStep {
    fn of(JournalEntry { revision, now, task, outcome, stitcher_enabled, .. }: JournalEntry) -> Option<Self> {
        let job = match task {
            _ if matches!(outcome, Outcome::Refused { .. }) => return None,
            Task::Sync(scan) => RecordedJob::Sync { sync_id: scan.sync_id, connector_id: scan.connector_id },
            Task::Stitch(run) => RecordedJob::Stitch { mode: run.mode, force: run.force, stitcher_enabled },
            Task::Timer => RecordedJob::Timer,
            Task::Review { sync_id, kind, .. } => RecordedJob::Review { sync_id, decision: kind },
            Task::ConfirmRemoval { entity_id, .. } => RecordedJob::ConfirmRemoval { entity_id },
            Task::Purge { entity_ids, .. } => RecordedJob::Purge { entity_ids },
            Task::SetSafetySettings { settings, .. } => RecordedJob::SetSafetySettings { settings },
            Task::SetCorrelationSettings { settings, .. } => RecordedJob::SetCorrelationSettings { settings },
            _ => return None,
        };
        Some(Self { revision, at: now, job })
    }
}
