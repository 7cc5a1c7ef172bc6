//! A store that a release wrote opens whole in this build. `fixtures/stores/` has one of each format, for each back end.

mod history;
mod images;
pub(crate) mod releases;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use selvage_domain::Time;
use selvage_pipeline::{Store, TABLES, copy_store};
use selvage_storage::FORMAT_VERSION;
use selvage_storage_mongo::MongoStore;
use selvage_storage_mongo::testing::TestDatabase;
use selvage_storage_sqlite::SqliteStore;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::audit::{Export, signing, trusting};
use crate::harness::{HOUR, World};

const SIGNERS: &[u8] = &[1];

/// What the release that wrote a store said about it.
#[derive(Serialize, Deserialize)]
struct Testimony {
    /// It opens this recording and nothing else.
    api_key: String,
    now: Time,
    /// By route.
    answers: BTreeMap<String, Value>,
}

#[tokio::test]
async fn an_embedded_store_of_each_format_opens_whole() {
    for recording in (1..=FORMAT_VERSION).map(|format| folder(format, "embedded")) {
        let home = TempDir::new().unwrap();
        images::restore_embedded(&read(&recording, "store"), home.path());
        check(&recording, Arc::new(SqliteStore::open(home.path(), TABLES).await.unwrap())).await;
    }
}

#[tokio::test]
async fn a_mongodb_store_of_each_format_opens_whole() {
    for recording in (1..=FORMAT_VERSION).map(|format| folder(format, "mongo")) {
        let Some(database) = TestDatabase::fresh() else { return };
        images::restore_mongo(&read(&recording, "store"), database.uri()).await;
        check(&recording, Arc::new(MongoStore::open(database.uri(), TABLES).await.unwrap())).await;
    }
}

async fn check(recording: &Path, store: Arc<dyn Store>) {
    let Testimony { api_key, now, answers } = serde_json::from_slice(&read(recording, "testimony.json")).unwrap();
    let world = signing(&World::open(store, &api_key, now), SIGNERS);
    for (route, answer) in &answers {
        assert_kept(answer, &idle(&world).get(route).await, route);
    }
    // A copy reads every version of every row as its type, and every scan's chunks.
    copy_store(&*world.store, &SqliteStore::in_memory(TABLES).await.unwrap()).await.unwrap();

    let first_new = world.store.head(&world.tenant).await.unwrap().next();
    world.pass(49 * HOUR).await;
    assert_eq!(world.entity("queued").await["status"], "active");
    assert_eq!(world.entity("resource-8").await["status"], "removed");
    assert_eq!(world.post("/admin/syncs/held/approve", json!({})).await["entities_removed"], 1);
    // This checks each earlier row against the manifest that signed it, and that the new runs carry the chain on.
    Export::of(&world, json!({"from": first_new.to_string()})).await.verified(&trusting(SIGNERS)).await;
}

/// Through a process that leaves the queue alone, since a standalone one catches up before some reads.
fn idle(world: &World) -> World {
    world.restarted(|config| config.runs_own_jobs = false)
}

/// A later release may add fields, and words at the end of a title. It changes nothing else.
fn assert_kept(then: &Value, now: &Value, place: &str) {
    match (then, now) {
        (Value::Object(fields), Value::Object(_)) => {
            fields.iter().for_each(|(name, value)| assert_kept(value, &now[name], &format!("{place} {name}")));
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            then.iter().zip(now).for_each(|(then, now)| assert_kept(then, now, place));
        }
        (Value::String(then), Value::String(now)) if place.ends_with(" title") => {
            assert!(now.starts_with(then), "{place}: `{then}` is now `{now}`");
        }
        _ => assert_eq!(then, now, "{place}"),
    }
}

#[tokio::test]
#[ignore = "writes fixtures/stores/; run it once for each new format"]
async fn record_the_present_format() {
    let (home, database) = (TempDir::new().unwrap(), TestDatabase::fresh().unwrap());
    let testimony = history::write(Arc::new(SqliteStore::open(home.path(), TABLES).await.unwrap())).await;
    save("embedded", &testimony, &images::of_embedded(home.path()));
    let testimony = history::write(Arc::new(MongoStore::open(database.uri(), TABLES).await.unwrap())).await;
    save("mongo", &testimony, &images::of_mongo(database.uri()).await);
}

fn save(back_end: &str, testimony: &Testimony, image: &[u8]) {
    write(
        &folder(FORMAT_VERSION, back_end),
        &[("testimony.json", &serde_json::to_vec(testimony).unwrap()), ("store", image)],
    );
}

fn write(recording: &Path, files: &[(&str, &[u8])]) {
    assert!(!recording.exists(), "{} is what a release wrote, and must stay as it is", recording.display());
    fs::create_dir_all(recording).unwrap();
    for &(name, bytes) in files {
        fs::write(recording.join(format!("{name}.zst")), zstd::encode_all(bytes, 19).unwrap()).unwrap();
    }
}

fn read(recording: &Path, name: &str) -> Vec<u8> {
    zstd::decode_all(fs::File::open(recording.join(format!("{name}.zst"))).unwrap()).unwrap()
}

fn folder(format: u32, back_end: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../fixtures/stores/format-{format}/{back_end}"))
}
