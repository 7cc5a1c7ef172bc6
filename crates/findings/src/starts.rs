//! Where an entity's findings start, and the routes that count from there.

use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Exposure, Openness, Party, People};
use selvage_domain::{Assurance, EntityId};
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
    /// The steps that it takes from its origin. `None` for all of them.
    pub first_steps: Option<Vec<Arc<Step>>>,
    pub entrance_id: Option<EntityId>,
    pub party: Option<Party>,
    /// No way from it is surer than this.
    pub ceiling: Assurance,
    /// Set when one change closes all that it leads to.
    pub cause: Option<Arc<Cause>>,
}

impl Assessor {
    /// The entity's own start comes first.
    pub(crate) fn starts(
        &self,
        estate: &Estate,
        (id, actor): (EntityId, Actor),
        strangers: &[Stranger<'_>],
    ) -> Vec<Start> {
        let people = self.groups.heads(id).people;
        let exposure = self.exposure_of(id).max(if people >= MANY_PEOPLE { Exposure::Broad } else { Exposure::Single });
        let own = Start {
            origin_id: id,
            actor,
            exposure,
            people,
            first_steps: None,
            entrance_id: None,
            party: None,
            ceiling: Assurance::Configured,
            cause: None,
        };
        let steps = || estate.steps_from(id).into_iter().sorted_by_key(|step| step.to_id);
        match actor {
            Actor::Person => {
                let is_own = |step: &Arc<Step>| is_hop(step) || !self.speaks_for(step.to_id, id);
                vec![Start { first_steps: Some(steps().filter(is_own).collect()), ..own }]
            }
            // Two trusts in one outsider are two mistakes, though they lead to the same place.
            Actor::Outsider => {
                let party = self.party_of(id).filter(|party| matches!(party, Party::Subjects { .. })).cloned();
                let own = Start { first_steps: Some(Vec::new()), party, ..own };
                let entrances = steps().filter(|step| !self.is(step.to_id, Actor::Outsider));
                let enter =
                    |it: Arc<Step>| Start { entrance_id: Some(it.to_id), first_steps: Some(vec![it]), ..own.clone() };
                [own.clone()].into_iter().chain(entrances.map(enter)).collect()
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

    /// Whether what a person or user has through an entity is told in that entity's findings.
    pub(crate) fn speaks_for(&self, speaker: EntityId, member: EntityId) -> bool {
        let is_for_all = |it: &Profile| {
            matches!(it.actor, Some(Actor::Person | Actor::Outsider)) || it.people == Some(People::Everyone)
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
    /// The best route to each wanted entity, sorted by their ids.
    pub(crate) fn routes(&self, estate: &Estate, follows_code: bool, wanted: &dyn Fn(EntityId) -> bool) -> Vec<Route> {
        let from = |id| if follows_code { estate.routes_from(id, wanted) } else { estate.own_routes_from(id, wanted) };
        let Some(first_steps) = &self.first_steps else { return from(self.origin_id) };
        let mut routes = Vec::new();
        if self.entrance_id.is_none() && wanted(self.origin_id) {
            routes.extend(estate.route_at(self.origin_id));
        }
        for step in first_steps.iter().filter(|step| follows_code || !step.is_by_code()) {
            for mut route in from(step.to_id) {
                if !route.entity_ids().contains(&self.origin_id) {
                    (route.origin_id, route.assurance) = (self.origin_id, route.assurance.min(step.assurance()));
                    route.steps.insert(0, Arc::clone(step));
                    routes.push(route);
                }
            }
        }
        routes.sort_by_key(|route| (route.holder_id, std::cmp::Reverse(route.assurance), route.steps.len()));
        routes.dedup_by_key(|route| route.holder_id);
        routes
    }
}

/// Whether a step uses a right to get to another identity. Any other only says what an entity is or runs as.
pub(crate) fn is_hop(step: &Step) -> bool {
    step.is_by_code() || is_trust(step) || is_escalation(step)
}

pub(crate) fn is_escalation(step: &Step) -> bool {
    step.escalation().is_some()
}

pub(crate) fn is_trust(step: &Step) -> bool {
    step.evidence.iter().any(|evidence| evidence.edge_type() == Some(&selvage_domain::EdgeType::TRUSTED_BY))
}
