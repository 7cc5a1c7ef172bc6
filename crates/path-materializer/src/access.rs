//! The same search on demand: from any entity, or backwards to one.

use std::collections::HashSet;
use std::iter::zip;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Level, Question, Surroundings};
use selvage_domain::{Assurance, EntityId};
use selvage_wildcards::glob_covers;

use crate::cores::on_all_cores;
use crate::graph::{Leg, Node, Presence};
use crate::network::Direction;
use crate::offers::Offers;
use crate::reached::Breadth;
use crate::search::Search;
use crate::surplus::without_surplus;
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

/// A question about who has access to something.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, Default)]
pub struct Inquiry<'a> {
    /// The entity that is asked about, if there is one. Others may be able to act as it.
    pub actor: Option<EntityId>,
    pub target: Option<&'a Target>,
    pub action: Option<&'a str>,
    pub level: Option<Level>,
    pub context: &'a [(String, String)],
}

impl Estate {
    /// All that `origin` can get to, sorted by holder and destination.
    pub fn reach(&self, origin: EntityId) -> Vec<Access> {
        self.reach_by(origin, Breadth::AsWritten)
    }

    /// The same at a level or above, and with the real resources that patterns cover.
    #[doc(hidden)]
    pub fn reach_resources(&self, origin: EntityId, level: Option<Level>) -> Vec<Access> {
        self.reach_by(origin, Breadth::WithResources(level))
    }

    /// All that has a grant on `id`, can get to something that has, or can act as it. Sorted by origin and holder.
    pub fn reachable_by(&self, id: EntityId) -> Vec<Access> {
        self.who_can(Some(id), None, &[Cover { resource_id: id, condition: None }], None)
    }

    /// All that can get to a grant on one of `covers`, with the grants narrowed to `target` and `action`. Unless some
    /// other action is asked about, also all that can act as `actor`. Sorted by origin, holder and cover.
    pub fn who_can(
        &self,
        actor: Option<EntityId>,
        target: Option<&Target>,
        covers: &[Cover],
        action: Option<&str>,
    ) -> Vec<Access> {
        let inquiry = Inquiry { actor, target, action, ..Inquiry::default() };
        let mut grants = self.grants_for(&inquiry, &covers.iter().map(|cover| cover.resource_id).collect_vec());
        for grant in grants.iter_mut().filter(|grant| grant.assurance == Assurance::Configured) {
            let cover = covers.iter().find(|cover| cover.resource_id == grant.destination_id);
            if let Some((condition, last)) = cover.and_then(|it| it.condition.as_ref()).zip(grant.chain.last_mut()) {
                (*last, grant.assurance) = (last.with_caveat(condition), Assurance::Conditional);
            }
        }
        self.access_for(&inquiry, grants)
    }

    /// Each holder's grants on these destinations, narrowed to the question.
    #[doc(hidden)]
    pub fn grants_for(&self, inquiry: &Inquiry<'_>, destinations: &[EntityId]) -> Vec<Grant> {
        let graph = &self.graph;
        let destinations: HashSet<_> = destinations.iter().filter_map(|&id| self.live_node(id)).collect();
        let mut holders = graph.holders_above(destinations.clone());
        holders
            .extend(inquiry.target.into_iter().flat_map(|target| self.callers(target)).filter_map(|id| graph.find(id)));
        let question = inquiry.question();
        // A resource's policy may give what a wildcard allows, so all of a holder's offers bear on an address.
        let is_chosen = |destination| question.address.is_some() || destinations.contains(&destination);
        let holders = holders.into_iter().filter(|&node| graph.can_hold(node) || self.is_unclaimed(node));
        let grants = on_all_cores(&holders.collect_vec(), |&holder| {
            Offers::of(graph, holder).grants(&question, &self.around(), |it| is_chosen(it.destination))
        });
        grants
            .into_iter()
            .flatten()
            .filter(|grant| graph.find(grant.destination_id).is_some_and(|node| destinations.contains(&node)))
            .collect()
    }

    /// All that can get to one of the grants or, if that is asked, act as the actor.
    #[doc(hidden)]
    pub fn access_for(&self, inquiry: &Inquiry<'_>, grants: Vec<Grant>) -> Vec<Access> {
        let by_holder = grants.into_iter().map(|grant| (grant.holder_id, Some(Arc::new(grant)))).into_group_map();
        let held = by_holder.iter().filter_map(|(&id, grants)| Some(self.access_to(self.graph.find(id)?, grants)));
        let mut found = held.flatten().collect_vec();
        if let Some(actor) = inquiry.entered().and_then(|id| self.live_node(id)) {
            found.extend(self.access_to(actor, &[None]).into_iter().filter(|access| !access.route.steps.is_empty()));
        }
        // Each grant is narrowed to the one thing that is asked about.
        sorted(without_surplus(found, |access| access.route.origin_id))
    }

    /// The principals that a resource's own policy may admit.
    #[doc(hidden)]
    pub fn callers(&self, target: &Target) -> Vec<EntityId> {
        let around = self.around();
        let keys = target.0.system.entrance(&target.0, &around).callers;
        keys.iter().flat_map(|key| around.under(key)).filter(|it| it.reading.is_principal).map(|it| it.id).collect()
    }

    fn reach_by(&self, origin: EntityId, breadth: Breadth) -> Vec<Access> {
        let Some(origin) = self.live_node(origin) else { return Vec::new() };
        let search = Search::run(self.network(), origin, Leg::Route, Direction::Forward);
        let holders = search.found().filter(|&it| it != origin || self.graph.control(it).is_none()).collect_vec();
        let (reached, mut found) = (&self.passages().reached, Vec::new());
        let grants = on_all_cores(&holders, |&holder| reached.grants(&self.around(), holder, breadth));
        for (holder, grants) in zip(holders, grants).filter(|(_, grants)| !grants.is_empty()) {
            let route = Arc::new(search.route(holder));
            let access = |grant| Access { route: Arc::clone(&route), grant: Some(grant), unresolved: false };
            found.extend(grants.iter().cloned().map(access));
        }
        sorted(without_surplus(found, |access| access.key()[2]))
    }

    fn access_to(&self, holder: Node, grants: &[Option<Arc<Grant>>]) -> Vec<Access> {
        let search = Search::run(self.network(), holder, Leg::Route, Direction::Backward);
        // Nothing gets through an entity that nobody claims.
        let origins = search.found().filter(|&origin| origin == holder || !self.is_unclaimed(holder));
        let origins = origins.filter(|&origin| self.graph.control(origin).is_none());
        let access = |origin| {
            let (route, unresolved) = (Arc::new(search.route(origin)), self.is_unclaimed(origin));
            grants.iter().map(move |grant| Access { route: Arc::clone(&route), grant: grant.clone(), unresolved })
        };
        origins.flat_map(access).collect()
    }

    pub(crate) fn is_unclaimed(&self, node: Node) -> bool {
        matches!(self.graph.presence(node), Presence::Unclaimed)
    }
}

impl<'a> Inquiry<'a> {
    /// The actor, if the question takes in acting as it.
    pub fn entered(&self) -> Option<EntityId> {
        let entry = self.target.and_then(|target| target.0.system.entry_action(&target.0));
        let is_asked =
            |action: &str| entry.is_some_and(|entry| glob_covers(&action.to_lowercase(), &entry.to_lowercase()));
        self.actor.filter(|_| self.action.is_none_or(is_asked))
    }

    pub(crate) fn question(&self) -> Question<'a> {
        let Self { target, action, level, context, .. } = *self;
        let (address, without_entry) = (target.map(|target| &target.0), self.entered().is_some());
        Question { address, action, level, context, merged: false, without_entry }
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

fn sorted(mut found: Vec<Access>) -> Vec<Access> {
    found.sort_by_key(Access::key);
    // A holder with a grant on itself would be listed for the grant and again for the route.
    found.dedup_by_key(|access| access.key());
    found
}
