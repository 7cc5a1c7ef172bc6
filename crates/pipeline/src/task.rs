//! The kinds of job. A task is stored in the queue and then in the journal, so its JSON is part of the stored format.

use std::time::Duration;

use selvage_attestation::{KeyId, PublicKey};
use selvage_circuit_breaker::SafetySettings;
use selvage_correlation_rules::CorrelationSettings;
use selvage_domain::{ConnectorId, EntityId, Hasher, Revision, SyncId, Time};
use selvage_findings::{FindingId, FindingSettings};
use selvage_storage::{Job, JobId, NewJob, Queue, StoreError};
use serde::{Deserialize, Serialize};

use crate::audit::ReceiptRequest;
use crate::review::{ActionReport, PurgeReport};
use crate::stitch::{StitchMode, StitchTask, StitchTrigger};
use crate::syncs::{DecisionKind, Submission};
use crate::{Action, Error, Result, Trace};

/// However steadily scans arrive, a stitch run waits no longer than this, or than one debounce if that is longer.
const DEBOUNCE_CAP: Duration = Duration::from_secs(240);

/// `worker::dispatch` maps each to a function from a snapshot and a stamp to changes.
#[derive(Debug, Clone, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Task {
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
    /// With no date it ends the acceptance.
    AcceptFinding {
        finding_id: FindingId,
        until: Option<Time>,
        action: Action,
    },
    SetFindingSettings {
        settings: FindingSettings,
        action: Action,
    },
    SetSafetySettings {
        settings: SafetySettings,
        action: Action,
    },
    SetCorrelationSettings {
        settings: CorrelationSettings,
        action: Action,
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
}

/// What a job asks to happen after it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum FollowUp {
    /// A stitch run after the debounce, or at once when someone is waiting for it.
    Stitch {
        urgent: bool,
    },
    /// A stitch run over the whole tenant, at once.
    FullRescan,
    Timer(Time),
    Erase {
        purge: Revision,
    },
}

/// What a job tells whoever waits for it, and the stitch run after it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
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
}

impl Task {
    pub(crate) fn of(job: &Job) -> Result<Self> {
        serde_json::from_str(&job.body).map_err(|error| StoreError::Corrupt(format!("job {}: {error}", job.id)).into())
    }

    pub(crate) fn kind(&self) -> &'static str {
        self.into()
    }

    /// The operator behind it, if there is one.
    pub(crate) fn action(&self) -> Option<&Action> {
        match self {
            Self::Sync(_) | Self::Timer | Self::Erase { .. } => None,
            Self::Stitch(stitch) => stitch.action.as_ref(),
            Self::Review { action, .. }
            | Self::ConfirmRemoval { action, .. }
            | Self::Purge { action, .. }
            | Self::RegisterConnectorKey { action, .. }
            | Self::RevokeConnectorKey { action, .. }
            | Self::RewindWatermark { action, .. }
            | Self::Receipt { action, .. }
            | Self::SetCorrelationSettings { action, .. }
            | Self::AcceptFinding { action, .. }
            | Self::SetFindingSettings { action, .. }
            | Self::SetSafetySettings { action, .. } => Some(action),
        }
    }

    /// The sync that it applies or decides on.
    pub(crate) fn sync_id(&self) -> Option<&SyncId> {
        match self {
            Self::Sync(submission) => Some(&submission.sync_id),
            Self::Review { sync_id, .. } => Some(sync_id),
            _ => None,
        }
    }

    pub(crate) fn trace(&self) -> Option<&Trace> {
        match self {
            Self::Sync(submission) => Some(&submission.trace),
            other => other.action().map(|action| &action.trace),
        }
    }

    /// A job that is due at once.
    pub(crate) fn job(&self, id: JobId, now: Time) -> Result<NewJob> {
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
    pub(crate) fn is_stitch(&self) -> bool {
        matches!(self, Self::Stitch { .. } | Self::FullRescan)
    }

    /// Its id follows from its parent's, so a publish that is repeated queues it once.
    pub(crate) fn job(&self, parent: JobId, now: Time, debounce: Duration) -> Result<NewJob> {
        let merged = |task: Task, key: &str, due: Time, latest: Time| {
            let id = JobId::from_hash(Hasher::new("follow-up").part(parent.as_bytes()).part(key).part(due.to_string()));
            Ok(NewJob { merge_key: Some(key.to_owned()), due, latest, ..task.job(id, now)? })
        };
        let stitch = |mode, trigger| Task::Stitch(StitchTask { mode, trigger, force: false, action: None });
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
            Self::Erase { purge } => merged(Task::Erase { purge }, &format!("erase/{purge}"), now, now),
        }
    }
}
