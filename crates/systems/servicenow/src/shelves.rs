//! The keys under which an instance's entities are found. A question about one table loads only that table's ACLs.

/// Every table of the instance, and the two entities that stand for many.
pub(crate) fn tables(instance: &str) -> String {
    format!("servicenow:{instance}")
}

pub(crate) fn table_named(instance: &str, name: &str) -> String {
    format!("servicenow:{instance}#name:{name}")
}

/// By the `sys_id` of its row in `sys_db_object`.
pub(crate) fn table_in_row(instance: &str, row: &str) -> String {
    format!("servicenow:{instance}#row:{row}")
}

pub(crate) fn tables_extending(instance: &str, row: &str) -> String {
    format!("servicenow:{instance}#extends:{row}")
}

pub(crate) fn table_at(instance: &str, address: &str) -> String {
    format!("servicenow:{instance}/table/{address}")
}

pub(crate) fn acls(instance: &str) -> String {
    format!("servicenow:{instance}/acls")
}

pub(crate) fn acls_on(instance: &str, table: &str) -> String {
    format!("servicenow:{instance}/acls/{table}")
}

pub(crate) fn requirements(instance: &str) -> String {
    format!("servicenow:{instance}/requirements")
}

pub(crate) fn requirement_of(instance: &str, acl: &str) -> String {
    format!("servicenow:{instance}/requirements/{acl}")
}

pub(crate) fn role(instance: &str, row: &str) -> String {
    format!("servicenow:{instance}/roles/{row}")
}

pub(crate) fn role_named(instance: &str, name: &str) -> String {
    format!("servicenow:{instance}/roles-named/{name}")
}

/// What calls out with a credential that the instance keeps.
pub(crate) fn outbound(instance: &str) -> String {
    format!("servicenow:{instance}/outbound")
}

pub(crate) fn user(instance: &str, row: &str) -> String {
    format!("servicenow:{instance}/users#{row}")
}

pub(crate) fn users(instance: &str) -> String {
    format!("servicenow:{instance}/users")
}

pub(crate) fn audiences(instance: &str) -> String {
    format!("servicenow:{instance}/audiences")
}
