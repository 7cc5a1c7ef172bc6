//! Decides a prune: its horizon, the checkpoint that signs what stood there, and the rows that tell only of the past.

use std::collections::BTreeSet;

use selvage_attestation::Head;
use selvage_domain::Revision;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::stamp::Stamp;
use selvage_revisions::tally::Tally;
use selvage_rows::catalogue::checkpointed_tables;
use selvage_rows::checkpoint::{self, Checkpoint};
use selvage_rows::findings::FindingRow;
use selvage_rows::journal;
use selvage_rows::manifests::StoredManifest;
use selvage_rows::stored::Snapshot;
use selvage_rows::task::{FollowUp, Outcome};

use crate::changes::Changes;
use crate::prune::ended::Ended;
use crate::prune::horizon::Horizon;

#[boxed]
pub async fn run(snapshot: &Snapshot, stamp: &Stamp, before: Revision, forgets_ended: bool) -> Result<Changes> {
    let horizon = Horizon::up_to(snapshot, before).await?.revision;
    if horizon <= checkpoint::horizon(snapshot).await? {
        return Ok(Changes::refused(format!("there is no history before revision {horizon} left to prune")));
    }
    let (then, mut tally, mut pack_revisions) = (snapshot.at(horizon), Tally::default(), BTreeSet::new());
    for table in checkpointed_tables() {
        let mut rows = then.stored(table);
        while let Some(batch) = rows.next().await? {
            batch.iter().for_each(|row| tally.add_version(table, row.valid_from, &row.key, &row.body));
        }
    }
    let mut note = |row: FindingRow| pack_revisions.extend(row.stands().then(|| row.last_change().revision));
    then.each_row(|version| note(version.row)).await?;
    let checkpoint = Checkpoint {
        revision: stamp.revision,
        made_at: stamp.now,
        horizon: Head { revision: horizon, sha256: StoredManifest::at(snapshot, horizon).await?.sha256 },
        horizon_at: journal::entry(snapshot, horizon).await?.published_at,
        tables: tally.finish(),
        pack_revisions: pack_revisions.into_iter().filter(|&revision| revision < horizon).collect(),
    };

    let mut ended = Ended::new(snapshot, &checkpoint);
    ended.runs().await?;
    if forgets_ended {
        ended.others().await?;
    }
    let mut changes = ended.changes;
    changes.put(checkpoint.clone());
    changes.follow_ups.push(FollowUp::Sweep { prune: stamp.revision });
    Ok(Changes { outcome: Outcome::Pruned(Box::new(checkpoint)), ..changes })
}
