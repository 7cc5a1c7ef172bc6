//! `selvage risks`

use std::num::NonZeroUsize;

use selvage_pipeline::{AsOf, Finding, Risk, RiskCut, RiskList};

use super::acceptance::{self, Terms};
use super::sensitive::hint;
use crate::client::{Client, Request, segment};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{Moment, SEVERITIES};
use crate::output::dim;
use crate::suggestion::Suggestion;
use crate::views::{entity, findings, risks, words};

const FIRST_SCREEN: usize = 20;
const FINDINGS_SHOWN: usize = 20;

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
    /// List risks, the worst first (the default)
    List(ListArgs),
    /// Show one risk with its findings
    Show {
        /// The id, or its first digits
        id: String,

        #[command(flatten)]
        moment: Moment,
    },
    /// Accept the findings that a risk has now, until a date
    Accept {
        id: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// End the acceptance of its findings now
    Reopen { id: String },
}

#[derive(clap::Args)]
struct ListArgs {
    /// Only risks of this severity or above
    #[arg(long, value_parser = SEVERITIES)]
    severity: Option<String>,

    /// Only risks that start from there
    #[arg(long, value_parser = ["public", "external", "broad", "agent", "single"])]
    exposure: Option<String>,

    /// Print all of them, those that are folded too
    #[arg(long)]
    all: bool,

    /// Print at most this many [default: 20, or all with --json]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroUsize>,

    #[command(flatten)]
    moment: Moment,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    match args.action.unwrap_or(Action::List(args.list)) {
        Action::List(args) => list(args, &client, context).await?,
        Action::Show { id, moment } => show(&id, moment.as_of, &client, context).await?,
        Action::Accept { id, terms } => {
            let request = Request::post(format!("/risks/{}/accept", segment(&id)?)).json(&terms.request())?;
            return acceptance::send(request, &client, context).await;
        }
        Action::Reopen { id } => {
            return acceptance::send(Request::post(format!("/risks/{}/reopen", segment(&id)?)), &client, context).await;
        }
    }
    context.warn_about_answer(&client).await;
    Ok(Exit::Done)
}

async fn list(args: ListArgs, client: &Client, context: &Context<'_>) -> Result<()> {
    let request = Request::get("/risks")
        .param("min_severity", args.severity)
        .param("exposure", args.exposure)
        .param("all", args.all.then_some(true))
        .param("as_of", args.moment.as_of);
    let whole = args.all || context.screen.is_json();
    let pages = client.pages(request, args.limit.map_or(if whole { usize::MAX } else { FIRST_SCREEN }, Into::into));
    if context.screen.is_json() {
        return context.screen.json_pages(pages).await;
    }
    let list: RiskList = pages.gather().await?;
    let mut block = risks::list(&list, args.all);
    block.section("Not evaluated", list.not_evaluated.iter().map(dim).collect());
    if let Some(first) = list.items.first() {
        let show = (context.suggest("risks show").operand(risks::short_id(first)), "the first one's findings");
        let steps = [show].into_iter().chain(try_out(first, context).map(|it| (it, "try its fix on paper")));
        block.next_steps(steps.map(|(command, purpose)| (command.option("--as-of", args.moment.as_of), purpose)));
    }
    block.part(hint(client, args.moment.as_of, context).await);
    context.screen.print(block);
    Ok(())
}

async fn show(id: &str, as_of: Option<AsOf>, client: &Client, context: &Context<'_>) -> Result<()> {
    let risk: Risk = client.send(Request::get(format!("/risks/{}", segment(id)?)).param("as_of", as_of)).await?;
    let mut found: Vec<Finding> = Vec::new();
    for id in risk.finding_ids.iter().take(FINDINGS_SHOWN).filter(|_| !context.screen.is_json()) {
        found.push(client.send(Request::get(format!("/findings/{id}")).param("as_of", as_of)).await?);
    }
    context.screen.show(&risk, || {
        let (mut block, mut table) = (risks::one(&risk), findings::table(&found));
        table.append(words::and_more(risk.finding_ids.len(), found.len()));
        let first = found.first().map(|it| context.suggest("findings show").operand(findings::short_id(it)));
        let steps = first.map(|it| (it, "why it holds")).into_iter();
        let steps = steps.chain(try_out(&risk, context).map(|it| (it, "try the fix on paper")));
        block.section("Findings", table).next_steps(steps.map(|(it, purpose)| (it.option("--as-of", as_of), purpose)));
        block
    });
    Ok(())
}

/// `None` for a fix that is too long to type.
pub(super) fn try_out(risk: &Risk, context: &Context<'_>) -> Option<Suggestion> {
    let add = |command: Suggestion, cut: &RiskCut| match *cut {
        RiskCut::Edge { from, to } => command.pair("--edge", [from, to].map(entity::short_id)),
        RiskCut::Entity(id) => command.option("--entity", Some(entity::short_id(id))),
        _ => command,
    };
    (risk.fix.remove.len() <= 4).then(|| risk.fix.remove.iter().fold(context.suggest("what-if"), add))
}
