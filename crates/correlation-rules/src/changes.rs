//! What the linker reports.

use std::hash::Hash;

use foldhash::HashMap;
use selvage_domain::{CorrelationId, EntityId, Link};

use crate::{Setback, SetbackId};

/// What differs since the linker last settled. Each list is sorted by `id`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkChanges {
    pub links: Vec<Change<CorrelationId, Link>>,
    /// For each entity, the lowest id in its class. An entity that is linked to no other has none.
    pub canonical_ids: Vec<Change<EntityId, EntityId>>,
    pub setbacks: Vec<Change<SetbackId, Setback>>,
}

/// `before` and `after` always differ.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change<Id, T> {
    pub id: Id,
    pub before: Option<T>,
    pub after: Option<T>,
}

impl LinkChanges {
    pub fn is_empty(&self) -> bool {
        self.links.is_empty() && self.canonical_ids.is_empty() && self.setbacks.is_empty()
    }
}

/// A map that knows how it differs from its last report. Taking a value out and putting it back is no change, so
/// callers can simply retract and recompute.
#[derive(Debug)]
pub(crate) struct Tracked<Id, T> {
    now: HashMap<Id, T>,
    reported: HashMap<Id, Option<T>>,
}

impl<Id: Copy + Ord + Hash, T: Clone + PartialEq> Tracked<Id, T> {
    pub(crate) fn insert(&mut self, id: Id, value: T) {
        let old = self.now.insert(id, value);
        self.reported.entry(id).or_insert(old);
    }

    pub(crate) fn remove(&mut self, id: Id) {
        if let Some(old) = self.now.remove(&id) {
            self.reported.entry(id).or_insert(Some(old));
        }
    }

    pub(crate) fn report(&mut self) -> Vec<Change<Id, T>> {
        let touched = std::mem::take(&mut self.reported).into_iter();
        let changes = touched.map(|(id, before)| Change { id, before, after: self.now.get(&id).cloned() });
        let mut changes: Vec<_> = changes.filter(|change| change.before != change.after).collect();
        changes.sort_unstable_by_key(|change| change.id);
        changes
    }
}

impl<Id, T> Default for Tracked<Id, T> {
    fn default() -> Self {
        Self { now: HashMap::default(), reported: HashMap::default() }
    }
}
