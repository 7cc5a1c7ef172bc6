#![cfg(test)]

mod faults;
mod opening;
mod plans;

use mongodb::{Client, Database};
use selvage_storage::conformance::TABLES;
use selvage_storage_mongo::MongoStore;
use selvage_storage_mongo::testing::TestDatabase;

async fn fresh_store() -> Option<(MongoStore, TestDatabase)> {
    let database = TestDatabase::fresh()?;
    Some((MongoStore::open(database.uri(), &TABLES).await.unwrap(), database))
}

/// The database as the driver sees it, past the store.
async fn raw(database: &TestDatabase) -> Database {
    Client::with_uri_str(database.uri()).await.unwrap().default_database().unwrap()
}

mod conformance {
    selvage_storage::conformance_tests!(crate::fresh_store);
}
