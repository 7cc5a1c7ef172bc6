//! The journal: one entry for every revision, with all that is needed to run its job again.

use std::collections::BTreeMap;

use selvage_domain::{Digest, Revision, Time};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{AsOf, Cursor};
use selvage_revisions::snapshot::Written;
use selvage_revisions::tally::Output;
use selvage_storage::{JobId, Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::checkpoint::{Checkpoint, check_kept};
use crate::stored::{Format, Snapshot, Stored};
use crate::task::{Outcome, Task};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct JournalEntry {
    pub revision: Revision,
    pub run_id: JobId,
    pub task: Task,
    /// The time that the job decided with.
    pub now: Time,
    /// Never before the previous entry's, even when clocks disagree, so that a time maps to one revision.
    pub published_at: Time,
    pub stitcher_enabled: bool,
    pub outcome: Outcome,
    pub calls_for_stitch: bool,
    /// What the job wrote, by table.
    pub outputs: BTreeMap<String, Output>,
    /// Of its manifest's header. A row leads here by its revision, and so to its run and its manifest.
    #[serde(default)]
    pub header_sha256: Option<Digest>,
}

impl Stored for JournalEntry {
    const TABLE: &Table = &Table { name: "journal", kind: TableKind::Revisioned, indexes: &["run"] };

    fn key(&self) -> String {
        self.revision.sort_key()
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.run_id.to_string())]
    }
}

impl JournalEntry {
    pub fn wrote<T: Stored>(&self) -> bool {
        self.outputs.contains_key(T::TABLE.name)
    }
}

pub async fn entry(snapshot: &Snapshot, revision: Revision) -> Result<JournalEntry> {
    let missing = || Error::Internal(format!("the journal has no entry for revision {revision}"));
    snapshot.get(revision.sort_key()).await?.ok_or_else(missing)
}

pub async fn entry_of_run(snapshot: &Snapshot, run_id: JobId) -> Result<Option<JournalEntry>> {
    Ok(snapshot.by_index("run", [run_id]).await?.pop())
}

/// The entries after `since`, oldest first.
pub async fn entries_since(snapshot: &Snapshot, since: Revision) -> Result<Vec<JournalEntry>> {
    snapshot.get_many((since.0 + 1..=snapshot.revision.0).map(|revision| Revision(revision).sort_key())).await
}

/// The last revision that was published at or before `time`. The snapshot must be the latest, which knows the horizon.
pub async fn revision_at(snapshot: &Snapshot, time: Time) -> Result<Revision> {
    let (mut not_after, mut after) = (0, snapshot.revision.0 + 1);
    match Checkpoint::load(snapshot).await? {
        Some(checkpoint) if time < checkpoint.horizon_at => return Err(checkpoint.refusal(format_args!("{time} is"))),
        Some(checkpoint) => not_after = checkpoint.horizon.revision.0,
        None => {}
    }
    while after - not_after > 1 {
        let middle = u64::midpoint(not_after, after);
        if entry(snapshot, Revision(middle)).await?.published_at <= time {
            not_after = middle;
        } else {
            after = middle;
        }
    }
    Ok(Revision(not_after))
}

/// The rows of one table that a job wrote, in batches.
pub fn written_by<'a, T: Stored>(snapshot: &'a Snapshot, entry: &JournalEntry) -> Written<'a, Format, T> {
    snapshot.written_in(entry.revision).only_if(entry.wrote::<T>())
}

/// The state that a read asks for: its cursor's, or else that of `as_of`, or else the latest.
#[boxed]
pub async fn snapshot_for(latest: &Snapshot, as_of: Option<AsOf>, cursor: Option<&Cursor>) -> Result<Snapshot> {
    let revision = match cursor.map(|cursor| AsOf::Revision(cursor.revision)).or(as_of).map(AsOf::revision_or_time) {
        None => latest.revision,
        Some(Ok(revision)) => revision,
        Some(Err(time)) => revision_at(latest, time).await?,
    };
    if revision > latest.revision {
        return Err(Error::BadRequest(format!(
            "there is no revision {revision} yet; the latest is {}",
            latest.revision
        )));
    }
    if revision < latest.revision {
        check_kept(latest, revision).await?;
    }
    Ok(latest.at(revision))
}

/// The state from which a list of changes starts: that of `since`, or else the earliest that is kept.
#[boxed]
pub async fn snapshot_since(latest: &Snapshot, since: Option<AsOf>) -> Result<Snapshot> {
    match since {
        Some(since) => snapshot_for(latest, Some(since), None).await,
        None => Ok(latest.at(crate::checkpoint::horizon(latest).await?)),
    }
}
