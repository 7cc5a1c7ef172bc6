use anyhow::Result;

use crate::cargo::{self, cargo};
use crate::schemas;

pub(crate) async fn run() -> Result<()> {
    cargo::run(&mut cargo(&["fmt", "--all", "--check"])).await?;
    cargo::run(&mut cargo(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"])).await?;
    schemas::check().await
}
