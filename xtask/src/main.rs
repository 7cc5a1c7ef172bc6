//! Maintenance tasks, run as `cargo xtask`.

mod bench;
mod cargo;
mod chaos;
mod conda;
mod deny;
mod dist;
mod estate;
mod lint;
mod mongo;
mod node;
mod oracle;
mod python;
mod replay;
mod risks;
mod schemas;
mod test;

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Run every test, with a real MongoDB
    Test {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Measure the release binaries against the bare database
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
    /// Kill workers and the database's primary under steady ingest, and check that nothing is lost
    Chaos(chaos::Options),
    /// Build an archive of the four binaries, with shell completions
    Dist,
    /// Write a made-up company as native exports
    Estate(estate::Options),
    /// Compare the answers about AWS with an independent simulator's, and with PMapper's
    Oracle(oracle::Options),
    /// Check that the risks planted in made-up companies come first, and that each row's fix closes it
    Risks(risks::Options),
    /// Start a one-node MongoDB replica set, print its URI, and run until interrupted
    Mongo,
    /// Check formatting, the architecture's rules, licences and schemas/, and run the linters
    Lint,
    /// Check the dependencies against the RustSec advisories. Needs the network
    Advisories,
    /// Write the OpenAPI document and the JSON Schemas into schemas/
    Schemas,
    /// Feed recorded syncs into a scratch store, and compare the outcome
    #[command(disable_help_flag = true)]
    Replay {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<OsString>,
    },
}

#[tokio::main]
async fn main() -> Result<()> {
    let task = async {
        match Task::parse() {
            // Taken as typed, because clap drops a leading `--`, which cargo needs to see.
            Task::Test { .. } => test::run(std::env::args_os().skip(2).collect()).await,
            Task::Replay { args } => replay::run(args).await,
            Task::Bench { args } => bench::run(args).await,
            Task::Chaos(options) => chaos::run(options).await,
            Task::Dist => dist::run().await,
            Task::Estate(options) => estate::run(options).await,
            Task::Oracle(options) => oracle::run(options).await,
            Task::Risks(options) => risks::run(options).await,
            Task::Mongo => mongo::serve().await,
            Task::Lint => lint::run().await,
            Task::Advisories => deny::check(&["advisories"]).await,
            Task::Schemas => schemas::write().await,
        }
    };
    // Dropping the task stops the processes that it started and removes their data.
    tokio::select! {
        outcome = task => outcome,
        outcome = interrupted() => outcome.and_then(|()| anyhow::bail!("interrupted")),
    }
}

async fn interrupted() -> Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await?;
    Ok(())
}
