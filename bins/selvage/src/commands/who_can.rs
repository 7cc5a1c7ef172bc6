//! `selvage who-can`

use selvage_pipeline::{Access, AccessList};

use super::reach::{AccessOptions, summarise};
use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::output::{Block, Text, bold, dim, text};
use crate::views::{access, entity, words};

/// A person has a way from each of their records, so the first screen is made from more than it shows.
const WAYS_WEIGHED: usize = 500;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Any ARN or ARM id, scanned or not, or an entity's name or id
    what: String,
    /// Only grants of this action, such as s3:GetObject. It may hold wildcards
    #[arg(long)]
    action: Option<String>,
    /// The resource's AWS account, where its ARN has none
    #[arg(long, value_name = "ID")]
    account: Option<String>,
    #[command(flatten)]
    options: AccessOptions,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let is_summary = args.options.is_summary_or_sheet();
    let request = Request::get(if is_summary { "/who-can/summary" } else { "/who-can" })
        .param("resource", Some(&args.what))
        .param("action", args.action.as_ref())
        .param("account", args.account.as_ref());
    let (request, (extent, _)) = (args.options.narrow(request), args.options.shape());
    if is_summary {
        return summarise(request, (&args.what, &args.options), access::parties, &client, context).await;
    }
    let listed = if context.screen.is_json() || args.options.is_drawn() || extent.is_given() {
        context.list(&client, request, extent, async |list: &AccessList| view(list, usize::MAX, &args, context)).await
    } else {
        let list = client.pages(request, WAYS_WEIGHED).gather().await;
        list.map(|list| context.screen.print(view(&list, extent.most(false), &args, context)))
    };
    listed.map_err(|failure| context.or_search(failure, &args.what))?;
    context.warn_about_answer(&client).await;
    Ok(Exit::Done)
}

fn view(list: &AccessList, most: usize, args: &Args, context: &Context<'_>) -> Block {
    let parties = Access::by_party(list.items.iter());
    let who = match parties.len() {
        0 => "Nothing that the scans show can reach ".to_owned(),
        _ if list.next_cursor.is_some() => format!("There are {} to reach ", words::count(list.total, "way")),
        origins => format!("{} can reach ", words::count(origins, "entity")),
    };
    let what = list.subject.as_ref().map_or_else(|| Text::from(&args.what), entity::described);
    let action = Text::maybe(args.action.as_ref().map(|action| text![" with ", action]));
    let is_cut = parties.len() > most || (most < usize::MAX && list.next_cursor.is_some());
    let body = |list: &AccessList| {
        let rest =
            Block::of(dim("These are the most important. Add --all for the rest, or --summary for a line each."));
        access::by_origin(list, &parties[..parties.len().min(most)]).part(rest.only_if(is_cut)).clone()
    };
    let mut block = args.options.answer(text![who, bold(what), action, "."], list, body);

    if !args.options.is_drawn() && !list.items.is_empty() {
        let command = context.suggest("who-can --hops").operand(&args.what).option("--action", args.action.as_ref());
        let command = command.option("--account", args.account.as_ref()).option("--as-of", args.options.moment.as_of);
        block.next_steps([(command, "why, hop by hop, with every action")]);
    }
    block
}
