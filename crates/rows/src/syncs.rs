//! The record of one scan and what came of it.

use schemars::JsonSchema;
use selvage_attestation::ScanSigner;
use selvage_circuit_breaker::{HealthReport, Reason, SafetySettings};
use selvage_domain::scan::{ScanMode, ScanScope};
use selvage_domain::{ConnectorId, Digest, EntityId, Reference, Revision, SyncId, Time};
use selvage_revisions::error::{Error, Result};
use selvage_revisions::stamp::Stamp;
use selvage_storage::{JobId, Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::actor::{Action, Principal};
use crate::stored::{Snapshot, Stored};

/// How many of a connector's latest syncs its health is read from.
pub const RECENT_SYNCS: usize = 11;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SyncRow {
    pub sync_id: SyncId,
    pub connector_id: ConnectorId,
    pub connector_type: Option<String>,
    pub connector_version: Option<String>,
    pub sync_mode: ScanMode,
    pub scan_scope: ScanScope,
    pub status: SyncStatus,
    pub error: Option<String>,
    pub superseded: bool,
    pub revision: Option<Revision>,
    pub run_id: JobId,
    pub previous_sync_id: Option<SyncId>,
    pub scanned_at: Time,
    pub received_at: Time,
    pub completed_at: Option<Time>,
    pub request_id: Option<String>,
    pub traceparent: Option<String>,
    pub submitter: Principal,
    #[serde(default)]
    pub signer: Option<ScanSigner>,
    pub payload_sha256: Digest,
    pub payload_bytes: u64,
    pub health: Option<HealthReport>,
    pub metrics: SyncMetrics,
    pub unresolved: Vec<Reference>,
    pub review: Option<SyncReview>,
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
    /// When only a few things are at stake: the least `minimum_count` that would have let the scan through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub minimum_count: Option<u64>,
    /// The entities that the scan lacks, when the hold bears only on answers that name one. Otherwise it bears on all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bears_on: Option<Vec<EntityId>>,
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

impl SyncRow {
    pub fn is_waiting_for_review(&self) -> bool {
        self.review.as_ref().is_some_and(SyncReview::is_waiting)
    }

    /// Whether the scan itself was held or rejected, and no operator has vouched for it since.
    pub fn is_untrusted(&self) -> bool {
        self.review.as_ref().is_some_and(SyncReview::distrusts_scan)
    }

    pub fn was(&self, kind: DecisionKind) -> bool {
        self.decisions.iter().any(|decision| decision.kind == kind)
    }

    pub fn end_review(&mut self, state: ReviewState) {
        if let Some(review) = &mut self.review {
            review.state = state;
        }
    }

    /// The scan can no longer be approved, but the removal of any paths that were held for it still can.
    pub fn overtake(&mut self) {
        match &mut self.review {
            Some(review) if self.metrics.authority_paths_removal_blocked > 0 => review.subject = ReviewSubject::Paths,
            _ => self.end_review(ReviewState::Overtaken),
        }
    }

    pub fn record(&mut self, kind: DecisionKind, action: &Action, stamp: &Stamp) {
        self.decisions.push(Decision { kind, action: action.clone(), at: stamp.now, revision: stamp.revision });
    }

    /// The revisions in which it changed the graph: its own, and its approval's.
    pub fn applied_revisions(&self) -> Vec<Revision> {
        let approvals = self.decisions.iter().filter(|decision| decision.kind == DecisionKind::Approve);
        self.revision.into_iter().chain(approvals.map(|decision| decision.revision)).collect()
    }
}

#[doc(hidden)]
impl SyncReview {
    pub fn waiting(subject: ReviewSubject, reasons: Vec<Reason>) -> Self {
        Self { subject, state: ReviewState::Waiting, reasons, minimum_count: None, bears_on: None }
    }

    /// How to keep a connector that is small from being held for so little.
    pub fn advice(&self, connector_id: &ConnectorId) -> Option<String> {
        self.minimum_count.map(|count| {
            format!(
                "Little is at stake: a `minimum_count` of {count} would have let it through. The safety setting \
                 `minimum_counts` sets one for {connector_id}, or for its kind."
            )
        })
    }

    pub fn is_waiting(&self) -> bool {
        self.state == ReviewState::Waiting
    }

    pub fn distrusts_scan(&self) -> bool {
        self.subject == ReviewSubject::Scan && self.state != ReviewState::Approved
    }
}

impl BreakerDetails {
    /// The limits, with nothing measured against them yet.
    #[doc(hidden)]
    pub fn under(settings: &SafetySettings) -> Self {
        let (entity_deletion_threshold, ap_removal_threshold) = (settings.deletion_threshold, settings.path_threshold);
        Self { entity_deletion_threshold, ap_removal_threshold, ..Self::default() }
    }
}

/// Keyed by revision, so that a list is in the order in which the scans were applied.
impl Stored for SyncRow {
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

pub async fn find(snapshot: &Snapshot, sync_id: &SyncId) -> Result<SyncRow> {
    find_many(snapshot, [sync_id]).await?.pop().ok_or_else(|| Error::NotFound(format!("there is no sync `{sync_id}`")))
}

pub async fn find_many(snapshot: &Snapshot, sync_ids: impl IntoIterator<Item = &SyncId>) -> Result<Vec<SyncRow>> {
    snapshot.by_index("sync_id", sync_ids).await
}

/// The syncs that wait for an operator, oldest first.
pub async fn waiting(snapshot: &Snapshot) -> Result<Vec<SyncRow>> {
    snapshot.by_index("waiting", [true]).await
}
