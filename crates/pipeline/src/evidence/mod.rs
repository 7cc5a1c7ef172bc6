//! Execution evidence: signs that an entity was really used. Rows are only ever added, and rollups follow from them.

mod proof;
mod queries;
mod record;
pub(crate) mod rows;

use selvage_domain::EntityId;

pub(crate) use proof::Proofs;
pub use proof::{PathUsage, Proof};
pub use queries::{DeadLetterQuery, EvidenceDocument, EvidenceQuery, UsageDocument};
pub(crate) use record::record;
pub use rows::{DeadLetter, DeadLetterReason, EvidenceId, EvidenceType, ExecutionEvidence, Usage};

use crate::Result;
use crate::changes::Changes;
use crate::snapshot::Snapshot;
use crate::tables::Stored;

/// A purged entity's evidence goes with it.
pub(crate) async fn close_rows_about(snapshot: &Snapshot, ids: &[EntityId], changes: &mut Changes) -> Result<()> {
    close(snapshot.by_prefix::<ExecutionEvidence>(ids).await?, changes);
    close(snapshot.by_prefix::<Usage>(ids).await?, changes);
    close(snapshot.by_index::<DeadLetter>("entity", ids).await?, changes);
    Ok(())
}

fn close<T: Stored>(rows: Vec<T>, changes: &mut Changes) {
    rows.iter().for_each(|row| changes.close::<T>(row.key()));
}
