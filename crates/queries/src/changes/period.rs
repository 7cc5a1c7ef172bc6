//! The two states that a list of changes compares.
//!
//! A sync's access is written by the stitch run after it, which may cover other syncs too. People name the sync's own
//! revision, and mean the access as that sync left it.

use std::collections::HashSet;

use selvage_domain::{Revision, SyncId};
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::AsOf;
use selvage_rows::journal::{self, JournalEntry};
use selvage_rows::stitch_runs::{StitchState, first_run_since};
use selvage_rows::stored::Snapshot;

use crate::changes::documents::ChangesQuery;

pub(super) struct Period {
    pub(super) before: Snapshot,
    pub(super) until: Snapshot,
    /// The syncs that lie outside the period, though they share a stitch run with one inside it.
    pub(super) outside: HashSet<SyncId>,
    /// The `since` from which a later list misses nothing.
    pub(super) resumes_at: Revision,
}

/// The changes that one stitch run covers, on either side of a revision.
struct Split {
    run: Revision,
    earlier: Vec<JournalEntry>,
    later: Vec<JournalEntry>,
}

impl Period {
    pub(super) async fn of(latest: &Snapshot, query: &ChangesQuery) -> Result<Self> {
        let mut before = journal::snapshot_since(latest, query.since).await?;
        let mut until = journal::snapshot_for(latest, query.until, query.cursor.as_ref()).await?;
        let asked = if let Some(AsOf::Revision(revision)) = query.until { revision } else { until.revision };
        if before.revision > asked {
            return Err(Error::BadRequest("`since` is later than `until`".to_owned()));
        }
        let (mut outside, mut resumes_at) = (Vec::new(), until.revision);
        if let Some(Split { run, later, .. }) = Split::at(latest, query.until).await? {
            (until, resumes_at, outside) = (latest.at(run), asked, later);
        } else if let Some(first) = unstitched(&until).await? {
            resumes_at = first.previous().max(before.revision);
        }
        match Split::at(latest, query.since).await? {
            Some(Split { run, later, .. }) if later.is_empty() => before = latest.at(run.min(until.revision)),
            Some(Split { earlier, .. }) => outside.extend(earlier),
            None => {}
        }
        let outside = outside.iter().filter_map(|entry| entry.task.sync_id().cloned()).collect();
        Ok(Self { before, until, outside, resumes_at })
    }
}

impl Split {
    /// `None` unless the moment is a revision with changes that a later run stitched.
    async fn at(latest: &Snapshot, moment: Option<AsOf>) -> Result<Option<Self>> {
        let Some(AsOf::Revision(revision)) = moment else { return Ok(None) };
        let Some(run) = first_run_since(latest, revision).await? else { return Ok(None) };
        let entries = journal::entries_since(&latest.at(run.read_revision), run.since_revision).await?;
        let (earlier, later): (Vec<_>, Vec<_>) =
            entries.into_iter().filter(|entry| entry.calls_for_stitch).partition(|entry| entry.revision <= revision);
        Ok((!earlier.is_empty()).then_some(Self { run: run.revision, earlier, later }))
    }
}

/// The first change that no stitch run had covered.
async fn unstitched(snapshot: &Snapshot) -> Result<Option<Revision>> {
    let entries = journal::entries_since(snapshot, StitchState::load(snapshot).await?.through).await?;
    Ok(entries.iter().filter(|entry| entry.calls_for_stitch).map(|entry| entry.revision).min())
}
