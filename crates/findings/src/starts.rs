//! Where an entity's findings start, and the routes that count from there.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{AgentKind, Exposure, Openness, Party, People};
use selvage_domain::{Assurance, EdgeType, EntityId};
use selvage_path_materializer::{Estate, Route, Step};

use crate::profile::{Actor, Profile};
use crate::trusts::Stranger;
use crate::{Assessor, Cause};

/// From this many people on, a group is `broad`.
pub(crate) const MANY_PEOPLE: u64 = 5;

/// One party, with the ways in that one finding may cover.
#[derive(Clone)]
pub(crate) struct Start {
    pub origin_id: EntityId,
    pub actor: Actor,
    pub exposure: Exposure,
    pub people: u64,
    pub first_steps: FirstSteps,
    pub entrance_id: Option<EntityId>,
    pub party: Option<Party>,
    /// No way from it is surer than this.
    pub ceiling: Assurance,
    /// Set when one change closes all that it leads to.
    pub cause: Option<Arc<Cause>>,
}

/// The steps that a start takes from its origin.
#[derive(Clone)]
pub(crate) enum FirstSteps {
    /// All but the edges and links to these entities.
    Without(Vec<EntityId>),
    /// They all lead to its entrance.
    Only(Vec<Arc<Step>>),
}

impl Assessor {
    /// The entity's own start comes first.
    pub(crate) fn starts(
        &self,
        estate: &Estate,
        (id, actor): (EntityId, Actor),
        strangers: &[Stranger<'_>],
    ) -> Vec<Start> {
        let own = Start {
            origin_id: id,
            actor,
            exposure: self.own_exposure(id),
            people: self.groups.heads(id).people,
            first_steps: FirstSteps::Without(Vec::new()),
            entrance_id: None,
            party: None,
            ceiling: Assurance::Configured,
            cause: None,
        };
        let steps = || estate.steps_from(id).into_iter().sorted_by_key(|step| step.to_id);
        match actor {
            Actor::Person => {
                let told = steps().filter(|step| !is_hop(step) && self.speaks_for(step.to_id, id));
                vec![Start { first_steps: FirstSteps::Without(told.map(|step| step.to_id).collect()), ..own }]
            }
            // What a linked account reaches is that account's to tell.
            Actor::Identity if self.roster.accounts.state(id).is_some() => {
                let linked = self.roster.accounts.linked(id).into_iter().filter(|&other| other != id);
                vec![Start { first_steps: FirstSteps::Without(linked.collect()), ..own }]
            }
            // Two trusts in one outsider are two mistakes, though they lead to the same place.
            Actor::Outsider => {
                let party = self.party_of(id).filter(|party| matches!(party, Party::Subjects { .. })).cloned();
                let own = Start { first_steps: FirstSteps::Only(Vec::new()), party, ..own };
                // Its own grant on a resource tells of its taking control of that.
                let is_entrance = |id| !self.is(id, Actor::Outsider) && !estate.is_controllable(id);
                let steps = steps().filter(|step| is_entrance(step.to_id)).collect_vec();
                let enter = |steps: &[Arc<Step>]| Start {
                    entrance_id: Some(steps[0].to_id),
                    first_steps: FirstSteps::Only(steps.to_vec()),
                    ..own.clone()
                };
                [own.clone()].into_iter().chain(steps.chunk_by(|a, b| a.to_id == b.to_id).map(enter)).collect()
            }
            _ => {
                let unseen = strangers.iter().filter(|it| it.outsider_ids.is_empty());
                let enter = |it: &Stranger<'_>| Start {
                    actor: Actor::Outsider,
                    exposure: it.exposure,
                    party: Some(it.trust.party.clone()),
                    ceiling: if it.trust.guards.is_empty() { Assurance::Configured } else { Assurance::Conditional },
                    cause: Some(Arc::new(it.cause(id))),
                    ..own.clone()
                };
                [own.clone()]
                    .into_iter()
                    .chain(unseen.filter(|it| it.trust.openness != Openness::Dead).map(enter))
                    .collect()
            }
        }
    }

    /// That of the entity's own start.
    pub(crate) fn own_exposure(&self, id: EntityId) -> Exposure {
        let is_agent = self.roster.agents().get(&id).is_some_and(|it| it.marked.kind == AgentKind::Agent);
        let is_broad = self.groups.heads(id).people >= MANY_PEOPLE;
        let also = [is_broad.then_some(Exposure::Broad), is_agent.then_some(Exposure::Agent)];
        also.into_iter().flatten().fold(self.exposure_of(id), Exposure::max)
    }

    /// Whether what a person or user has through an entity is told in that entity's findings.
    pub(crate) fn speaks_for(&self, speaker: EntityId, member: EntityId) -> bool {
        let is_for_all = |it: &Profile| {
            matches!(it.actor, Some(Actor::Person | Actor::Outsider))
                || matches!(it.people, Some(People::Everyone | People::User))
        };
        let is_member = self.profiles.get(&member).is_some_and(|profile| profile.is_member());
        match self.profiles.get(&speaker) {
            // Two records of one person may each lead to the other.
            Some(it) if is_for_all(it) => is_member || it.actor != Some(Actor::Person),
            _ => is_member && self.groups.heads(speaker).people > 0,
        }
    }

    pub(crate) fn is(&self, id: EntityId, actor: Actor) -> bool {
        self.profiles.get(&id).is_some_and(|profile| profile.actor == Some(actor))
    }
}

impl Start {
    /// Those that it takes from an entity that it is.
    pub(crate) fn steps_from(&self, estate: &Estate, id: EntityId) -> Vec<Arc<Step>> {
        match &self.first_steps {
            _ if id != self.origin_id => estate.steps_from(id),
            FirstSteps::Only(steps) => steps.clone(),
            FirstSteps::Without(ends) => {
                estate.steps_from(id).into_iter().filter(|step| is_hop(step) || !ends.contains(&step.to_id)).collect()
            }
        }
    }

    /// The best route to each wanted entity, sorted by their ids.
    pub(crate) fn routes(&self, estate: &Estate, follows_code: bool, wanted: &dyn Fn(EntityId) -> bool) -> Vec<Route> {
        let first_steps = match &self.first_steps {
            FirstSteps::Without(ends) => return estate.routes_avoiding((self.origin_id, ends), follows_code, wanted),
            FirstSteps::Only(steps) => steps,
        };
        let mut routes = Vec::new();
        if self.entrance_id.is_none() && wanted(self.origin_id) {
            routes.extend(estate.route_at(self.origin_id));
        }
        for step in first_steps.iter().filter(|step| follows_code || !step.is_by_code()) {
            for mut route in estate.routes_avoiding((step.to_id, &[]), follows_code, wanted) {
                if !route.entity_ids().contains(&self.origin_id) {
                    (route.origin_id, route.assurance) = (self.origin_id, route.assurance.min(step.assurance()));
                    route.steps.insert(0, Arc::clone(step));
                    routes.push(route);
                }
            }
        }
        routes.sort_by_key(|route| (route.holder_id, Reverse(route.assurance), route.steps.len()));
        routes.dedup_by_key(|route| route.holder_id);
        routes
    }
}

/// Whether a step uses a right to get to another identity. Any other only says what an entity is or runs as.
pub(crate) fn is_hop(step: &Step) -> bool {
    step.is_by_code() || is_trust(step) || step.escalation().is_some()
}

pub(crate) fn is_trust(step: &Step) -> bool {
    step.evidence.iter().any(|evidence| evidence.edge_type() == Some(&EdgeType::TRUSTED_BY))
}
