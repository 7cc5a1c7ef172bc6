//! A `mongod` or `mongos` on loopback that a test starts, kills and starts again.

use std::fs::File;
use std::io::Write as _;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use mongodb::bson::{Document, doc};
use mongodb::options::{ReadPreference, SelectionCriteria};
use mongodb::{Client, Database};
use tempfile::TempDir;

use super::eventually;

const VARIABLE: &str = "SELVAGE_TEST_MONGO_PROGRAMS";
/// MongoDB keeps a file open for each collection and index.
const OPEN_FILES: u64 = 64_000;

/// The folder with both programs. `None`, with a note, when it is not known.
pub(super) fn programs() -> Option<PathBuf> {
    let value = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    if value(VARIABLE).is_none() {
        assert!(value("CI").is_none(), "{VARIABLE} is not set, and CI may not skip a test; run `cargo xtask test`");
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        // The test harness would hide what `eprintln!` prints.
        writeln!(std::io::stderr(), "SKIPPED {test}: {VARIABLE} is not set; run `cargo xtask test`").ok();
    }
    value(VARIABLE).map(PathBuf::from)
}

/// It is killed when it is dropped.
pub(super) struct Server {
    pub(super) address: String,
    command: Command,
    child: Child,
    admin: Database,
    folder: TempDir,
}

impl Server {
    pub(super) async fn mongod(programs: &Path, options: &[&str]) -> Self {
        let (mut command, folder) = (Command::new(programs.join("mongod")), TempDir::new().unwrap());
        command.args(options).arg("--wiredTigerCacheSizeGB=0.25").arg("--dbpath").arg(folder.path());
        Self::start(command, folder).await
    }

    pub(super) async fn mongos(programs: &Path, config_servers: &str) -> Self {
        let mut command = Command::new(programs.join("mongos"));
        command.args(["--configdb", config_servers]);
        Self::start(command, TempDir::new().unwrap()).await
    }

    async fn start(mut command: Command, folder: TempDir) -> Self {
        rlimit::increase_nofile_limit(OPEN_FILES).unwrap();
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
        command.args(["--bind_ip=127.0.0.1", &format!("--port={}", address.port())]);
        command.args(cfg!(unix).then_some("--nounixsocket")).stdout(File::create(folder.path().join("log")).unwrap());
        let options = "directConnection=true&heartbeatFrequencyMS=500&serverSelectionTimeoutMS=1000";
        let admin = Client::with_uri_str(format!("mongodb://{address}/?{options}")).await.unwrap().database("admin");
        let mut server = Self { address: address.to_string(), child: command.spawn().unwrap(), command, admin, folder };
        server.answers().await;
        server
    }

    /// With SIGKILL, so nothing is flushed and no successor is named.
    pub(super) fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }

    pub(super) async fn restart(&mut self) {
        self.child = self.command.spawn().unwrap();
        self.answers().await;
    }

    pub(super) async fn run(&self, command: Document) -> mongodb::error::Result<Document> {
        let any_role = SelectionCriteria::from(ReadPreference::Nearest { options: None });
        self.admin.run_command(command).selection_criteria(any_role).await
    }

    /// `role` is a field of `hello`, such as `isWritablePrimary`.
    pub(super) async fn is(&self, role: &str) -> bool {
        self.run(doc! { "hello": 1 }).await.is_ok_and(|hello| hello.get_bool(role).unwrap_or(false))
    }

    async fn answers(&mut self) {
        eventually("MongoDB to listen", async || {
            if let Some(status) = self.child.try_wait().unwrap() {
                panic!(
                    "MongoDB ended with {status}:\n{}",
                    std::fs::read_to_string(self.folder.path().join("log")).unwrap()
                );
            }
            self.run(doc! { "hello": 1 }).await.ok()
        })
        .await;
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
