//! The kinds of job. A task is stored in the queue and then in the journal, so its JSON is part of the stored format.

use std::time::Duration;

use schemars::JsonSchema;
use selvage_attestation::{KeyId, PublicKey};
use selvage_circuit_breaker::{RollbackCounts, SafetySettings};
use selvage_correlation_rules::CorrelationSettings;
use selvage_domain::{ConnectorId, EntityId, Hasher, Revision, SyncId, Time};
use selvage_findings::{FindingId, FindingSettings};
use selvage_revisions::error::{Error, Result};
use selvage_revisions::payload::Payload;
use selvage_storage::{Job, JobId, JobState, NewJob, Queue, StoreError};
use serde::{Deserialize, Serialize};

use crate::actor::{Action, Trace};
use crate::checkpoint::Checkpoint;
use crate::receipts::ReceiptRequest;
use crate::stitch_runs::{StitchMode, StitchTrigger};
use crate::submission::Submission;
use crate::syncs::{DecisionKind, SyncRow, SyncStatus};

/// However steadily scans arrive, a stitch run waits no longer than this, or than one debounce if that is longer.
const DEBOUNCE_CAP: Duration = Duration::from_secs(240);

/// `worker::dispatch` maps each to a function from a snapshot and a stamp to changes.
#[derive(Debug, Clone, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Task {
    Sync(Box<Submission>),
    Stitch(StitchTask),
    Timer,
    Review {
        sync_id: SyncId,
        kind: DecisionKind,
        action: Action,
    },
    ConfirmRemoval {
        entity_id: EntityId,
        action: Action,
    },
    Purge {
        entity_ids: Vec<EntityId>,
        action: Action,
    },
    /// The second half of a purge: deletes the history of the rows that it closed.
    Erase {
        purge: Revision,
    },
    /// Signs a checkpoint at `before`, or as near it as may be. With no action, the retention setting asked for it.
    Prune {
        before: Revision,
        forget_ended: bool,
        action: Option<Action>,
    },
    /// The second half of a prune: deletes the history before its checkpoint.
    Sweep {
        prune: Revision,
    },
    /// With no date it ends the acceptance.
    AcceptFinding {
        finding_id: FindingId,
        until: Option<Time>,
        action: Action,
    },
    /// The same for a risk's findings, or those that selectors picked.
    AcceptFindings {
        finding_ids: Vec<FindingId>,
        until: Option<Time>,
        action: Action,
    },
    SetFindingSettings {
        settings: FindingSettings,
        action: Action,
        /// The version that it replaces. With any other in force, the job is refused.
        #[serde(default)]
        replaces: Option<Revision>,
    },
    SetSafetySettings {
        settings: SafetySettings,
        action: Action,
        #[serde(default)]
        replaces: Option<Revision>,
    },
    SetCorrelationSettings {
        settings: CorrelationSettings,
        action: Action,
        #[serde(default)]
        replaces: Option<Revision>,
    },
    RegisterConnectorKey {
        connector_id: ConnectorId,
        public_key: PublicKey,
        action: Action,
    },
    RevokeConnectorKey {
        connector_id: ConnectorId,
        key_id: KeyId,
        allow_unsigned: bool,
        action: Action,
    },
    RewindWatermark {
        connector_id: ConnectorId,
        source: String,
        to: Time,
        action: Action,
    },
    Receipt {
        receipt: Box<ReceiptRequest>,
        action: Action,
    },
    /// An operator's word that the keys which signed the newest manifest are gone. From the moment that it is queued,
    /// a process that has the successors may carry the chain on.
    DeclareKeyLost {
        lost: Vec<KeyId>,
        successors: Vec<KeyId>,
        action: Action,
    },
}

/// What a job asks to happen after it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FollowUp {
    /// A stitch run after the debounce, or at once when someone is waiting for it.
    Stitch {
        urgent: bool,
    },
    /// A stitch run over the whole tenant, at once.
    FullRescan,
    Timer(Time),
    Prune {
        before: Revision,
    },
    Sweep {
        prune: Revision,
    },
    Erase {
        purge: Revision,
    },
}

/// What a job tells whoever waits for it, and the stitch run after it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    #[default]
    Done,
    Refused {
        reason: String,
    },
    /// No operator stands behind it. If it removed anything or changed a value, the stitch run is checked by its
    /// breakers.
    Unattended {
        alters: bool,
    },
    Acted(ActionReport),
    Purged(PurgeReport),
    Pruned(Box<Checkpoint>),
}

impl PurgeReport {
    #[doc(hidden)]
    pub fn planned(entity_ids: Vec<EntityId>, claims: u64, edges: u64) -> Self {
        Self { dry_run: true, revision: None, entity_ids, claims, edges }
    }
}

impl Task {
    pub fn kind_of(job: &Job) -> &'static str {
        Self::of(job).map_or("unknown", |task| task.kind())
    }
    pub fn of(job: &Job) -> Result<Self> {
        serde_json::from_str(&job.body).map_err(|error| StoreError::Corrupt(format!("job {}: {error}", job.id)).into())
    }

    pub fn kind(&self) -> &'static str {
        self.into()
    }

    /// The operator behind it, if there is one.
    pub fn action(&self) -> Option<&Action> {
        match self {
            Self::Sync(_) | Self::Timer | Self::Erase { .. } | Self::Sweep { .. } => None,
            Self::Prune { action, .. } => action.as_ref(),
            Self::Stitch(stitch) => stitch.action.as_ref(),
            Self::Review { action, .. }
            | Self::ConfirmRemoval { action, .. }
            | Self::Purge { action, .. }
            | Self::RegisterConnectorKey { action, .. }
            | Self::RevokeConnectorKey { action, .. }
            | Self::RewindWatermark { action, .. }
            | Self::Receipt { action, .. }
            | Self::DeclareKeyLost { action, .. }
            | Self::SetCorrelationSettings { action, .. }
            | Self::AcceptFinding { action, .. }
            | Self::AcceptFindings { action, .. }
            | Self::SetFindingSettings { action, .. }
            | Self::SetSafetySettings { action, .. } => Some(action),
        }
    }

    /// The sync that it applies or decides on.
    pub fn sync_id(&self) -> Option<&SyncId> {
        match self {
            Self::Sync(submission) => Some(&submission.sync_id),
            Self::Review { sync_id, .. } => Some(sync_id),
            _ => None,
        }
    }

    /// The scan that it applies.
    pub fn payload(&self) -> Option<Payload> {
        if let Self::Sync(submission) = self { Some(submission.payload) } else { None }
    }

    pub fn trace(&self) -> Option<&Trace> {
        match self {
            Self::Sync(submission) => Some(&submission.trace),
            other => other.action().map(|action| &action.trace),
        }
    }

    /// A job that is due at once.
    pub fn job(&self, id: JobId, now: Time) -> Result<NewJob> {
        let (queue, lane) = match self {
            Self::Sync(submission) => (Queue::Sync, Some(format!("connector/{}", submission.connector_id))),
            Self::Stitch(_) => (Queue::Stitch, None),
            Self::Timer => (Queue::Sync, None),
            _ => (Queue::Sync, Some("operator".to_owned())),
        };
        let body = serde_json::to_string(self).map_err(|error| Error::internal("write a job", error))?;
        Ok(NewJob { id, queue, body, lane, merge_key: None, enqueued_at: now, due: now, latest: now })
    }
}

impl FollowUp {
    pub fn is_stitch(&self) -> bool {
        matches!(self, Self::Stitch { .. } | Self::FullRescan)
    }

    /// Its id follows from its parent's, so a publish that is repeated queues it once.
    pub fn job(&self, parent: JobId, now: Time, debounce: Duration) -> Result<NewJob> {
        let merged = |task: Task, key: &str, due: Time, latest: Time| {
            let id = JobId::from_hash(Hasher::new("follow-up").part(parent.as_bytes()).part(key).part(due.to_string()));
            Ok(NewJob { merge_key: Some(key.to_owned()), due, latest, ..task.job(id, now)? })
        };
        let stitch =
            |mode, trigger| Task::Stitch(StitchTask { mode, trigger, force: false, action: None, rules_enabled: None });
        match *self {
            Self::Stitch { urgent } => {
                let (wait, cap) = match urgent || debounce.is_zero() {
                    true => (Duration::ZERO, Duration::ZERO),
                    false => (debounce, debounce.max(DEBOUNCE_CAP)),
                };
                merged(stitch(StitchMode::Incremental, StitchTrigger::Change), "stitch", now.plus(wait), now.plus(cap))
            }
            Self::FullRescan => merged(stitch(StitchMode::FullRescan, StitchTrigger::Rules), "rescan", now, now),
            Self::Timer(due) => merged(Task::Timer, "timer", due, due),
            Self::Prune { before } => {
                merged(Task::Prune { before, forget_ended: true, action: None }, "prune", now, now)
            }
            Self::Sweep { prune } => merged(Task::Sweep { prune }, &format!("sweep/{prune}"), now, now),
            Self::Erase { purge } => merged(Task::Erase { purge }, &format!("erase/{purge}"), now, now),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StitchTask {
    pub mode: StitchMode,
    pub trigger: StitchTrigger,
    pub force: bool,
    pub action: Option<Action>,
    /// Switches all of the tenant's correlation rules on or off, for this run and those after it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules_enabled: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ActionReport {
    pub entities_removed: u64,
    pub edges_removed: u64,
    /// What a rollback did to the connector's claims.
    pub claims: Option<RollbackCounts>,
    /// What a rollback did to the connector's edges.
    pub edges: Option<RollbackCounts>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PurgeReport {
    pub dry_run: bool,
    /// The revision that lists the purge.
    pub revision: Option<Revision>,
    pub entity_ids: Vec<EntityId>,
    pub claims: u64,
    pub edges: u64,
}

/// The syncs that these jobs are to apply.
pub fn queued(jobs: &[Job]) -> Vec<SyncRow> {
    let mut syncs = Vec::new();
    for job in jobs {
        let Ok(Task::Sync(submission)) = Task::of(job) else { continue };
        let (status, error) = match job.state {
            JobState::Waiting => (SyncStatus::Pending, None),
            JobState::Running => (SyncStatus::Running, None),
            JobState::Dead => (SyncStatus::Failed, job.last_error.clone()),
        };
        syncs.push(SyncRow { status, error, ..submission.pending(job.id) });
    }
    syncs
}
