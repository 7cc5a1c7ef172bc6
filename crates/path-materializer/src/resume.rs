//! What a materializer saves, so that another can go on from the same graph without deriving all of it.
//!
//! The steps of routes are saved whole, since a search may take any of them. Routes and grants are only outlined. One
//! that nothing has changed is the same on the graph that was resumed, and is derived from that when it is needed.

use std::borrow::Cow;
use std::hash::{BuildHasher, DefaultHasher, Hash, Hasher, RandomState};
use std::sync::Arc;

use foldhash::HashSet;
use selvage_domain::EntityId;
use serde::{Deserialize, Serialize};

use crate::graph::Node;
use crate::halves::{Derived, Halves, Outlines};
use crate::lookups::Readers;
use crate::passages::Passages;
use crate::{Estate, Grant, Materializer, Route};

/// They hold for one graph and one release.
#[derive(Serialize, Deserialize)]
pub struct PathIndexes<'a> {
    /// By node, which is how the rest names an entity.
    ids: Vec<EntityId>,
    /// Of the keys that entities are filed under. Readers are of no use to a build that files them otherwise.
    filing: u64,
    salt: Salt,
    passages: Cow<'a, Passages>,
    readers: Cow<'a, Readers<Node>>,
    routes: Outlines,
    grants: Outlines,
    live_paths: u64,
}

/// Keeps whoever writes policies from choosing two that give the same fingerprint.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Salt(u64);

/// The graph that a materializer resumed from.
#[derive(Debug, Default)]
pub(crate) struct Resumed {
    pub(crate) estate: Estate,
    holders: HashSet<Node>,
}

#[doc(hidden)]
impl Materializer {
    /// As of the last settling, with nothing staged since.
    pub fn indexes(&mut self) -> PathIndexes<'_> {
        let (graph, salt) = (&self.estate.graph, self.salt);
        PathIndexes {
            ids: (0..graph.len() as Node).map(|node| graph.id(node)).collect(),
            filing: graph.filing(salt),
            salt,
            passages: Cow::Borrowed(self.estate.passages()),
            readers: Cow::Borrowed(&self.readers),
            routes: self.routes.outline(salt),
            grants: self.grants.outline(salt),
            live_paths: self.live_paths,
        }
    }

    /// An empty one. Stage on it the graph that the indexes are of, and then [`resume`](Self::resume).
    pub fn awaiting(indexes: &PathIndexes<'_>) -> Self {
        let mut materializer = Self::default();
        indexes.ids.iter().for_each(|&id| _ = materializer.estate.graph.node(id));
        materializer
    }

    /// Stands in for the first settling. `None` if the indexes do not fit what was staged.
    pub fn resume(self, indexes: PathIndexes<'_>) -> Option<Self> {
        let PathIndexes { ids: _, filing, salt, passages, readers, routes, grants, live_paths } = indexes;
        let mut estate = self.estate;
        (estate.graph.filing(salt) == filing).then_some(())?;
        let mut passages = passages.into_owned();
        passages.overrides.reindex();
        (*estate.passages_mut(), estate.touched) = (passages, Default::default());
        let resumed = Resumed { estate: estate.clone(), holders: grants.iter().map(|it| it.0).collect() };
        Some(Self {
            estate,
            routes: Halves::outlined(routes),
            grants: Halves::outlined(grants),
            live_paths,
            readers: readers.into_owned(),
            salt,
            resumed: Arc::new(resumed),
            ..Self::default()
        })
    }

    /// Empty unless it has resumed.
    pub fn resumed_estate(&self) -> &Estate {
        &self.resumed.estate
    }

    pub fn salt(&self) -> Salt {
        self.salt
    }
}

impl Resumed {
    pub(crate) fn routes(&self, origin: Node) -> Derived<Route> {
        self.estate.derive_routes(origin, |holder| self.holders.contains(&holder))
    }

    pub(crate) fn grants(&self, holder: Node) -> Derived<Grant> {
        self.estate.derive_grants(holder).0
    }
}

impl Salt {
    pub fn fingerprint(self, value: &(impl Hash + ?Sized)) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.0, value).hash(&mut hasher);
        hasher.finish()
    }
}

impl Default for Salt {
    fn default() -> Self {
        Self(RandomState::new().hash_one(()))
    }
}
