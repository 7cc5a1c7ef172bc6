use std::env;
use std::ffi::OsString;

use anyhow::Result;

use crate::cargo::{self, cargo};
use crate::mongo::{self, Server};

/// Leaving this crate out keeps its TLS features out of the binaries under test.
const PACKAGES: [&str; 3] = ["--workspace", "--exclude", "xtask"];

pub(crate) async fn run(args: Vec<OsString>) -> Result<()> {
    // Some tests run the binaries. Building both at once gives them one set of features, and so one build.
    cargo::run(cargo(&["build", "--bins", "--tests"]).args(PACKAGES)).await?;
    let mut tests = cargo(&["test"]);
    tests.args(PACKAGES).args(args);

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

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}
