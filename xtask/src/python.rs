//! The Python that runs Splink beside the benchmark and PMapper beside the oracle, and the checks on their scripts.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tokio::process::Command;

use crate::cargo::{run, target, workspace};

pub(crate) const SPLINK: &str = "crates/bench/splink";
pub(crate) const PMAPPER: &str = "xtask/pmapper";

/// Brings the environment under `target/` up to the requirements of one folder's scripts, and gives its interpreter.
pub(crate) async fn interpreter(source: &str) -> Result<PathBuf> {
    let (home, requirements) = (target().join("python"), workspace().join(source).join("requirements.txt"));
    let python = home.join("bin/python");
    if !home.join("bin/pip").exists() {
        let made = run(Command::new("python3").args(["-m", "venv"]).arg(&home)).await;
        made.context("this needs Python 3.11 or newer, with its venv module")?;
    }
    let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement"];
    run(Command::new(&python).args(install).arg(requirements)).await?;
    Ok(python)
}

pub(crate) async fn lint() -> Result<()> {
    for source in [SPLINK, PMAPPER] {
        let (python, cache) = (interpreter(source).await?, target().join("python/cache").join(source));
        for check in [&["ruff", "format", "--check"][..], &["ruff", "check"], &["mypy"]] {
            let mut command = Command::new(&python);
            command.arg("-m").args(check).arg("--cache-dir").arg(&cache).arg(".");
            run(command.current_dir(workspace().join(source))).await?;
        }
    }
    Ok(())
}
