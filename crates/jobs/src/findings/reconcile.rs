//! From what the assessor observed to the rows that a stitch run writes.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use selvage_findings::FindingId;
use selvage_revisions::error::Result;
use selvage_rows::deadlines::Matter;
use selvage_rows::findings::{FindingCounts, FindingRow};
use selvage_rows::part_lists;
use selvage_rows::paths::HELD;
use selvage_storage::Select;

use crate::causes::Extent;
use crate::changes::Changes;
use crate::findings::bundles::Regrouping;
use crate::findings::held_scans::HeldScans;
use crate::findings::holds::Holds;
use crate::findings::ledger::Ledger;
use crate::findings::run::{Assessment, Run, Sightings, is_watched};
use crate::findings::{deadlines, dormancy};

/// The rows are the same whether the assessment came from a warm engine or a new one: a finding that is observed as
/// the store has it is left alone.
pub(crate) async fn reconcile(
    run: &Run<'_>,
    assessment: Assessment,
    extent: Extent,
    changes: &mut Changes,
) -> Result<FindingCounts> {
    let passed = deadlines::passed(run.snapshot, run.stamp.now).await?;
    let (watched, observed): (Vec<_>, Vec<_>) = assessment
        .changes
        .into_iter()
        .partition(|change| change.before.iter().chain(&change.after).any(|it| is_watched(it)));
    let mut sightings = dormancy::watch(run, (watched, extent), &passed, changes).await?;
    sightings.extend(observed.into_iter().map(|change| (change.id, change.after)));

    let mut stored = stored_rows(run, &mut sightings, extent).await?;
    let regrouping = Regrouping::plan(run.snapshot, &mut sightings, &mut stored, changes).await?;
    let is_lost = |(id, seen): (_, &Option<_>)| seen.is_none() && stored.get(id).is_some_and(FindingRow::stands);
    let holds =
        if sightings.iter().any(is_lost) { Holds::load(run.snapshot, run.paths).await? } else { Holds::default() };

    let is_replaced = |id| regrouping.replaced.binary_search_by_key(&id, |row| row.id).is_ok();
    let expired = passed.iter().filter(|it| it.matter == Matter::Acceptance);
    let expired = expired.filter(|it| !sightings.contains_key(&it.id) && !is_replaced(it.id));
    let expired: Vec<FindingRow> = run.snapshot.get_many(expired.map(|deadline| deadline.id).collect_vec()).await?;
    let held_scans = HeldScans::load(run, stored.values()).await?;
    let mut ledger = Ledger::open(run.snapshot, changes).await?;
    regrouping.replaced.iter().for_each(|row| ledger.close(row));
    expired.iter().for_each(|row| ledger.write(Some(row), row.clone().reviewed(run.stamp.now)));
    for (id, seen) in sightings {
        let before = stored.remove(&id);
        // A finding that waits for a path's removal is let go with that path.
        let waits_for_path =
            |row: &FindingRow| seen.is_none() && row.held_scan.is_none() && (row.held || holds.keep(&row.observation));
        let held_change =
            before.as_ref().filter(|row| !waits_for_path(row)).and_then(|row| held_scans.hold(row, seen.as_ref()));
        match (before, seen) {
            (Some(row), _) if held_change.is_some() => {
                let held = row.unobserved(true, run.moment(&row.observation, false));
                ledger.write(Some(&row), FindingRow { held_scan: held_change.map(Box::new), ..held });
            }
            (before, Some(seen)) => {
                let moment = run.moment(&seen, true);
                let after =
                    regrouping.carry(before.as_ref(), FindingRow::observed(before.as_ref(), (id, seen), moment));
                ledger.write(before.as_ref(), after.reviewed(run.stamp.now));
            }
            (Some(row), None) if row.stands() => {
                let after = row.unobserved(holds.keep(&row.observation), run.moment(&row.observation, false));
                ledger.write(Some(&row), after);
            }
            _ => {}
        }
    }
    let posture = &mut ledger.posture;
    (posture.entities, posture.paths) = (run.live_entities, run.paths.counts.live_after);
    posture.sensitive_paths = assessment.sensitive_paths.unwrap_or(posture.sensitive_paths);
    Ok(ledger.finish(run.stamp))
}

/// Reads the rows of the sightings, and adds to the sightings the stored findings that are not observed.
async fn stored_rows(
    run: &Run<'_>,
    sightings: &mut Sightings,
    extent: Extent,
) -> Result<BTreeMap<FindingId, FindingRow>> {
    let mut rows: Vec<FindingRow> = match extent {
        Extent::Whole => run.snapshot.all(Select::All).await?,
        Extent::Changed => run.snapshot.get_many(sightings.keys()).await?,
    };
    if extent == Extent::Changed {
        rows.extend(run.snapshot.by_index("held", [HELD]).await?);
    }
    let waiting = rows.iter_mut().filter_map(|row| row.held_scan.as_mut()?.observation.as_mut());
    part_lists::fill(run.snapshot, waiting.collect()).await?;
    // A dormant finding that has no sighting is one whose watch was not disturbed.
    for row in rows.iter().filter(|row| row.held || (row.stands() && !is_watched(&row.observation))) {
        // What a warm engine or a watch does not mention is as it was last observed.
        let is_unchanged = extent == Extent::Changed || is_watched(&row.observation);
        let last = row.held_scan.as_ref().filter(|_| is_unchanged).and_then(|held| held.observation.clone());
        sightings.entry(row.id).or_insert(last);
    }
    Ok(rows.into_iter().map(|row| (row.id, row)).collect())
}
