//! Which of a tenant's users and groups Entra keeps from an administrator who may change the rest.

use std::collections::HashMap;

use selvage_authority::{Known, Surroundings};

use super::entra_targets::{GROUPS, ROLE, ROLES, key};
use super::entra_ways::{RESETS, RESETS_ALL, ROLE_ASSIGNABLE, Role};
use crate::directory;
use crate::facts::{Facts, facts};

const ELIGIBLE: &str = "depends on a role that the user is only eligible for not guarding it";
const ROLES_UNREAD: &str = "depends on its having no directory role, which importing the role assignments would show";
const GROUP_UNREAD: &str = "depends on the user not being in a role-assignable group. To settle that, import the \
                            members of each such group";
const UNIT_UNREAD: &str = "depends on its not being in a restricted unit, whose members have not been read";

#[derive(Default)]
pub(super) struct Guards<'a> {
    /// By object id: `None` for one that is out of reach, and otherwise what reaching it rests on.
    pub(super) exceptions: HashMap<&'a str, Option<&'static str>>,
    /// What reaching any of them rests on.
    pub(super) doubts: Vec<&'static str>,
}

impl<'a> Guards<'a> {
    /// Only a role over such a unit changes its members.
    pub(super) fn restricted_units(mut self, tenant: &str, place: &str, around: &'a dyn Surroundings) -> Self {
        let units = around.under(&directory::parts(&directory::of_tenant(tenant)));
        let is_place = |unit: &Known<'_>| unit.reading.address.as_ref().is_some_and(|address| address.text == place);
        let restricted = units.iter().filter_map(|unit| Some((is_place(unit), facts(unit.reading)?)));
        let restricted: Vec<_> = restricted.filter(|(_, unit)| unit.management_restricted).collect();
        if !restricted.iter().any(|(is_place, _)| *is_place) {
            restricted.into_iter().for_each(|(_, unit)| self.bar(unit, UNIT_UNREAD));
        }
        self
    }

    /// A group with a directory role is role-assignable, whatever its export says.
    pub(super) fn groups_with_roles(mut self, tenant: &str, around: &'a dyn Surroundings) -> Self {
        let groups = guarded_groups(tenant, around).filter(|it| it.group_kind.as_deref() != Some(ROLE_ASSIGNABLE));
        self.exceptions.extend(groups.filter_map(|group| Some((group.object_id.as_deref()?, None))));
        self
    }

    /// For a holder of the built-in role `own`, if it is one. Over a unit, only the highest roles reset administrators.
    pub(super) fn administrators(
        mut self,
        tenant: &str,
        own: Option<&str>,
        is_over_tenant: bool,
        around: &'a dyn Surroundings,
    ) -> Self {
        let is_among = |roles: &[Role], id: Option<&str>| roles.iter().any(|role| Some(role.0) == id);
        if is_among(RESETS_ALL, own) {
            return self;
        }
        let lesser = RESETS.iter().find(|(role, _)| is_over_tenant && Some(role.0) == own).map_or(&[][..], |it| it.1);
        self.doubts.extend(roles(tenant, around).next().is_none().then_some(ROLES_UNREAD));
        // Any role over a restricted unit guards its holder.
        let is_lesser = |role: &Facts| {
            is_among(lesser, role.definition_id.as_deref())
                && !role.role_scope.as_deref().is_some_and(|scope| directory::is_restricted(scope, around))
        };
        for role in roles(tenant, around).filter(|role| !is_lesser(role)) {
            match role.is_eligible {
                true => role.members.iter().for_each(|id| _ = self.exceptions.entry(id).or_insert(Some(ELIGIBLE))),
                false => self.bar(role, ROLES_UNREAD),
            }
        }
        guarded_groups(tenant, around).for_each(|group| self.bar(group, GROUP_UNREAD));
        self
    }

    fn bar(&mut self, roster: &'a Facts, if_unread: &'static str) {
        self.exceptions.extend(roster.members.iter().map(|id| (id.as_str(), None)));
        self.doubts.extend((!roster.members_listed).then_some(if_unread));
    }
}

fn roles<'a>(tenant: &str, around: &'a dyn Surroundings) -> impl Iterator<Item = &'a Facts> + use<'a> {
    around.under(&key(ROLES, tenant, ROLE)).into_iter().filter_map(|role| facts(role.reading))
}

fn guarded_groups<'a>(tenant: &str, around: &'a dyn Surroundings) -> impl Iterator<Item = &'a Facts> + use<'a> {
    let holders = roles(tenant, around).flat_map(|role| &role.members).map(String::as_str);
    let groups: Vec<_> =
        holders.chain([ROLE_ASSIGNABLE]).flat_map(|it| around.under(&key(GROUPS, tenant, it))).collect();
    groups.into_iter().filter_map(|group| facts(group.reading))
}
