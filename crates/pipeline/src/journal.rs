//! The journal: one entry for every revision, with all that is needed to run its job again.

use std::collections::BTreeMap;

use selvage_domain::{Digest, Hasher, Revision, Time};
use selvage_storage::{JobId, Table, TableKind, Write};
use serde::{Deserialize, Serialize};

use crate::snapshot::Snapshot;
use crate::tables::Stored;
use crate::task::{Outcome, Task};
use crate::{Error, Result};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct JournalEntry {
    pub(crate) revision: Revision,
    pub(crate) run_id: JobId,
    pub(crate) task: Task,
    /// The time that the job decided with.
    pub(crate) now: Time,
    /// Never before the previous entry's, even when clocks disagree, so that a time maps to one revision.
    pub(crate) published_at: Time,
    pub(crate) stitcher_enabled: bool,
    pub(crate) outcome: Outcome,
    pub(crate) calls_for_stitch: bool,
    /// What the job wrote, by table.
    pub(crate) outputs: BTreeMap<String, Output>,
    /// Of its manifest's header. A row leads here by its revision, and so to its run and its manifest.
    #[serde(default)]
    pub(crate) header_sha256: Option<Digest>,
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
    pub(crate) fn wrote<T: Stored>(&self) -> bool {
        self.outputs.contains_key(T::TABLE.name)
    }
}

/// The rows that one job wrote to one table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Output {
    pub(crate) written: u64,
    /// Rows that ended with no new version.
    pub(crate) closed: u64,
    /// Covers every row's key and content, in any order.
    pub(crate) digest: Digest,
}

/// Builds a job's outputs while its rows go by.
#[derive(Default)]
pub(crate) struct Tally {
    tables: BTreeMap<&'static str, (u64, Vec<[u8; 32]>)>,
}

impl Tally {
    pub(crate) fn add(&mut self, write: &Write) {
        let (table, hash) = match write {
            Write::Put(table, row) => (table, Hasher::new("put").part(&row.key).part(&row.body)),
            Write::Close(table, key) => (table, Hasher::new("close").part(key)),
            // An erase cannot be undone, so what is left for a job to erase depends on its earlier attempts. The
            // purge's own entry records the rows.
            Write::Erase(..) => return,
        };
        let (written, hashes) = self.tables.entry(table.name).or_default();
        *written += u64::from(matches!(write, Write::Put(..)));
        hashes.push(hash.finish());
    }

    pub(crate) fn finish(self) -> BTreeMap<String, Output> {
        let output = |(written, mut hashes): (u64, Vec<[u8; 32]>)| {
            hashes.sort_unstable();
            Output { written, closed: hashes.len() as u64 - written, digest: Digest::of(hashes.as_flattened()) }
        };
        self.tables.into_iter().map(|(table, rows)| (table.to_owned(), output(rows))).collect()
    }
}

pub(crate) async fn entry(snapshot: &Snapshot, revision: Revision) -> Result<JournalEntry> {
    let missing = || Error::Internal(format!("the journal has no entry for revision {revision}"));
    snapshot.get(revision.sort_key()).await?.ok_or_else(missing)
}

pub(crate) async fn entry_of_run(snapshot: &Snapshot, run_id: JobId) -> Result<Option<JournalEntry>> {
    Ok(snapshot.by_index("run", [run_id]).await?.pop())
}

/// The entries after `since`, oldest first.
pub(crate) async fn entries_since(snapshot: &Snapshot, since: Revision) -> Result<Vec<JournalEntry>> {
    snapshot.get_many((since.0 + 1..=snapshot.revision.0).map(|revision| Revision(revision).sort_key())).await
}

/// The last revision that was published at or before `time`.
pub(crate) async fn revision_at(snapshot: &Snapshot, time: Time) -> Result<Revision> {
    let (mut not_after, mut after) = (0, snapshot.revision.0 + 1);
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
