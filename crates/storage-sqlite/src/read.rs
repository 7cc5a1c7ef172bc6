//! Reads of the declared tables. Each names its index, so SQLite fails rather than scan the table.

use rusqlite::{Connection, Params, Row, Statement, params};
use selvage_domain::{Revision, TenantId};
use selvage_storage::backend::{KeyRange, PageBuilder, index_field, prefixes_in_order, spans};
use selvage_storage::{Boundary, Order, Page, Record, Select, Table, Version, VersionPage};

use crate::failure::Result;
use crate::packing::{AFTER_ALL_KEYS, Body, IndexValue, Key, pack_key};
use crate::schema::signed;

const VERSION_COLUMNS: &str = "key, packed, valid_from, valid_to";

pub(crate) fn rows(
    db: &Connection,
    tenant: &TenantId,
    table: &Table,
    at: Revision,
    select: &Select,
    page: &Page,
) -> Result<Vec<Version>> {
    let source = Source {
        tenant,
        table,
        at,
        columns: VERSION_COLUMNS,
        visible: "valid_from <= ?2 AND (valid_to IS NULL OR valid_to > ?2)",
        newest_first: "ORDER BY valid_from DESC",
        decode: &|key, row| version(key, row, at),
    };
    source.select(db, select, page)
}

pub(crate) fn records(
    db: &Connection,
    tenant: &TenantId,
    table: &Table,
    select: &Select,
    page: &Page,
) -> Result<Vec<Record>> {
    let source = Source {
        tenant,
        table,
        at: Revision::default(),
        columns: "key, packed, generation",
        visible: "TRUE",
        newest_first: "",
        decode: &|key, row| Ok(Record { key, body: body(row)?, generation: row.get::<_, i64>(2)?.unsigned_abs() }),
    };
    source.select(db, select, page)
}

pub(crate) fn history(
    db: &Connection,
    tenant: &TenantId,
    Table { name, .. }: &Table,
    at: Revision,
    key: &str,
) -> Result<Vec<Version>> {
    let mut statement = db.prepare_cached(&format!(
        "SELECT {VERSION_COLUMNS} FROM [{name}] INDEXED BY [{name}.key]
         WHERE tenant = ?1 AND key = ?2 AND valid_from <= ?3 ORDER BY valid_from"
    ))?;
    let values = params![tenant.as_str(), Key(key), signed(at.0)];
    let versions = statement.query_map(values, |row| version(key.to_owned(), row, at))?;
    Ok(versions.collect::<rusqlite::Result<_>>()?)
}

pub(crate) fn versions(
    db: &Connection,
    tenant: &TenantId,
    Table { name, .. }: &Table,
    page: &VersionPage,
) -> Result<Vec<Version>> {
    let column = match page.boundary {
        Boundary::Opened => "valid_from",
        Boundary::Closed => "valid_to",
    };
    let direction = direction(page.order);
    let mut found = Vec::new();
    for span in spans(page) {
        // SQLite only seeks to a key, and skips the sort, when the revision is given by equality.
        let revisions = if span.first == span.last { "= ?2 AND ?3 = ?2" } else { "BETWEEN ?2 AND ?3" };
        let mut statement = db.prepare_cached(&format!(
            "SELECT {VERSION_COLUMNS} FROM [{name}] INDEXED BY [{name}.{column}]
             WHERE tenant = ?1 AND {column} {revisions} AND key >= ?4 AND key < ?5
             ORDER BY {column} {direction}, key {direction}"
        ))?;
        let values =
            params![tenant.as_str(), signed(span.first.0), signed(span.last.0), Key(&span.keys.from), end(&span.keys)];
        let versions = statement.query_map(values, |row| version(key(row)?, row, page.through))?;
        found.extend(versions.take(page.limit - found.len()).collect::<rusqlite::Result<Vec<_>>>()?);
    }
    Ok(found)
}

/// One tenant's rows of a table. In its SQL, `?1` is the tenant and `?2` the revision.
struct Source<'a, T> {
    tenant: &'a TenantId,
    table: &'a Table,
    at: Revision,
    /// The key comes first.
    columns: &'static str,
    visible: &'static str,
    newest_first: &'static str,
    decode: &'a dyn Fn(String, &Row) -> rusqlite::Result<T>,
}

impl<T> Source<'_, T> {
    fn select(&self, db: &Connection, select: &Select, page: &Page) -> Result<Vec<T>> {
        let (tenant, at) = (self.tenant.as_str(), signed(self.at.0));
        let in_range = format!("key >= ?3 AND key < ?4 ORDER BY key {}", direction(page.order));
        let rest = KeyRange::of_prefix("", page);
        let mut found = PageBuilder::new(page);
        match select {
            Select::All => {
                let mut statement = db.prepare_cached(&self.sql("key", &in_range))?;
                self.scan(&mut statement, params![tenant, at, Key(&rest.from), end(&rest)], &mut found)?;
            }
            Select::Keys(keys) => {
                let condition = format!("key = ?3 {} LIMIT 1", self.newest_first);
                let mut statement = db.prepare_cached(&self.sql("key", &condition))?;
                for key in keys {
                    if rest.contains(key) && found.wants(key) {
                        self.scan(&mut statement, params![tenant, at, Key(key)], &mut found)?;
                    }
                }
            }
            Select::Prefixes(prefixes) => {
                let mut statement = db.prepare_cached(&self.sql("key", &in_range))?;
                for prefix in prefixes_in_order(prefixes, page) {
                    if found.room() > 0 {
                        let range = KeyRange::of_prefix(prefix, page);
                        self.scan(&mut statement, params![tenant, at, Key(&range.from), end(&range)], &mut found)?;
                    }
                }
            }
            Select::Index(index, values) => {
                let field = index_field(self.table, index)?;
                let mut statement = db.prepare_cached(&self.sql(&field, &format!("[{field}] = ?5 AND {in_range}")))?;
                for value in values {
                    let values = params![tenant, at, Key(&rest.from), end(&rest), IndexValue(Some(value))];
                    self.scan(&mut statement, values, &mut found)?;
                }
            }
        }
        Ok(found.finish())
    }

    fn sql(&self, index: &str, condition: &str) -> String {
        let Self { table: Table { name, .. }, columns, visible, .. } = self;
        format!(
            "SELECT {columns} FROM [{name}] INDEXED BY [{name}.{index}] WHERE tenant = ?1 AND {visible} AND {condition}"
        )
    }

    /// Reads in the page's order until the rows come too late for it.
    fn scan(&self, statement: &mut Statement, values: impl Params, found: &mut PageBuilder<T>) -> Result<()> {
        let mut rows = statement.query(values)?;
        while let Some(row) = rows.next()? {
            let key = key(row)?;
            if !found.wants(&key) {
                break;
            }
            found.add(key.clone(), (self.decode)(key, row)?);
        }
        Ok(())
    }
}

fn key(row: &Row) -> rusqlite::Result<String> {
    row.get(0).map(|Key(key)| key)
}

fn body(row: &Row) -> rusqlite::Result<String> {
    row.get(1).map(|Body(body)| body)
}

fn version(key: String, row: &Row, at: Revision) -> rusqlite::Result<Version> {
    let revision = |number: i64| Revision(number.unsigned_abs());
    Ok(Version {
        key,
        body: body(row)?,
        valid_from: revision(row.get(2)?),
        valid_to: row.get::<_, Option<i64>>(3)?.map(revision).filter(|closed| *closed <= at),
    })
}

fn end(range: &KeyRange) -> Vec<u8> {
    range.to.as_deref().map_or(AFTER_ALL_KEYS.to_vec(), pack_key)
}

fn direction(order: Order) -> &'static str {
    match order {
        Order::Ascending => "ASC",
        Order::Descending => "DESC",
    }
}
