//! One instance's tables and ACLs, as they are looked up in the graph.

use std::collections::HashSet;

use selvage_authority::{Address, Known, Surroundings};
use selvage_domain::EntityId;

use crate::facts::{Acl, Audience, Facts, Kind, Parent, Table, WILDCARD, facts};
use crate::shelves;

#[derive(Clone, Copy)]
pub(crate) struct Instance<'a> {
    pub name: &'a str,
    pub around: &'a dyn Surroundings,
}

#[derive(Clone, Copy)]
pub(crate) struct KnownTable<'a> {
    pub known: Known<'a>,
    pub address: &'a Address,
    pub facts: &'a Table,
    pub instance: Instance<'a>,
}

/// A table whose ACLs may count for another: itself, one that it extends, or `*`.
pub(crate) struct Tier<'a> {
    pub table: KnownTable<'a>,
    /// Set past the point where it is known what extends what.
    pub doubt: Option<String>,
}

/// The roles that an ACL asks for.
pub(crate) enum Requirement<'a> {
    /// No row of `sys_security_acl_role` has been read.
    Unread,
    None,
    /// By name. `None` for one that is not among the roles that were read.
    OneOf(Vec<Option<&'a str>>),
}

impl<'a> Instance<'a> {
    pub(crate) fn table_at(address: &Address, around: &'a dyn Surroundings) -> Option<KnownTable<'a>> {
        let found = around.under(&shelves::table_at(address.realm.as_deref()?, &address.text));
        found.into_iter().find_map(|known| KnownTable::new(known, around))
    }

    pub(crate) fn table_named(self, name: &str) -> Option<KnownTable<'a>> {
        self.tables_under(&shelves::table_named(self.name, name)).pop()
    }

    pub(crate) fn role_named(self, name: &str) -> Option<Known<'a>> {
        self.around.under(&shelves::role_named(self.name, name)).pop()
    }

    pub(crate) fn tables(self) -> Vec<KnownTable<'a>> {
        self.tables_under(&shelves::tables(self.name))
    }

    /// Each with the id of its permission.
    pub(crate) fn acls(self) -> Vec<(EntityId, &'a Acl)> {
        self.acls_under(&shelves::acls(self.name))
    }

    pub(crate) fn requirement(self, acl: &Acl) -> Requirement<'a> {
        let name = |row: &String| {
            let mut found = self.kinds(&shelves::role(self.name, row));
            found.find_map(|(_, kind)| if let Kind::Role(name) = kind { Some(name.as_str()) } else { None })
        };
        match self.kinds(&shelves::requirement_of(self.name, &acl.row)).next() {
            Some((_, Kind::Requirement(roles))) => Requirement::OneOf(roles.iter().map(name).collect()),
            _ if self.has_requirements() => Requirement::None,
            _ => Requirement::Unread,
        }
    }

    pub(crate) fn has_requirements(self) -> bool {
        self.around.has_any(&shelves::requirements(self.name))
    }

    pub(crate) fn audiences(self) -> impl Iterator<Item = (EntityId, Audience)> + use<'a> {
        let found = self.kinds(&shelves::audiences(self.name));
        found.filter_map(|(id, kind)| if let Kind::Audience(audience) = kind { Some((id, *audience)) } else { None })
    }

    fn tables_under(self, key: &str) -> Vec<KnownTable<'a>> {
        self.around.under(key).into_iter().filter_map(|known| KnownTable::new(known, self.around)).collect()
    }

    fn acls_under(self, key: &str) -> Vec<(EntityId, &'a Acl)> {
        self.kinds(key)
            .filter_map(|(id, kind)| if let Kind::Acl(acl) = kind { Some((id, acl)) } else { None })
            .collect()
    }

    fn kinds(self, key: &str) -> impl Iterator<Item = (EntityId, &'a Kind)> + use<'a> {
        self.around.under(key).into_iter().filter_map(|known| Some((known.id, &facts(known.reading)?.kind)))
    }
}

impl<'a> KnownTable<'a> {
    fn new(known: Known<'a>, around: &'a dyn Surroundings) -> Option<Self> {
        let Facts { instance, kind: Kind::Table(table) } = facts(known.reading)? else { return None };
        let instance = Instance { name: instance, around };
        Some(Self { known, address: known.reading.address.as_ref()?, facts: table, instance })
    }

    pub(crate) fn acls(self) -> Vec<(EntityId, &'a Acl)> {
        self.instance.acls_under(&shelves::acls_on(self.instance.name, &self.facts.name))
    }

    /// In the order in which ServiceNow looks for an ACL.
    pub(crate) fn tiers(self) -> Vec<Tier<'a>> {
        let (lineage, is_whole) = self.lineage();
        let top = &lineage.last().unwrap_or(&self).facts.name;
        let mut tiers: Vec<_> = lineage.into_iter().map(|table| Tier { table, doubt: None }).collect();
        if top == WILDCARD {
            return tiers;
        }
        let unread = |what: String| format!("depends on {top} extending {what}, which sys_db_object would show");
        let usual = usual_base(top).filter(|_| !is_whole).and_then(|base| self.instance.table_named(base));
        tiers.extend(usual.map(|table| Tier { table, doubt: Some(unread(table.facts.name.clone())) }));
        let doubt = (!is_whole).then(|| unread("no table with an ACL of its own".to_owned()));
        tiers.extend(self.instance.table_named(WILDCARD).map(|table| Tier { table, doubt }));
        tiers
    }

    /// Itself and the tables that it is known to extend, and whether those are all.
    pub(crate) fn lineage(self) -> (Vec<Self>, bool) {
        let (mut lineage, mut top) = (vec![self], self);
        while let Parent::Row(row) = &top.facts.parent {
            let parent = self.instance.tables_under(&shelves::table_in_row(self.instance.name, row)).pop();
            let Some(parent) = parent.filter(|it| lineage.iter().all(|seen| seen.known.id != it.known.id)) else {
                break;
            };
            lineage.push(parent);
            top = parent;
        }
        (lineage, top.facts.parent == Parent::None || top.facts.name == WILDCARD)
    }

    /// Itself and all that are known to extend it.
    pub(crate) fn family(self) -> Vec<Self> {
        let (mut family, mut waiting, mut seen) = (Vec::new(), vec![self], HashSet::new());
        while let Some(table) = waiting.pop() {
            if seen.insert(table.known.id) {
                let keys = table.facts.row.iter().map(|row| shelves::tables_extending(self.instance.name, row));
                waiting.extend(keys.flat_map(|key| self.instance.tables_under(&key)));
                family.push(table);
            }
        }
        family
    }
}

/// Any table might extend any other, but taking that in would put every ACL on every table. Most extend one of these.
fn usual_base(table: &str) -> Option<&'static str> {
    match table {
        "task" | "cmdb" | "cmdb_ci" => None,
        _ if table.starts_with("sys_") => None,
        _ if table.starts_with("cmdb_ci_") => Some("cmdb_ci"),
        _ => Some("task"),
    }
}

impl Requirement<'_> {
    pub(crate) fn names(&self, role: &str) -> bool {
        matches!(self, Self::OneOf(roles) if roles.contains(&Some(role)))
    }

    /// Whom it admits without their being given a role.
    pub(crate) fn audience(&self) -> Option<Audience> {
        match self {
            Self::None => Some(Audience::SignedIn),
            _ => self.names("public").then_some(Audience::Anyone),
        }
    }
}
