//! MongoDB as a child process, with its data in a temporary directory.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::process::{Child, Command};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::{OPEN_FILES, Server, initiate};

pub(super) async fn start(program: &Path, options: &[&str]) -> Result<Server> {
    rlimit::increase_nofile_limit(OPEN_FILES).context("cannot raise the limit on open files")?;
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let data = TempDir::with_prefix("selvage-mongo-")?;
    let log = data.path().join("mongod.log");
    let child = Command::new(program)
        .args(options)
        .args(["--bind_ip", "127.0.0.1", "--port", &port.to_string()])
        .args(cfg!(unix).then_some("--nounixsocket"))
        .arg("--dbpath")
        .arg(data.path())
        .stdout(File::create(&log)?)
        .spawn()
        .with_context(|| format!("cannot run {}", program.display()))?;
    let mongod = Mongod { child, _data: data };
    let uri = initiate(port, &format!("127.0.0.1:{port}")).await.with_context(|| {
        let log = fs::read_to_string(&log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        format!("mongod did not start. Its log ends:\n{}", lines[lines.len().saturating_sub(20)..].join("\n"))
    })?;
    Ok(Server { uri, _owner: Box::new(mongod) })
}

struct Mongod {
    child: Child,
    _data: TempDir,
}

/// The data is thrown away, so there is no need of a clean shutdown.
impl Drop for Mongod {
    fn drop(&mut self) {
        if let Err(error) = self.child.kill().and_then(|()| self.child.wait()) {
            eprintln!("cannot stop mongod (process {}): {error}", self.child.id());
        }
    }
}
