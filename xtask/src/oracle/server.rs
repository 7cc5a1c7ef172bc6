//! A `selvage serve` on loopback, whose store holds one estate.

use std::env;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::process::{Child, Command};

const START_UP: Duration = Duration::from_secs(120);

pub(super) struct Server {
    process: Child,
    url: String,
    key: String,
}

impl Server {
    /// The store and the log go in `folder`.
    pub(super) async fn start(binary: &Path, exports: &Path, folder: &Path) -> Result<Self> {
        let selvage = || command(binary, &folder.join("store"));
        output(selvage().arg("ingest").arg(exports)).await.context("cannot ingest the estate")?;
        let key = output(selvage().args(["keys", "create", "--role", "read"])).await?.trim().to_owned();

        let (log, deadline) = (folder.join("serve.log"), Instant::now() + START_UP);
        let serve = ["serve", "--listen", "127.0.0.1:0", "--rate-limit", "0"];
        let mut process = selvage().args(serve).stdout(Stdio::null()).stderr(File::create(&log)?).spawn()?;
        loop {
            let text = fs::read_to_string(&log)?;
            if let Some(url) = text.lines().find_map(url_in) {
                return Ok(Self { process, url, key });
            }
            ensure!(process.try_wait()?.is_none() && Instant::now() < deadline, "the server did not start:\n{text}");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// One of the oracle's scripts, which will ask this server.
    pub(super) fn script(&self, path: &Path) -> Command {
        let mut command = Command::new("node");
        command.arg(path).env("SELVAGE_SERVER", &self.url).env("SELVAGE_API_KEY", &self.key).kill_on_drop(true);
        command
    }

    pub(super) async fn stop(&mut self) -> Result<()> {
        Ok(self.process.kill().await?)
    }
}

/// The caller's own settings are left out, since they could name another store or server.
fn command(binary: &Path, store: &Path) -> Command {
    let mut command = Command::new(binary);
    for (name, _) in env::vars_os() {
        if ["SELVAGE_", "STITCH"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    command.arg("--store").arg(store).kill_on_drop(true);
    command
}

async fn output(command: &mut Command) -> Result<String> {
    let Output { status, stdout, stderr } = command.output().await.context("cannot run selvage")?;
    let (stdout, stderr) = (String::from_utf8_lossy(&stdout), String::from_utf8_lossy(&stderr));
    ensure!(status.success(), "selvage failed ({status}):\n{stdout}{stderr}");
    Ok(stdout.into_owned())
}

fn url_in(line: &str) -> Option<String> {
    let entry: Value = serde_json::from_str(line).ok()?;
    (entry["message"] == "listening").then_some(entry["url"].as_str()?.to_owned())
}
