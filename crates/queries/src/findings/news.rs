//! What one job did to findings, by risk.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools as _;
use selvage_findings::FindingId;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::findings::FindingStatus::{Accepted, Open, Resolved};
use selvage_rows::findings::{FindingRow, FindingStatus, with_parts};
use selvage_rows::risk_news::RiskNews;
use selvage_rows::stored::Snapshot;
use selvage_storage::Boundary;

use crate::findings::risks::{Risk, describe, ranked, with_status};

#[derive(Clone, Copy)]
enum Turn {
    Opened,
    Reopened,
    Resolved,
}

/// About the job that published the snapshot's revision. The worst of the risks that it opened something in come first.
#[boxed]
pub async fn news(after: &Snapshot) -> Result<Vec<(Risk, RiskNews)>> {
    let (opening, closing) = turns(after).await?;
    if opening.is_empty() && closing.is_empty() {
        return Ok(Vec::new());
    }
    let (before, open) = (after.at(after.revision.previous()), with_status(after, Open).await?);
    // A finding that has gone belongs to the risk that it was in.
    let mut stood = Vec::new();
    for status in [Open, Accepted].into_iter().filter(|_| !closing.is_empty()) {
        stood.extend(with_status(&before, status).await?);
    }
    let remaining: HashSet<_> =
        open.iter().flat_map(|row| [*row.id.as_bytes(), *row.observation.risk_id().as_bytes()]).collect();

    let (mut all, mut places) = (Vec::<(Risk, RiskNews)>::new(), HashMap::new());
    for (snapshot, rows, turns) in [(after, &open, opening), (&before, &stood, closing)] {
        let (mut risks, _) = ranked(rows);
        risks.retain(|(_, risk)| risk.findings.iter().any(|(id, _)| turns.contains_key(id)));
        for risk in describe(snapshot, &risks).await? {
            let mut news = RiskNews::new(Some(risk.id), risk.severity, risk.exposure, after.revision);
            for &(id, turn) in risk.finding_ids.iter().filter_map(|id| turns.get(id)).flatten() {
                match turn {
                    Turn::Opened => news.opened.add(id),
                    Turn::Reopened => news.reopened.add(id),
                    Turn::Resolved => news.resolved.add(id),
                }
            }
            news.is_closed = !remaining.contains(risk.id.as_bytes())
                && !risk.finding_ids.iter().any(|id| remaining.contains(id.as_bytes()));
            match *places.entry(risk.id).or_insert(all.len()) {
                place if place < all.len() => all[place].1.absorb(&news),
                _ => all.push((risk, news)),
            }
        }
    }
    Ok(all)
}

/// By the row that tells of each finding: itself, or its bundle.
type Turns = HashMap<FindingId, Vec<(FindingId, Turn)>>;

/// Those that opened, and those that were resolved. Moving into a bundle or out of one is neither.
async fn turns(snapshot: &Snapshot) -> Result<(Turns, Turns)> {
    let (before, after) = (facts(snapshot, Boundary::Closed).await?, facts(snapshot, Boundary::Opened).await?);
    let (mut opening, mut closing) = (Turns::new(), Turns::new());
    for (&id, &(row, _)) in after.iter().filter(|(_, (_, status))| *status == Open) {
        match before.get(&id) {
            Some((_, Open)) => {}
            Some(_) => opening.entry(row).or_default().push((id, Turn::Reopened)),
            None => opening.entry(row).or_default().push((id, Turn::Opened)),
        }
    }
    for (&id, &(row, _)) in before.iter().filter(|(_, (_, status))| *status != Resolved) {
        if after.get(&id).is_none_or(|(_, status)| *status == Resolved) {
            closing.entry(row).or_default().push((id, Turn::Resolved));
        }
    }
    Ok((opening, closing))
}

/// Each finding in the rows that the revision wrote or replaced, with its row and its status.
async fn facts(snapshot: &Snapshot, boundary: Boundary) -> Result<BTreeMap<FindingId, (FindingId, FindingStatus)>> {
    let previous = snapshot.revision.previous();
    let versions = snapshot.changed_since::<FindingRow>(boundary, previous).await?;
    let then = if boundary == Boundary::Closed { &snapshot.at(previous) } else { snapshot };
    let rows = with_parts(then, versions.into_iter().map(|version| version.row).collect()).await?;
    let mut facts = BTreeMap::new();
    // A finding can be in a resolved row and in one that stands, which then has the last word.
    for row in rows.iter().sorted_by_key(|row| row.stands()) {
        facts.extend(row.observation.list_id().is_none().then_some((row.id, (row.id, row.status))));
        facts.extend(row.parts(|_, _| true).iter().map(|part| (part.id, (row.id, part.status))));
    }
    Ok(facts)
}
