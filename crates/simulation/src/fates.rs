//! What a change on paper makes of the stored findings.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::Time;
use selvage_findings::{Change, FindingType, without_regrouping};
use selvage_revisions::error::Result;
use selvage_revisions::stamp::Stamp;
use selvage_rows::findings::FindingRow;
use selvage_rows::paths::moment;
use selvage_rows::stored::Snapshot;

/// The findings that would close, as they are, and those that would survive or open, as they would be.
pub(crate) async fn finding_fates(
    snapshot: &Snapshot,
    changes: Vec<Change>,
    now: Time,
) -> Result<[Vec<FindingRow>; 3]> {
    let stored: Vec<FindingRow> = snapshot.get_many(changes.iter().map(|change| change.id).collect_vec()).await?;
    let stored: BTreeMap<_, _> = stored.into_iter().filter(FindingRow::stands).map(|row| (row.id, row)).collect();
    let moment = moment(&Stamp::on_paper(snapshot, now), None);

    let [mut closed, mut surviving, mut opened] = [const { Vec::new() }; 3];
    for Change { id, before, after } in without_regrouping(changes) {
        let (fate, mut observation) = match (before, after) {
            (Some(_), Some(after)) => (&mut surviving, after),
            (None, Some(after)) => (&mut opened, after),
            (Some(before), None) => (&mut closed, before),
            (None, None) => continue,
        };
        // The graph says only that an entity could be dormant. Whether it is, and since when, is in the store.
        if observation.finding_type() == FindingType::DormantAuthority {
            let Some(row) = stored.get(&id) else { continue };
            Arc::make_mut(&mut observation).detail = row.observation.detail.clone();
        }
        fate.push(FindingRow::observed(stored.get(&id), (id, observation), moment.clone()));
    }
    Ok([closed, surviving, opened])
}
