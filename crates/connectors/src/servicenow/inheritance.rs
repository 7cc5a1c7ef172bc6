//! Whether the tables that came with `sys_user_has_role` show where a user's inherited role is from.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::Table;
use super::row::{self, Row};
use super::tables::{CONTAINED_ROLES, GROUP_ROLES, GROUPS, MEMBERS, ROLES};
use crate::import::{ImportError, Listing};

/// For each user, the roles that a sure path leads to without its inherited rows.
pub(super) struct Inheritance(HashMap<Key, HashSet<Key>>);

/// A kind of record and a `sys_id`.
type Key = (&'static str, String);

impl Inheritance {
    pub(super) fn read(listing: &Listing<'_>, user_roles: &[Row<'_>]) -> Result<Self, ImportError> {
        let beside = |table: &'static Table| row::beside(listing, table);
        let (groups, roles) = (beside(&GROUPS)?, beside(&ROLES)?);
        let (members, group_roles, contained) = (beside(&MEMBERS)?, beside(&GROUP_ROLES)?, beside(&CONTAINED_ROLES)?);
        let is_direct = |row: &&Row<'_>| row.flag("inherited") != Some(true) && is_in_force(row) && !row.hides("state");
        let is_inherited = |row: &&Row<'_>| row.flag("inherits") != Some(false) && !row.hides("inherits");
        let steps = itertools::chain!(
            user_roles.iter().filter(is_direct).map(|row| (key("user", row, "user"), key("role", row, "role"))),
            members.iter().map(|row| (key("user", row, "user"), key("group", row, "group"))),
            groups.iter().map(|row| (key("group", row, "sys_id"), key("group", row, "parent"))),
            group_roles.iter().filter(is_inherited).map(|row| (key("group", row, "group"), key("role", row, "role"))),
            contained.iter().map(|row| (key("role", row, "role"), key("role", row, "contains"))),
        );
        let steps = steps.into_group_map();
        // No sure path goes through a record that is unresolved or switched off.
        let active = groups.iter().filter(|row| row.flag("active") != Some(false));
        let passable: HashSet<_> = active
            .map(|row| key("group", row, "sys_id"))
            .chain(roles.iter().map(|row| key("role", row, "sys_id")))
            .collect();
        let reached = |user: Key| {
            let (mut found, mut waiting) = (HashSet::new(), vec![&user]);
            while let Some(from) = waiting.pop() {
                let new = steps.get(from).into_iter().flatten().filter(|&to| found.insert(to.clone()));
                waiting.extend(new.filter(|to| passable.contains(*to)));
            }
            (user, found)
        };
        Ok(Self(user_roles.iter().chain(&members).map(|row| key("user", row, "user")).unique().map(reached).collect()))
    }

    /// By `sys_id`, in no order.
    pub(super) fn holders_of(&self, role_id: &str) -> impl Iterator<Item = &str> {
        let role = ("role", role_id.to_lowercase());
        self.0.iter().filter(move |(_, roles)| roles.contains(&role)).map(|((_, user), _)| user.as_str())
    }

    pub(super) fn explains(&self, user_role: &Row<'_>) -> bool {
        self.0.get(&key("user", user_role, "user")).is_some_and(|roles| roles.contains(&key("role", user_role, "role")))
    }
}

/// A role that is only requested, or waits for approval, gives nothing.
pub(super) fn is_in_force(user_role: &Row<'_>) -> bool {
    matches!(user_role.text("state").to_lowercase().as_str(), "" | "active")
}

fn key(kind: &'static str, row: &Row<'_>, column: &str) -> Key {
    (kind, row.text(column).to_lowercase())
}
