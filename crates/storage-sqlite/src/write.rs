//! Changes to the declared tables.

use rusqlite::{Connection, OptionalExtension, Statement, ToSql, params, params_from_iter};
use selvage_domain::{Revision, TenantId};
use selvage_storage::backend::index_field;
use selvage_storage::{Effect, Expect, Row, StoreError, Table, TableKind, Write};

use crate::failure::Result;
use crate::packing::{Body, IndexValue, Key};
use crate::queue;
use crate::schema::signed;

/// How many rows one step of an undo touches, so that other writers get through.
const UNDO_BATCH: usize = 5000;

/// Writes a batch as the revision after `head`.
pub(crate) fn batch(db: &Connection, tenant: &TenantId, head: Revision, mut batch: Vec<Write>) -> Result<()> {
    // In key order, neighbouring writes share index pages.
    batch.sort_by(|a, b| (a.table().name, a.key()).cmp(&(b.table().name, b.key())));
    let (tenant, head) = (tenant.as_str(), signed(head.0));
    for writes in batch.chunk_by(|a, b| a.table().name == b.table().name) {
        let table @ Table { name, .. } = writes[0].table();
        let mut newest = db.prepare_cached(&format!(
            "SELECT rowid FROM [{name}] INDEXED BY [{name}.key]
             WHERE tenant = ?1 AND key = ?2 AND valid_from <= ?3 ORDER BY valid_from DESC LIMIT 1"
        ))?;
        let mut close =
            db.prepare_cached(&format!("UPDATE [{name}] SET valid_to = ?2 WHERE rowid = ?1 AND valid_to IS NULL"))?;
        let mut open = db.prepare_cached(&insert_sql("IGNORE", table, "valid_from")?)?;
        for write in writes {
            if let Write::Erase(_, key) = write {
                let sql = format!(
                    "DELETE FROM [{name}] INDEXED BY [{name}.key] WHERE tenant = ?1 AND key = ?2 AND valid_to <= ?3"
                );
                db.prepare_cached(&sql)?.execute(params![tenant, Key(key), head])?;
                continue;
            }
            let version = newest.query_row(params![tenant, Key(write.key()), head], |row| row.get::<_, i64>(0));
            if let Some(rowid) = version.optional()? {
                close.execute([rowid, head + 1])?;
            }
            if let Write::Put(_, row) = write {
                insert(&mut open, tenant, head + 1, row)?;
            }
        }
    }
    Ok(())
}

/// Undoes some of what lies above the head. True if nothing was left to undo.
pub(crate) fn undo_some(db: &Connection, tenant: &TenantId, head: Revision, tables: &[&Table]) -> Result<bool> {
    for Table { name, .. } in tables.iter().filter(|table| table.kind == TableKind::Revisioned) {
        let delete = (format!("DELETE FROM [{name}]"), "valid_from");
        let reopen = (format!("UPDATE [{name}] SET valid_to = NULL"), "valid_to");
        for (action, column) in [delete, reopen] {
            let sql = format!(
                "{action} WHERE rowid IN (
                     SELECT rowid FROM [{name}] INDEXED BY [{name}.{column}]
                     WHERE tenant = ?1 AND {column} > ?2 LIMIT {UNDO_BATCH}
                 )"
            );
            if db.prepare_cached(&sql)?.execute(params![tenant.as_str(), signed(head.0)])? > 0 {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

pub(crate) fn delete_versions(
    db: &Connection,
    tenant: &TenantId,
    Table { name, .. }: &Table,
    versions: &[(String, Revision)],
) -> Result<()> {
    let sql =
        format!("DELETE FROM [{name}] INDEXED BY [{name}.key] WHERE tenant = ?1 AND key = ?2 AND valid_from = ?3");
    let mut delete = db.prepare_cached(&sql)?;
    for (key, opened) in versions {
        delete.execute(params![tenant.as_str(), Key(key), signed(opened.0)])?;
    }
    Ok(())
}

pub(crate) fn effects(db: &Connection, tenant: &TenantId, effects: &[Effect]) -> Result<()> {
    for effect in effects {
        match effect {
            Effect::Put(table, row, expect) => put_record(db, tenant, table, row, *expect)?,
            Effect::Delete(Table { name, .. }, key) => {
                let sql = format!("DELETE FROM [{name}] WHERE tenant = ?1 AND key = ?2");
                db.prepare_cached(&sql)?.execute(params![tenant.as_str(), Key(key)])?;
            }
            Effect::Enqueue(job) => queue::enqueue(db, tenant, job)?,
        }
    }
    Ok(())
}

fn put_record(db: &Connection, tenant: &TenantId, table: &Table, row: &Row, expect: Expect) -> Result<()> {
    let sql = format!("SELECT generation FROM [{}] WHERE tenant = ?1 AND key = ?2", table.name);
    let generation: Option<i64> =
        db.prepare_cached(&sql)?.query_row(params![tenant.as_str(), Key(&row.key)], |row| row.get(0)).optional()?;
    let is_met = match expect {
        Expect::Anything => true,
        Expect::Absent => generation.is_none(),
        Expect::Generation(expected) => generation == Some(signed(expected)),
    };
    if !is_met {
        return Err(StoreError::Conflict { table: table.name, key: row.key.clone() }.into());
    }
    let mut replace = db.prepare_cached(&insert_sql("REPLACE", table, "generation")?)?;
    insert(&mut replace, tenant.as_str(), generation.unwrap_or(0) + 1, row)
}

fn insert_sql(on_conflict: &str, table: &Table, counter: &str) -> Result<String> {
    let (mut columns, mut values) = (format!("tenant, {counter}, key, packed"), "?, ?, ?, ?".to_owned());
    for index in table.indexes {
        columns += &format!(", [{}]", index_field(table, index)?);
        values += ", ?";
    }
    Ok(format!("INSERT OR {on_conflict} INTO [{}] ({columns}) VALUES ({values})", table.name))
}

fn insert(statement: &mut Statement, tenant: &str, counter: i64, row: &Row) -> Result<()> {
    let fixed: [&dyn ToSql; 4] = [&tenant, &counter, &Key(&row.key), &Body(&row.body)];
    let indexed = Vec::from_iter(row.index_values.iter().map(|value| IndexValue(value.as_ref())));
    statement.execute(params_from_iter(fixed.into_iter().chain(indexed.iter().map(|value| value as &dyn ToSql))))?;
    Ok(())
}
