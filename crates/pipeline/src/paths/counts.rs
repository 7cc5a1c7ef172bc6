//! Counts paths from their halves, holder by holder, without listing them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use schemars::JsonSchema;
use selvage_domain::{EntityId, SyncId};
use selvage_path_materializer::{Ending, Overlap, PathChanges, Spans};
use serde::{Deserialize, Serialize};

use super::PathPlan;
use super::delta::{Delta, HolderDeltas};
use super::rows::Half;
use super::transition::{Transition, Turn};
use crate::Result;
use crate::snapshot::Snapshot;

/// What one stitch run did to the tenant's paths.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PathCounts {
    /// Active or stale. A path whose removal is held is not counted.
    pub live_before: u64,
    pub live_after: u64,
    pub opened: u64,
    pub closed: u64,
    /// They can no longer be derived, and wait for review.
    pub held: u64,
    /// Held by an earlier run, and removed by this one.
    pub released: u64,
    /// Whether the path breaker held them, and not only a held scan.
    pub breaker_tripped: bool,
    /// The part of `opened`, `closed` and `held` that each sync caused.
    pub by_sync: BTreeMap<SyncId, SyncPathCounts>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SyncPathCounts {
    pub opened: u64,
    pub closed: u64,
    pub held: u64,
}

/// One holder's routes, or its grants, grouped by what became of them.
#[derive(Default)]
struct Turns<'a> {
    opened: HashMap<Option<&'a SyncId>, u64>,
    ended: HashMap<&'a Ending, u64>,
}

impl PathCounts {
    pub(super) fn of<R: Half, G: Half>(
        changes: &PathChanges,
        routes: &[Transition<R>],
        grants: &[Transition<G>],
    ) -> Self {
        let mut holders: HashMap<EntityId, [Turns<'_>; 2]> = HashMap::new();
        routes.iter().for_each(|route| holders.entry(route.holder_id()).or_default()[0].add(&route.turn));
        // Most holders are people and roles that no workload gets to.
        let has_routes = |holder: &EntityId| changes.holders.get(holder).is_some_and(|size| size.routes > 0);
        for grant in grants {
            if has_routes(&grant.holder_id()) || holders.contains_key(&grant.holder_id()) {
                holders.entry(grant.holder_id()).or_default()[1].add(&grant.turn);
            }
        }

        let mut counts = Self { live_after: changes.live_paths, ..Self::default() };
        for (holder, [routes, grants]) in &holders {
            let size = changes.holders.get(holder).copied().unwrap_or_default();
            let (kept_routes, kept_grants) = (routes.kept_of(size.routes), grants.kept_of(size.grants));
            routes.opened.iter().for_each(|(sync_id, count)| counts.open(*sync_id, count * kept_grants));
            grants.opened.iter().for_each(|(sync_id, count)| counts.open(*sync_id, count * size.routes));
            routes.ended.iter().for_each(|(ending, count)| counts.end(ending, count * kept_grants));
            grants.ended.iter().for_each(|(ending, count)| counts.end(ending, count * kept_routes));
            for ((route, routes), (grant, grants)) in routes.ended.iter().cartesian_product(&grants.ended) {
                counts.end(Ending::deciding(route, grant), routes * grants);
            }
        }
        counts.live_before = (counts.live_after + counts.closed + counts.held).saturating_sub(counts.opened);
        counts
    }

    fn open(&mut self, sync_id: Option<&SyncId>, paths: u64) {
        self.opened += paths;
        if let Some(sync_id) = sync_id.filter(|_| paths > 0) {
            self.by_sync.entry(sync_id.clone()).or_default().opened += paths;
        }
    }

    fn end(&mut self, ending: &Ending, paths: u64) {
        *(if ending.held { &mut self.held } else { &mut self.closed }) += paths;
        if let Some(sync_id) = ending.moment.sync_id.as_ref().filter(|_| paths > 0) {
            let sync = self.by_sync.entry(sync_id.clone()).or_default();
            *(if ending.held { &mut sync.held } else { &mut sync.closed }) += paths;
        }
    }
}

impl<'a> Turns<'a> {
    fn add(&mut self, turn: &'a Turn) {
        match turn {
            Turn::Opened(sync_id) => *self.opened.entry(sync_id.as_ref()).or_default() += 1,
            Turn::Ended(ending) => *self.ended.entry(ending).or_default() += 1,
            Turn::Changed => {}
        }
    }

    fn kept_of(&self, live: u64) -> u64 {
        live.saturating_sub(self.opened.values().sum())
    }
}

/// How many paths the plan takes from held to removed.
pub(super) async fn released_paths(snapshot: &Snapshot, plan: &PathPlan) -> Result<u64> {
    let is_old = |spans: &Spans| {
        spans.latest().and_then(|span| span.ending).is_some_and(|ending| ending.moment.revision <= snapshot.revision)
    };
    let routes = plan.routes.iter().filter(|row| is_old(&row.spans)).map(|row| row.value.holder_id);
    let grants = plan.grants.iter().filter(|row| is_old(&row.spans)).map(|row| row.value.holder_id);
    let holders: BTreeSet<_> = routes.chain(grants).collect();
    let routes = plan.routes.iter().filter(|row| holders.contains(&row.value.holder_id)).cloned().collect();
    let grants = plan.grants.iter().filter(|row| holders.contains(&row.value.holder_id)).cloned().collect();

    let was_held = |overlap: Overlap<'_>| overlap.ending.is_some_and(|ending| ending.held);
    let holders = HolderDeltas::load(snapshot, routes, grants).await?;
    let kinds = holders.values().flat_map(HolderDeltas::kinds_of_path);
    let released = kinds.filter(|(route, grant, _)| {
        let [before, after] = Delta::overlaps(route, grant);
        before.is_some_and(was_held) && !after.is_some_and(Overlap::stands)
    });
    Ok(released.map(|(.., count)| count).sum())
}
