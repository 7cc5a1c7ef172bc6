//! What a job knows about its own run. Rows may depend on nothing else but the snapshot and the task, which is what
//! lets a run be replayed.

use selvage_domain::{Revision, Time};
use selvage_storage::JobId;

use crate::snapshot::Snapshot;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Stamp {
    pub(crate) run_id: JobId,
    /// The revision being written.
    pub(crate) revision: Revision,
    pub(crate) now: Time,
}

/// How much of the tenant an engine's changes describe.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    /// The engine was warm: whatever it does not mention is as the store has it.
    Changed,
    /// The engine started empty: a live stored row that it does not mention can no longer be derived.
    Whole,
}

impl Stamp {
    /// For a dry run, which has no job.
    pub(crate) fn on_paper(snapshot: &Snapshot, now: Time) -> Self {
        Self { run_id: JobId::from([0; 16]), revision: snapshot.revision.next(), now }
    }
}
