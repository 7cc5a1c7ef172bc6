//! Accepting findings until a date, and taking that back.

use std::collections::BTreeSet;

use selvage_domain::Time;
use selvage_findings::FindingId;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::stamp::Stamp;
use selvage_rows::actor::Action;
use selvage_rows::findings::{FindingRow, bundles, find};
use selvage_rows::stored::Snapshot;

use crate::changes::Changes;
use crate::findings::ledger::Ledger;

/// Each id is a finding's, a bundle's or a part's. One that has been resolved since it was picked is passed over.
pub(crate) async fn run(
    snapshot: &Snapshot,
    stamp: &Stamp,
    ids: &[FindingId],
    until: Option<Time>,
    action: &Action,
) -> Result<Changes> {
    let decision = |finding: &FindingRow| until.map(|until| finding.acceptance_by(action, stamp.now, until));
    let mut whole: Vec<FindingRow> = snapshot.get_many(ids).await?;
    whole.retain(FindingRow::stands);
    let mut parts = BTreeSet::from_iter(ids);
    whole.iter().for_each(|row| _ = parts.remove(&row.id));
    let mut decided: Vec<_> = whole.iter().map(|row| (row, row.accepting(decision(row), stamp.now))).collect();

    let bundles = if parts.is_empty() { Vec::new() } else { bundles(snapshot).await? };
    for bundle in bundles.iter().filter(|bundle| bundle.stands() && !ids.contains(&bundle.id)) {
        let picked = bundle.parts(|id, _| parts.contains(&id));
        let decisions = picked.iter().map(|part| (part.id, decision(part)));
        decided.extend((!picked.is_empty()).then(|| (bundle, bundle.accepting_parts(decisions, stamp.now))));
    }
    if decided.is_empty() {
        return Err(Error::Conflict("what was picked is already resolved".to_owned()));
    }
    let mut changes = Changes::default();
    let mut ledger = Ledger::open(snapshot, &mut changes).await?;
    decided.into_iter().for_each(|(before, after)| ledger.write(Some(before), after));
    ledger.finish(stamp);
    Ok(changes)
}

#[boxed]
pub async fn standing(snapshot: &Snapshot, id: &str) -> Result<FindingRow> {
    let row = find(snapshot, id).await?;
    if row.stands() { Ok(row) } else { Err(Error::Conflict(format!("finding {} is already resolved", row.id))) }
}
