//! Finding or installing the `mongod` program.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tokio::process::Command;

use crate::conda;

const PACKAGE: &str = "mongodb=8.0";

/// The folder with `mongod` and `mongos`, for the tests that start and kill servers of their own.
pub(crate) async fn programs() -> Result<PathBuf> {
    let beside_mongod = on_path().await.ok().and_then(|mongod| Some(mongod.parent()?.to_owned()));
    match beside_mongod.filter(|folder| which::which(folder.join("mongos")).is_ok()) {
        Some(folder) => Ok(folder),
        None => conda::install("mongodb", &[PACKAGE], "mongos").await,
    }
}

pub(super) async fn on_path() -> Result<PathBuf> {
    let mongod = which::which("mongod").context("not on the path")?;
    let output = Command::new(&mongod).arg("--version").output().await?;
    let text = String::from_utf8_lossy(&output.stdout);
    let major = text.strip_prefix("db version v").and_then(|version| version.split('.').next()?.parse::<u32>().ok());
    ensure!(major >= Some(8), "{} is not version 8.0 or newer", mongod.display());
    Ok(mongod)
}

/// Installs under `target/`, once.
pub(super) async fn from_conda_forge() -> Result<PathBuf> {
    Ok(conda::install("mongodb", &[PACKAGE], "mongod").await?.join("mongod"))
}
