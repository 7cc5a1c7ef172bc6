use mongodb::bson::{Document, doc};
use mongodb::{ClientSession, Database};
use selvage_storage::conformance::{Fixture, job, put};
use selvage_storage::{Queue, Store, StoreError};

use crate::{fresh_store, raw};

/// Stands for a worker that is paused in the middle of a batch, with its second writer's fence locked.
async fn pause_holder(db: &Database) -> ClientSession {
    let mut session = db.client().start_session().await.unwrap();
    let leases = db.collection::<Document>("store_leases");
    leases.update_one(doc! {}, doc! { "$set": { "sessions": [session.id()] } }).await.unwrap();
    session.start_transaction().await.unwrap();
    let fences = db.collection::<Document>("store_fences");
    fences
        .update_one(doc! { "writer": 1 }, doc! { "$inc": { "unpublished_batches": 1 } })
        .session(&mut session)
        .await
        .unwrap();
    session
}

#[tokio::test]
async fn a_paused_workers_transaction_holds_up_neither_ingest_nor_a_takeover() {
    let Some((store, database)) = fresh_store().await else { return };
    let f = Fixture::new(&store);
    let old = f.begin().await;
    store.write(&old, vec![put("a", "lost")]).await.unwrap();
    let mut paused = pause_holder(&raw(&database).await).await;
    f.enqueue([job("ingested meanwhile")]).await;

    let new = f.claim(&[Queue::Sync], 3600).await.unwrap();
    assert!(paused.commit_transaction().await.is_err());
    store.publish(&new, &[]).await.unwrap();
    assert!(f.things(1).await.is_empty());
}

#[tokio::test]
async fn a_lease_records_the_session_in_which_it_writes() {
    let Some((store, database)) = fresh_store().await else { return };
    let db = raw(&database).await;
    let lease = Fixture::new(&store).begin().await;
    db.run_command(doc! { "profile": 2 }).await.unwrap();
    store.write(&lease, vec![put("a", "1")]).await.unwrap();

    let recorded = db.collection::<Document>("store_leases").find_one(doc! {}).await.unwrap().unwrap();
    let insert = doc! { "command.insert": "things", "command.lsid": { "$in": recorded.get("sessions").unwrap() } };
    assert!(db.collection::<Document>("system.profile").find_one(insert).await.unwrap().is_some());
}

#[tokio::test]
async fn a_write_that_can_never_succeed_is_not_taken_for_an_outage() {
    let Some((store, database)) = fresh_store().await else { return };
    let reject_all = doc! { "collMod": "things", "validator": { "body": { "$exists": false } } };
    raw(&database).await.run_command(reject_all).await.unwrap();
    let lease = Fixture::new(&store).begin().await;

    for body in ["small".to_owned(), "x".repeat(17 << 20)] {
        let error = store.write(&lease, vec![put("a", &body)]).await.unwrap_err();
        assert!(matches!(error, StoreError::Unsupported(_)), "{error}");
    }
}
