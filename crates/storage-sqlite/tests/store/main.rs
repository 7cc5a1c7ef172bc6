#![cfg(test)]

mod opening;

use selvage_storage::conformance::TABLES;
use selvage_storage_sqlite::SqliteStore;
use tempfile::TempDir;

async fn on_disk() -> Option<(SqliteStore, TempDir)> {
    let dir = TempDir::new().unwrap();
    Some((SqliteStore::open(dir.path(), &TABLES).await.unwrap(), dir))
}

async fn in_memory() -> Option<(SqliteStore, ())> {
    Some((SqliteStore::in_memory(&TABLES).await.unwrap(), ()))
}

mod on_disk {
    selvage_storage::conformance_tests!(crate::on_disk);
}

mod in_memory {
    selvage_storage::conformance_tests!(crate::in_memory);
}
