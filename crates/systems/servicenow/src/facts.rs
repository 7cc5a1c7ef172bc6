//! What the evaluator knows of each kind of entity. This is the only place that parses their properties.

use selvage_authority::linking::Record;
use selvage_authority::{Address, Reading, System};

use crate::shelves;

/// The operations that reach a table's data. The others only shape what one of these allows, or the user interface.
pub(crate) const OPERATIONS: [&str; 4] = ["create", "delete", "read", "write"];
/// The address of an administrator's grant, which is on all the tables of an instance at once.
pub(crate) const ALL_TABLES: &str = "all_tables";
/// The address of an ACL on `*`, which counts where no other does.
pub(crate) const OTHER_TABLES: &str = "other_tables";
/// The address of what the roles that administer a part of an instance have their rights on.
pub(crate) const ADMINISTRATION: &str = "administration";
/// The name by which ACLs know those other tables.
pub(crate) const WILDCARD: &str = "*";

pub(crate) struct Facts {
    pub instance: String,
    pub kind: Kind,
}

pub(crate) enum Kind {
    Table(Table),
    AllTables,
    Administration,
    /// A REST message, one of its methods, or an OAuth client that calls out.
    Outbound,
    Acl(Acl),
    /// The `sys_id`s of the roles that an ACL asks for, of which one is enough.
    Requirement(Vec<String>),
    /// A deny-unless ACL as one of a holder's roles: the holder has a role that it asks for.
    Pass {
        acl: String,
        table: String,
    },
    Role(String),
    User,
    Group,
    Audience(Audience),
}

pub(crate) struct Table {
    pub name: String,
    pub row: Option<String>,
    pub parent: Parent,
}

#[derive(PartialEq)]
pub(crate) enum Parent {
    Unknown,
    None,
    Row(String),
}

/// An active ACL on a whole table, for one of the [`OPERATIONS`].
pub(crate) struct Acl {
    pub row: String,
    pub operation: String,
    pub table: String,
    pub denies: bool,
    /// What it asks for besides a role.
    pub condition: Option<String>,
    /// What its applying to a request at all rests on.
    pub filter: Option<String>,
    pub admin_overrides: bool,
}

/// From the narrower to the wider.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Audience {
    SignedIn,
    Anyone,
}

pub(crate) fn facts(reading: &Reading) -> Option<&Facts> {
    reading.detail(&crate::SYSTEM, |_| None::<Facts>)?.as_ref()
}

pub(crate) fn read(system: &'static dyn System, record: &Record<'_>) -> Option<Reading> {
    let facts = table(record).or_else(|| row(record))?;
    let (mut reading, instance) = (Reading::new(system, record), facts.instance.as_str());
    let address = |text: &str| Some(Address { system, text: text.to_owned(), realm: Some(instance.to_owned()) });
    match &facts.kind {
        Kind::AllTables => {
            reading.keys = vec![shelves::table_named(instance, ALL_TABLES), shelves::table_at(instance, ALL_TABLES)];
            reading.address = address(ALL_TABLES);
        }
        Kind::Administration => {
            (reading.keys, reading.address) =
                (vec![shelves::table_at(instance, ADMINISTRATION)], address(ADMINISTRATION));
        }
        Kind::Outbound => reading.keys = vec![shelves::outbound(instance)],
        Kind::Table(Table { name, row, parent }) => {
            reading.is_one = name != WILDCARD;
            // A table has no address that people would type, so its entity's id stands in.
            let text = if reading.is_one { record.entity.id.to_string() } else { OTHER_TABLES.to_owned() };
            // A resource is indexed by its first key, and only `admin`'s grant is looked for among a whole instance's.
            reading.keys = vec![
                shelves::table_at(instance, &text),
                shelves::tables(instance),
                shelves::table_named(instance, name),
            ];
            reading.keys.extend(row.iter().map(|row| shelves::table_in_row(instance, row)));
            if let Parent::Row(parent) = parent {
                reading.keys.push(shelves::tables_extending(instance, parent));
            }
            reading.address = address(&text);
        }
        Kind::Acl(acl) => reading.keys = vec![shelves::acls(instance), shelves::acls_on(instance, &acl.table)],
        Kind::Requirement(_) => {
            reading.keys = vec![shelves::requirements(instance), shelves::requirement_of(instance, row_id(record)?)];
        }
        Kind::Role(name) => {
            reading.keys = vec![shelves::role(instance, row_id(record)?), shelves::role_named(instance, name)]
        }
        Kind::User => {
            reading.keys = vec![shelves::users(instance), shelves::user(instance, row_id(record)?)];
            (reading.is_principal, reading.holds_for_groups) = (true, true);
        }
        // Whether it passes a deny-unless ACL rests on all of its roles, as for a user.
        Kind::Group => (reading.is_principal, reading.holds_for_groups) = (true, true),
        Kind::Audience(audience) => {
            reading.keys = vec![shelves::audiences(instance)];
            (reading.is_principal, reading.is_outsider) = (true, *audience == Audience::Anyone);
        }
        Kind::Pass { .. } => {}
    }
    reading.detail(system, |_| Some(facts));
    Some(reading)
}

fn table(record: &Record<'_>) -> Option<Facts> {
    let (instance, source_id) = (record.text("instance")?, &record.entity.source_id);
    let name = match record.text("subtype")?.as_str() {
        ALL_TABLES => return Some(Facts { instance, kind: Kind::AllTables }),
        ADMINISTRATION if record.entity.source_system == "servicenow" => {
            return Some(Facts { instance, kind: Kind::Administration });
        }
        OTHER_TABLES => WILDCARD,
        "table" => source_id.rsplit('/').next()?,
        _ => return None,
    };
    let parent = match (record.text("extends"), record.flag("extends")) {
        (Some(row), _) => Parent::Row(row),
        (None, Some(false)) => Parent::None,
        (None, _) => Parent::Unknown,
    };
    Some(Facts { instance, kind: Kind::Table(Table { name: name.to_owned(), row: record.text("row_id"), parent }) })
}

/// A source id is `INSTANCE/TABLE/SYS_ID`, and then the name of a part of that row.
fn row(record: &Record<'_>) -> Option<Facts> {
    (record.entity.source_system == "servicenow").then_some(())?;
    let parts: Vec<_> = record.entity.source_id.split('/').collect();
    let denies = || record.text("decision").is_some_and(|decision| decision == "deny_unless");
    let kind = match parts[1..] {
        ["sys_user", _] => Kind::User,
        ["sys_user_group", _] => Kind::Group,
        ["sys_user_role", _] => Kind::Role(record.text("role_name")?),
        ["sys_rest_message" | "sys_rest_message_fn", _] => Kind::Outbound,
        ["oauth_entity", _] if record.text("direction")? == "outbound" => Kind::Outbound,
        ["audiences", "anyone"] => Kind::Audience(Audience::Anyone),
        ["audiences", "users"] => Kind::Audience(Audience::SignedIn),
        ["sys_security_acl", acl] if denies() => Kind::Pass { acl: acl.to_owned(), table: record.text("table")? },
        ["sys_security_acl", _, "roles"] => Kind::Requirement(record.get("role_ids")?),
        ["sys_security_acl", acl, "permission"] if record.flag("enabled") != Some(false) => Kind::Acl(Acl {
            row: acl.to_owned(),
            operation: record.text("operation").filter(|operation| OPERATIONS.contains(&operation.as_str()))?,
            table: record.text("table")?,
            denies: denies(),
            condition: record.text("passes_on"),
            filter: record.text("applies_on"),
            admin_overrides: record.flag("admin_overrides") != Some(false),
        }),
        _ => return None,
    };
    Some(Facts { instance: parts[0].to_owned(), kind })
}

fn row_id<'a>(record: &Record<'a>) -> Option<&'a str> {
    record.entity.source_id.split('/').nth(2)
}
