//! Finding or installing the `mongod` program.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use tokio::process::Command;

use crate::cargo::{run, workspace};

const PACKAGE: &str = "mongodb=8.0";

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
    let home = workspace().join("target/mongodb");
    let prefix = home.join("envs/mongodb");
    let mongod = prefix.join("bin/mongod");
    if mongod.exists() {
        return Ok(mongod);
    }
    let mut install = if let Ok(micromamba) = which::which("micromamba") {
        let mut install = Command::new(micromamba);
        install.args(["create", "--yes", "--quiet", "--override-channels", "--prefix"]).arg(&prefix);
        install
    } else if let Ok(pixi) = which::which("pixi") {
        let mut install = Command::new(pixi);
        install.env("PIXI_HOME", &home).args(["global", "install"]);
        install
    } else {
        bail!("neither micromamba nor pixi is on the path");
    };
    eprintln!("Installing {PACKAGE} from conda-forge in {}", prefix.display());
    run(install.args(["--channel", "conda-forge", PACKAGE]).stdout(std::io::stderr())).await?;
    Ok(mongod)
}
