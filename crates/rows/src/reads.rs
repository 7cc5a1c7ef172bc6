//! How far back each kind of run reads.

use selvage_domain::Revision;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;

use crate::journal::JournalEntry;
use crate::stitch_runs::stitched_through;
use crate::stored::Snapshot;
use crate::syncs;
use crate::task::{Outcome, Task};

/// The earliest revision that a run read, given the state before it. A purge is apart: it reads whatever
/// history there is.
#[boxed]
pub async fn read_by(entry: &JournalEntry, before: &Snapshot) -> Result<Revision> {
    Ok(match (&entry.task, &entry.outcome) {
        (Task::Stitch(_), _) => stitched_through(before).await?,
        (Task::Review { sync_id, .. }, _) => {
            let sync = syncs::find_many(before, [sync_id]).await?.pop();
            sync.and_then(|sync| sync.revision).unwrap_or(entry.revision).previous()
        }
        (_, Outcome::Pruned(checkpoint)) => checkpoint.horizon.revision,
        _ => before.revision,
    })
}
