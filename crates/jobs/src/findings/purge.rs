//! What a purge takes from findings.

use std::collections::BTreeMap;

use selvage_domain::EntityId;
use selvage_revisions::error::Result;
use selvage_revisions::stamp::Stamp;
use selvage_rows::findings::FindingRow;
use selvage_rows::stored::Snapshot;

use crate::changes::Changes;
use crate::findings::ledger::Ledger;
use crate::findings::{bundles, dormancy};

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
    bundles::close_lists_naming(snapshot, ids, changes).await?;
    dormancy::close_watches(snapshot, ids, changes).await
}
