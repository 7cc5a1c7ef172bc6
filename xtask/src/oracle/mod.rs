//! Compares Selvage's answers about AWS with a simulator's and with PMapper's. docs/accuracy.md has the method.

mod pmapper;
mod server;

use std::fs;
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use selvage_estate::generate;
use tokio::process::Command;

use self::pmapper::Pmapper;
use self::server::Server;
use crate::cargo::{self, cargo, target};
use crate::{estate, node};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// One estate is made from each
    #[arg(long, value_delimiter = ',', num_args = 1.., default_value = "1,2,3,4,5,6,7,8,9,10")]
    seeds: Vec<u64>,
    /// How many to ask about each estate
    #[arg(long, default_value = "2000")]
    questions: NonZeroUsize,
    /// Accounts in each estate
    #[arg(long, default_value_t = 4)]
    accounts: usize,
    /// Roughly how many roles each account has
    #[arg(long, default_value_t = 40)]
    roles: usize,
    /// The binary to check [default: a new debug build]
    #[arg(long, value_name = "PATH")]
    selvage: Option<PathBuf>,
    /// How many wrong answers of each kind to print
    #[arg(long, default_value_t = 5)]
    examples: usize,
    /// Keep each seed's estate, store, log and answers in this new or empty folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

pub(crate) async fn run(options: Options) -> Result<()> {
    let Options { seeds, questions, accounts, roles, selvage, examples, keep } = options;
    let scratch = tempfile::tempdir()?;
    let home = path::absolute(keep.as_deref().unwrap_or(scratch.path()))?;
    let (scripts, managed) = (node::scripts().await?, estate::managed_policies().await?);
    test_oracle(&scripts).await?;
    let selvage = binary(selvage).await?;

    let (pmapper, folder) = (Pmapper::install(&scripts).await?, home.join("techniques"));
    let exports = folder.join("estate");
    pmapper.write_techniques(&exports).await?;
    let mut server = Server::start(&selvage, &exports, &folder).await?;
    let mut has_every_edge = pmapper.compare(&exports, &folder, &server).await?;
    server.stop().await?;

    let mut report = Command::new("node");
    report.arg(scripts.join("report.js")).arg(examples.to_string());
    for seed in seeds {
        let (folder, started) = (home.join(format!("seed-{seed}")), Instant::now());
        let (exports, answers) = (folder.join("estate"), folder.join("answers.jsonl"));
        let shape = selvage_estate::Options { roles, ..selvage_estate::Options::new(seed, accounts) };
        generate(&shape, &managed)?.write_to(&exports)?;
        let mut server = Server::start(&selvage, &exports, &folder).await.with_context(|| format!("seed {seed}"))?;
        let mut ask = server.script(&scripts.join("ask.js"));
        ask.arg(&exports).args([seed.to_string(), questions.to_string()]).arg(&answers);
        has_every_edge &= tokio::try_join!(cargo::run(&mut ask), pmapper.compare(&exports, &folder, &server))?.1;
        server.stop().await?;
        eprintln!("Seed {seed}: {questions} questions in {:.0?}", started.elapsed());
        report.arg(answers);
    }
    let passed = report.kill_on_drop(true).status().await?.success();
    let advice = match keep {
        Some(_) => format!("ask again with `--store {}`", home.join("seed-N/store").display()),
        None => "`--keep DIR` keeps the estates, stores and answers".to_owned(),
    };
    ensure!(passed && has_every_edge, "the comparison failed: {advice}");
    Ok(())
}

/// The oracle's own tests come first, since nothing that it says counts if they fail.
async fn test_oracle(scripts: &Path) -> Result<()> {
    let tests = Command::new("node").arg("--test").current_dir(scripts).kill_on_drop(true).output().await;
    let tests = tests.context("this needs Node.js 20 or newer")?;
    ensure!(tests.status.success(), "the oracle fails its own tests:\n{}", String::from_utf8_lossy(&tests.stdout));
    Ok(())
}

async fn binary(given: Option<PathBuf>) -> Result<PathBuf> {
    let Some(path) = given else {
        cargo::run(&mut cargo(&["build", "--bin", "selvage"])).await?;
        return Ok(target().join("debug/selvage"));
    };
    fs::canonicalize(&path).with_context(|| format!("cannot find {}", path.display()))
}
