//! Routes or grants, found and counted by either end.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};

use crate::Change;
use crate::graph::{Graph, Node};

#[derive(Debug, Clone)]
pub(crate) struct Halves<T> {
    /// Each list is sorted by the node at which its halves end.
    by_start: HashMap<Node, Vec<(Node, Arc<T>)>>,
    by_end: BTreeMap<Node, BTreeSet<Node>>,
}

impl<T> Default for Halves<T> {
    fn default() -> Self {
        Self { by_start: HashMap::new(), by_end: BTreeMap::new() }
    }
}

impl<T: PartialEq> Halves<T> {
    /// Makes `halves` all that start at `start`, and records those that differ.
    pub(crate) fn replace(&mut self, graph: &Graph, start: Node, halves: Vec<(Node, T)>, changes: &mut Vec<Change<T>>) {
        let old = self.by_start.remove(&start).unwrap_or_default();
        let mut kept = Vec::with_capacity(halves.len());
        let new = halves.into_iter().sorted_unstable_by_key(|(end, _)| *end);
        for pair in old.into_iter().merge_join_by(new, |old, new| old.0.cmp(&new.0)) {
            let (end, before, after) = match pair {
                EitherOrBoth::Both(old, (_, new)) if *old.1 == new => {
                    kept.push(old);
                    continue;
                }
                EitherOrBoth::Both((end, old), (_, new)) => (end, Some(old), Some(Arc::new(new))),
                EitherOrBoth::Left((end, old)) => (end, Some(old), None),
                EitherOrBoth::Right((end, new)) => (end, None, Some(Arc::new(new))),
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
            self.by_start.insert(start, kept);
        }
    }

    pub(crate) fn count_from(&self, start: Node) -> u64 {
        self.by_start.get(&start).map_or(0, Vec::len) as u64
    }

    pub(crate) fn count_to(&self, end: Node) -> u64 {
        self.by_end.get(&end).map_or(0, BTreeSet::len) as u64
    }

    pub(crate) fn starting_at(&self, graph: &Graph, start: Node) -> Vec<Arc<T>> {
        let halves = self.by_start.get(&start).into_iter().flatten();
        halves.sorted_by_key(|(end, _)| graph.id(*end)).map(|(_, half)| Arc::clone(half)).collect()
    }

    pub(crate) fn ending_at(&self, graph: &Graph, end: Node) -> Vec<Arc<T>> {
        let starts = self.by_end.get(&end).into_iter().flatten().sorted_by_key(|&&start| graph.id(start));
        let half = |start| {
            let halves = self.by_start.get(start)?;
            halves.binary_search_by_key(&end, |(end, _)| *end).ok().map(|index| Arc::clone(&halves[index].1))
        };
        starts.filter_map(half).collect()
    }
}
