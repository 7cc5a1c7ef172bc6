//! Filling a table's indexes for the rows that it had before them.

use rusqlite::{Connection, ToSql, params_from_iter};
use selvage_storage::backend::index_field;
use selvage_storage::{Indexer, Table};

use crate::failure::Result;
use crate::packing::{Body, IndexValue, Key};

/// Small enough to let other writers through between two batches.
const BATCH_ROWS: usize = 2000;

/// Indexes the next rows after this row id, and gives their ids. With none left, it notes that the table is filled.
pub(crate) fn next_batch(db: &Connection, table: &Table, after: i64, indexer: Indexer) -> Result<Vec<i64>> {
    let name = table.name;
    let fields = table.indexes.iter().map(|index| Ok(format!("[{}] = ?", index_field(table, index)?)));
    let assignments = fields.collect::<Result<Vec<_>>>()?.join(", ");
    let mut update = db.prepare_cached(&format!("UPDATE [{name}] SET {assignments} WHERE rowid = ?"))?;
    let mut select = db.prepare_cached(&format!(
        "SELECT rowid, key, packed FROM [{name}] WHERE rowid > ? ORDER BY rowid LIMIT {BATCH_ROWS}"
    ))?;
    let rows: Vec<(i64, Key<String>, Body<String>)> =
        select.query_map([after], |row| row.try_into())?.collect::<rusqlite::Result<_>>()?;
    for (id, Key(key), Body(body)) in &rows {
        let values = Vec::from_iter(indexer(table, key, body)?.into_iter().map(IndexValue));
        update.execute(params_from_iter(values.iter().map(|value| value as &dyn ToSql).chain([id as &dyn ToSql])))?;
    }
    if rows.is_empty() {
        db.execute("DELETE FROM store_unfilled WHERE name = ?", [name])?;
    }
    Ok(rows.into_iter().map(|(id, ..)| id).collect())
}
