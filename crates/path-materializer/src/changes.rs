//! What one `settle` changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use selvage_domain::EntityId;

use crate::{Grant, Route};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PathChanges {
    /// Sorted by workload and holder.
    pub routes: Vec<Change<Route>>,
    /// Sorted by holder and destination.
    pub grants: Vec<Change<Grant>>,
    /// The size afterwards of each holder that has a change. With these, paths are counted without being listed.
    pub holders: BTreeMap<EntityId, HolderSize>,
    /// How many paths the whole tenant has afterwards.
    pub live_paths: u64,
}

/// One half that came, went or differs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change<T> {
    /// The entities at which it starts and ends.
    pub key: (EntityId, EntityId),
    pub before: Option<Arc<T>>,
    pub after: Option<Arc<T>>,
}

/// How many halves meet at a holder.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct HolderSize {
    pub routes: u64,
    pub grants: u64,
}

/// One holder's halves by what became of them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Turnover {
    kept: HolderSize,
    opened: HolderSize,
    closed: HolderSize,
}

impl PathChanges {
    pub fn is_empty(&self) -> bool {
        self.routes.is_empty() && self.grants.is_empty()
    }

    /// How many paths opened, and how many closed.
    pub fn opened_and_closed(&self) -> (u64, u64) {
        let turnover = self.turnover();
        (turnover.values().map(Turnover::paths_opened).sum(), turnover.values().map(Turnover::paths_closed).sum())
    }

    /// For each holder that has a change.
    fn turnover(&self) -> BTreeMap<EntityId, Turnover> {
        let mut holders: BTreeMap<EntityId, Turnover> = BTreeMap::new();
        for change in &self.routes {
            let holder = holders.entry(change.key.1).or_default();
            holder.opened.routes += u64::from(change.before.is_none());
            holder.closed.routes += u64::from(change.after.is_none());
        }
        for change in &self.grants {
            let holder = holders.entry(change.key.0).or_default();
            holder.opened.grants += u64::from(change.before.is_none());
            holder.closed.grants += u64::from(change.after.is_none());
        }
        for (id, Turnover { kept, opened, .. }) in &mut holders {
            let size = self.holders.get(id).copied().unwrap_or_default();
            *kept = HolderSize { routes: size.routes - opened.routes, grants: size.grants - opened.grants };
        }
        holders
    }
}

impl Turnover {
    fn paths_opened(&self) -> u64 {
        self.paths_with(self.opened)
    }

    fn paths_closed(&self) -> u64 {
        self.paths_with(self.closed)
    }

    fn paths_with(&self, more: HolderSize) -> u64 {
        let HolderSize { routes, grants } = self.kept;
        (routes + more.routes) * (grants + more.grants) - routes * grants
    }
}
