//! Keeps a held scan from ending a finding or making it milder, as by lowering a resource's sensitivity or naming an
//! owner. Its values apply at once, but nobody has vouched for them.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::SyncId;
use selvage_findings::Observation;
use selvage_revisions::error::Result;
use selvage_rows::findings::{FindingRow, HeldChange};
use selvage_rows::stored::{Snapshot, Stored as _};
use selvage_rows::syncs::{self, SyncRow};
use selvage_storage::{Page, Select};

use crate::findings::bundles::lost_targets;
use crate::findings::run::Run;

pub(crate) struct HeldScans<'a> {
    run: &'a Run<'a>,
    /// Of the scans that findings already wait for, those that still have nobody's word.
    unvouched: BTreeSet<SyncId>,
}

impl<'a> HeldScans<'a> {
    pub(crate) async fn load(run: &'a Run<'a>, rows: impl Iterator<Item = &FindingRow>) -> Result<Self> {
        let waited_for = rows.filter_map(|row| Some(&row.held_scan.as_ref()?.sync_id));
        let mut unvouched = BTreeSet::new();
        for sync in syncs::find_many(run.snapshot, waited_for).await? {
            if sync.is_untrusted() && !is_confirmed(run.snapshot, &sync).await? {
                unvouched.insert(sync.sync_id);
            }
        }
        Ok(Self { run, unvouched })
    }

    /// The change that must wait, if `seen` is milder than the finding and a held scan may be why.
    pub(crate) fn hold(&self, row: &FindingRow, seen: Option<&Arc<Observation>>) -> Option<HeldChange> {
        let (observation, causes) = (&row.observation, self.run.causes);
        let edges = observation.witness.iter().flat_map(|witness| witness.entity_ids().tuple_windows());
        let lost = lost_targets(observation, seen.map(Arc::as_ref));
        let is_milder = !lost.is_empty() || seen.is_none_or(|seen| seen.severity < observation.severity);
        if self.run.force || !row.stands() || !is_milder || causes.removed_any(observation.entity_ids(), edges) {
            return None;
        }
        let newly = observation.entity_ids().chain(lost).find_map(|id| causes.touched_by_held_scan.get(&id));
        let still = row.held_scan.as_ref().map(|held| &held.sync_id).filter(|id| self.unvouched.contains(id));
        Some(HeldChange { sync_id: newly.or(still)?.clone(), observation: seen.cloned() })
    }
}

/// Whether its connector has since sent a trusted scan of the same ground.
async fn is_confirmed(snapshot: &Snapshot, held: &SyncRow) -> Result<bool> {
    let own = Select::Index("connector", vec![held.connector_id.to_string()]);
    let mut page = Page { after: Some(held.key()), ..Page::first(100) };
    while page.after.is_some() {
        let later: Vec<SyncRow> = snapshot.read(&own, &page).await?;
        if later.iter().any(|it| !it.superseded && !it.is_untrusted() && it.scan_scope.includes(&held.scan_scope)) {
            return Ok(true);
        }
        page.after = later.last().map(SyncRow::key);
    }
    Ok(false)
}
