//! `selvage confirm-removal`

use selvage_pipeline::ActionResult;

use crate::client::{Request, segment};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::ActionOptions;
use crate::output::text;
use crate::views::impact;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A stale entity's name, source id, ARN, id or id prefix
    entity: String,
    #[command(flatten)]
    options: ActionOptions,
}

pub(super) async fn run(Args { entity, options }: Args, context: &Context<'_>) -> Result<Exit> {
    let request = Request::post(format!("/admin/entities/{}/confirm-removal", segment(&entity)?));
    let request = request.json(&options.request())?.read_only(options.dry_run);
    let result: ActionResult = context.connect().await?.send(request).await?;
    let done = if result.dry_run { "Dry run of removing " } else { "Removed " };
    context.screen.show(&result, || impact::action(text![done, entity], &result));
    Ok(Exit::Done)
}
