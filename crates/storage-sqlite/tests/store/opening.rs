use futures::future::try_join_all;
use rusqlite::Connection;
use selvage_storage::conformance::{Fixture, TABLES, THINGS, job, put};
use selvage_storage::conformance::{earlier_tables, fills_new_indexes, write_before_the_indexes};
use selvage_storage::{FORMAT_VERSION, Queue, StoreError, Table};
use selvage_storage_sqlite::SqliteStore;
use tempfile::TempDir;

#[tokio::test]
async fn stores_opened_at_once_on_one_directory_share_one_lease() {
    let dir = TempDir::new().unwrap();
    let stores = try_join_all((0..8).map(|_| SqliteStore::open(dir.path(), &TABLES))).await.unwrap();
    Fixture::new(&stores[0]).enqueue([job("a"), job("b")]).await;

    let claims = stores.iter().map(async |store| Fixture::new(store).claim(&[Queue::Sync], 0).await);
    assert_eq!(futures::future::join_all(claims).await.iter().flatten().count(), 1);
}

#[tokio::test]
async fn a_store_gains_the_tables_and_indexes_that_it_lacks() {
    static OLDER: Table = Table { indexes: &[], ..THINGS };
    let dir = TempDir::new().unwrap();
    Fixture::new(&SqliteStore::open(dir.path(), &[&OLDER]).await.unwrap()).revise([]).await;

    let store = SqliteStore::open(dir.path(), &TABLES).await.unwrap();
    Fixture::new(&store).revise([put("a", "1")]).await;
    assert_eq!(Fixture::new(&store).things(2).await, ["a=1"]);
}

#[tokio::test]
async fn a_new_index_is_filled_for_the_rows_that_came_before_it() {
    let dir = TempDir::new().unwrap();
    write_before_the_indexes(&SqliteStore::open(dir.path(), &earlier_tables()).await.unwrap()).await;
    // The first to open it is cut short before it fills anything.
    SqliteStore::open(dir.path(), &TABLES).await.unwrap();
    fills_new_indexes(async || SqliteStore::open(dir.path(), &TABLES).await.unwrap()).await;
}

#[tokio::test]
async fn a_lease_ends_with_its_holder_and_not_before() {
    let dir = TempDir::new().unwrap();
    let open = async || SqliteStore::open(dir.path(), &TABLES).await.unwrap();
    let (holder, next) = (open().await, open().await);
    let first = Fixture::new(&holder).begin().await;
    assert_eq!(Fixture::new(&next).claim(&[Queue::Sync], 0).await, None);

    drop(holder);
    assert_eq!(Fixture::new(&next).claim(&[Queue::Sync], 0).await.unwrap().job.id, first.job.id);
    assert_eq!(Fixture::new(&open().await).claim(&[Queue::Sync], 0).await, None);
}

#[tokio::test]
async fn opening_reading_and_polling_do_not_wait_for_a_writer() {
    let dir = TempDir::new().unwrap();
    Fixture::new(&SqliteStore::open(dir.path(), &TABLES).await.unwrap()).revise([put("a", "1")]).await;
    let writer = Connection::open(dir.path().join("selvage.db")).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE; DELETE FROM things").unwrap();

    let store = SqliteStore::open(dir.path(), &TABLES).await.unwrap();
    assert_eq!(Fixture::new(&store).things(1).await, ["a=1"]);
    assert_eq!(Fixture::new(&store).claim(&[Queue::Sync], 0).await, None);
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let dir = TempDir::new().unwrap();
    SqliteStore::open(dir.path(), &TABLES).await.unwrap();
    let found = FORMAT_VERSION + 1;
    Connection::open(dir.path().join("selvage.db")).unwrap().pragma_update(None, "user_version", found).unwrap();

    let error = SqliteStore::open(dir.path(), &TABLES).await.unwrap_err();
    assert_eq!(error, StoreError::NewerFormat { found, supported: FORMAT_VERSION });
}

#[tokio::test]
async fn a_file_that_is_no_database_is_refused_and_left_alone() {
    let dir = TempDir::new().unwrap();
    let file = dir.path().join("selvage.db");
    std::fs::write(&file, "notes that happen to have this name").unwrap();

    assert!(matches!(SqliteStore::open(dir.path(), &TABLES).await, Err(StoreError::Corrupt(_))));
    assert!(SqliteStore::open(&file, &TABLES).await.unwrap_err().to_string().contains("selvage.db as a store"));
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "notes that happen to have this name");
}

#[cfg(unix)]
#[tokio::test]
async fn a_new_directory_is_for_its_owner_only() {
    use std::os::unix::fs::PermissionsExt;
    let parent = TempDir::new().unwrap();
    let dir = parent.path().join("new/store");
    SqliteStore::open(&dir, &TABLES).await.unwrap();
    assert_eq!(dir.metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[tokio::test]
async fn history_can_be_deleted() {
    let dir = TempDir::new().unwrap();
    let store = SqliteStore::open(dir.path(), &TABLES).await.unwrap();
    selvage_storage::conformance::deletes_only_what_is_named_and_only_under_a_lease(Fixture::new(&store)).await;
}
