//! The product as it is deployed: three services on MongoDB, or `selvage serve` on the embedded store.

use std::net::TcpListener;
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use reqwest::{Client, RequestBuilder};
use serde_json::Value;
use tempfile::NamedTempFile;
use tokio::process::{Child, Command};

use crate::database::{Backend, Database};
use crate::estate::Counts;
use crate::native::process::peak_memory;

const START_LIMIT: Duration = Duration::from_secs(30);
/// Longer than any load, so that a load is stitched once, and nobody gives up waiting for it.
const PATIENCE: Duration = Duration::from_hours(2);

pub(crate) struct Deployment {
    pub(crate) database: Database,
    processes: Vec<(&'static str, Child)>,
    client: Client,
    url: String,
    key: String,
}

impl Deployment {
    pub(crate) async fn start(backend: &Backend) -> Result<Self> {
        let database = Database::create(backend).await?;
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let command = |line: &str| -> Result<Command> {
            let (program, arguments) = line.split_once(' ').unwrap_or((line, ""));
            let mut command = Command::new(std::env::current_exe()?.with_file_name(program));
            command.args(arguments.split_whitespace()).kill_on_drop(true);
            command.env("SELVAGE_STORE", database.location()).env("SELVAGE_LISTEN", &address);
            command
                .envs(["STITCH_DEBOUNCE_MS", "SELVAGE_WAIT_MS"].map(|name| (name, PATIENCE.as_millis().to_string())));
            command.env("SELVAGE_LOG", std::env::var("SELVAGE_LOG").as_deref().unwrap_or("error"));
            Ok(command)
        };
        let created = command("selvage keys create --role admin")?.output().await?;
        ensure!(created.status.success(), "no key: {}", String::from_utf8_lossy(&created.stderr));
        let lines: &[_] = match backend {
            Backend::Embedded => &["selvage serve"],
            Backend::Mongo(_) => &["ingest-api", "sync-worker", "stitch-worker"],
        };
        let spawn = |&line: &&'static str| Ok((line, command(line)?.stdout(Stdio::null()).spawn()?));
        let processes = lines.iter().map(spawn).collect::<Result<_>>()?;

        let (client, url) = (Client::builder().no_proxy().build()?, format!("http://{address}"));
        let started = Instant::now();
        while !client.get(format!("{url}/ready")).send().await.is_ok_and(|reply| reply.status().is_success()) {
            ensure!(started.elapsed() < START_LIMIT, "the API did not become ready");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(Self { database, processes, client, url, key: String::from_utf8(created.stdout)?.trim().to_owned() })
    }

    /// From the first POST until the last scan's paths and findings are published.
    pub(crate) async fn ingest(&self, scans: &[NamedTempFile]) -> Result<Duration> {
        let started = Instant::now();
        for (number, scan) in scans.iter().enumerate() {
            let url = format!("{}/api/v1/ingest/normalized-graph?wait={}", self.url, number + 1 == scans.len());
            self.send(self.client.post(url).body(tokio::fs::File::open(scan.path()).await?)).await?;
        }
        let taken = started.elapsed();
        let status = self.get("/status").await?;
        ensure!(status["jobs_pending"] == 0 && status["waiting_for_review"][0].is_null(), "unfinished: {status}");
        Ok(taken)
    }

    /// Waits until no job is left.
    pub(crate) async fn settle(&self) -> Result<()> {
        let started = Instant::now();
        while self.get("/status").await?["jobs_pending"] != 0 {
            ensure!(started.elapsed() < PATIENCE, "the workers did not finish");
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        Ok(())
    }

    /// Fails unless the first stitch run found what the generator says is there.
    pub(crate) async fn check(&self, expected: Counts) -> Result<()> {
        let metrics = &self.get("/stitch-runs").await?["items"][0]["metrics"];
        let found = [
            &metrics["entities"],
            &metrics["edge_changes"],
            &metrics["correlations_created"],
            &metrics["paths"]["live_after"],
        ];
        let Counts { entities, edges, links, paths, .. } = expected;
        ensure!(
            found.map(Value::as_u64) == [entities, edges, links, paths].map(Some),
            "expected {expected:?}, found {metrics}"
        );
        Ok(())
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Value> {
        self.send(self.client.get(format!("{}/api/v1{path}", self.url))).await
    }

    /// The most resident memory that each process has had, in bytes. Only Linux reports it.
    pub(crate) fn peak_memory(&self) -> Vec<(&'static str, u64)> {
        self.processes.iter().filter_map(|(name, child)| Some((*name, peak_memory(child.id()?)?))).collect()
    }

    /// What points the command line at it.
    pub(crate) fn client_options(&self) -> String {
        format!("--server {} --api-key {}", self.url, self.key)
    }

    pub(crate) async fn stop(self) -> Result<()> {
        for (_, mut child) in self.processes {
            child.kill().await?;
        }
        self.database.discard().await
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value> {
        let reply = request.bearer_auth(&self.key).send().await?;
        let (status, url) = (reply.status(), reply.url().clone());
        let body: Value = reply.json().await.with_context(|| url.to_string())?;
        ensure!(status.is_success(), "{url}: {status}: {body}");
        Ok(body)
    }
}
