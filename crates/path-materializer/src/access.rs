//! The same search on demand: from any entity, or backwards to one.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use selvage_domain::{Assurance, EntityId};

use crate::grants::grants_of;
use crate::graph::{Leg, Node, Presence};
use crate::rights::Focus;
use crate::search::{Direction, Search};
use crate::{Cover, Estate, Grant, Route, Target};

/// One way in which an entity gets to another.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Access {
    pub route: Arc<Route>,
    /// `None` when the route itself ends at the entity that was asked about: its origin can act as that entity.
    pub grant: Option<Arc<Grant>>,
    /// Whether the origin is only a reference that no connector claims.
    pub unresolved: bool,
}

impl Estate {
    /// All that `origin` can get to, sorted by holder and destination.
    pub fn reach(&self, origin: EntityId) -> Vec<Access> {
        let Some(origin) = self.live_node(origin) else { return Vec::new() };
        let search = Search::run(&self.graph, origin, Leg::Route, Direction::Forward);
        let mut found = Vec::new();
        for holder in search.found() {
            let grants = grants_of(&self.graph, holder, &Focus::default());
            if !grants.is_empty() {
                let route = Arc::new(search.route(&self.graph, holder));
                let access =
                    |(_, grant)| Access { route: Arc::clone(&route), grant: Some(Arc::new(grant)), unresolved: false };
                found.extend(grants.into_iter().map(access));
            }
        }
        sorted(found)
    }

    /// All that has a grant on `id`, can get to something that has, or can act as it. Sorted by origin and holder.
    pub fn reachable_by(&self, id: EntityId) -> Vec<Access> {
        self.who_can(Some(id), None, &[Cover { resource_id: id, condition: None }], None)
    }

    /// All that can get to a grant on one of `covers`, with the grants narrowed to `target` and `action`. Unless an
    /// action is asked about, also all that can act as `actor`. Sorted by origin, holder and cover.
    pub fn who_can(
        &self,
        actor: Option<EntityId>,
        target: Option<&Target>,
        covers: &[Cover],
        action: Option<&str>,
    ) -> Vec<Access> {
        let focus = Focus { action: action.map(str::to_owned), ..target.map(Target::focus).unwrap_or_default() };
        let mut found = self.granted(covers, &focus);
        if let Some(actor) = actor.filter(|_| action.is_none()).and_then(|id| self.live_node(id)) {
            found.extend(self.access_to(actor, &[None]).into_iter().filter(|access| !access.route.steps.is_empty()));
        }
        sorted(found)
    }

    fn granted(&self, covers: &[Cover], focus: &Focus) -> Vec<Access> {
        let covers: HashMap<_, _> =
            covers.iter().filter_map(|cover| Some((self.live_node(cover.resource_id)?, cover))).collect();
        let holders = self.holders_above(covers.keys().copied().collect());
        let mut found = Vec::new();
        for holder in holders.into_iter().filter(|&node| self.graph.can_hold(node) || self.is_unclaimed(node)) {
            let grants = grants_of(&self.graph, holder, focus).into_iter();
            let grants = grants.filter_map(|(destination, grant)| Some(through(covers.get(&destination)?, grant)));
            found.extend(self.access_to(holder, &grants.map(Some).collect_vec()));
        }
        found
    }

    fn access_to(&self, holder: Node, grants: &[Option<Arc<Grant>>]) -> Vec<Access> {
        if grants.is_empty() {
            return Vec::new();
        }
        let search = Search::run(&self.graph, holder, Leg::Route, Direction::Backward);
        // Nothing gets through an entity that nobody claims.
        let origins = search.found().filter(|&origin| origin == holder || !self.is_unclaimed(holder));
        let access = |origin| {
            let (route, unresolved) = (Arc::new(search.route(&self.graph, origin)), self.is_unclaimed(origin));
            grants.iter().map(move |grant| Access { route: Arc::clone(&route), grant: grant.clone(), unresolved })
        };
        origins.flat_map(access).collect()
    }

    fn live_node(&self, id: EntityId) -> Option<Node> {
        self.graph.find(id).filter(|&node| self.graph.facts(node).is_some())
    }

    fn is_unclaimed(&self, node: Node) -> bool {
        matches!(self.graph.presence(node), Presence::Unclaimed)
    }
}

impl Access {
    pub fn assurance(&self) -> Assurance {
        self.grant.iter().map(|grant| grant.assurance).fold(self.route.assurance, Assurance::min)
    }

    /// The origin, the holder and the destination, by which lists of access are sorted.
    pub fn key(&self) -> [EntityId; 3] {
        let Route { origin_id, holder_id, .. } = *self.route;
        [origin_id, holder_id, self.grant.as_ref().map_or(holder_id, |grant| grant.destination_id)]
    }
}

fn through(cover: &Cover, mut grant: Grant) -> Arc<Grant> {
    if let (Some(condition), Some(last)) = (&cover.condition, grant.chain.last_mut()) {
        *last = last.with_caveat(condition);
        grant.assurance = grant.assurance.min(Assurance::Conditional);
    }
    Arc::new(grant)
}

fn sorted(mut found: Vec<Access>) -> Vec<Access> {
    found.sort_by_key(Access::key);
    // A holder with a grant on itself would be listed for the grant and again for the route.
    found.dedup_by_key(|access| access.key());
    found
}
