//! Moving to another store keeps everything.

use std::sync::Arc;

use selvage_pipeline::{Error, Store, TABLES, copy_store};
use selvage_storage::{Boundary, Order, Page, Select, TableKind, VersionPage};
use selvage_storage_mongo::MongoStore;
use selvage_storage_mongo::testing::TestDatabase;
use selvage_storage_sqlite::SqliteStore;
use serde_json::json;

use crate::harness::{Backend, HOUR, World, lab2, unfinished_work};

#[tokio::test]
async fn a_store_goes_to_mongodb_and_back_whole() {
    let Some(database) = TestDatabase::fresh() else { return };
    let world = World::start(Backend::Embedded).await.unwrap();
    for scan in lab2::scans() {
        world.send_scan(scan).await;
    }
    unfinished_work(&world).await;
    let mongo: Arc<dyn Store> = Arc::new(MongoStore::open(database.uri(), TABLES).await.unwrap());
    let back: Arc<dyn Store> = Arc::new(SqliteStore::in_memory(TABLES).await.unwrap());

    copy_store(&*world.store, &*mongo).await.unwrap();
    copy_store(&*mongo, &*back).await.unwrap();

    assert!(matches!(copy_store(&*back, &*mongo).await, Err(Error::Conflict(_))));
    let original = contents(&world).await;
    let copies = [mongo, back].map(|store| world.on_store(store));
    for copy in &copies {
        assert_eq!(contents(copy).await, original);
        assert_eq!(copy.routes("").await, world.routes("").await);
    }
    world.clock.advance(24 * HOUR);
    for copy in &copies {
        copy.service.run_due_jobs(&copy.tenant).await.unwrap();
        assert_eq!(copy.entity("queued").await["status"], "active");
        assert_eq!(copy.source_ids("status=removed").await, ["resource-8"]);
        copy.post("/admin/syncs/held/approve", json!({})).await;
    }
}

/// Every version of every row, and every record.
async fn contents(world: &World) -> Vec<String> {
    let (store, tenant) = (&world.store, &world.tenant);
    let (since, through) = (Default::default(), store.head(tenant).await.unwrap());
    let page =
        VersionPage { boundary: Boundary::Opened, since, through, after: None, limit: 10_000, order: Order::Ascending };
    let mut contents = Vec::new();
    for table in TABLES {
        if table.kind == TableKind::Revisioned {
            contents.extend(store.versions(tenant, table, &page).await.unwrap().iter().map(|row| format!("{row:?}")));
        } else {
            let records = store.records(tenant, table, &Select::All, &Page::first(10_000)).await.unwrap();
            contents.extend(records.into_iter().map(|record| record.body));
        }
    }
    contents
}
