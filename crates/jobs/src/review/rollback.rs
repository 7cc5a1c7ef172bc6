//! Gathers the rows that a rollback decides on.

use std::collections::{BTreeMap, HashMap};

use selvage_circuit_breaker::{Undo, rollback};
use selvage_domain::{Claim, Edge};
use selvage_revisions::error::{Error, Result};
use selvage_revisions::stamp::Stamp;
use selvage_rows::checkpoint;
use selvage_rows::connector::Connector;
use selvage_rows::stored::{Snapshot, Stored};
use selvage_rows::syncs::{DecisionKind, ReviewState, SyncRow};
use selvage_rows::task::ActionReport;
use selvage_storage::Boundary;

use crate::review::ruling::Ruling;

pub(crate) async fn roll_back(
    snapshot: &Snapshot,
    stamp: &Stamp,
    mut sync: SyncRow,
    mut connector: Connector,
) -> Result<Ruling> {
    if sync.revision <= Some(checkpoint::horizon(snapshot).await?) {
        let sync_id = &sync.sync_id;
        return Err(Error::Conflict(format!("what sync `{sync_id}` changed was pruned, so it cannot be rolled back")));
    }
    let is_repeat = sync.was(DecisionKind::Rollback);
    let undo_whole = !is_repeat && connector.latest.sync_id == sync.sync_id;
    let mut stale: Vec<Claim> = snapshot.by_index("absent", [&sync.connector_id]).await?;
    stale.retain(|claim| claim.absence.as_ref().is_some_and(|absence| absence.sync_id == sync.sync_id));
    let claims = rows(snapshot, &sync, stale, undo_whole).await?;
    let edges = rows::<Edge>(snapshot, &sync, Vec::new(), undo_whole).await?;

    let undone = rollback(&sync.sync_id, claims, edges, stamp.now);
    let mut report = ActionReport::default();
    (report.claims, report.edges) = (Some(undone.claims), Some(undone.edges));
    let mut ruling = Ruling { permitted: undone.permitted, report, ..Ruling::default() };
    if !is_repeat {
        if sync.is_waiting_for_review() || (undo_whole && sync.is_untrusted()) {
            sync.end_review(ReviewState::Rejected);
        }
        connector.end_review(&sync.sync_id);
        connector.history.forget(&sync.sync_id);
        ruling.changes.put(connector);
        ruling.sync = Some(sync);
    }
    Ok(ruling)
}

/// The rows that the sync wrote, those removed in its name later, and `marked`.
async fn rows<T: Stored>(
    snapshot: &Snapshot,
    sync: &SyncRow,
    marked: Vec<T>,
    undo_whole: bool,
) -> Result<Vec<Undo<T>>> {
    let mut before: HashMap<String, Option<T>> = HashMap::new();
    // From the last revision back, so that a row written twice ends with its earliest `before`.
    // A first rollback has already spoken for every row that the sync wrote.
    for revision in sync.applied_revisions().into_iter().rev().filter(|_| !sync.was(DecisionKind::Rollback)) {
        let written = snapshot.at(revision).changed_since::<T>(Boundary::Opened, revision.previous()).await?;
        let keys: Vec<_> = written.iter().map(|version| version.row.key()).collect();
        let earlier: Vec<T> = snapshot.at(revision.previous()).get_many(&keys).await?;
        before.extend(keys.into_iter().map(|key| (key, None)));
        before.extend(earlier.into_iter().map(|row| (row.key(), Some(row))));
    }

    let written = snapshot.get_many(before.keys()).await?;
    let removed = snapshot.by_index("removed_by", [&sync.sync_id]).await?;
    let current: BTreeMap<String, T> =
        written.into_iter().chain(removed).chain(marked).map(|row| (row.key(), row)).collect();
    let undo = |(key, current)| match before.remove(&key).filter(|_| undo_whole) {
        Some(before) => Undo::Whole { current, before },
        None => Undo::RemovalOnly { current },
    };
    Ok(current.into_iter().map(undo).collect())
}
