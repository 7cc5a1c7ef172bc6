//! Roles, who has them, and the ACLs that give them tables.
//!
//! An ACL is a role of its own between the two. Its table can then say what it grants, and on what condition, while
//! `sys_security_acl_role` says who needs it, in either order.

use selvage_connector_kit::{Record, ids};
use selvage_domain::EdgeType;
use selvage_domain::EntityType::Role;

use super::people::{group, user};
use super::row::Row;
use crate::import::Draft;

fn role(row: &Row<'_>, column: &str) -> Option<Record> {
    row.target(column, Role, "sys_user_role")
}

fn claim_table(draft: &mut Draft, instance: &str, name: &str) -> Record {
    // An ACL on `*` counts only where no other does, so unlike `admin` it must not cover every table.
    if name == "*" {
        return claim_tables(draft, instance, "(others)", &format!("other tables in {instance}"), "other_tables");
    }
    claim_tables(draft, instance, name, name, "table")
}

fn claim_tables(draft: &mut Draft, instance: &str, key: &str, title: &str, subtype: &str) -> Record {
    let record = ids::servicenow_table(instance, key);
    draft.scan.claim(&record).name(title).set("subtype", subtype).set("instance", instance);
    record
}

pub(super) fn read_role(row: &Row<'_>, draft: &mut Draft) {
    let record = row.record(Role);
    draft.scan.claim(&record).name(row.text("name")).set("elevated", row.flag("elevated_privilege"));
    // It passes nearly every ACL without being named by one.
    if row.text("name") == "admin" {
        let everything = claim_tables(draft, row.instance, "*", &format!("* in {}", row.instance), "all_tables");
        let permission = draft.grant(&record, &everything, None);
        draft.scan.claim(&permission).name("admin override").set("actions", vec!["*"]).set("admin", true);
    }
    draft.take("roles");
}

pub(super) fn read_user_role(row: &Row<'_>, draft: &mut Draft) {
    match row.text("state").to_lowercase().as_str() {
        "" | "active" => draft.join("user roles", user(row, "user"), EdgeType::HAS_ROLE, role(row, "role")),
        _ => draft.skip("user roles that are not active"),
    }
}

pub(super) fn read_group_role(row: &Row<'_>, draft: &mut Draft) {
    draft.join("group roles", group(row, "group"), EdgeType::HAS_ROLE, role(row, "role"));
}

pub(super) fn read_contained_role(row: &Row<'_>, draft: &mut Draft) {
    draft.join("contained roles", role(row, "role"), EdgeType::HAS_ROLE, role(row, "contains"));
}

pub(super) fn read_acl_role(row: &Row<'_>, draft: &mut Draft) {
    let acl = row.target("sys_security_acl", Role, "sys_security_acl");
    draft.join("ACL roles", role(row, "sys_user_role"), EdgeType::HAS_ROLE, acl);
}

pub(super) fn read_acl(row: &Row<'_>, draft: &mut Draft) {
    let (record, name, operation) = (row.record(Role), row.text("name"), row.text("operation"));
    let title = format!("ACL {name} {operation}");
    // One that grants nothing is claimed too, so that its roles do not show as unresolved.
    draft.scan.claim(&record).name(&title).set("subtype", "acl").set("enabled", row.flag("active"));
    if let Some(reason) = why_it_grants_nothing(row) {
        draft.skip(reason);
        return;
    }
    let table = claim_table(draft, row.instance, name);
    let permission = draft.grant(&record, &table, condition(row));
    draft.scan.claim(&permission).name(title).set("actions", vec![operation]);
    draft.take("ACLs");
}

fn why_it_grants_nothing(acl: &Row<'_>) -> Option<&'static str> {
    match () {
        () if acl.flag("active") == Some(false) => Some("ACLs that are not active"),
        () if acl.text("decision_type").to_lowercase().starts_with("deny") => {
            Some("deny-unless ACLs, which grant nothing")
        }
        () if !matches!(acl.text("type").to_lowercase().as_str(), "" | "record") => {
            Some("ACLs on something other than records")
        }
        () if acl.text("name").contains('.') => Some("ACLs on fields, which do not open their table"),
        () if acl.text("name").is_empty() || acl.text("operation").is_empty() => {
            Some("ACLs with no table or operation")
        }
        () => None,
    }
}

/// The text of a condition or script stays out of the scan: either can hold a secret.
fn condition(acl: &Row<'_>) -> Option<&'static str> {
    let parts = [
        ("script", "the ACL's script"),
        ("condition", "the ACL's condition"),
        ("security_attribute", "the ACL's security attribute"),
    ];
    parts.into_iter().find(|(column, _)| !acl.text(column).is_empty()).map(|(_, reason)| reason)
}
