//! `selvage completions`

use clap::CommandFactory as _;
use clap_complete::Shell;

use crate::Cli;
use crate::context::Context;
use crate::failure::{Exit, Result};

#[derive(clap::Args)]
pub(crate) struct Args {
    shell: Shell,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "selvage", &mut script);
    context.screen.write(&String::from_utf8_lossy(&script));
    Ok(Exit::Done)
}
