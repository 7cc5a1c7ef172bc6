//! Undoing a sync. Nothing is deleted: what the sync made is marked as removed.

use schemars::JsonSchema;
use selvage_domain::{Claim, Edge, Removal, SyncId, Time};
use serde::{Deserialize, Serialize};

use crate::Permitted;

/// Restores what the sync removed and clears the absences that it began. For rows with a `before`, it also undoes
/// the sync's creations and changed values.
pub fn rollback(sync_id: &SyncId, claims: Vec<Undo<Claim>>, edges: Vec<Undo<Edge>>, now: Time) -> Rollback {
    let undone = Removal { sync_id: sync_id.clone(), at: now, undone: true };
    let (claims, claim_counts) = undo_all(claims, &undone);
    let (edges, edge_counts) = undo_all(edges, &undone);
    Rollback {
        permitted: Permitted { claims, edges, changes_values: true, new_edges: edge_counts.restored },
        claims: claim_counts,
        edges: edge_counts,
    }
}

/// A row that the sync wrote or removed.
#[derive(Debug)]
pub enum Undo<T> {
    /// The connector has sent another scan since, or the sync removed the row only later, by its grace period.
    RemovalOnly { current: T },
    /// The sync is still its connector's latest. `before` is the row as it was, if there was one.
    Whole { current: T, before: Option<T> },
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Rollback {
    pub permitted: Permitted,
    pub claims: RollbackCounts,
    pub edges: RollbackCounts,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RollbackCounts {
    /// Removed by the sync, and now active again.
    pub restored: u64,
    /// Changed or marked stale by the sync, and now as they were.
    pub reverted: u64,
    /// Made by the sync, and now removed.
    pub withdrawn: u64,
    /// Written by the sync, and left as they are because something later has spoken for them.
    pub skipped: u64,
}

trait Undoable: Clone + PartialEq {
    fn removal(&self) -> Option<&Removal>;
    fn with_removal(self, removal: Option<Removal>) -> Self;
    /// The sync that began its absence, if it is stale.
    fn absent_from(&self) -> Option<&SyncId>;
    fn present(self) -> Self;
}

fn undo_all<T: Undoable>(rows: Vec<Undo<T>>, undone: &Removal) -> (Vec<T>, RollbackCounts) {
    let mut counts = RollbackCounts::default();
    let rows = rows.into_iter().filter_map(|row| undo(row, undone, &mut counts)).collect();
    (rows, counts)
}

fn undo<T: Undoable>(row: Undo<T>, undone: &Removal, counts: &mut RollbackCounts) -> Option<T> {
    let (Undo::RemovalOnly { current } | Undo::Whole { current, .. }) = &row;
    let removed_by_it = current.removal().is_some_and(|removal| removal.sync_id == undone.sync_id && !removal.undone);
    let is_live = current.removal().is_none();
    let marked_by_it = is_live && current.absent_from() == Some(&undone.sync_id);

    let (counter, undone_row) = match row {
        Undo::RemovalOnly { current } if removed_by_it => (&mut counts.restored, Some(current.present())),
        Undo::RemovalOnly { current } if marked_by_it => (&mut counts.reverted, Some(current.present())),
        Undo::Whole { before: Some(before), .. } if removed_by_it && before.removal().is_none() => {
            (&mut counts.restored, Some(before.present()))
        }
        Undo::Whole { current, before: Some(before) } if is_live && before.removal().is_none() => {
            if before == current {
                return None;
            }
            (&mut counts.reverted, Some(before))
        }
        Undo::Whole { current, before } if is_live => {
            (&mut counts.withdrawn, Some(before.unwrap_or_else(|| current.with_removal(Some(undone.clone())))))
        }
        Undo::RemovalOnly { .. } | Undo::Whole { .. } => (&mut counts.skipped, None),
    };
    *counter += 1;
    undone_row
}

impl Undoable for Claim {
    fn removal(&self) -> Option<&Removal> {
        self.removal.as_ref()
    }

    fn with_removal(self, removal: Option<Removal>) -> Self {
        Self { removal, ..self }
    }

    fn absent_from(&self) -> Option<&SyncId> {
        self.absence.as_ref().map(|absence| &absence.sync_id)
    }

    fn present(self) -> Self {
        Self { absence: None, removal: None, ..self }
    }
}

impl Undoable for Edge {
    fn removal(&self) -> Option<&Removal> {
        self.removal.as_ref()
    }

    fn with_removal(self, removal: Option<Removal>) -> Self {
        Self { removal, ..self }
    }

    fn absent_from(&self) -> Option<&SyncId> {
        None
    }

    fn present(self) -> Self {
        self.with_removal(None)
    }
}
