//! Roles, and who has them.

use itertools::Itertools;
use selvage_connector_kit::{Record, ids};
use selvage_domain::EdgeType;
use selvage_domain::EntityType::{Identity, Role};

use super::inheritance::{Inheritance, is_in_force};
use super::people::{group, user};
use super::row::{self, Row};
use super::schema::{claim_administration, claim_all_tables};
use super::tables::ROLES;
use crate::import::{Draft, ImportError, Listing};
use crate::roster;

/// The same on every instance.
const ADMIN_ID: &str = "2831a114c611228501d4ea6c309d626d";
/// The stock roles whose rights come from the platform itself, and so show in no ACL on a table.
const POWERS: [(&str, &[&str]); 5] = [
    ("run_scripts", &["background_script_admin", "import_scheduler"]),
    (
        "edit_scripts",
        &["business_rule_admin", "script_include_admin", "ui_action_admin", "ui_macro_admin", "ui_page_admin"],
    ),
    ("grant_roles", &["user_admin"]),
    ("edit_acls", &["security_admin"]),
    ("impersonate", &["impersonator"]),
];

pub(super) fn role(row: &Row<'_>, column: &str) -> Option<Record> {
    row.target(column, Role, "sys_user_role")
}

pub(super) fn read_role(row: &Row<'_>, draft: &mut Draft) {
    let (record, name) = (row.record(Role), row.text("name"));
    draft.scan.claim(&record).name(name).set("role_name", name).set("elevated", row.flag("elevated_privilege"));
    match name {
        // It passes nearly every ACL without being named by one.
        "admin" => {
            let everything = claim_all_tables(draft, row.instance);
            let permission = draft.grant(&record, &everything, None);
            draft.scan.claim(&permission).name("admin override").set("actions", vec!["*"]).set("admin", true);
        }
        "public" => claim_audience(draft, row, "anyone", "Anyone, without signing in to"),
        _ => {}
    }
    if let Some((action, _)) = POWERS.iter().find(|(_, roles)| roles.contains(&name)) {
        let administration = claim_administration(draft, row.instance);
        let permission = draft.grant(&record, &administration, None);
        draft.scan.claim(&permission).name(name).set("actions", vec![*action]);
    }
    draft.take("roles");
}

/// It holds the ACLs that admit all its members, so that each of those need not.
pub(super) fn claim_audience(draft: &mut Draft, row: &Row<'_>, key: &str, title: &str) {
    let audience = row.other(Identity, "audiences", key);
    draft.scan.claim(&audience).name(format!("{title} {}", row.instance)).set("subtype", "audience");
}

/// ServiceNow copies each role that a user inherits into this table. Were the copy followed, leaving the group would
/// close nothing. So it counts only where the tables that came with it do not show where it is from.
pub(super) fn read_user_roles(listing: &Listing<'_>, rows: &[Row<'_>], draft: &mut Draft) -> Result<(), ImportError> {
    let inheritance = Inheritance::read(listing, rows)?;
    for row in rows {
        let is_inherited = row.flag("inherited") == Some(true);
        let holds = match () {
            () if !is_in_force(row) => Holds::Not("user roles that are not active"),
            () if is_inherited && inheritance.explains(row) => {
                Holds::Not("user roles that repeat what a group or another role gives")
            }
            () if row.hides("state") => Holds::If("the role being active, which the export hides"),
            () => Holds::Surely,
        };
        if is_inherited && !matches!(holds, Holds::Not(_)) {
            draft.warn(
                "some inherited roles count as direct, since no group or role that came with them gives them. Import \
                 the tables of roles, groups, members and contained roles together with this one",
            );
        }
        give(draft, "user roles", user(row, "user"), role(row, "role"), holds);
    }
    list_administrators(listing, rows, &inheritance, draft)
}

/// Nobody may impersonate them.
fn list_administrators(
    listing: &Listing<'_>,
    rows: &[Row<'_>],
    inheritance: &Inheritance,
    draft: &mut Draft,
) -> Result<(), ImportError> {
    let roles = row::beside(listing, &ROLES)?;
    let named = roles.iter().find(|role| role.text("name") == "admin").map(|role| role.text("sys_id"));
    let Some(id) = named.or(rows.iter().map(|row| row.text("role")).find(|id| *id == ADMIN_ID)) else { return Ok(()) };
    let admin = ids::servicenow_row(Role, &listing.instance, ROLES.format.id, id);
    let given = rows.iter().filter(|row| is_in_force(row) && row.text("role").eq_ignore_ascii_case(id));
    for user in given.map(|row| row.text("user")).chain(inheritance.holders_of(id)).map(str::to_lowercase).unique() {
        roster::add(draft, &admin, &user);
    }
    roster::close(draft, &admin);
    Ok(())
}

pub(super) fn read_group_role(row: &Row<'_>, draft: &mut Draft) {
    let holds = match row.flag("inherits") {
        Some(false) => Holds::Not("group roles that members do not inherit"),
        None if row.hides("inherits") => Holds::If("members inheriting the role, which the export hides"),
        _ => Holds::Surely,
    };
    give(draft, "group roles", group(row, "group"), role(row, "role"), holds);
}

pub(super) fn read_contained_role(row: &Row<'_>, draft: &mut Draft) {
    draft.join("contained roles", role(row, "role"), EdgeType::HAS_ROLE, role(row, "contains"));
}

#[derive(Clone, Copy)]
enum Holds {
    Surely,
    If(&'static str),
    /// With what the receipt calls such rows.
    Not(&'static str),
}

/// A row that gives nothing is an edge too, so that an incremental scan ends what it gave before.
fn give(draft: &mut Draft, kind: &str, holder: Option<Record>, role: Option<Record>, holds: Holds) {
    let Some((holder, role)) = holder.zip(role) else {
        draft.skip(&format!("{kind} with a blank reference"));
        return;
    };
    let doubt = match holds {
        Holds::Surely => None,
        Holds::If(doubt) => Some(doubt),
        // Of two rows for one role, this must not make the other sure.
        Holds::Not(_) => Some("the row giving the role, which it does not"),
    };
    draft.scan.edge_if(&holder, EdgeType::HAS_ROLE, &role, doubt);
    draft.scan.mark_inert(&holder, EdgeType::HAS_ROLE, &role, matches!(holds, Holds::Not(_)));
    if let Holds::Not(reason) = holds { draft.skip(reason) } else { draft.take(kind) }
}
