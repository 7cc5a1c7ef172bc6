//! The long form of the test of planted risks. `cargo xtask test` runs the short one.

use std::path::{self, PathBuf};

use anyhow::Result;

use crate::cargo::{self, cargo};
use crate::estate;
use crate::test::PACKAGES;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// One estate is made from each
    #[arg(long, default_value = "1,2,3,4,5,6,7,8,9,10")]
    seeds: String,
    /// Accounts in each estate
    #[arg(long, default_value_t = 6)]
    accounts: usize,
    /// Roughly how many roles each account has
    #[arg(long, default_value_t = 40)]
    roles: usize,
    /// Apply all fixes in one import, which is much quicker than one at a time
    #[arg(long)]
    together: bool,
    /// The binary to check [default: a new debug build]
    #[arg(long, value_name = "PATH")]
    selvage: Option<PathBuf>,
}

pub(crate) async fn run(Options { seeds, accounts, roles, together, selvage }: Options) -> Result<()> {
    let mut test = cargo(&["test", "--test", "cli"]);
    test.args(PACKAGES).args(["--", "planted::on_many_seeds", "--ignored", "--nocapture"]);
    test.env("SELVAGE_TEST_SEEDS", seeds).env("SELVAGE_TEST_POLICIES", estate::policy_package().await?);
    test.env("SELVAGE_TEST_ACCOUNTS", accounts.to_string()).env("SELVAGE_TEST_ROLES", roles.to_string());
    test.envs(selvage.map(path::absolute).transpose()?.map(|path| ("SELVAGE_TEST_BINARY", path)));
    cargo::run(test.env("SELVAGE_TEST_TOGETHER", together.to_string())).await
}
