//! `selvage blast`

use selvage_pipeline::Blast;

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{Extent, Moment};
use crate::views::blast;

/// The first screen folds these, and takes its counts from the whole answer.
const FOLDED: usize = 1000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// An entity, an email for all of a person's accounts, or github:OWNER/REPO for every token that it can get
    who: String,
    /// Leave out the access that takes an escalation
    #[arg(long)]
    no_escalation: bool,
    /// Draw each way hop by hop, with all its actions
    #[arg(long)]
    hops: bool,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    extent: Extent,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request = Request::get("/blast").param("who", Some(&args.who)).param("as_of", args.moment.as_of);
    let request = request.param("no_escalation", args.no_escalation.then_some(true)).doing("Searching");
    let listed = if context.screen.is_json() || args.hops || args.extent.is_given() {
        let view = async |found: &Blast| {
            blast::answer(&args.who, found, if args.hops { blast::drawn(found) } else { blast::listed(found) })
        };
        context.list(&client, request, &args.extent, view).await
    } else {
        client.pages(request, FOLDED).gather().await.map(|found: Blast| {
            let mut block = blast::answer(&args.who, &found, blast::folded(&found));
            let again = |command| context.suggest(command).operand(&args.who).option("--as-of", args.moment.as_of);
            let steps = [("blast --hops --limit 5", "the worst, hop by hop"), ("blast --all", "every resource")];
            block.next_steps(steps.into_iter().filter(|_| found.total > 0).map(|(it, purpose)| (again(it), purpose)));
            context.screen.print(block);
        })
    };
    listed.map_err(|failure| context.or_search(failure, &args.who))?;
    context.warn_about_answer(&client).await;
    Ok(Exit::Done)
}
