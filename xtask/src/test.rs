use std::env;
use std::ffi::OsString;

use anyhow::Result;

use crate::cargo::{self, cargo};
use crate::conda;
use crate::mongo::{self, Server};

/// Leaving this crate out keeps its TLS features out of the binaries under test.
const PACKAGES: [&str; 3] = ["--workspace", "--exclude", "xtask"];
const AWS_TOOLS_VARIABLE: &str = "SELVAGE_TEST_AWS_TOOLS";
/// `moto_server` needs Flask, which moto's package leaves out.
const AWS_TOOLS: [&str; 4] = ["awscli=2", "moto=5.1", "flask", "flask-cors"];

pub(crate) async fn run(args: Vec<OsString>) -> Result<()> {
    // Some tests run the binaries. Building both at once gives them one set of features, and so one build.
    cargo::run(cargo(&["build", "--bins", "--tests"]).args(PACKAGES)).await?;
    let mut tests = cargo(&["test"]);
    tests.args(PACKAGES).args(args);
    provide_aws_tools(&mut tests).await?;

    if is_set(mongo::URI_VARIABLE) {
        return cargo::run(&mut tests).await;
    }
    match Server::start().await {
        Ok(server) => cargo::run(tests.env(mongo::URI_VARIABLE, &server.uri)).await,
        Err(error) if is_set("CI") => Err(error.context("the MongoDB tests may not be skipped in CI")),
        Err(error) => {
            let outcome = cargo::run(&mut tests).await;
            eprintln!("SKIPPED every test that needs MongoDB: {error:#}");
            outcome
        }
    }
}

async fn provide_aws_tools(tests: &mut tokio::process::Command) -> Result<()> {
    if is_set(AWS_TOOLS_VARIABLE) {
        return Ok(());
    }
    match conda::install("aws-tools", &AWS_TOOLS, "moto_server").await {
        Ok(folder) => _ = tests.env(AWS_TOOLS_VARIABLE, folder),
        Err(error) if is_set("CI") => return Err(error.context("the AWS collection test may not be skipped in CI")),
        Err(error) => eprintln!("SKIPPING the test that needs the aws CLI and moto: {error:#}"),
    }
    Ok(())
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}
