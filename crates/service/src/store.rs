use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use selvage_pipeline::{Store, TABLES};
use selvage_storage_mongo::MongoStore;
use selvage_storage_sqlite::SqliteStore;

/// Opens a `mongodb://` or `mongodb+srv://` URI, or a directory for the embedded store. No error quotes a URI, which
/// can hold a password.
pub async fn open_store(spec: &str) -> Result<Arc<dyn Store>> {
    Ok(match spec.split_once("://") {
        Some(("mongodb" | "mongodb+srv", _)) => Arc::new(MongoStore::open(spec, TABLES).await?),
        None if !spec.is_empty() => Arc::new(SqliteStore::open(Path::new(spec), TABLES).await?),
        _ => bail!("the store must be a directory, or a URI that starts with mongodb:// or mongodb+srv://"),
    })
}

/// Whether `spec` names a directory that holds no store, so that opening it would create one.
pub fn store_is_missing(spec: &str) -> bool {
    !spec.contains("://") && matches!(SqliteStore::exists(Path::new(spec)), Ok(false))
}
