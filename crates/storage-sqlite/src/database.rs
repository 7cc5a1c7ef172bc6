//! Connections, and running blocking work on them away from the async threads.

use std::fs::{DirBuilder, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};
use selvage_storage::{StoreError, Table};
use tokio::sync::{Mutex, Semaphore};

use crate::failure::{Failure, Result};
use crate::schema::Found;
use crate::{repack, schema};

pub(crate) const DATABASE_FILE: &str = "selvage.db";
const LOCK_FILE: &str = "open.lock";
const MAX_READERS: usize = 8;
const BUSY_POLL: Duration = Duration::from_millis(2);
/// Half a minute in all.
const BUSY_POLLS: i32 = 15_000;

pub(crate) struct Database {
    /// This lock is fair, so a heartbeat gets its turn between two batches.
    writer: Arc<Mutex<Connection>>,
    /// A database in memory has only the one connection.
    readers: Option<Arc<Readers>>,
}

struct Readers {
    file: PathBuf,
    idle: std::sync::Mutex<Vec<Connection>>,
    permits: Arc<Semaphore>,
}

impl Database {
    pub(crate) async fn open(
        dir: PathBuf,
        tables: Vec<&'static Table>,
    ) -> std::result::Result<(Self, Found), StoreError> {
        blocking(move || {
            let _lock = lock_directory(&dir).map_err(|error| {
                StoreError::Unsupported(format!("cannot use {} as a store: {error}", dir.display()))
            })?;
            let file = dir.join(DATABASE_FILE);
            let mut writer = connect(&file)?;
            // Random keys dirty many index pages. A large cache and rare checkpoints write each of them less often.
            writer.execute_batch(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -262144;
                 PRAGMA wal_autocheckpoint = 16384; PRAGMA journal_size_limit = 134217728;",
            )?;
            let format = schema::format(&writer)?;
            if format == 1 {
                repack::from_format_1(&mut writer, &dir)?;
            }
            let found = schema::prepare(&mut writer, format, &tables)?;
            let readers = Readers { file, idle: Default::default(), permits: Arc::new(Semaphore::new(MAX_READERS)) };
            Ok((Self { writer: Arc::new(Mutex::new(writer)), readers: Some(Arc::new(readers)) }, found))
        })
        .await
    }

    pub(crate) async fn in_memory(tables: Vec<&'static Table>) -> std::result::Result<Self, StoreError> {
        blocking(move || {
            let mut writer = configure(Connection::open_in_memory()?)?;
            schema::prepare(&mut writer, 0, &tables)?;
            Ok(Self { writer: Arc::new(Mutex::new(writer)), readers: None })
        })
        .await
    }

    /// Runs `work` on one snapshot, without waiting for a writer.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> std::result::Result<T, StoreError> {
        let Some(readers) = self.readers.clone() else { return self.write(work).await };
        let permit = readers.permits.clone().acquire_owned().await;
        blocking(move || {
            let _permit = permit;
            let idle = || readers.idle.lock().unwrap_or_else(PoisonError::into_inner);
            let reused = idle().pop();
            let mut connection = reused.map_or_else(|| connect(&readers.file), Ok)?;
            let answer = transact(&mut connection, TransactionBehavior::Deferred, work)?;
            idle().push(connection);
            Ok(answer)
        })
        .await
    }

    /// Runs `work` in one transaction, which is rolled back if it fails.
    pub(crate) async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> std::result::Result<T, StoreError> {
        let mut writer = self.writer.clone().lock_owned().await;
        blocking(move || transact(&mut writer, TransactionBehavior::Immediate, work)).await
    }

    pub(crate) async fn compact(&self) -> std::result::Result<(), StoreError> {
        let writer = self.writer.clone().lock_owned().await;
        blocking(move || Ok(writer.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")?)).await
    }
}

/// SQLite does not wait when two processes turn a new database to WAL mode at once, so they open it in turn.
fn lock_directory(dir: &Path) -> std::io::Result<File> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(dir)?;
    let lock = File::create(dir.join(LOCK_FILE))?;
    lock.lock()?;
    Ok(lock)
}

fn connect(file: &Path) -> Result<Connection> {
    configure(Connection::open(file)?)
}

fn configure(mut connection: Connection) -> Result<Connection> {
    // SQLite's own timeout backs off to 100 ms, and so misses the gaps between another process's batches.
    connection.busy_handler(Some(|polls| {
        std::thread::sleep(BUSY_POLL);
        polls < BUSY_POLLS
    }))?;
    connection.set_prepared_statement_cache_capacity(256);
    connection.execute_batch("PRAGMA cache_size = -16384")?;
    Ok(connection)
}

fn transact<T>(
    connection: &mut Connection,
    behavior: TransactionBehavior,
    work: impl FnOnce(&Connection) -> Result<T>,
) -> Result<T> {
    let transaction = connection.transaction_with_behavior(behavior)?;
    let answer = work(&transaction)?;
    transaction.commit()?;
    Ok(answer)
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> std::result::Result<T, StoreError> {
    let outcome = tokio::task::spawn_blocking(work).await;
    outcome.map_err(|error| StoreError::Unavailable(error.to_string()))?.map_err(|Failure(error)| error)
}
