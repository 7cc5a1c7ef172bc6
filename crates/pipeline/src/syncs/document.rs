//! The record of one scan and what came of it.

use schemars::JsonSchema;
use selvage_attestation::ScanSigner;
use selvage_circuit_breaker::{HealthReport, Reason, SafetySettings};
use selvage_domain::scan::{ScanMode, ScanScope};
use selvage_domain::{ConnectorId, Digest, Reference, Revision, SyncId, Time};
use selvage_storage::{JobId, Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::entities::ChangeKind;
use crate::graph::GraphUpdate;
use crate::stitch::stamp::Stamp;
use crate::tables::Stored;
use crate::{Action, Principal};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Sync")]
#[non_exhaustive]
pub struct ConnectorSync {
    pub sync_id: SyncId,
    pub connector_id: ConnectorId,
    pub connector_type: Option<String>,
    pub connector_version: Option<String>,
    pub sync_mode: ScanMode,
    pub scan_scope: ScanScope,
    pub status: SyncStatus,
    /// `scan_rejected`, or why its job failed every attempt.
    pub error: Option<String>,
    /// It was older than its connector's newest scan, so it changed nothing.
    pub superseded: bool,
    /// The revision that it published.
    pub revision: Option<Revision>,
    pub run_id: JobId,
    /// The connector's scan before this one.
    pub previous_sync_id: Option<SyncId>,
    pub scanned_at: Time,
    pub received_at: Time,
    pub completed_at: Option<Time>,
    pub request_id: Option<String>,
    pub traceparent: Option<String>,
    pub submitter: Principal,
    /// The connector's registered key that signed the scan. Null if it was not signed.
    #[serde(default)]
    pub signer: Option<ScanSigner>,
    /// Of the bytes that were sent, after decompression.
    pub payload_sha256: Digest,
    pub payload_bytes: u64,
    pub health: Option<HealthReport>,
    pub metrics: SyncMetrics,
    /// The first 20 references that no connector claimed when it ran. Their edges count once one does.
    pub unresolved: Vec<Reference>,
    /// Present once the scan, or a removal of paths that it caused, has been held.
    pub review: Option<SyncReview>,
    /// What operators have done about it, oldest first.
    pub decisions: Vec<Decision>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SyncStatus {
    Pending,
    Running,
    /// A held scan completes too. See `metrics.quarantined`.
    Completed,
    Failed,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct SyncMetrics {
    pub entities_created: u64,
    pub entities_updated: u64,
    pub entities_stale: u64,
    pub entities_removed: u64,
    /// The connector's known claims within the scope that the scan lacks.
    pub entities_missing: u64,
    pub edges_created: u64,
    pub edges_removed: u64,
    pub unresolved_references: u64,
    /// The rows of evidence that were new.
    pub evidence_recorded: u64,
    /// The rows of evidence that could not be used, new or not.
    pub evidence_dead_lettered: u64,
    /// Filled in by the stitch run that follows.
    pub authority_paths_created: u64,
    pub authority_paths_removed: u64,
    /// The scan is held: it removes nothing until it is approved.
    pub quarantined: bool,
    pub circuit_breaker_triggered: bool,
    pub deletions_blocked: u64,
    pub authority_paths_removal_blocked: u64,
    pub circuit_breaker_details: Option<BreakerDetails>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BreakerDetails {
    pub entity_deletion_ratio: f64,
    pub entity_deletion_threshold: f64,
    pub ap_removal_ratio: f64,
    pub ap_removal_threshold: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SyncReview {
    pub subject: ReviewSubject,
    pub state: ReviewState,
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReviewSubject {
    /// The scan was held or rejected.
    Scan,
    /// The scan applied, and only the removal of paths was held.
    Paths,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ReviewState {
    Waiting,
    Approved,
    /// An operator rejected it or rolled it back.
    Rejected,
    /// Nothing is left to decide: a newer scan covered its scope, or its held paths came back or were forced out.
    Overtaken,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    pub kind: DecisionKind,
    #[serde(flatten)]
    pub action: Action,
    pub at: Time,
    pub revision: Revision,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DecisionKind {
    /// Applies a held or rejected scan as trusted, and removes what it lacks at once.
    Approve,
    /// Closes the review and clears the scan's stale marks.
    Reject,
    /// Rejects, and raises an alert that asks for another scan.
    Rescan,
    /// Restores what the sync removed and, if its connector has sent nothing since, undoes the rest.
    Rollback,
}

impl ConnectorSync {
    pub fn is_waiting_for_review(&self) -> bool {
        self.review.as_ref().is_some_and(|review| review.state == ReviewState::Waiting)
    }

    /// Whether the scan itself was held or rejected, and no operator has vouched for it since.
    pub fn is_untrusted(&self) -> bool {
        self.review.as_ref().is_some_and(|it| it.subject == ReviewSubject::Scan && it.state != ReviewState::Approved)
    }

    pub(crate) fn was(&self, kind: DecisionKind) -> bool {
        self.decisions.iter().any(|decision| decision.kind == kind)
    }

    pub(crate) fn end_review(&mut self, state: ReviewState) {
        if let Some(review) = &mut self.review {
            review.state = state;
        }
    }

    /// The scan can no longer be approved, but the removal of any paths that were held for it still can.
    pub(crate) fn overtake(&mut self) {
        match &mut self.review {
            Some(review) if self.metrics.authority_paths_removal_blocked > 0 => review.subject = ReviewSubject::Paths,
            _ => self.end_review(ReviewState::Overtaken),
        }
    }

    pub(crate) fn record(&mut self, kind: DecisionKind, action: &Action, stamp: &Stamp) {
        self.decisions.push(Decision { kind, action: action.clone(), at: stamp.now, revision: stamp.revision });
    }

    /// The revisions in which it changed the graph: its own, and its approval's.
    pub(crate) fn applied_revisions(&self) -> Vec<Revision> {
        let approvals = self.decisions.iter().filter(|decision| decision.kind == DecisionKind::Approve);
        self.revision.into_iter().chain(approvals.map(|decision| decision.revision)).collect()
    }
}

impl BreakerDetails {
    /// The limits, with nothing measured against them yet.
    pub(crate) fn under(settings: &SafetySettings) -> Self {
        let (entity_deletion_threshold, ap_removal_threshold) = (settings.deletion_threshold, settings.path_threshold);
        Self { entity_deletion_threshold, ap_removal_threshold, ..Self::default() }
    }
}

impl SyncMetrics {
    pub(crate) fn count(&mut self, update: &GraphUpdate) {
        for change in update.entities() {
            *match change.kind() {
                ChangeKind::Created | ChangeKind::Restored => &mut self.entities_created,
                ChangeKind::Updated | ChangeKind::SeenAgain => &mut self.entities_updated,
                ChangeKind::Stale => &mut self.entities_stale,
                ChangeKind::Removed => &mut self.entities_removed,
            } += 1;
        }
        self.edges_removed += update.edges().iter().filter(|edge| !edge.is_live()).count() as u64;
    }
}

/// Keyed by revision, so that a list is in the order in which the scans were applied.
impl Stored for ConnectorSync {
    const TABLE: &Table =
        &Table { name: "connector_syncs", kind: TableKind::Revisioned, indexes: &["sync_id", "connector", "waiting"] };

    fn key(&self) -> String {
        match self.revision {
            Some(revision) => revision.sort_key(),
            // A sync that is still queued is never stored, but is listed before those that are.
            None => format!("queued/{}/{}", self.received_at.sort_key(), self.sync_id),
        }
    }

    fn index_values(&self) -> Vec<Option<String>> {
        let waiting = self.is_waiting_for_review().then(|| true.to_string());
        vec![Some(self.sync_id.to_string()), Some(self.connector_id.to_string()), waiting]
    }
}
