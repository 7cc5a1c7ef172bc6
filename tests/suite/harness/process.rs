//! One of the product's servers as a real process, with its JSON log.

use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt as _, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::watch;
use tokio::time::timeout;

/// Only there so that a broken build fails instead of hanging.
const PATIENCE: Duration = Duration::from_secs(180);

/// It is killed when it is dropped.
pub(crate) struct Process {
    child: Child,
    /// A line that is not JSON is kept as a string.
    log: watch::Receiver<Vec<Value>>,
}

impl Process {
    /// It gets these settings, and none of the product's settings from the environment of the tests.
    pub(crate) fn start(name: &str, args: &[&str], settings: &[(&str, &str)]) -> Self {
        Self::spawn(Command::new(binary(name)), args, settings)
    }

    /// For a server that is started through another program.
    pub(crate) fn spawn(mut command: Command, args: &[&str], settings: &[(&str, &str)]) -> Self {
        for (variable, _) in std::env::vars_os() {
            if ["SELVAGE_", "STITCH"].iter().any(|prefix| variable.to_string_lossy().starts_with(prefix)) {
                command.env_remove(variable);
            }
        }
        command.args(args).envs(settings.iter().copied()).stdin(Stdio::null()).stdout(Stdio::null());
        let mut child = command.stderr(Stdio::piped()).kill_on_drop(true).spawn().unwrap();

        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
        let (writer, log) = watch::channel(Vec::new());
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                writer.send_modify(|log| log.push(serde_json::from_str(&line).unwrap_or(Value::String(line))));
            }
        });
        Self { child, log }
    }

    /// Where it listens, once it does.
    pub(crate) async fn url(&self) -> String {
        self.logged("listening", |_| true).await["url"].as_str().unwrap().to_owned()
    }

    /// Waits for a line with this message that also passes `check`.
    pub(crate) async fn logged(&self, message: &str, check: impl Fn(&Value) -> bool) -> Value {
        let find = |log: &[Value]| log.iter().find(|line| line["message"] == message && check(line)).cloned();
        _ = timeout(PATIENCE, self.log.clone().wait_for(|log| find(log).is_some())).await;
        let log = self.log.borrow();
        find(&log).unwrap_or_else(|| panic!("no such `{message}` in the log: {:#}", Value::from(log.clone())))
    }

    pub(crate) fn times_logged(&self, message: &str) -> usize {
        self.log.borrow().iter().filter(|line| line["message"] == message).count()
    }

    pub(crate) fn id(&self) -> u32 {
        self.child.id().unwrap()
    }

    pub(crate) fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Sends a signal by name, such as `TERM` or `KILL`.
    pub(crate) async fn signal(&self, signal: &str) {
        let kill = format!("kill -{signal} {}", self.child.id().unwrap());
        assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
    }

    /// Waits for it to exit, and gives its whole log.
    pub(crate) async fn ended(mut self) -> (ExitStatus, Vec<Value>) {
        let status = timeout(PATIENCE, self.child.wait()).await.unwrap().unwrap();
        while self.log.changed().await.is_ok() {}
        (status, self.log.borrow().clone())
    }
}

/// Cargo puts the binaries in the folder above the test executable's.
pub(crate) fn binary(name: &str) -> PathBuf {
    let folder = std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let path = folder.join(name).with_extension(std::env::consts::EXE_EXTENSION);
    assert!(path.exists(), "{} has not been built; run `cargo xtask test`", path.display());
    path
}
