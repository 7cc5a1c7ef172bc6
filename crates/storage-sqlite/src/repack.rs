//! Rewrites a database of format 1, whose rows are plain text, and keeps a copy of it as the way back.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::{Connection, TransactionBehavior};
use selvage_storage::{FORMAT_VERSION, StoreError, TableKind};

use crate::failure::{Failure, Result};
use crate::packing::{Body, IndexValue, Key};
use crate::schema::{UNFILLED, add_index, create_table, texts};

const WAY_BACK: &str = "selvage.format-1.db";
const UNFINISHED: &str = "selvage.format-1.db.unfinished";

/// It is one transaction, so being killed or running out of disk leaves format 1 as it was.
pub(crate) fn from_format_1(connection: &mut Connection, dir: &Path) -> Result<()> {
    keep_copy(connection, dir).map_err(unchanged)?;
    rewrite(connection).map_err(unchanged)?;
    // It only gives the old rows' space back to the system. If it fails, later rows take that space.
    _ = connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);");
    Ok(())
}

fn unchanged(Failure(error): Failure) -> StoreError {
    let need = "It needs free disk of twice the store's size";
    StoreError::Unavailable(format!("could not upgrade the store, which is as it was. {need}: {error}"))
}

fn keep_copy(connection: &Connection, dir: &Path) -> Result<()> {
    let (copy, failed) = (dir.join(UNFINISHED), |error: io::Error| StoreError::Unavailable(error.to_string()));
    File::create(&copy).map_err(failed)?;
    let copied = connection.execute("VACUUM INTO ?", [copy.to_string_lossy()]);
    copied.inspect_err(|_| _ = fs::remove_file(&copy))?;
    File::options().write(true).open(&copy).and_then(|file| file.sync_all()).map_err(failed)?;
    Ok(fs::rename(copy, dir.join(WAY_BACK)).map_err(failed)?)
}

fn rewrite(connection: &mut Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_scalar_function("pack_key", 1, flags, |it: &mut Context| Ok(Key(it.get::<String>(0)?)))?;
    connection.create_scalar_function("pack_body", 1, flags, |it: &mut Context| Ok(Body(it.get::<String>(0)?)))?;
    connection
        .create_scalar_function("pack_value", 1, flags, |it: &mut Context| Ok(IndexValue::<String>(it.get(0)?)))?;

    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let with_rows =
        "SELECT s.name FROM sqlite_schema s, pragma_table_info(s.name) c WHERE s.type = 'table' AND c.name = 'key'";
    for name in texts(&transaction, with_rows)? {
        let columns = texts(&transaction, &format!("SELECT name FROM pragma_table_info('{name}')"))?;
        let (kind, counters) = match columns.iter().any(|column| column == "generation") {
            true => (TableKind::Records, "generation"),
            false => (TableKind::Revisioned, "valid_from, valid_to"),
        };
        let mut statements = String::new();
        for index in texts(&transaction, &format!("SELECT name FROM pragma_index_list('{name}')"))? {
            statements += &format!("DROP INDEX [{index}];");
        }
        statements += &format!("ALTER TABLE [{name}] RENAME TO plain; {}", create_table(&name, kind));
        let (mut into, mut values) = (String::new(), String::new());
        for field in columns.iter().filter(|column| column.starts_with("by_")) {
            statements += &add_index(&name, field);
            into += &format!(", [{field}]");
            values += &format!(", pack_value([{field}])");
        }
        transaction.execute_batch(&format!(
            "{statements}
             INSERT INTO [{name}] (tenant, key, packed, {counters}{into})
             SELECT tenant, pack_key(key), pack_body(body), {counters}{values} FROM plain ORDER BY rowid;
             DROP TABLE plain;"
        ))?;
    }
    transaction.execute_batch(&format!("{UNFILLED} PRAGMA user_version = {FORMAT_VERSION};"))?;
    Ok(transaction.commit()?)
}
