//! A made-up company's native exports, through the command line from a cold start and through the services.

pub(crate) mod growth;
pub(crate) mod peers;
pub(crate) mod process;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use selvage_estate::{ManagedPolicies, Options, generate};
use serde_json::{Value, json};
use tempfile::TempDir;

use self::process::{Spent, run};
use crate::database::Backend;
use crate::deployment::Deployment;

const PARSES: u32 = 3;
/// More than any estate has, so that a broad search is timed and not refused.
const SEARCH_ROWS: &str = "1000000000";
/// The command line gives up on a server after this long without an answer. The load goes on.
const CLIENT_PATIENCE: Duration = Duration::from_mins(30);

/// An estate's files, and a store beside them.
pub(crate) struct Site {
    home: TempDir,
    limit: Duration,
}

pub(crate) struct Native {
    pub(crate) accounts: usize,
    pub(crate) input_bytes: u64,
    pub(crate) parse: Duration,
    pub(crate) first: Spent,
    pub(crate) status: Value,
    pub(crate) store_bytes: u64,
    /// None if the first load was stopped.
    pub(crate) later: Vec<(&'static str, Spent)>,
    /// The time by the clock, and the files on disk.
    pub(crate) on_mongo: Option<(Duration, u64)>,
}

impl Site {
    pub(crate) fn empty(limit: Duration) -> Result<Self> {
        Ok(Self { home: TempDir::new()?, limit })
    }

    /// As `cargo xtask estate` makes it.
    pub(crate) fn of(options: Options, managed: &ManagedPolicies, limit: Duration) -> Result<Self> {
        let site = Self::empty(limit)?;
        let options = Options { planted: options.accounts >= 3, subscriptions: 3, ..options };
        generate(&options, managed)?.write_to(&site.path("estate"))?;
        Ok(site)
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    /// Paths in `line` are within the site.
    pub(crate) fn selvage(&self, line: &str) -> Result<Spent> {
        let mut command = Command::new(std::env::current_exe()?.with_file_name("selvage"));
        command.env_clear().env("SELVAGE_MAX_SEARCH_ROWS", SEARCH_ROWS);
        run(command.current_dir(&self.home).args(line.split(' ')), self.limit)
    }

    pub(crate) fn answer(&self, line: &str) -> Result<Value> {
        Ok(serde_json::from_str(&self.selvage(&format!("{line} --json"))?.output)?)
    }

    pub(crate) fn store_bytes(&self) -> Result<u64> {
        Ok(fs::metadata(self.path(".selvage/selvage.db"))?.len())
    }

    /// The first of the estate's functions that has a role.
    fn some_function(&self) -> Result<Value> {
        let files = files_in(&self.path("estate"))?.into_iter().filter(|it| it.ends_with("lambda-list-functions.json"));
        let first =
            |file: PathBuf| serde_json::from_slice::<Value>(&fs::read(file).ok()?).ok()?["Functions"].get(0).cloned();
        files.filter_map(first).next().context("the estate has no function")
    }

    /// The first bucket that has a policy.
    pub(crate) fn some_bucket(&self) -> Result<String> {
        let files = files_in(&self.path("estate"))?;
        let policy = files.iter().find(|file| file.parent().is_some_and(|it| it.ends_with("s3api-get-bucket-policy")));
        Ok(format!("arn:aws:s3:::{}", policy.and_then(|it| it.file_stem()).context("no bucket")?.to_string_lossy()))
    }
}

pub(crate) async fn measure(site: &Site, accounts: usize, mongo: Option<&Backend>) -> Result<Native> {
    let files = files_in(&site.path("estate"))?;
    let input_bytes = files.iter().map(|file| Ok(fs::metadata(file)?.len())).sum::<Result<_>>()?;
    let mut parse = Duration::ZERO;
    for files in std::iter::repeat_n(files.chunks(2000), PARSES as usize).flatten() {
        parse += run(Command::new("jq").arg("empty").args(files), site.limit).context("this needs jq")?.processor;
    }
    let first = site.selvage("ingest estate")?;
    eprintln!("{accounts} accounts: first load {:.1?}", first.processor);
    let (status, later, on_mongo) = Default::default();
    let (parse, store_bytes) = (parse / PARSES, site.store_bytes()?);
    let mut native = Native { accounts, input_bytes, parse, first, status, store_bytes, later, on_mongo };
    if native.first.is_stopped {
        return Ok(native);
    }
    native.status = site.answer("status")?;

    let mut function = site.some_function()?;
    let (arn, role) = (text(&function["FunctionArn"])?, text(&function["Role"])?);
    (function["FunctionArn"], function["FunctionName"]) = (format!("{arn}-added").into(), "added".into());
    // With a marker, it is one page of the functions and not all of them.
    fs::write(site.path("added.json"), json!({"Functions": [function], "NextMarker": "more"}).to_string())?;
    let questions = [
        ("`who-can` a bucket", format!("who-can {} --action s3:GetObject", site.some_bucket()?)),
        ("`blast` of a function", format!("blast {role}")),
        ("`risks`", "risks".to_owned()),
        ("One what-if", format!("what-if --entity {role}")),
        ("A preview of the unchanged folder", "ingest estate --dry-run".to_owned()),
        ("Importing the same files again", "ingest estate".to_owned()),
        ("A preview of one more function", "ingest added.json --dry-run".to_owned()),
        ("`check` of it", "check added.json".to_owned()),
        ("Importing it", "ingest added.json".to_owned()),
    ];
    for (name, line) in questions {
        let spent = site.selvage(&line)?;
        eprintln!("  {name}: {:.1?}, {} MiB", spent.processor, spent.peak_bytes >> 20);
        native.later.push((name, spent));
    }
    if let Some(backend) = mongo {
        let deployment = Deployment::start(backend).await?;
        let started = Instant::now();
        let load = site.selvage(&format!("ingest estate {}", deployment.client_options()));
        if started.elapsed() < CLIENT_PATIENCE {
            load?;
        }
        deployment.settle().await?;
        native.on_mongo = Some((started.elapsed(), deployment.database.bytes_on_disk().await?));
        let paths = &deployment.get("/status").await?["paths"];
        ensure!(*paths == native.status["paths"], "the services found {paths} paths, unlike the embedded store");
        deployment.stop().await?;
    }
    Ok(native)
}

fn text(value: &Value) -> Result<String> {
    value.as_str().map(str::to_owned).with_context(|| format!("{value} is no text"))
}

/// The JSON files, sorted.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let paths = entries.map(|entry| Ok(entry?.into_path())).collect::<Result<Vec<_>>>()?;
    Ok(paths.into_iter().filter(|path| path.extension().is_some_and(|it| it == "json")).collect())
}
