//! Correlations and audit entries hold match keys, such as a person's email, so they go with a purged entity.

use std::collections::BTreeSet;

use selvage_domain::EntityId;

use super::StitchAuditEntry;
use super::filing::{FIRST, Filed, SECOND};
use super::rows::{CorrelationRow, correlations_of};
use crate::Result;
use crate::changes::Changes;
use crate::snapshot::Snapshot;
use crate::tables::Stored;

pub(crate) async fn close_rows_about(snapshot: &Snapshot, ids: &[EntityId], changes: &mut Changes) -> Result<()> {
    for row in correlations_of(snapshot, ids.to_vec()).await? {
        changes.close::<CorrelationRow>(row.key());
    }
    let mut audit: Vec<Filed<StitchAuditEntry>> = snapshot.by_index(FIRST, ids).await?;
    audit.extend(snapshot.by_index(SECOND, ids).await?);
    let keys: BTreeSet<_> = audit.into_iter().flat_map(|row| Filed::copies(row.entry)).map(|row| row.key()).collect();
    keys.into_iter().for_each(|key| changes.close::<Filed<StitchAuditEntry>>(key));
    Ok(())
}
