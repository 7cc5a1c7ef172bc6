//! `selvage findings`

use selvage_pipeline::{AsOf, EvidencePack, Finding, List, Severity};

use super::acceptance::{self, Choice, Terms};
use super::sensitive::hint;
use crate::client::{Client, Request, segment};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{Extent, Moment, SEVERITIES, parse_moment};
use crate::output::Block;
use crate::views::{entity, findings};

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
    /// List findings, the most severe first (the default)
    List(ListArgs),
    /// Show one finding and how to fix it
    Show(One),
    /// Print a finding's evidence pack, as Markdown or with --json
    Pack(One),
    /// Take the risk of a finding, or of all that selectors pick, until a date. It then opens again by itself
    Accept {
        #[command(flatten)]
        choice: Choice,
        #[command(flatten)]
        terms: Terms,
    },
    /// End that acceptance now
    Reopen(Choice),
}

#[derive(clap::Args)]
struct One {
    /// The id, or its first digits
    id: String,

    #[command(flatten)]
    moment: Moment,
}

#[derive(clap::Args)]
struct ListArgs {
    /// Only findings of this type, such as admin_access
    #[arg(long = "type", value_name = "TYPE")]
    finding_type: Option<String>,

    /// Only findings of this severity or above
    #[arg(long, value_parser = SEVERITIES)]
    severity: Option<String>,

    /// Only findings in this state [default: open and accepted]
    #[arg(long, value_parser = ["open", "accepted", "resolved", "all"])]
    status: Option<String>,

    /// Only findings about this workload or identity
    #[arg(long, value_name = "NAME")]
    entity: Option<String>,

    /// Only findings about reaching this resource, scope or connection
    #[arg(long, value_name = "NAME")]
    target: Option<String>,

    /// Only those that opened or changed after a revision, a time, a date, or a while ago such as 7d. With
    /// `--status all`, also those that were resolved
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    since: Option<AsOf>,

    /// Exit with 3 if a finding of this severity or above is open. --type, --entity, --target and --since narrow it
    #[arg(long, value_name = "SEVERITY", value_parser = parse_severity)]
    fail_on: Option<Severity>,

    #[command(flatten)]
    moment: Moment,

    #[command(flatten)]
    extent: Extent,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let get = |one: &One, part| Ok(Request::get(route(&one.id, part)?).param("as_of", one.moment.as_of));
    let request: Result<Request> = match args.action.unwrap_or(Action::List(args.list)) {
        Action::List(args) => return list(args, &client, context).await,
        Action::Pack(one) => {
            let pack: EvidencePack = client.send(get(&one, "/evidence-pack")?).await?;
            if context.screen.is_json() {
                context.screen.json(&pack)
            } else {
                context.screen.write(&pack.to_markdown())
            }
            return Ok(Exit::Done);
        }
        Action::Show(one) => get(&one, ""),
        Action::Accept { choice: Choice { id: Some(id), .. }, terms } => {
            Request::post(route(&id, "/accept")?).json(&terms.request())
        }
        Action::Reopen(Choice { id: Some(id), .. }) => Ok(Request::post(route(&id, "/reopen")?)),
        Action::Accept { choice, terms } => {
            return acceptance::send(choice.request(Some(terms))?, &client, context).await;
        }
        Action::Reopen(choice) => return acceptance::send(choice.request(None)?, &client, context).await,
    };
    let finding: Finding = client.send(request?).await?;
    context.screen.show(&finding, || detail(&finding, context));
    Ok(Exit::Done)
}

fn route(id: &str, part: &str) -> Result<String> {
    Ok(format!("/findings/{}{part}", segment(id)?))
}

fn parse_severity(text: &str) -> Result<Severity, String> {
    text.to_lowercase().parse().map_err(|_| format!("expected one of {}", SEVERITIES.join(", ")))
}

async fn list(args: ListArgs, client: &Client, context: &Context<'_>) -> Result<Exit> {
    let request = Request::get("/findings")
        .param("finding_type", args.finding_type)
        .param("entity", args.entity)
        .param("target", args.target)
        .param("since", args.since)
        .param("as_of", args.moment.as_of);
    let shown = request.clone().param("status", args.status).param("min_severity", args.severity);
    let view = async |list: &List<Finding>| {
        Block::from_iter([
            overview(&list.items, args.moment.as_of, context),
            hint(client, args.moment.as_of, context).await,
        ])
    };
    context.list(client, shown, &args.extent, view).await?;
    context.warn_about_answer(client).await;

    // The gate asks for itself, so that no limit on what is shown can let a finding through.
    let Some(least) = args.fail_on else { return Ok(Exit::Done) };
    let gate = request.param("status", Some("open")).param("min_severity", Some(least)).param("limit", Some(1));
    if client.send::<List<Finding>>(gate).await?.items.is_empty() {
        return Ok(Exit::Done);
    }
    context.screen.error(Block::of(format!("a finding of severity {least} or above is open")));
    Ok(Exit::Held)
}

fn overview(found: &[Finding], as_of: Option<AsOf>, context: &Context<'_>) -> Block {
    let Some(first) = found.first() else { return Block::of("No findings match.") };
    let show = context.suggest("findings show").operand(findings::short_id(first));
    let steps = [
        (show, "why it holds, and how to fix it"),
        (context.suggest("risks"), "what to fix first"),
        (context.suggest("what-if"), "the changes that close the most"),
    ];
    let mut block = findings::table(found);
    block.next_steps(steps.map(|(command, purpose)| (command.option("--as-of", as_of), purpose)));
    block
}

fn detail(finding: &Finding, context: &Context<'_>) -> Block {
    let witness = finding.witness.as_ref().filter(|_| finding.target_id.is_some() && finding.resolved_at.is_none());
    let step = witness
        .filter(|it| it.escalations.is_empty())
        .and_then(|witness| witness.holder_id().zip(witness.chain.first().copied()));
    let what_if = step.map(|(holder, role)| {
        let command =
            context.suggest("what-if --edge").operand(entity::short_id(holder)).operand(entity::short_id(role));
        (command, "what detaching it would close")
    });
    let pack = (context.suggest("findings pack").operand(findings::short_id(finding)), "the evidence, for a ticket");
    let mut block = findings::one(finding);
    block.next_steps(what_if.into_iter().chain([pack]));
    block
}
