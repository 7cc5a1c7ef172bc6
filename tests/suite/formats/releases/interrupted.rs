//! The upgrade of an embedded store of format 1, when it is killed or has no room.

use std::fs;
use std::time::Duration;

use tokio::process::Command;

use super::{FIRST, Restored, SIGNERS, assert_kept, idle};
use crate::audit::{Export, trusting};
use crate::harness::process::binary;

const WAY_BACK: &str = "selvage.format-1.db";

impl Restored {
    /// `setup` is a line of shell.
    fn upgrade(&self, setup: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!(r#"{setup}; exec "$0" store upgrade --store "$1""#)]).arg(binary("selvage"));
        shell.arg(self.home.path()).env_clear().kill_on_drop(true);
        shell
    }

    async fn assert_whole(&self) {
        let world = self.open().await;
        for (route, answer) in &self.testimony.answers {
            assert_kept(answer, &idle(&world).get(route).await, route);
        }
        Export::of(&world, serde_json::json!({})).await.verified(&trusting(SIGNERS)).await;
    }
}

fn rows(file: &std::path::Path) -> Vec<String> {
    let database = rusqlite::Connection::open(file).unwrap();
    let mut all =
        database.prepare("SELECT key || body FROM entities UNION ALL SELECT key || body FROM journal").unwrap();
    all.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[tokio::test]
async fn with_no_room_the_store_stays_as_it_was_and_later_keeps_a_way_back() {
    let restored = Restored::of(FIRST, "embedded").await.unwrap();
    let (file, way_back) = (restored.home.path().join("selvage.db"), restored.home.path().join(WAY_BACK));
    let (before, blocks) = (rows(&file), fs::metadata(&file).unwrap().len() / 512);
    for room in [blocks / 4, blocks / 2] {
        let output = restored.upgrade(&format!("trap '' XFSZ; ulimit -f {room}")).output().await.unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("which is as it was"), "{output:?}");
        assert_eq!((restored.format().await, rows(&file) == before, way_back.exists()), (1, true, false));
    }
    assert!(restored.upgrade(":").output().await.unwrap().status.success());
    assert_eq!(rows(&way_back), before);
    restored.assert_whole().await;
}

#[tokio::test]
async fn an_upgrade_that_is_killed_at_any_moment_loses_nothing() {
    let restored = Restored::of(FIRST, "embedded").await.unwrap();
    let mut kills = 0;
    let output = loop {
        match tokio::time::timeout(Duration::from_millis(5 * kills), restored.upgrade(":").output()).await {
            Ok(output) => break output.unwrap(),
            Err(_) => kills += 1,
        }
    };
    assert!(output.status.success(), "{output:?}");
    assert!(kills > 0 && !rows(&restored.home.path().join(WAY_BACK)).is_empty());
    restored.assert_whole().await;
}
