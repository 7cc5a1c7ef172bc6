use std::ffi::OsString;

use anyhow::Result;
use tokio::process::Command;

use crate::mongo::{self, Server};
use crate::{cargo, estate, node, python};

/// MongoDB's defaults, but for a cache that leaves room for the services beside it.
const TUNING: &[&str] = &["--wiredTigerCacheSizeGB=6"];

pub(crate) async fn run(args: Vec<OsString>) -> Result<()> {
    let mut bench = Command::new(cargo::build_release().await?.join("selvage-bench"));
    // Both go in one environment.
    python::interpreter(python::PMAPPER).await?;
    bench.env("SELVAGE_BENCH_ORACLE", node::scripts().await?);
    bench.env("SELVAGE_TEST_POLICIES", estate::policy_package().await?);
    bench.args(args).env("SELVAGE_BENCH_PYTHON", python::interpreter(python::SPLINK).await?);
    if std::env::var_os(mongo::URI_VARIABLE).is_some() {
        return cargo::run(&mut bench).await;
    }
    let server = Server::start_with(TUNING).await?;
    cargo::run(bench.env(mongo::URI_VARIABLE, &server.uri)).await
}
