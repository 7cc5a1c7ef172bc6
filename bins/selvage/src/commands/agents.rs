//! `selvage agents`

use selvage_pipeline::{Agent, AgentList};

use crate::client::{Client, Request, segment};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{Extent, Moment};
use crate::views::{agents, entity};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,

    #[command(flatten)]
    list: ListArgs,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List agents and MCP servers, those with the worst findings first (the default)
    List(ListArgs),
    /// Show who owns one, who can call and change it, its tools, and what it can read and change
    Show {
        /// Its name, ARN or id
        name: String,
        /// Print each list whole
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        moment: Moment,
    },
}

#[derive(clap::Args)]
struct ListArgs {
    /// Only those of this platform, such as bedrock or foundry
    #[arg(long, value_name = "NAME")]
    platform: Option<String>,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    extent: Extent,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    match args.action.unwrap_or(Action::List(args.list)) {
        Action::List(args) => list(args, &client, context).await?,
        Action::Show { name, all, moment } => {
            let request = Request::get(format!("/agents/{}", segment(&name)?)).param("as_of", moment.as_of);
            let agent: Agent = client.send(request.doing("Searching")).await?;
            let blast = context.suggest("blast --hops").operand(entity::short_id(agent.id));
            let steps = [(blast.option("--as-of", moment.as_of), "each way, hop by hop")];
            context.screen.show(&agent, || agents::one(&agent, all).next_steps(steps).clone());
        }
    }
    context.warn_about_answer(&client).await;
    Ok(Exit::Done)
}

async fn list(args: ListArgs, client: &Client, context: &Context<'_>) -> Result<()> {
    let request = Request::get("/agents").param("platform", args.platform).param("as_of", args.moment.as_of);
    let view = async |list: &AgentList| {
        let show = |first: &Agent| {
            let is_unique =
                list.next_cursor.is_none() && list.items.iter().filter(|it| it.name == first.name).count() == 1;
            let name = if is_unique { first.name.clone() } else { entity::short_id(first.id) };
            (context.suggest("agents show").operand(name).option("--as-of", args.moment.as_of), "all about the first")
        };
        agents::list(list).next_steps(list.items.first().map(show)).clone()
    };
    context.list(client, request.doing("Searching"), &args.extent, view).await
}
