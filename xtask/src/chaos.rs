//! The long form of the chaos test. `cargo xtask test` runs the short one.

use anyhow::Result;

use crate::cargo::{self, cargo};
use crate::mongo;
use crate::test::{PACKAGES, is_set};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// In each, every tenant sends a scan and a process is killed
    #[arg(long, default_value_t = 40)]
    rounds: u32,
    /// Chooses which worker is killed when
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub(crate) async fn run(Options { rounds, seed }: Options) -> Result<()> {
    cargo::run(cargo(&["build", "--bins", "--tests"]).args(PACKAGES)).await?;
    let mut test = cargo(&["test", "--test", "suite"]);
    test.args(PACKAGES).args(["--", "faults::chaos::", "--nocapture"]);
    test.env("SELVAGE_TEST_CHAOS_ROUNDS", rounds.to_string()).env("SELVAGE_TEST_SEED", seed.to_string());
    if !is_set(mongo::PROGRAMS_VARIABLE) {
        test.env(mongo::PROGRAMS_VARIABLE, mongo::programs().await?);
    }
    cargo::run(&mut test).await
}
