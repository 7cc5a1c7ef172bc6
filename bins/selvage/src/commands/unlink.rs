//! `selvage unlink`

use selvage_correlation_rules::CorrelationSettings;

use super::link::PairArgs;
use super::rules::restitch;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::output::text;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    pair: PairArgs,
}

pub(super) async fn run(Args { pair: args }: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let pair = args.resolve(&client).await?;
    let done = if args.undo { " are not on the blocklist." } else { " are on the blocklist, so nothing links them." };
    let edit = |settings: &mut CorrelationSettings| match args.undo {
        true => settings.unblock(pair.ids),
        false => settings.block(pair.ids, args.reason.clone()),
    };
    restitch(edit, args.reason.as_deref(), text![pair.names.clone(), done], &client, context).await?;
    Ok(Exit::Done)
}
