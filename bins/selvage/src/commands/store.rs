//! `selvage store`

use selvage_pipeline::{CopiedTenant, List, copy_store};
use selvage_service::{open_store, store_is_missing};

use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::output::{Block, Progress, row};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Copy every tenant and API key, with all history. Stop the services on both stores first
    Copy {
        /// A directory or a mongodb:// URI
        from: String,
        /// A directory or a mongodb:// URI that has none of those tenants
        to: String,
    },
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let Action::Copy { from, to } = args.action;
    if store_is_missing(&from) {
        return Err(Failure::bad_input(format_args!("there is no store in {from}")));
    }
    let open = async |spec: &str| open_store(spec).await.map_err(|error| Failure::failed(format_args!("{error:#}")));
    let (source, destination) = (open(&from).await?, open(&to).await?);

    let progress = Progress::start("Copying");
    let copied = List::whole(copy_store(&*source, &*destination).await.map_err(Failure::failed)?);
    drop(progress);

    let row = |it: &CopiedTenant| row![&it.tenant_id, it.revisions, it.rows, it.jobs];
    let table = || Block::table(["TENANT", "REVISIONS", "ROWS", "JOBS"], copied.items.iter().map(row));
    context.screen.show(&copied, || table().or("The store has no tenants."));
    context.note("Key files are not in a store. Give the destination the same signing key and secrets key.");
    Ok(Exit::Done)
}
