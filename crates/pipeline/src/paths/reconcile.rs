//! From what the materializer derived to the rows that a stitch run writes.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::chain;

use selvage_circuit_breaker::{Reason, SafetySettings, path_breaker};
use selvage_domain::SyncId;
use selvage_path_materializer::{Ending, Moment, PathChanges};

use super::counts::{PathCounts, released_paths};
use super::rows::{Footing, GrantRow, HELD, Half, HalfRow, RouteRow};
use super::transition::{Transition, transitions};
use crate::Result;
use crate::changes::Changes;
use crate::snapshot::Snapshot;
use crate::stitch::causes::{Cause, Causes};
use crate::stitch::stamp::{Extent, Stamp};

/// The path breaker, as it applies to one run.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PathPolicy<'a> {
    pub(crate) settings: &'a SafetySettings,
    /// The run covers only operators' actions and scans that only created.
    pub(crate) exempt: bool,
    /// Nothing is held, and all that was held is released.
    pub(crate) force: bool,
}

#[derive(Debug, Default)]
pub(crate) struct PathPlan {
    /// The rows to write, by key.
    pub(crate) routes: Vec<RouteRow>,
    pub(crate) grants: Vec<GrantRow>,
    pub(crate) counts: PathCounts,
    /// Why the path breaker held the removals.
    pub(crate) tripped: Option<Reason>,
}

/// The plan is the same whether `changes` came from a warm materializer or a new one: it looks only at what is stored
/// and at what is derived now.
pub(crate) async fn reconcile(
    snapshot: &Snapshot,
    stamp: &Stamp,
    changes: &PathChanges,
    extent: Extent,
    causes: &Causes,
    policy: PathPolicy<'_>,
) -> Result<PathPlan> {
    let judge = Judge { stamp, causes, policy };
    let mut routes = transitions(snapshot, &changes.routes, extent, &judge).await?;
    let mut grants = transitions(snapshot, &changes.grants, extent, &judge).await?;
    let has_no_grant = |holder| changes.holders.get(&holder).is_none_or(|size| size.grants == 0);
    routes.iter_mut().filter(|route| has_no_grant(route.holder_id())).for_each(Transition::leave_ending_to_grants);

    let mut counts = PathCounts::of(changes, &routes, &grants);
    let tripped = policy.trips(&counts, causes);
    if tripped.is_some() {
        routes.iter_mut().filter(|route| !has_no_grant(route.holder_id())).for_each(|route| route.hold(causes));
        grants.iter_mut().for_each(|grant| grant.hold(causes));
        counts = PathCounts { breaker_tripped: true, ..PathCounts::of(changes, &routes, &grants) };
    }

    let mut plan = PathPlan { routes: rows(routes), grants: rows(grants), counts, tripped };
    if policy.force || !causes.approved.is_empty() {
        judge.release(snapshot, &mut plan.routes).await?;
        judge.release(snapshot, &mut plan.grants).await?;
        plan.counts.released = released_paths(snapshot, &plan).await?;
    }
    Ok(plan)
}

fn rows<T: Half>(transitions: Vec<Transition<T>>) -> Vec<HalfRow<T>> {
    transitions.into_iter().map(Transition::into_row).collect()
}

impl PathPlan {
    /// The syncs for which a removal is still held once this plan is written.
    pub(crate) async fn syncs_with_held_removals(&self, snapshot: &Snapshot) -> Result<BTreeSet<SyncId>> {
        let mut syncs = held_for(snapshot, &self.routes).await?;
        syncs.extend(held_for(snapshot, &self.grants).await?);
        Ok(syncs)
    }

    pub(crate) fn write_to(self, changes: &mut Changes) -> PathCounts {
        changes.put_all(self.routes);
        changes.put_all(self.grants);
        self.counts
    }
}

async fn held_for<T: Half>(snapshot: &Snapshot, planned: &[HalfRow<T>]) -> Result<BTreeSet<SyncId>> {
    let rewritten: BTreeSet<_> = planned.iter().map(|row| row.value.ends()).collect();
    let stored: Vec<HalfRow<T>> = snapshot.by_index("held", [HELD]).await?;
    let rows = stored.iter().filter(|row| !rewritten.contains(&row.value.ends())).chain(planned);
    Ok(rows.filter_map(|row| row.spans.held()?.moment.sync_id.clone()).collect())
}

impl PathPolicy<'_> {
    /// What is held already, or was approved, is not at stake.
    fn trips(self, counts: &PathCounts, causes: &Causes) -> Option<Reason> {
        let approved = causes.approved.iter().filter_map(|sync_id| counts.by_sync.get(sync_id));
        let at_stake = counts.closed - approved.map(|sync| sync.closed).sum::<u64>();
        path_breaker(at_stake, counts.live_before, self.settings).filter(|_| !(self.exempt || self.force))
    }
}

/// Says which sync opened, changed or ended a half, and whether its ending waits for review.
pub(super) struct Judge<'a> {
    stamp: &'a Stamp,
    causes: &'a Causes,
    policy: PathPolicy<'a>,
}

impl Judge<'_> {
    pub(super) fn opening(&self, Footing { entities, edges, correlations }: Footing) -> Moment {
        self.moment(self.causes.credit(entities, edges, correlations))
    }

    pub(super) fn ending(&self, Footing { entities, edges, correlations }: Footing) -> Ending {
        let cause = self.causes.blame(entities, edges, correlations);
        let moment = self.moment(cause);
        Ending { held: cause.is_some_and(Cause::is_held) && !self.lets_go(moment.sync_id.as_ref()), moment }
    }

    pub(super) fn changing(&self, old: Footing, new: Footing) -> Option<SyncId> {
        let (entities, edges) = (chain(old.entities, new.entities), chain(old.edges, new.edges));
        self.causes.blame(entities, edges, chain(old.correlations, new.correlations))?.sync_id.clone()
    }

    fn moment(&self, cause: Option<&Cause>) -> Moment {
        let Stamp { run_id, revision, now } = *self.stamp;
        let sync_id = cause.and_then(|cause| cause.sync_id.clone());
        Moment { revision, at: now, stitch_run_id: run_id.to_string(), sync_id }
    }

    fn lets_go(&self, sync_id: Option<&SyncId>) -> bool {
        self.policy.force || sync_id.is_some_and(|sync_id| self.causes.approved.contains(sync_id))
    }

    /// Adds the held rows whose removal now goes through. One that is derived again is in `rows` already.
    async fn release<T: Half>(&self, snapshot: &Snapshot, rows: &mut Vec<HalfRow<T>>) -> Result<()> {
        let mut by_key: BTreeMap<_, _> = rows.drain(..).map(|row| (row.value.ends(), row)).collect();
        for mut row in snapshot.by_index::<HalfRow<T>>("held", [HELD]).await? {
            if row.spans.held().is_some_and(|ending| self.lets_go(ending.moment.sync_id.as_ref())) {
                row.spans.release();
                by_key.entry(row.value.ends()).or_insert(row);
            }
        }
        rows.extend(by_key.into_values());
        Ok(())
    }
}
