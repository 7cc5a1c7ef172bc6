//! The release archive: the four binaries, shell completions, the licence and the manual.

use std::env::consts::{ARCH, EXE_SUFFIX, OS};
use std::fs::{self, File};

use anyhow::{Context, Result};
use tempfile::TempDir;
use tokio::process::Command;

use crate::cargo::{self, workspace};

const BINARIES: [&str; 4] = ["selvage", "ingest-api", "sync-worker", "stitch-worker"];
const COMPLETIONS: [(&str, &str); 4] =
    [("bash", "selvage.bash"), ("zsh", "_selvage"), ("fish", "selvage.fish"), ("powershell", "_selvage.ps1")];

pub(crate) async fn run() -> Result<()> {
    let release = cargo::build_release().await?;
    let name = format!("selvage-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let scratch = TempDir::new()?;
    let root = scratch.path().join(&name);
    let (bin, completions) = (root.join("bin"), root.join("completions"));
    [&bin, &completions].into_iter().try_for_each(fs::create_dir_all)?;

    for binary in BINARIES.map(|binary| format!("{binary}{EXE_SUFFIX}")) {
        fs::copy(release.join(&binary), bin.join(&binary)).with_context(|| format!("cannot copy {binary}"))?;
    }
    for (shell, file) in COMPLETIONS {
        let script = File::create(completions.join(file))?;
        cargo::run(Command::new(bin.join("selvage")).args(["completions", shell]).stdout(script)).await?;
    }
    cargo::run(
        Command::new("cp").args(["-R", "LICENSE", "README.md", "docs", "schemas"]).arg(&root).current_dir(workspace()),
    )
    .await?;

    let archive = release.with_file_name(format!("{name}.tar.gz"));
    cargo::run(Command::new("tar").arg("-czf").arg(&archive).arg(&name).current_dir(scratch.path())).await?;
    println!("{}", archive.display());
    Ok(())
}
