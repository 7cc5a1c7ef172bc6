//! Which groups and permission sets have findings in place of their members, and for how many people.

use std::mem::take;

use foldhash::{HashMap, HashSet};
use selvage_authority::{Exposure, People};
use selvage_domain::{Edge, EdgeType, EntityId};

use crate::joins::Joins;
use crate::profile::{Actor, Profile, Profiles};

#[derive(Debug, Clone, Default)]
pub(crate) struct Groups {
    memberships: Joins,
    /// People sign in to a permission set, and to much else that is no group.
    sign_ins: Joins,
    heads: HashMap<EntityId, Heads>,
    touched: HashSet<EntityId>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Heads {
    /// The people that it speaks for.
    pub people: u64,
    /// It has members of any kind.
    pub is_known: bool,
}

impl Groups {
    pub(crate) fn stage_edge(&mut self, edge: &Edge) {
        let joins = match &edge.edge_type {
            kind if *kind == EdgeType::MEMBER_OF => &mut self.memberships,
            kind if *kind == EdgeType::AUTHENTICATES_AS => &mut self.sign_ins,
            _ => return,
        };
        self.touched.extend(joins.stage(edge).then_some(edge.to_id));
    }

    /// Gives the groups whose head counts differ, and the members that a group now does or does not speak for.
    pub(crate) fn settle(&mut self, profiles: &Profiles, reprofiled: &HashSet<EntityId>) -> Vec<EntityId> {
        let mut touched = take(&mut self.touched);
        touched.extend(reprofiled.iter().flat_map(|&id| self.joined_by(id).chain([id])));
        let mut affected = Vec::new();
        for group in touched {
            let (is_set, joins) = self.joins_to(group, profiles);
            let members: Vec<_> = joins.sources(group).filter_map(|id| profiles.get(&id)).collect();
            let people: Vec<_> = members.iter().filter(|it| it.is_counted()).collect();
            // The one user of a group may well be a program, and the one person of a permission set has direct access.
            let is_alone = matches!(people[..], [only] if is_set || only.actor != Some(Actor::Person));
            let can_speak = !is_alone && profiles.get(&group).is_some_and(|it| it.actor == Some(Actor::Identity));
            let after =
                Heads { people: if can_speak { people.len() as u64 } else { 0 }, is_known: !members.is_empty() };
            let before = if after.is_known { self.heads.insert(group, after) } else { self.heads.remove(&group) };
            let before = before.unwrap_or_default();
            affected.extend((before != after).then_some(group));
            if (before.people > 0) != (after.people > 0) {
                affected.extend(self.memberships.sources(group).chain(self.sign_ins.sources(group)));
            }
        }
        affected
    }

    pub(crate) fn members(&self, group: EntityId) -> impl Iterator<Item = EntityId> {
        self.memberships.sources(group)
    }

    /// The members that its head count is of.
    pub(crate) fn people(&self, group: EntityId, profiles: &Profiles) -> impl Iterator<Item = EntityId> {
        self.joins_to(group, profiles).1.sources(group).filter(|id| profiles.get(id).is_some_and(|it| it.is_counted()))
    }

    /// Its groups, and all that it signs in to.
    pub(crate) fn joined_by(&self, member: EntityId) -> impl Iterator<Item = EntityId> {
        self.memberships.targets(member).chain(self.sign_ins.targets(member))
    }

    /// Whether it is a permission set, and the edges by which it has members.
    fn joins_to(&self, group: EntityId, profiles: &Profiles) -> (bool, &Joins) {
        let is_set = profiles.get(&group).is_some_and(|it| it.people == Some(People::PermissionSet));
        (is_set, if is_set { &self.sign_ins } else { &self.memberships })
    }

    pub(crate) fn heads(&self, group: EntityId) -> Heads {
        self.heads.get(&group).copied().unwrap_or_default()
    }
}

impl Profile {
    /// Whether a group can speak for it. A guest is more exposed than the other members, and speaks for itself.
    pub(crate) fn is_member(&self) -> bool {
        (self.actor == Some(Actor::Person) || self.people == Some(People::User)) && self.exposure == Exposure::Single
    }

    pub(crate) fn is_counted(&self) -> bool {
        self.is_member() && !self.is_disabled
    }
}
