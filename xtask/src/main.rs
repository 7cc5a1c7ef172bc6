//! Maintenance tasks, run as `cargo xtask`.

mod cargo;
mod conda;
mod lint;
mod mongo;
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
    /// Start a one-node MongoDB replica set, print its URI, and run until interrupted
    Mongo,
    /// Check formatting and run clippy
    Lint,
}

#[tokio::main]
async fn main() -> Result<()> {
    let task = async {
        match Task::parse() {
            // Taken as typed, because clap drops a leading `--`, which cargo needs to see.
            Task::Test { .. } => test::run(std::env::args_os().skip(2).collect()).await,
            Task::Mongo => mongo::serve().await,
            Task::Lint => lint::run().await,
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
