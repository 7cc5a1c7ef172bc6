//! What systems look up in the graph, and who has to be derived again when that changes.

use std::cell::RefCell;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use selvage_authority::{Known, Surroundings, shelf};
use serde::{Deserialize, Serialize};

use selvage_domain::EntityId;

use crate::graph::Graph;

/// The graph as a system sees it. It notes the keys that are asked for.
pub(crate) struct Around<'a> {
    pub(crate) graph: &'a Graph,
    needs: &'a Needs,
    read: RefCell<HashSet<Box<str>>>,
}

/// What an estate that holds only a part of a graph has to load.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    /// Every entity on a shelf.
    All(String),
    /// Any one of them.
    One(String),
    /// The edges and links that leave an entity, and what they lead to.
    Steps(EntityId),
}

/// `None` unless somebody loads on demand.
#[derive(Debug, Clone, Default)]
pub(crate) struct Needs(Option<Arc<Mutex<HashSet<Need>>>>);

/// Who has asked for each key. It forgets nobody, which costs at worst a needless derivation.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Readers<T: Eq + Hash>(HashMap<Box<str>, HashSet<T>>);

impl<'a> Around<'a> {
    pub(crate) fn new(graph: &'a Graph, needs: &'a Needs) -> Self {
        Self { graph, needs, read: RefCell::default() }
    }

    pub(crate) fn take_keys(&self) -> impl Iterator<Item = Box<str>> + use<> {
        self.read.take().into_iter()
    }

    pub(crate) fn need_all(&self, key: &str) {
        self.needs.note(|| Need::All(shelf(key).to_owned()));
        self.depend_on(key);
    }

    pub(crate) fn need_steps(&self, id: EntityId) {
        self.needs.note(|| Need::Steps(id));
    }

    fn depend_on(&self, key: &str) {
        if !self.read.borrow().contains(key) {
            self.read.borrow_mut().insert(key.into());
        }
    }
}

impl Surroundings for Around<'_> {
    fn under(&self, key: &str) -> Vec<Known<'_>> {
        self.need_all(key);
        self.graph.under(key).filter_map(|node| self.graph.known(node)).collect()
    }

    fn has_any(&self, key: &str) -> bool {
        self.needs.note(|| Need::One(shelf(key).to_owned()));
        self.depend_on(key);
        self.graph.under(key).next().is_some()
    }
}

impl Needs {
    pub(crate) fn noted() -> Self {
        Self(Some(Arc::default()))
    }

    fn note(&self, need: impl FnOnce() -> Need) {
        if let Some(needs) = &self.0 {
            needs.lock().unwrap_or_else(PoisonError::into_inner).insert(need());
        }
    }

    pub(crate) fn take(&self) -> Vec<Need> {
        let Some(needs) = &self.0 else { return Vec::new() };
        needs.lock().unwrap_or_else(PoisonError::into_inner).drain().collect()
    }
}

impl<T: Eq + Hash> Default for Readers<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T: Clone + Eq + Hash> Readers<T> {
    pub fn note(&mut self, reader: &T, keys: impl IntoIterator<Item = Box<str>>) {
        keys.into_iter().for_each(|key| _ = self.0.entry(key).or_default().insert(reader.clone()));
    }

    /// Forgets and gives those who asked for any of the keys. They will ask again if they still need to.
    pub fn take<'k>(&mut self, keys: impl IntoIterator<Item = &'k String>) -> HashSet<T> {
        keys.into_iter().filter_map(|key| self.0.remove(key.as_str())).flatten().collect()
    }
}
