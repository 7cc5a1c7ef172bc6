//! A new, empty database, and what can be measured of it from outside the product.

use std::fmt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use mongodb::bson::{Bson, Document, doc};
use rusqlite::Connection;
use tempfile::TempDir;

/// The tables that a scan with nothing new in it must leave alone.
const GRAPH_TABLES: [&str; 7] = ["claims", "entities", "edges", "correlations", "routes", "grants", "findings"];

pub(crate) enum Backend {
    Embedded,
    Mongo(String),
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if matches!(self, Self::Embedded) { "Embedded store" } else { "MongoDB" })
    }
}

pub(crate) enum Database {
    Embedded(TempDir),
    Mongo { uri: String, database: mongodb::Database },
}

impl Database {
    pub(crate) async fn create(backend: &Backend) -> Result<Self> {
        let Backend::Mongo(server) = backend else { return Ok(Self::Embedded(TempDir::new()?)) };
        let name = format!("selvage_bench_{:08x}", fastrand::u32(..));
        let (hosts, options) = server.split_once('?').unwrap_or((server, ""));
        let uri = format!("{}/{name}?{options}", hosts.trim_end_matches('/'));
        Ok(Self::Mongo { database: mongodb::Client::with_uri_str(&uri).await?.database(&name), uri })
    }

    /// The value of `SELVAGE_STORE`.
    pub(crate) fn location(&self) -> String {
        match self {
            Self::Embedded(folder) => folder.path().display().to_string(),
            Self::Mongo { uri, .. } => uri.clone(),
        }
    }

    /// SQLite's pages in use, or the size of MongoDB's documents. Its files grow in steps that would hide a small scan.
    pub(crate) async fn bytes(&self) -> Result<u64> {
        match self {
            Self::Embedded(folder) => count(
                folder,
                "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
            ),
            Self::Mongo { database, .. } => number(&database.run_command(doc! { "dbStats": 1 }).await?, &["dataSize"]),
        }
    }

    /// With the indexes. MongoDB's files are compressed, and its journal and oplog are left out.
    pub(crate) async fn bytes_on_disk(&self) -> Result<u64> {
        let Self::Mongo { database, .. } = self else { return self.bytes().await };
        database.client().database("admin").run_command(doc! { "fsync": 1 }).await?;
        number(&database.run_command(doc! { "dbStats": 1 }).await?, &["totalSize"])
    }

    pub(crate) async fn graph_rows(&self) -> Result<u64> {
        let mut rows = 0;
        for table in GRAPH_TABLES {
            rows += match self {
                Self::Embedded(folder) => count(folder, &format!("SELECT coalesce(max(rowid), 0) FROM {table}"))?,
                Self::Mongo { database, .. } => {
                    database.collection::<Document>(table).estimated_document_count().await?
                }
            };
        }
        Ok(rows)
    }

    /// How many the server has ever run. SQLite keeps no count, but each of the store's reads names its index.
    pub(crate) async fn collection_scans(&self) -> Result<Option<u64>> {
        let Self::Mongo { database, .. } = self else { return Ok(None) };
        let status = database.run_command(doc! { "serverStatus": 1 }).await?;
        number(&status, &["metrics", "queryExecutor", "collectionScans", "nonTailable"]).map(Some)
    }

    pub(crate) async fn discard(self) -> Result<()> {
        match self {
            Self::Embedded(folder) => Ok(folder.close()?),
            Self::Mongo { database, .. } => Ok(database.drop().await?),
        }
    }
}

pub(crate) fn sqlite_file(folder: &TempDir) -> PathBuf {
    folder.path().join("selvage.db")
}

fn count(folder: &TempDir, query: &str) -> Result<u64> {
    Ok(Connection::open(sqlite_file(folder))?.query_row(query, [], |row| row.get::<_, i64>(0))?.unsigned_abs())
}

fn number(document: &Document, path: &[&str]) -> Result<u64> {
    let document = Bson::from(document);
    let found = path.iter().try_fold(&document, |value, name| value.as_document()?.get(name));
    let value = found.and_then(|it| it.as_f64().or(it.as_i64().map(|n| n as f64)).or(it.as_i32().map(f64::from)));
    value.map(|value| value as u64).with_context(|| format!("MongoDB reports no {}", path.join(".")))
}
