//! `selvage who-can`

use itertools::Itertools as _;
use selvage_pipeline::AccessList;

use super::reach::AccessOptions;
use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::output::{Block, Text, bold, text};
use crate::views::{access, entity, words};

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
    let request = Request::get("/who-can")
        .param("resource", Some(&args.what))
        .param("action", args.action.as_ref())
        .param("account", args.account.as_ref());
    let view = async |list: &AccessList| view(list, &args, context);
    let listed = context.table(&client, args.options.narrow(request), args.options.shape(), view).await;
    listed.map_err(|failure| context.or_search(failure, &args.what))?;
    context.warn_if_unsettled(&client).await;
    Ok(Exit::Done)
}

fn view(list: &AccessList, args: &Args, context: &Context<'_>) -> Block {
    let who = match list.items.iter().map(|access| access.origin_id).unique().count() {
        0 => "Nothing that the scans show can reach ".to_owned(),
        _ if list.next_cursor.is_some() => format!("There are {} to reach ", words::count(list.total, "way")),
        origins => format!("{} can reach ", words::count(origins, "entity")),
    };
    let what = list.subject.as_ref().map_or_else(|| Text::from(&args.what), entity::described);
    let action = Text::maybe(args.action.as_ref().map(|action| text![" with ", action]));
    let mut block = args.options.answer(text![who, bold(what), action, "."], list, access::by_origin);

    if !args.options.is_drawn() && !list.items.is_empty() {
        let command = context.suggest("who-can --hops").operand(&args.what).option("--action", args.action.as_ref());
        let command = command.option("--account", args.account.as_ref()).option("--as-of", args.options.moment.as_of);
        block.next_steps([(command, "why, hop by hop, with every action")]);
    }
    block
}
