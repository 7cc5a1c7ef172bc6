//! The stores and audit exports that each release's own binary wrote, from `fixtures/releases/`.

#[cfg(target_os = "linux")]
mod interrupted;
mod record;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mongodb::bson::{Document, doc};
use selvage_pipeline::{Store, TABLES};
use selvage_storage::FORMAT_VERSION;
use selvage_storage_mongo::MongoStore;
use selvage_storage_mongo::testing::TestDatabase;
use selvage_storage_sqlite::SqliteStore;
use serde_json::json;
use tempfile::TempDir;
use tokio::process::Command;

use super::{SIGNERS, Testimony, assert_kept, idle, images, read};
use crate::audit::{Export, signing, trusting};
use crate::harness::process::binary;
use crate::harness::{Graph, HOUR, World, lab2};

const FIRST: &str = "0.1.0";
const BACK_ENDS: [&str; 2] = ["embedded", "mongo"];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/releases")
}

fn releases() -> Vec<String> {
    let names: Vec<_> =
        fs::read_dir(folder()).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    assert!(names.iter().any(|name| name == FIRST));
    names
}

fn export(release: &str, name: &str) -> Export {
    Export::unpacked(&read(&folder().join(release).join("embedded"), name))
}

/// The first release's tenant in a store in memory, before any run of this build.
pub(crate) async fn first_release_in_memory() -> World {
    let restored = Restored::of(FIRST, "embedded").await.unwrap();
    let (world, store) = (restored.open().await, SqliteStore::in_memory(TABLES).await.unwrap());
    selvage_pipeline::copy_store(&*world.store, &store).await.unwrap();
    world.on_store(Arc::new(store))
}

/// Puts the first release's store in a MongoDB database.
pub(crate) async fn first_release_in(uri: &str) {
    images::restore_mongo(&read(&folder().join(FIRST).join("mongo"), "store"), uri).await;
}

/// A recorded store, put back where nothing has opened it yet.
struct Restored {
    testimony: Testimony,
    home: TempDir,
    database: Option<TestDatabase>,
}

impl Restored {
    /// `None` when there is no MongoDB to test on.
    async fn of(release: &str, back_end: &str) -> Option<Self> {
        let (recording, home) = (folder().join(release).join(back_end), TempDir::new().unwrap());
        let database = if back_end == "mongo" { Some(TestDatabase::fresh()?) } else { None };
        match &database {
            Some(database) => images::restore_mongo(&read(&recording, "store"), database.uri()).await,
            None => images::restore_embedded(&read(&recording, "store"), home.path()),
        }
        Some(Self { testimony: serde_json::from_slice(&read(&recording, "testimony.json")).unwrap(), home, database })
    }

    async fn open(&self) -> World {
        let store: Arc<dyn Store> = match &self.database {
            Some(database) => Arc::new(MongoStore::open(database.uri(), TABLES).await.unwrap()),
            None => Arc::new(SqliteStore::open(self.home.path(), TABLES).await.unwrap()),
        };
        signing(&World::open(store, &self.testimony.api_key, self.testimony.now), SIGNERS)
    }

    fn embedded(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.home.path().join("selvage.db")).unwrap()
    }

    async fn format(&self) -> u32 {
        let Some(database) = &self.database else {
            return self.embedded().pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
        };
        let formats = images::database(database.uri()).await.collection::<Document>("store_format");
        formats.find_one(doc! {}).await.unwrap().unwrap().get("version").unwrap().to_string().parse().unwrap()
    }

    /// As if the release had missed every grant on this resource.
    async fn lose_grants_on(&self, id: &str) {
        let Some(database) = &self.database else {
            // Format 1 has the value, and later ones the start of its hash.
            let hash = selvage_domain::Digest::of(id).as_bytes()[..10].to_vec();
            self.embedded().execute("DELETE FROM grants WHERE by_destination IN (?, ?)", (id, hash)).unwrap();
            return;
        };
        let grants = images::database(database.uri()).await.collection::<Document>("grants");
        grants.delete_many(doc! { "by_destination": id }).await.unwrap();
    }
}

#[tokio::test]
async fn each_release_s_exports_verify_and_say_what_was_not_replayed() {
    for release in releases() {
        for name in ["export.tar", "period.tar"] {
            let report = export(&release, name).verified(&trusting(SIGNERS)).await;
            let unreplayed: Vec<_> = report.not_replayed.iter().map(|runs| (Some(runs.from), runs.to)).collect();
            if report.replayed.is_empty() {
                assert_eq!(unreplayed, [(report.from, report.head.unwrap().revision)], "{release}");
            }
            // So a change to what any job writes fails here, until it starts a new epoch.
            assert_eq!(unreplayed.is_empty(), release == env!("CARGO_PKG_VERSION"), "{release}");
        }
    }
}

#[tokio::test]
async fn a_changed_byte_in_the_first_release_s_export_is_caught() {
    export(FIRST, "period.tar").assert_each_changed_byte_fails(|name| name.starts_with("settings/")).await;
}

#[tokio::test]
async fn require_replay_fails_an_export_of_an_earlier_epoch() {
    let folder = TempDir::new().unwrap();
    selvage_audit::unpack(read(&self::folder().join(FIRST).join("embedded"), "export.tar").as_slice(), folder.path())
        .unwrap();
    for (flags, code) in [(&[][..], 0), (&["--require-replay"], 3)] {
        let mut verify = Command::new(binary("selvage"));
        let output = verify.args(["audit", "verify"]).arg(folder.path()).args(flags).output().await.unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert!(String::from_utf8(output.stdout).unwrap().contains("are of epoch 1, which Selvage 0.1.0 replays"));
    }
}

#[tokio::test]
async fn each_release_s_stores_open_whole_and_carry_their_record_on() {
    for (release, back_end) in itertools::iproduct!(releases(), BACK_ENDS) {
        let Some(restored) = Restored::of(&release, back_end).await else { continue };
        let world = restored.open().await;
        for (route, answer) in &restored.testimony.answers {
            assert_kept(answer, &idle(&world).get(route).await, route);
        }
        assert_eq!(restored.format().await, FORMAT_VERSION);

        let (head, is_earlier) =
            (world.service.head(&world.tenant).await.unwrap(), release != env!("CARGO_PKG_VERSION"));
        world.send(&Graph::of("later").node("resource", "queue")).await;
        world.restarted(|_| {}).pass(HOUR).await;
        let runs = world.items("/stitch-runs").await;
        assert_eq!(runs.iter().filter(|run| run["trigger"] == "upgrade").count(), usize::from(is_earlier));
        let routes = world.routes("").await;
        assert!(lab2::expected_paths().iter().all(|(route, _)| routes.contains(route)));

        let export = Export::of(&world, json!({})).await;
        let report = export.verified(&trusting(SIGNERS)).await;
        let unreplayed: Vec<_> = report.not_replayed.iter().map(|runs| (runs.to, runs.rows_checked)).collect();
        assert_eq!(unreplayed, Vec::from_iter(is_earlier.then_some((head, true))));
        assert!(report.replayed["sync"] > 0);
        if is_earlier {
            export.drop_files("snapshot/");
            assert!(export.difference(&trusting(SIGNERS)).await.ends_with("the later runs rest on them"));
            let replay = format!("/admin/stitch-runs/{}/replay", runs.last().unwrap()["id"].as_str().unwrap());
            assert!(world.call("POST", &replay, ()).await.body["detail"].as_str().unwrap().contains("another epoch"));
        }
    }
}

#[tokio::test]
async fn what_an_upgrade_corrects_is_put_down_to_it_and_not_to_the_next_scan() {
    for back_end in BACK_ENDS {
        let Some(restored) = Restored::of(FIRST, back_end).await else { continue };
        let world = restored.open().await;
        let (head, cache) = (world.service.head(&world.tenant).await.unwrap(), world.id("s3-mcp-cache").await);
        restored.lose_grants_on(&cache).await;

        let graph =
            Graph::of("later").node("identity", "reader").workload("new-job", "reader").grant("reader", "queue");
        let sync = world.send(&graph).await;
        assert_eq!(sync["metrics"]["authority_paths_created"], 1);
        let changes = world.items(&format!("/changes?since={head}")).await;
        let (corrected, scanned): (Vec<_>, Vec<_>) = changes.iter().partition(|it| it["destination_id"] == cache);
        assert!(corrected.len() > 1 && corrected.iter().all(|it| it["by_upgrade"] == true && it["sync_id"].is_null()));
        assert!(scanned.len() == 2 && scanned.iter().all(|it| it["by_upgrade"] == false && it["sync_id"] == "s1"));
    }
}

/// Not even its stamp, which would lock out the services that are still on that release.
#[tokio::test]
async fn reading_a_shared_store_of_an_earlier_release_changes_nothing_in_it() {
    let Some(restored) = Restored::of(FIRST, "mongo").await else { return };
    let uri = restored.database.as_ref().unwrap().uri();
    let selvage = async |args: &[&str]| {
        let mut command = Command::new(binary("selvage"));
        let output =
            command.env_clear().env("STITCHER_ENABLED", "false").args(["--store", uri]).args(args).output().await;
        assert!(output.as_ref().unwrap().status.success(), "{args:?}: {output:?}");
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let before = images::of_mongo(uri).await;
    for command in [&["findings"][..], &["posture"], &["what-if"], &["export"], &["api", "GET", "/findings"]] {
        selvage(command).await;
    }
    let readers = || selvage(&["who-can", "s3-mcp-cache", "--json"]);
    let unindexed = readers().await;
    assert!(unindexed.contains("origin_id"));
    assert!(before == images::of_mongo(uri).await);

    selvage(&["store", "upgrade"]).await;
    assert_eq!(restored.format().await, FORMAT_VERSION);
    assert_eq!(readers().await, unindexed);
    let world = restored.open().await;
    world.clock.set(std::time::SystemTime::now().into());
    while world.service.run_one_job(&world.tenant, &[selvage_pipeline::Queue::Stitch]).await.unwrap() {}
    assert_eq!(world.items("/stitch-runs").await[0]["trigger"], "upgrade");
}
