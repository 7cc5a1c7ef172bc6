//! Runs the replay program, which is a package of its own so that the other tasks need not build the product.

use std::ffi::OsString;

use anyhow::{Context, Result, ensure};

use crate::cargo::{cargo, workspace};

pub(crate) async fn run(args: Vec<OsString>) -> Result<()> {
    let mut command = cargo(&["run", "--package", "selvage-replay", "--manifest-path"]);
    // The caller's paths are relative to where the caller is.
    command.arg(workspace().join("Cargo.toml")).arg("--").args(args).current_dir(".");
    // The error leaves out the arguments, since a store's URI can hold a password.
    let status = command.kill_on_drop(true).status().await.context("cannot run cargo")?;
    ensure!(status.success(), "the replay failed ({status})");
    Ok(())
}
