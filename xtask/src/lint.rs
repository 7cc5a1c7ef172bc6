use anyhow::Result;

use crate::cargo::{self, cargo};
use crate::{python, schemas};

pub(crate) async fn run() -> Result<()> {
    cargo::run(&mut cargo(&["fmt", "--all", "--check"])).await?;
    cargo::run(&mut cargo(&["clippy", "--workspace", "--all-targets", "--", "-D", "warnings"])).await?;
    python::lint().await?;
    schemas::check().await
}
