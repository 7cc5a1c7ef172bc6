//! The tables that we read, the columns that we take from each, and how a saved reply is matched to its table.

use std::collections::BTreeSet;

use selvage_aws_policy::Arn;
use url::Url;

use super::row::Row;
use super::{access, integrations, outbound_log, people, row, scripts};
use crate::guid::Guid;
use crate::import::{Batch, Document, Draft, Extent, Format, ImportError, Listing, Page, Shape, System};

pub(crate) struct Table {
    /// Its id is the table's name.
    pub(crate) format: Format,
    /// Columns that no other table here has all of.
    marks: &'static [&'static str],
    /// The allow-list, less `sys_id` and the references. Live collection asks for nothing else.
    columns: &'static [&'static str],
    pub(super) references: &'static [&'static str],
}

static SERVICENOW: System = System { title: "ServiceNow", connector_type: "servicenow" };

macro_rules! tables {
    ($($table:ident = $name:literal, $extent:ident, $read:path, $marks:expr, $references:expr, $columns:expr;)*) => {
        $(static $table: Table = Table {
            format: Format {
                system: &SERVICENOW,
                id: $name,
                command: concat!("/api/now/table/", $name),
                shape: Shape::Test(|document| table_of(document) == Some($name)),
                extent: Extent::$extent,
                instance,
                read: |listing, draft| $table.read(listing, draft, $read),
            },
            marks: &$marks,
            references: &$references,
            columns: &$columns,
        };)*
        pub(crate) static TABLES: &[&Table] = &[$(&$table),*];
        pub(crate) static FORMATS: &[&Format] = &[$(&$table.format),*];
    };
}

// Name, extent, reader, marks, references, other columns. Where two tables' marks fit, the earlier wins.
tables! {
    USERS = "sys_user", Unknown, people::read_user, ["user_name"], [],
        ["user_name", "name", "email", "active", "locked_out", "web_service_access_only", "internal_integration_user"];
    OUTBOUND_LOG = "sys_outbound_http_log", Log, outbound_log::read_call, ["response_time"], [],
        ["url", "endpoint_url", "hostname", "method", "http_method", "response_status", "http_status", "response_time",
         "source_table", "source_record", "rest_message", "sys_created_on", "created_on"];
    USER_ROLES = "sys_user_has_role", Unknown, access::read_user_role, ["user", "role"], ["user", "role"], ["state"];
    GROUP_ROLES = "sys_group_has_role", Unknown, access::read_group_role, ["group", "role"], ["group", "role"], [];
    MEMBERS = "sys_user_grmember", Unknown, people::read_member, ["user", "group"], ["user", "group"], [];
    CONTAINED_ROLES = "sys_user_role_contains", Unknown, access::read_contained_role,
        ["role", "contains"], ["role", "contains"], [];
    ROLES = "sys_user_role", Unknown, access::read_role, ["elevated_privilege"], [], ["name", "elevated_privilege"];
    GROUPS = "sys_user_group", Unknown, people::read_group, ["include_members"], ["parent"], ["name", "active"];
    ACL_ROLES = "sys_security_acl_role", Unknown, access::read_acl_role,
        ["sys_security_acl", "sys_user_role"], ["sys_security_acl", "sys_user_role"], [];
    ACLS = "sys_security_acl", Unknown, access::read_acl, ["name", "operation"], [],
        ["name", "type", "operation", "active", "condition", "script", "security_attribute", "decision_type"];
    OIDC_CLIENTS = "oauth_oidc_entity", Unknown, integrations::read_oidc_client,
        ["oidc_provider_configuration"], ["oidc_provider_configuration"], ["name", "client_id", "active"];
    OIDC_PROVIDERS = "oidc_provider_configuration", Unknown, integrations::read_oidc_provider,
        ["user_claim", "user_field"], [], ["name", "user_claim", "user_field"];
    OAUTH_CLIENTS = "oauth_entity", Unknown, integrations::read_oauth_client, ["client_id"], ["user"],
        ["name", "client_id", "type", "active", "token_url", "sys_class_name"];
    OAUTH_PROFILES = "oauth_entity_profile", Unknown, integrations::read_profile,
        ["oauth_entity"], ["oauth_entity"], ["name"];
    REST_METHODS = "sys_rest_message_fn", Unknown, integrations::read_rest_method,
        ["rest_message", "http_method"], ["rest_message", "oauth2_profile"],
        ["function_name", "http_method", "rest_endpoint", "authentication_type"];
    REST_MESSAGES = "sys_rest_message", Unknown, integrations::read_rest_message, ["rest_endpoint"], ["oauth2_profile"],
        ["name", "rest_endpoint", "authentication_type", "sys_scope"];
    BUSINESS_RULES = "sys_script", Unknown, scripts::read_business_rule, ["script", "collection"], [],
        ["name", "active", "script", "collection", "sys_scope"];
    JOBS = "sysauto_script", Unknown, scripts::read_job, ["script", "run_as"], ["run_as"],
        ["name", "active", "script", "sys_scope"];
    SCRIPT_INCLUDES = "sys_script_include", Unknown, scripts::read_include, ["script", "api_name"], [],
        ["name", "api_name", "active", "script", "sys_scope"];
}

impl Table {
    pub(crate) fn all_columns(&self) -> impl Iterator<Item = &'static str> {
        ["sys_id"].iter().chain(self.references).chain(self.columns).copied()
    }

    fn read(
        &'static self,
        listing: &Listing<'_>,
        draft: &mut Draft,
        read_row: fn(&Row<'_>, &mut Draft),
    ) -> Result<(), ImportError> {
        let rows = row::rows(listing, self)?;
        rows.iter().for_each(|row| read_row(row, draft));
        if self.format.extent == Extent::Log {
            outbound_log::cover(listing, &rows, draft);
        }
        Ok(())
    }
}

/// The `acme` of `acme.service-now.com` or its URL. Any other host is its own name.
pub(crate) fn instance_name(text: &str) -> String {
    let host = Url::parse(text).ok().and_then(|url| url.host_str().map(str::to_owned));
    host.as_deref().unwrap_or(text.trim_end_matches('/')).to_lowercase().trim_end_matches(".service-now.com").to_owned()
}

/// A reply names no table. Its file's name says most, then the class of its rows, then its columns.
fn table_of(document: &Document) -> Option<&'static str> {
    let is_reply = matches!(document.wrapper, Some("result" | "records")) || document.has_columns(&["sys_id"]);
    if !is_reply && !document.rows.is_empty() {
        return None;
    }
    let names = || TABLES.iter().map(|table| table.format.id);
    let file_name = document.file_name();
    // Underscores join the words of a table's name, so `sys_user_token` is not `sys_user`. `sys_user_page2` is.
    let is_in_file_name = |name: &&str| {
        let ends_it =
            |rest: &str| !rest.trim_start_matches('_').trim_start_matches("page").starts_with(char::is_alphabetic);
        file_name.split_once(name).is_some_and(|(_, rest)| ends_it(rest))
    };
    let classes: BTreeSet<_> = document.rows.iter().filter_map(|row| row::text(row.get("sys_class_name")?)).collect();
    let by_class = || names().filter(|name| classes.contains(*name)).min_by_key(|name| name.len());
    let by_columns = || TABLES.iter().find(|table| document.has_columns(table.marks)).map(|table| table.format.id);
    let by_content = || if classes.is_empty() { by_columns() } else { by_class() };
    names().filter(is_in_file_name).max_by_key(|name| name.len()).or_else(by_content)
}

/// Rows that come with every instance share their `sys_id`s, so ids must name the instance. Reference links show it.
fn instance(page: &Page, batch: &Batch<'_>) -> Result<String, ImportError> {
    let linked = |page: &Page| {
        let fields = page.document.rows.iter().filter_map(|row| row.as_object()).flat_map(|row| row.values());
        fields.filter_map(|field| field.get("link")?.as_str()).take(1).map(instance_name).collect()
    };
    match batch.options.instance.as_deref().filter(|given| may_be_instance(given)) {
        Some(given) => Ok(instance_name(given)),
        None => batch.find_instance(page, linked, may_be_instance, "ServiceNow instance"),
    }
}

/// It is not an AWS account, an Azure subscription or a Foundry project.
fn may_be_instance(text: &str) -> bool {
    !Arn::is_account_id(text) && Guid::parse(text).is_none() && !instance_name(text).contains('/')
}
