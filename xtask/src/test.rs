use std::env;
use std::ffi::OsString;

use anyhow::Result;

use crate::cargo::{self, cargo};
use crate::conda;
use crate::mongo::{self, Server};

/// This crate is left out, so that its binary is not replaced while it runs.
pub(crate) const PACKAGES: [&str; 3] = ["--workspace", "--exclude", "xtask"];
const TOOLS: [Tool; 5] = [
    Tool {
        variable: "SELVAGE_TEST_KUBERNETES",
        name: "kubernetes",
        packages: &["kubernetes-server", "kubernetes-client", "etcd"],
        program: "kube-apiserver",
        needed_by: "the comparison with Kubernetes's API server",
    },
    Tool {
        variable: "SELVAGE_TEST_OPENTOFU",
        name: "opentofu",
        packages: &["opentofu", "terraform-provider-aws=6"],
        program: "tofu",
        needed_by: "the tests that plan with OpenTofu",
    },
    Tool {
        variable: "SELVAGE_TEST_MCP_CLIENT",
        name: "mcp-client",
        packages: &["mcp"],
        program: "python3",
        needed_by: "the test with the official MCP client",
    },
    Tool {
        variable: "SELVAGE_TEST_AWS_TOOLS",
        name: "aws-tools",
        // `moto_server` needs Flask, which moto's package leaves out.
        packages: &["awscli=2", "moto=5.1", "flask", "flask-cors"],
        program: "moto_server",
        needed_by: "the test that needs the aws CLI and moto",
    },
    Tool {
        variable: "SELVAGE_TEST_SEAWEEDFS",
        name: "seaweedfs",
        packages: &["seaweedfs=4.18"],
        program: "weed",
        needed_by: "the test of the archive on SeaweedFS",
    },
];

/// Programs from conda-forge that some tests run.
struct Tool {
    /// Gives the tests the folder that holds them.
    variable: &'static str,
    name: &'static str,
    packages: &'static [&'static str],
    program: &'static str,
    needed_by: &'static str,
}

pub(crate) async fn run(args: Vec<OsString>) -> Result<()> {
    if args.is_empty() {
        cargo::run(&mut cargo(&["test", "--package", "xtask"])).await?;
    }
    // Some tests run the binaries. Building both at once gives them one set of features, and so one build.
    cargo::run(cargo(&["build", "--bins", "--tests"]).args(PACKAGES)).await?;
    let mut tests = cargo(&["test"]);
    tests.args(PACKAGES).args(args);
    for tool in TOOLS {
        tool.provide(&mut tests).await?;
    }

    if !is_set(mongo::PROGRAMS_VARIABLE) {
        match mongo::programs().await {
            Ok(folder) => _ = tests.env(mongo::PROGRAMS_VARIABLE, folder),
            Err(error) if is_set("CI") => return Err(error.context("the fault tests may not be skipped in CI")),
            Err(error) => eprintln!("SKIPPING the tests that start their own mongod or mongos: {error:#}"),
        }
    }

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

impl Tool {
    async fn provide(&self, tests: &mut tokio::process::Command) -> Result<()> {
        let Self { variable, name, packages, program, needed_by } = self;
        if is_set(variable) {
            return Ok(());
        }
        match conda::install(name, packages, program).await {
            Ok(folder) => _ = tests.env(variable, folder),
            Err(error) if is_set("CI") => return Err(error.context(format!("{needed_by} may not be skipped in CI"))),
            Err(error) => eprintln!("SKIPPING {needed_by}: {error:#}"),
        }
        Ok(())
    }
}

pub(crate) fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}
