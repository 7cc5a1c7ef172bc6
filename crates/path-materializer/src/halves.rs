//! Routes or grants, found and counted by either end.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};

use crate::graph::{Graph, Node};
use crate::{Change, Salt};

/// Those of one start, sorted by the node at which each ends.
pub(crate) type Derived<T> = Vec<(Node, Arc<T>)>;

/// Derives the halves of a start that have not changed since they were [outlined](Halves::outline).
pub(crate) type Recall<'a, T> = &'a (dyn Fn(Node) -> Derived<T> + Sync);

#[derive(Debug, Clone)]
pub(crate) struct Halves<T> {
    by_start: HashMap<Node, OfStart<T>>,
    by_end: BTreeMap<Node, BTreeSet<Node>>,
}

#[derive(Debug, Clone)]
struct OfStart<T> {
    /// Set until the halves that it was made from are replaced. Those are derived when they are first needed.
    outline: Option<Arc<Outline>>,
    halves: OnceLock<Derived<T>>,
}

/// Enough of one start's halves to count them, and to tell whether others are the same.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Outline {
    ends: Vec<Node>,
    fingerprint: u64,
}

pub(crate) type Outlines = Vec<(Node, Arc<Outline>)>;

impl<T> Default for Halves<T> {
    fn default() -> Self {
        Self { by_start: HashMap::new(), by_end: BTreeMap::new() }
    }
}

impl<T: PartialEq + Hash> Halves<T> {
    pub(crate) fn outlined(outlines: Outlines) -> Self {
        let mut all = Self::default();
        for (start, outline) in outlines {
            outline.ends.iter().for_each(|&end| _ = all.by_end.entry(end).or_default().insert(start));
            all.by_start.insert(start, OfStart { outline: Some(outline), halves: OnceLock::new() });
        }
        all
    }

    pub(crate) fn outline(&mut self, salt: Salt) -> Outlines {
        let outline = |(&start, OfStart { outline, halves }): (&Node, &mut OfStart<T>)| {
            let halves = halves.get().map_or(&[][..], Vec::as_slice);
            let make =
                || Outline { ends: halves.iter().map(|it| it.0).collect(), fingerprint: salt.fingerprint(halves) };
            (start, Arc::clone(outline.get_or_insert_with(|| Arc::new(make()))))
        };
        self.by_start.iter_mut().map(outline).collect()
    }

    /// Readies a start for [`replace`](Self::replace), on any thread. Only halves that differ are recalled.
    pub(crate) fn compare(&self, start: Node, new: &Derived<T>, salt: Salt, recall: Recall<'_, T>) {
        if let Some(OfStart { outline: Some(outline), halves }) = self.by_start.get(&start) {
            halves
                .get_or_init(|| if outline.fingerprint == salt.fingerprint(new) { new.clone() } else { recall(start) });
        }
    }

    /// Makes `new` all that start at `start`, and records those that differ.
    pub(crate) fn replace(&mut self, graph: &Graph, start: Node, new: Derived<T>, changes: &mut Vec<Change<T>>) {
        let (outline, old) = self.by_start.remove(&start).map(|it| (it.outline, it.halves)).unwrap_or_default();
        let (mut kept, earlier_changes) = (Vec::with_capacity(new.len()), changes.len());
        for pair in old.into_inner().into_iter().flatten().merge_join_by(new, |old, new| old.0.cmp(&new.0)) {
            let (end, before, after) = match pair {
                EitherOrBoth::Both(old, (_, new)) if Arc::ptr_eq(&old.1, &new) || old.1 == new => {
                    kept.push(old);
                    continue;
                }
                EitherOrBoth::Both((end, old), (_, new)) => (end, Some(old), Some(new)),
                EitherOrBoth::Left((end, old)) => (end, Some(old), None),
                EitherOrBoth::Right((end, new)) => (end, None, Some(new)),
            };
            let starts = self.by_end.entry(end).or_default();
            if let Some(after) = &after {
                starts.insert(start);
                kept.push((end, Arc::clone(after)));
            } else {
                starts.remove(&start);
            }
            changes.push(Change { key: (graph.id(start), graph.id(end)), before, after });
        }
        if !kept.is_empty() {
            let outline = outline.filter(|_| changes.len() == earlier_changes);
            self.by_start.insert(start, OfStart { outline, halves: kept.into() });
        }
    }

    pub(crate) fn has_from(&self, start: Node) -> bool {
        self.by_start.contains_key(&start)
    }

    pub(crate) fn count_from(&self, start: Node) -> u64 {
        let count = |it: &OfStart<T>| it.halves.get().map(Vec::len).or(it.outline.as_ref().map(|it| it.ends.len()));
        self.by_start.get(&start).and_then(count).unwrap_or_default() as u64
    }

    pub(crate) fn count_to(&self, end: Node) -> u64 {
        self.by_end.get(&end).map_or(0, BTreeSet::len) as u64
    }

    /// Sorted by id.
    pub(crate) fn starts_of(&self, graph: &Graph, end: Node) -> impl Iterator<Item = Node> {
        self.by_end.get(&end).into_iter().flatten().copied().sorted_by_key(|&start| graph.id(start))
    }

    pub(crate) fn starting_at(&self, graph: &Graph, start: Node, recall: Recall<'_, T>) -> Vec<Arc<T>> {
        let halves = self.of(start, recall).iter();
        halves.sorted_by_key(|(end, _)| graph.id(*end)).map(|(_, half)| Arc::clone(half)).collect()
    }

    pub(crate) fn ending_at(&self, graph: &Graph, end: Node, recall: Recall<'_, T>) -> Vec<Arc<T>> {
        let half = |start| {
            let halves = self.of(start, recall);
            halves.binary_search_by_key(&end, |(end, _)| *end).ok().map(|index| Arc::clone(&halves[index].1))
        };
        self.starts_of(graph, end).filter_map(half).collect()
    }

    fn of(&self, start: Node, recall: Recall<'_, T>) -> &[(Node, Arc<T>)] {
        self.by_start.get(&start).map_or(&[], |it| it.halves.get_or_init(|| recall(start)))
    }
}
