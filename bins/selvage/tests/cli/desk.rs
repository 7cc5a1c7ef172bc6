//! An empty folder in which to run `selvage`, with nothing inherited from the environment.

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) const LAB_2: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/lab2");

pub(crate) struct Desk {
    dir: TempDir,
    variables: Vec<(&'static str, String)>,
}

pub(crate) struct Run {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// `selvage serve` on a free port of the loopback interface.
pub(crate) struct Server {
    process: Child,
    pub(crate) url: String,
}

/// The long checks can be given a release build.
pub(crate) fn selvage() -> String {
    std::env::var("SELVAGE_TEST_BINARY").unwrap_or_else(|_| env!("CARGO_BIN_EXE_selvage").to_owned())
}

/// The folder of a program that `cargo xtask test` installs.
pub(crate) fn tools(variable: &str) -> Option<PathBuf> {
    let folder = std::env::var_os(variable).map(PathBuf::from);
    if folder.is_none() {
        assert!(std::env::var_os("CI").is_none(), "{variable} is not set, and CI may not skip this test");
        eprintln!("SKIPPED: {variable} is not set");
    }
    folder
}

impl Desk {
    pub(crate) fn new() -> Self {
        Self { dir: TempDir::new().unwrap(), variables: vec![("USER", "tester".into())] }
    }

    pub(crate) fn with_lab_2() -> Self {
        let desk = Self::new();
        desk.run(&["ingest", LAB_2]).exits(0);
        desk
    }

    pub(crate) fn with(mut self, variable: &'static str, value: &str) -> Self {
        self.variables.push((variable, value.to_owned()));
        self
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = self.program(selvage());
        command.args(args);
        command
    }

    pub(crate) fn run(&self, args: &[&str]) -> Run {
        self.command(args).output().unwrap().into()
    }

    pub(crate) fn pipe(&self, input: impl AsRef<[u8]>, args: &[&str]) -> Run {
        let mut process = self.command(args).stdin(Stdio::piped()).spawn().unwrap();
        process.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
        process.wait_with_output().unwrap().into()
    }

    pub(crate) fn ingest(&self, scan: &Value) -> Run {
        self.pipe(scan.to_string(), &["ingest", "-"])
    }

    /// The `items` that the command prints with `--json`.
    pub(crate) fn items(&self, args: &[&str]) -> Vec<Value> {
        self.run(&[args, &["--json"]].concat()).exits(0).json()["items"].as_array().unwrap().clone()
    }

    /// Runs a line of output as a user would, in a shell.
    pub(crate) fn paste(&self, line: &str) -> Run {
        let script = format!("selvage() {{ \"$0\" \"$@\"; }}; {line}");
        self.program("/bin/bash").args(["--norc", "-c", &script, &selvage()]).output().unwrap().into()
    }

    pub(crate) fn serve(&self) -> Server {
        let mut process = self.command(&["serve", "--listen", "127.0.0.1:0"]).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let url = log.find_map(|line| Some(serde_json::from_str::<Value>(&line).ok()?["url"].as_str()?.to_owned()));
        // The server would block once its log's pipe was full.
        std::thread::spawn(move || log.for_each(drop));
        Server { process, url: url.unwrap() }
    }

    /// Another folder, whose commands go to the server with a new key for this desk's store.
    pub(crate) fn client_of(&self, server: &Server, role: &str) -> Self {
        let key = self.run(&["keys", "create", "--role", role, "--name", "tester"]).exits(0).stdout;
        Self::new().with("SELVAGE_SERVER", &server.url).with("SELVAGE_API_KEY", key.trim())
    }

    pub(crate) fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().envs(self.variables.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }
}

impl Run {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "`{text}` is not in:\n{}", self.stdout);
        self
    }

    #[track_caller]
    pub(crate) fn complains(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "`{text}` is not in:\n{}", self.stderr);
        self
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    pub(crate) fn suggestions(&self) -> Vec<String> {
        let lines = self.stdout.lines().chain(self.stderr.lines()).map(str::trim);
        lines.filter(|line| line.starts_with("selvage ")).map(str::to_owned).collect()
    }

    #[track_caller]
    pub(crate) fn suggestion(&self, about: &str) -> String {
        self.suggestions().into_iter().find(|line| line.contains(about)).unwrap()
    }

    /// Both streams, without what differs from one run to the next.
    pub(crate) fn screen(&self) -> String {
        let times = regex::Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap();
        let both = format!("{}{}", self.stdout, self.stderr).replace(LAB_2, "lab2");
        let is_fixed = |time: &str| time.starts_with("2026-04-");
        let mask = |found: &regex::Captures<'_>| {
            if is_fixed(&found[0]) { &found[0] } else { "[the time right now]" }.to_owned()
        };
        times.replace_all(&both, mask).into_owned()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
