//! Stored halves as they were and as they are, gathered at their holders.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use selvage_domain::{Assurance, EntityId, Revision};
use selvage_path_materializer::{Grant, Overlap, Route};
use selvage_revisions::error::Result;
use selvage_storage::{Page, Select};

use crate::paths::{GrantRow, Half, HalfRow, RouteRow, half_key};
use crate::stored::Snapshot;

pub struct Delta<T> {
    pub before: Option<HalfRow<T>>,
    pub after: HalfRow<T>,
}

/// A holder's halves that have a new version, and all those that they pair with. Each list is sorted by key.
#[derive(Default)]
pub struct HolderDeltas {
    pub routes: Vec<Delta<Route>>,
    pub grants: Vec<Delta<Grant>>,
}

impl HolderDeltas {
    /// `routes` and `grants` are versions that come after `before`. Of several for one key the last counts.
    pub async fn load(
        before: &Snapshot,
        routes: Vec<RouteRow>,
        grants: Vec<GrantRow>,
    ) -> Result<BTreeMap<EntityId, Self>> {
        let (mut old_routes, mut old_grants) = (Vec::new(), Vec::new());
        // No route is stored without a grant. A first load has neither, and asking for each would be most of its cost.
        if !before.read::<GrantRow>(&Select::All, &Page::first(1)).await?.is_empty() {
            old_routes.extend(before.get_many(keys(&routes)).await?);
            old_routes.extend(before.by_index("holder", holder_ids(&grants)).await?);
            old_grants.extend(before.get_many(keys(&grants)).await?);
            old_grants.extend(before.by_prefix(holder_ids(&routes)).await?);
        }

        let mut holders: BTreeMap<EntityId, Self> = BTreeMap::new();
        for route in pair(before.revision, old_routes, routes) {
            holders.entry(route.after.value.holder_id).or_default().routes.push(route);
        }
        for grant in pair(before.revision, old_grants, grants) {
            holders.entry(grant.after.value.holder_id).or_default().grants.push(grant);
        }
        Ok(holders)
    }

    /// One route and one grant for each set of paths that fared alike, and the size of that set.
    pub fn kinds_of_path(&self) -> Vec<(&Delta<Route>, &Delta<Grant>, u64)> {
        let routes = kinds(&self.routes, |route| (route.assurances(|route| route.assurance), route.staleness()));
        let grants = kinds(&self.grants, |grant| {
            let recut = grant.recut().map(|it| it.is_empty());
            (grant.assurances(|grant| grant.assurance), grant.actions_differ(), recut, grant.staleness())
        });
        let pairs = routes.into_iter().cartesian_product(grants);
        pairs.map(|((route, routes), (grant, grants))| (route, grant, routes * grants)).collect()
    }
}

impl<T> Delta<T> {
    pub fn assurances(&self, of: impl Fn(&T) -> Assurance) -> [Assurance; 2] {
        self.sides().map(of)
    }

    fn sides(&self) -> [&T; 2] {
        [self.before.as_ref().unwrap_or(&self.after), &self.after].map(|row| &*row.value)
    }

    pub fn spans_differ(&self) -> bool {
        self.before.as_ref().is_none_or(|before| before.spans != self.after.spans)
    }
}

impl Delta<Route> {
    /// Before and after.
    pub fn staleness(&self) -> [bool; 2] {
        self.sides().map(|route| route.stale)
    }

    /// When the path through this route and grant stood, as told before and after.
    pub fn overlaps<'a>(&'a self, grant: &'a Delta<Grant>) -> [Option<Overlap<'a>>; 2] {
        let before = self.before.as_ref().zip(grant.before.as_ref());
        [before, Some((&self.after, &grant.after))]
            .map(|rows| rows.and_then(|(route, grant)| Overlap::of(&route.spans, &grant.spans)))
    }
}

impl Delta<Grant> {
    /// Before and after.
    pub fn staleness(&self) -> [bool; 2] {
        self.sides().map(|grant| grant.stale)
    }

    pub fn actions_differ(&self) -> bool {
        let after = &self.after.value;
        self.before.as_ref().is_some_and(|HalfRow { value: before, .. }| {
            before.actions != after.actions
                || before.not_actions != after.not_actions
                || (before.terms.sure != after.terms.sure
                    && before.assurance == after.assurance
                    && !before.terms.is_empty())
        })
    }

    /// The parts of its destination that a limit no longer carves out, and those that one now does. Each has the actions
    /// at stake.
    pub fn recut(&self) -> [Vec<(&String, &[String])>; 2] {
        // A row of an earlier epoch has no terms, so there is nothing to compare.
        let Some(before) = self.before.as_ref().filter(|before| !before.value.terms.is_empty()) else {
            return Default::default();
        };
        let [before, after] = [before, &self.after].map(|row| row.value.terms.carved().collect_vec());
        [(&before, &after), (&after, &before)]
            .map(|(these, those)| these.iter().filter(|it| !those.contains(it)).copied().collect())
    }
}

fn keys<T: Half>(rows: &[HalfRow<T>]) -> Vec<String> {
    rows.iter().map(|row| half_key(row.value.ends())).collect()
}

fn holder_ids<T: Half>(rows: &[HalfRow<T>]) -> Vec<EntityId> {
    rows.iter().map(|row| row.value.holder_id()).unique().collect()
}

fn pair<T: Half>(since: Revision, old: Vec<HalfRow<T>>, new: Vec<HalfRow<T>>) -> impl Iterator<Item = Delta<T>> {
    let unchanged = |row: HalfRow<T>| (row.value.ends(), Delta { before: Some(row.clone()), after: row });
    let mut deltas: BTreeMap<_, _> = old.into_iter().map(unchanged).collect();
    for after in new {
        // A purge can erase the earlier versions of a half that goes on. That does not make it new.
        let has_stood = after.spans.latest().is_some_and(|span| span.ending.is_none() && span.opened.revision <= since);
        let before = deltas
            .remove(&after.value.ends())
            .and_then(|delta| delta.before)
            .or_else(|| has_stood.then(|| after.clone()));
        deltas.insert(after.value.ends(), Delta { before, after });
    }
    deltas.into_values()
}

fn kinds<T, K: Eq + std::hash::Hash>(deltas: &[Delta<T>], rights: impl Fn(&Delta<T>) -> K) -> Vec<(&Delta<T>, u64)> {
    let groups = deltas.iter().into_grouping_map_by(|&delta| {
        (delta.before.as_ref().map(|row| &row.spans), &delta.after.spans, &delta.after.changed_by, rights(delta))
    });
    let count = |earlier: Option<(_, u64)>, _: &_, delta| Some((delta, earlier.map_or(1, |(_, count)| count + 1)));
    groups.aggregate(count).into_values().collect()
}
