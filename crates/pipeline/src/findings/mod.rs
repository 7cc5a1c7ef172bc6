//! Findings: how they are stored, what a stitch run writes, and the questions that they answer.

pub(crate) mod accept;
pub(crate) mod deadlines;
mod documents;
pub(crate) mod dormancy;
mod holds;
mod ledger;
mod markdown;
mod pack;
mod posture;
mod queries;
mod reconcile;
pub(crate) mod rows;
pub(crate) mod settings;

use std::collections::BTreeMap;

use selvage_domain::EntityId;

pub use accept::AcceptRequest;
pub(crate) use documents::describe;
pub use documents::{Acceptance, Finding, FindingQuery, FindingStatus, FindingStatusFilter};
pub use ledger::FindingCounts;
pub use pack::{EvidencePack, PackContent, PackRecord};
pub use posture::{FindingTally, Posture, PostureQuery};
pub(crate) use reconcile::{Assessment, Run, reconcile};
pub use settings::TenantFindingSettings;

use self::ledger::Ledger;
use self::rows::FindingRow;
use crate::Result;
use crate::changes::Changes;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;

/// The findings of a purged entity go with it, and so do those whose target it is.
pub(crate) async fn close_rows_about(
    snapshot: &Snapshot,
    stamp: &Stamp,
    ids: &[EntityId],
    changes: &mut Changes,
) -> Result<()> {
    let mut rows: Vec<FindingRow> = snapshot.by_index("entity", ids).await?;
    rows.extend(snapshot.by_index("target", ids).await?);
    let rows: BTreeMap<_, _> = rows.into_iter().map(|row| (row.id, row)).collect();

    let mut ledger = Ledger::open(snapshot, changes).await?;
    rows.values().for_each(|row| ledger.close(row));
    ledger.finish(stamp);
    dormancy::close_watches(snapshot, ids, changes).await
}
