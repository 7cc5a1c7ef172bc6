//! `selvage serve`

use selvage_service::ServeArgs;

use crate::context::Context;
use crate::failure::{Exit, Failure, Result};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    serve: ServeArgs,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let served = selvage_service::serve(context.target.store(), &context.target.tenant, &args.serve).await;
    served.map(|()| Exit::Done).map_err(|error| Failure::failed(format_args!("{error:#}")))
}
