//! Runs a past job again from the revision that it read, and compares what it would write with what it wrote.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use selvage_domain::Revision;
use selvage_jobs::changes::PendingWrite;
use selvage_jobs::dispatch;
use selvage_jobs::epoch::KnownEpoch;
use selvage_jobs::stitch::stitcher::Stitcher;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::stamp::Stamp;
use selvage_revisions::tally::Tally;
use selvage_rows::catalogue::TABLES;
use selvage_rows::checkpoint::check_kept;
use selvage_rows::journal;
use selvage_rows::manifests::StoredManifest;
use selvage_rows::reads::read_by;
use selvage_rows::stored::Snapshot;
use selvage_rows::task::Outcome;
use selvage_storage::{Boundary, JobId, Order, Table, VersionPage, Write};
use serde::{Deserialize, Serialize};

const DIFFERENCES_LISTED: usize = 100;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Replay {
    pub run_id: JobId,
    pub read_revision: Revision,
    pub result: ReplayResult,
    /// Whether the result is `match`.
    pub matches: bool,
    /// How many rows the replay would write.
    pub rows: u64,
    /// The first 100.
    pub differences: Vec<RowDifference>,
    /// The revisions that have purged something since the run.
    pub purges: Vec<Revision>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReplayResult {
    Match,
    Differs,
    /// It differs, and a later purge has deleted rows that it may have read.
    Purged,
}

/// One row that the run and its replay disagree on. A side that has no such row is null.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RowDifference {
    pub table: String,
    pub key: String,
    pub recorded: Option<serde_json::Value>,
    pub replayed: Option<serde_json::Value>,
}

/// Runs the job that published a revision again.
#[boxed(?Send)]
pub async fn replay(latest: &Snapshot, revision: Revision) -> Result<Replay> {
    check_kept(latest, revision.previous()).await?;
    let entry = journal::entry(latest, revision).await?;
    check_kept(latest, read_by(&entry, &latest.at(revision.previous())).await?).await?;
    // Its rows would differ, and that would look like tampering.
    let epoch = KnownEpoch::of(StoredManifest::at(latest, revision).await?.open()?.epoch.as_ref());
    if !epoch.is_some_and(|epoch| epoch.is_current) {
        let release = epoch.map_or("a later release".to_owned(), |epoch| format!("Selvage {}", epoch.release));
        return Err(Error::Conflict(format!("run {} is of another epoch, which {release} replays", entry.run_id)));
    }
    let read = latest.at(entry.revision.previous());
    let stamp = Stamp { run_id: entry.run_id, revision: entry.revision, now: entry.now };
    let changes = dispatch::decide(&read, &stamp, &entry.task, &mut Stitcher::cold(entry.stitcher_enabled)).await?;
    let writes: Vec<Write> = changes.writes.into_iter().map(PendingWrite::into_write).collect::<Result<_>>()?;
    let mut tally = Tally::default();
    writes.iter().for_each(|write| tally.add(write));
    let outputs = tally.finish();

    let mut differences = Vec::new();
    // The journal's digests say what the run wrote. Only the rows themselves say what the store holds now.
    for &table in TABLES.iter().filter(|it| outputs.contains_key(it.name) || entry.outputs.contains_key(it.name)) {
        differences.extend(differing_rows(latest, entry.revision, table, &writes).await?);
    }
    differences.truncate(DIFFERENCES_LISTED);
    let matches = outputs == entry.outputs && differences.is_empty();
    let later = if matches { Vec::new() } else { journal::entries_since(latest, entry.revision).await? };
    let purges: Vec<_> =
        later.iter().filter(|it| matches!(it.outcome, Outcome::Purged(_))).map(|it| it.revision).collect();
    let result = match (matches, purges.is_empty()) {
        (true, _) => ReplayResult::Match,
        (false, true) => ReplayResult::Differs,
        (false, false) => ReplayResult::Purged,
    };
    Ok(Replay {
        run_id: entry.run_id,
        read_revision: read.revision,
        result,
        matches,
        rows: writes.len() as u64,
        differences,
        purges,
    })
}

async fn differing_rows(
    latest: &Snapshot,
    revision: Revision,
    table: &'static Table,
    writes: &[Write],
) -> Result<Vec<RowDifference>> {
    let (boundary, since, order) = (Boundary::Opened, revision.previous(), Order::Ascending);
    let mut page = VersionPage { boundary, since, through: revision, after: None, limit: 5000, order };
    let mut recorded = BTreeMap::new();
    loop {
        let versions = latest.store.versions(&latest.tenant, table, &page).await?;
        let Some(last) = versions.last() else { break };
        page.after = Some((revision, last.key.clone()));
        recorded.extend(versions.into_iter().map(|version| (version.key, version.body)));
    }
    let replayed: BTreeMap<_, _> = (writes.iter())
        .filter_map(|write| match write {
            Write::Put(of, row) if *of == table => Some((&row.key, &row.body)),
            _ => None,
        })
        .collect();

    let parse = |body: Option<&String>| {
        body.map(|body| serde_json::from_str(body)).transpose().map_err(|error| Error::internal("read a row", error))
    };
    let keys: BTreeSet<_> = recorded.keys().chain(replayed.keys().copied()).collect();
    (keys.into_iter().map(|key| (key, recorded.get(key), replayed.get(key).copied())))
        .filter(|(_, recorded, replayed)| recorded != replayed)
        .take(DIFFERENCES_LISTED)
        .map(|(key, recorded, replayed)| {
            Ok(RowDifference {
                table: table.name.to_owned(),
                key: key.clone(),
                recorded: parse(recorded)?,
                replayed: parse(replayed)?,
            })
        })
        .collect()
}
