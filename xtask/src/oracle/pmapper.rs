//! Holds Selvage's escalation to the edges and administrators that PMapper finds.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use tokio::process::Command;

use super::server::Server;
use crate::cargo::{run, workspace};
use crate::python::{self, PMAPPER};

/// PMapper is given no session. Should a library of its look for an account all the same, it finds these.
const NO_ACCOUNT: [(&str, &str); 3] =
    [("AWS_ACCESS_KEY_ID", "dummy"), ("AWS_SECRET_ACCESS_KEY", "dummy"), ("AWS_EC2_METADATA_DISABLED", "true")];

pub(super) struct Pmapper {
    python: PathBuf,
    comparison: PathBuf,
}

impl Pmapper {
    /// `scripts` is the folder of the oracle's JavaScript.
    pub(super) async fn install(scripts: &Path) -> Result<Self> {
        Ok(Self { python: python::interpreter(PMAPPER).await?, comparison: scripts.join("compare-edges.js") })
    }

    /// The exports of an account with one principal for each way that PMapper knows.
    pub(super) async fn write_techniques(&self, exports: &Path) -> Result<()> {
        run(self.script("techniques.py").arg(exports)).await
    }

    /// Whether the server, which holds the exports, finds all that is true. What PMapper found is kept in `folder`.
    pub(super) async fn compare(&self, exports: &Path, folder: &Path, server: &Server) -> Result<bool> {
        let found = folder.join("pmapper.json");
        run(self.script("edges.py").arg(exports).stdout(File::create(&found)?)).await?;
        Ok(server.script(&self.comparison).arg(exports).arg(found).status().await?.success())
    }

    fn script(&self, name: &str) -> Command {
        let mut command = Command::new(&self.python);
        command.env_clear().envs(NO_ACCOUNT).arg("-B").arg(workspace().join(PMAPPER).join(name));
        command
    }
}
