//! `selvage convert`

use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::inputs::InputOptions;
use crate::output::good;
use crate::views::receipt;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: InputOptions,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    for checked in args.inputs.read(context.screen)? {
        context.screen.json_line(&checked.scan().map_err(Failure::bad_input)?);
        context.screen.note(receipt::unsent(&checked, good("converted")));
    }
    Ok(Exit::Done)
}
