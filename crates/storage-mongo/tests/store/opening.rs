use futures::TryStreamExt;
use futures::future::{join_all, try_join_all};
use mongodb::bson::{Document, doc};
use selvage_storage::conformance::{Fixture, TABLES, THINGS, job};
use selvage_storage::conformance::{earlier_tables, fills_new_indexes, write_before_the_indexes};
use selvage_storage::{FORMAT_VERSION, Page, Queue, Select, Store, StoreError, Table};
use selvage_storage_mongo::MongoStore;
use selvage_storage_mongo::testing::TestDatabase;

use crate::{fresh_store, raw};

#[tokio::test]
async fn stores_opened_at_once_on_a_new_database_share_one_lease() {
    let Some(database) = TestDatabase::fresh() else { return };
    let stores = try_join_all((0..6).map(|_| MongoStore::open(database.uri(), &TABLES))).await.unwrap();
    Fixture::new(&stores[0]).enqueue([job("a"), job("b")]).await;

    let claims = stores.iter().map(async |store| Fixture::new(store).claim(&[Queue::Sync], 0).await);
    assert_eq!(join_all(claims).await.iter().flatten().count(), 1);
}

#[tokio::test]
async fn a_store_gains_the_tables_and_indexes_that_it_lacks() {
    static OLDER: Table = Table { indexes: &[], ..THINGS };
    let Some(database) = TestDatabase::fresh() else { return };
    Fixture::new(&MongoStore::open(database.uri(), &[&OLDER]).await.unwrap()).revise([]).await;

    let store = MongoStore::open(database.uri(), &TABLES).await.unwrap();
    let (tenant, select) = (Fixture::new(&store).tenant, Select::Index("group", vec!["g".to_owned()]));
    let head = store.head(&tenant).await.unwrap();
    assert_eq!(store.rows(&tenant, &THINGS, head, &select, &Page::first(1)).await, Ok(Vec::new()));
}

#[tokio::test]
async fn a_new_index_is_filled_for_the_rows_that_came_before_it() {
    for is_cut_short in [false, true] {
        let Some(database) = TestDatabase::fresh() else { return };
        write_before_the_indexes(&MongoStore::open(database.uri(), &earlier_tables()).await.unwrap()).await;
        if is_cut_short {
            MongoStore::open(database.uri(), &TABLES).await.unwrap();
        }
        fills_new_indexes(async || MongoStore::open_to_read(database.uri(), &TABLES).await.unwrap()).await;
    }
}

#[tokio::test]
async fn a_newer_format_is_refused() {
    let Some((_, database)) = fresh_store().await else { return };
    let formats = raw(&database).await.collection::<Document>("store_format");
    formats.update_one(doc! {}, doc! { "$inc": { "version": 1 } }).await.unwrap();

    let error = MongoStore::open(database.uri(), &TABLES).await.unwrap_err();
    assert_eq!(error, StoreError::NewerFormat { found: FORMAT_VERSION + 1, supported: FORMAT_VERSION });
}

#[tokio::test]
async fn every_unique_index_leads_with_the_tenant() {
    let Some((_, database)) = fresh_store().await else { return };
    let db = raw(&database).await;
    let mut leading_fields = Vec::new();
    for name in db.list_collection_names().await.unwrap() {
        let indexes: Vec<_> =
            db.collection::<Document>(&name).list_indexes().await.unwrap().try_collect().await.unwrap();
        let unique = indexes.into_iter().filter(|index| index.options.as_ref().unwrap().unique == Some(true));
        leading_fields.extend(unique.map(|index| index.keys.keys().next().unwrap().clone()));
    }
    assert_eq!(leading_fields, ["tenant"; 6]);
}

#[tokio::test]
async fn a_server_that_does_not_answer_is_unavailable_and_no_password_is_shown() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let uri = format!("mongodb://user:hunter2@{}/?serverSelectionTimeoutMS=200", silent.local_addr().unwrap());
    let error = MongoStore::open(&uri, &TABLES).await.unwrap_err();
    assert!(matches!(&error, StoreError::Unavailable(message) if !message.contains("hunter2")), "{error}");
}

#[tokio::test]
async fn a_malformed_uri_is_refused_without_quoting_it() {
    for uri in ["hunter2", "mongodb://user:hunter2", "mongodb://user:hun@ter2@127.0.0.1:x"] {
        let error = MongoStore::open(uri, &TABLES).await.unwrap_err();
        assert!(matches!(&error, StoreError::Unsupported(message) if !message.contains("ter2")), "{error}");
    }
}

#[tokio::test]
async fn history_can_be_deleted() {
    use selvage_storage::conformance::{Fixture, deletes_only_what_is_named_and_only_under_a_lease};
    let Some((store, _database)) = fresh_store().await else { return };
    deletes_only_what_is_named_and_only_under_a_lease(Fixture::new(&store)).await;
}
