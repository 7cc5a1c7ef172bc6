//! `selvage changes`

use selvage_domain::SyncId;
use selvage_pipeline::{AccessChange, AccessChanges, AsOf};

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{Extent, parse_moment};
use crate::output::{Block, bold};
use crate::views::changes;

/// The server lists changes by id, so the most important are picked from this many.
const MOST_WEIGHED: usize = 20_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A revision, a time, a date, or a while ago such as 36h or 7d
    #[arg(long, value_name = "WHEN", value_parser = parse_moment, default_value = "24h")]
    since: AsOf,
    /// The moment to compare it with [default: now]
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    until: Option<AsOf>,
    /// Only the changes that this sync caused
    #[arg(long, value_name = "ID")]
    sync: Option<SyncId>,
    #[command(flatten)]
    extent: Extent,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request = Request::get("/changes")
        .param("since", Some(args.since))
        .param("until", args.until)
        .param("sync_id", args.sync.as_ref())
        .doing("Comparing");
    if context.screen.is_json() {
        context.screen.json_pages(client.pages(request, args.extent.most(true))).await?;
    } else {
        let most = args.extent.most(false);
        let mut found: AccessChanges = client.pages(request, most.max(MOST_WEIGHED)).gather().await?;
        let weighed = found.items.len();
        found.items.sort_by_key(AccessChange::importance);
        found.items.truncate(most);
        context.screen.print(view(&found, args.sync.as_ref(), context));
        if weighed > most || found.next_cursor.is_some() {
            let among = if found.next_cursor.is_some() { "the first " } else { "" };
            context
                .note(format_args!("These are the most important {most} of {among}{weighed}. Add --all for the rest."));
        }
    }
    context.warn_if_unsettled(&client).await;
    Ok(Exit::Done)
}

/// The list is a net difference, so what a sync opened and a later one closed is not in it.
fn view(found: &AccessChanges, sync: Option<&SyncId>, context: &Context<'_>) -> Block {
    let span = format!("from revision {} to {}", found.since, found.until);
    if found.items.is_empty() {
        let mut block = Block::of(format!("No access changed {span}."));
        block.next_steps(sync.map(|sync| (context.suggest("syncs show").operand(sync), "what it changed at the time")));
        return block;
    }
    let mut block = Block::of(bold(format!("Access that changed {span}")));
    block.indent(changes::totals(found)).part(changes::table(&found.items, true));
    block
}
