//! Accepting a finding until a date, and taking that back.

use selvage_domain::Time;
use selvage_findings::FindingId;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::stamp::Stamp;
use selvage_rows::actor::Action;
use selvage_rows::findings::{FindingRow, find, with_parts};
use selvage_rows::stored::Snapshot;

use crate::changes::Changes;
use crate::findings::ledger::Ledger;

pub(crate) async fn run(
    snapshot: &Snapshot,
    stamp: &Stamp,
    id: FindingId,
    until: Option<Time>,
    action: &Action,
) -> Result<Changes> {
    let finding = standing(snapshot, &id.to_string()).await?;
    let acceptance = until.map(|until| finding.acceptance_by(action, stamp.now, until));
    let stored = with_parts(snapshot, snapshot.get_many([finding.part_of.unwrap_or(id)]).await?).await?;
    let mut changes = Changes::default();
    let mut ledger = Ledger::open(snapshot, &mut changes).await?;
    stored.iter().for_each(|row| ledger.write(Some(row), row.accepting(id, acceptance.clone(), stamp.now)));
    ledger.finish(stamp);
    Ok(changes)
}

#[boxed]
pub async fn standing(snapshot: &Snapshot, id: &str) -> Result<FindingRow> {
    let row = find(snapshot, id).await?;
    if row.stands() { Ok(row) } else { Err(Error::Conflict(format!("finding {} is already resolved", row.id))) }
}
