//! The format version, and creating what a database lacks.

use std::collections::HashSet;

use rusqlite::{Connection, TransactionBehavior};
use selvage_storage::backend::{check_format, index_field};
use selvage_storage::{FORMAT_VERSION, Table, TableKind};

use crate::failure::Result;

const OWN_TABLES: &str = "
    CREATE TABLE store_tenants (
        tenant TEXT PRIMARY KEY,
        head INTEGER NOT NULL DEFAULT 0,
        epoch INTEGER NOT NULL DEFAULT 0,
        unpublished INTEGER NOT NULL DEFAULT 0,
        leased_until INTEGER,
        reserved_for TEXT,
        reserved_until INTEGER,
        sync_turn INTEGER NOT NULL DEFAULT 0,
        stitch_turn INTEGER NOT NULL DEFAULT 0
    ) STRICT;
    CREATE TABLE store_jobs (
        sequence INTEGER PRIMARY KEY,
        tenant TEXT NOT NULL,
        id TEXT NOT NULL,
        queue TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'waiting',
        attempts INTEGER NOT NULL DEFAULT 0,
        lane TEXT,
        merge_key TEXT,
        enqueued_at INTEGER NOT NULL,
        due INTEGER NOT NULL,
        latest INTEGER NOT NULL,
        last_error TEXT,
        body TEXT NOT NULL,
        UNIQUE (tenant, id)
    ) STRICT;
    CREATE INDEX store_jobs_due ON store_jobs (queue, due, tenant) WHERE state != 'dead';
    CREATE TABLE store_blobs (
        tenant TEXT NOT NULL,
        digest BLOB NOT NULL,
        bytes BLOB NOT NULL,
        UNIQUE (tenant, digest)
    ) STRICT;";

/// The tables whose older rows are not yet in a new index. Format 1 lacks it.
pub(crate) const UNFILLED: &str = "CREATE TABLE IF NOT EXISTS store_unfilled (name TEXT PRIMARY KEY) STRICT;";

/// What a database was like when it was opened.
#[derive(Debug)]
pub(crate) struct Found {
    pub(crate) earlier_format: Option<u32>,
    pub(crate) unfilled: Vec<String>,
}

/// 0 for a new database.
pub(crate) fn format(connection: &Connection) -> Result<u32> {
    let format = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok(check_format(format).map(|()| format)?)
}

/// `format` is the one that it was found in. Writes nothing, and so waits for no writer, when the database is complete.
pub(crate) fn prepare(connection: &mut Connection, format: u32, tables: &[&'static Table]) -> Result<Found> {
    let statements = missing(connection, format, tables)?;
    if !statements.is_empty() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute_batch(&statements)?;
        transaction.commit()?;
    }
    let unfilled = texts(connection, "SELECT name FROM store_unfilled")?;
    Ok(Found { earlier_format: (1..FORMAT_VERSION).contains(&format).then_some(format), unfilled })
}

fn missing(connection: &Connection, format: u32, tables: &[&'static Table]) -> Result<String> {
    let mut present = HashSet::<String>::from_iter(texts(connection, "SELECT name FROM sqlite_schema")?);
    let mut statements = String::new();
    if format == 0 {
        statements += &format!("{OWN_TABLES} {UNFILLED} PRAGMA user_version = {FORMAT_VERSION};");
    }
    for table in tables {
        if present.insert(table.name.to_owned()) {
            statements += &create_table(table.name, table.kind);
        }
        for index in table.indexes {
            let (name, field) = (table.name, index_field(table, index)?);
            if present.insert(format!("{name}.{field}")) {
                statements += &add_index(name, &field);
                statements += &format!("INSERT OR IGNORE INTO store_unfilled SELECT '{name}' FROM [{name}] LIMIT 1;");
            }
        }
    }
    Ok(statements)
}

pub(crate) fn add_index(name: &str, field: &str) -> String {
    format!(
        "ALTER TABLE [{name}] ADD COLUMN [{field}] BLOB;
         CREATE INDEX [{name}.{field}] ON [{name}] (tenant, [{field}], key) WHERE [{field}] IS NOT NULL;"
    )
}

pub(crate) fn texts(connection: &Connection, query: &str) -> Result<Vec<String>> {
    Ok(connection.prepare(query)?.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
}

/// Format 1 has `body` in place of `packed`, so a process of that format that is still running fails on every row.
pub(crate) fn create_table(name: &str, kind: TableKind) -> String {
    match kind {
        TableKind::Revisioned => format!(
            "CREATE TABLE [{name}] (
                 tenant TEXT NOT NULL, key BLOB NOT NULL, valid_from INTEGER NOT NULL, valid_to INTEGER,
                 packed BLOB NOT NULL
             ) STRICT;
             CREATE UNIQUE INDEX [{name}.key] ON [{name}] (tenant, key, valid_from);
             CREATE INDEX [{name}.valid_from] ON [{name}] (tenant, valid_from, key);
             CREATE INDEX [{name}.valid_to] ON [{name}] (tenant, valid_to, key) WHERE valid_to IS NOT NULL;"
        ),
        TableKind::Records => format!(
            "CREATE TABLE [{name}] (
                 tenant TEXT NOT NULL, key BLOB NOT NULL, generation INTEGER NOT NULL, packed BLOB NOT NULL
             ) STRICT;
             CREATE UNIQUE INDEX [{name}.key] ON [{name}] (tenant, key);"
        ),
    }
}

/// SQLite's integers are signed. No count that the store keeps comes near the difference.
pub(crate) fn signed(count: u64) -> i64 {
    i64::try_from(count).unwrap_or(i64::MAX)
}
