//! An instance's tables as resources, and which extends which.

use selvage_connector_kit::{Record, ids};
use serde_json::Value;

use super::row::Row;
use crate::import::Draft;

pub(super) fn read_table(row: &Row<'_>, draft: &mut Draft) {
    let Some(name) = row.first(&["name"]) else {
        draft.skip("tables with no name");
        return;
    };
    let record = claim_table(draft, row.instance, name);
    let node = draft.scan.claim(&record).set("row_id", row.text("sys_id").to_lowercase());
    if row.has("super_class") {
        node.set("extends", or_false(row.first(&["super_class"]).map(str::to_lowercase)));
    }
    draft.take("tables");
}

pub(super) fn claim_table(draft: &mut Draft, instance: &str, name: &str) -> Record {
    // An ACL on `*` counts only where no other does, so unlike `admin` it must not cover every table.
    if name == "*" {
        return claim(draft, instance, "(others)", &format!("other tables in {instance}"), "other_tables");
    }
    claim(draft, instance, name, name, "table")
}

pub(super) fn claim_all_tables(draft: &mut Draft, instance: &str) -> Record {
    claim(draft, instance, "*", &format!("* in {instance}"), "all_tables")
}

/// What the roles that administer a part of the instance have their rights on.
pub(super) fn claim_administration(draft: &mut Draft, instance: &str) -> Record {
    claim(draft, instance, "(administration)", &format!("administration of {instance}"), "administration")
}

/// An incremental scan removes no property, so one that no longer holds has to say so.
pub(super) fn or_false(text: Option<String>) -> Value {
    text.map_or(Value::Bool(false), Value::String)
}

fn claim(draft: &mut Draft, instance: &str, key: &str, title: &str, subtype: &str) -> Record {
    let record = ids::servicenow_table(instance, key);
    draft.scan.claim(&record).name(title).set("subtype", subtype).set("instance", instance);
    record
}
