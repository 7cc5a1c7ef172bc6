//! The command line. Every command talks to the HTTP API, on a server or in this process.
//!
//! It must not know how an answer is worked out. To add a command, write its file in `commands/` and list it there.

mod client;
mod commands;
mod context;
mod failure;
mod inputs;
mod options;
mod output;
mod suggestion;
mod views;

use std::process::ExitCode;

use clap::{CommandFactory as _, FromArgMatches as _, Parser};

use crate::context::Context;
use crate::options::GlobalOptions;
use crate::output::Screen;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main]
async fn main() -> ExitCode {
    let matches = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let screen = Screen::new(cli.options.json);
    let context = Context { target: cli.options.target(&matches), screen: &screen };

    let outcome = cli.command.run(&context).await;
    let exit = outcome.and_then(|exit| screen.finish().map(|()| exit)).unwrap_or_else(|failure| {
        screen.error(failure.message);
        failure.exit
    });
    ExitCode::from(exit as u8)
}

/// Shows what each workload and AI agent can reach across AWS, Entra, Azure and ServiceNow, and why
#[derive(Parser)]
#[command(name = "selvage", version, max_term_width = 120, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    options: GlobalOptions,
}

const AFTER_HELP: &str = "Start with `selvage demo`, or with `selvage ingest FILE`.

Exit codes: 0 done, 1 failed, 2 bad usage or input, 3 a scan was held or rejected, or --fail-on tripped.";
