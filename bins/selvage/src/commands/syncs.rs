//! `selvage syncs`

use selvage_domain::{ConnectorId, SyncId};
use selvage_pipeline::{ActionResult, ConnectorSync, DecisionKind, List, SyncImpact};

use crate::client::{Client, Request, segment};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{ActionOptions, Extent};
use crate::output::{Block, Text, bold, row, text};
use crate::views::{impact, sync, words};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List syncs, newest first (the default)
    List(ListArgs),
    /// Set a sync beside the one before it, with the entities and access that it changed
    Show { sync_id: SyncId },
    /// Apply a held or rejected scan as trusted, and remove what it lacks
    Approve(DecisionArgs),
    /// Close a scan's review and clear its stale marks
    Reject(DecisionArgs),
    /// Reject a scan, and raise an alert that asks for another
    Rescan(DecisionArgs),
    /// Restore what a sync removed and, if it is its connector's latest, undo the rest
    Rollback(DecisionArgs),
}

#[derive(Default, clap::Args)]
struct ListArgs {
    /// Only this connector's
    #[arg(long, value_name = "ID")]
    connector: Option<ConnectorId>,
    /// Only syncs in this state
    #[arg(long, value_parser = ["pending", "running", "completed", "failed"])]
    status: Option<String>,
    /// Only those that wait for review
    #[arg(long)]
    waiting: bool,
    #[command(flatten)]
    extent: Extent,
}

#[derive(clap::Args)]
struct DecisionArgs {
    sync_id: SyncId,
    #[command(flatten)]
    options: ActionOptions,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    match args.action.unwrap_or(Action::List(ListArgs::default())) {
        Action::List(args) => list(args, &client, context).await?,
        Action::Show { sync_id } => show(&sync_id, &client, context).await?,
        Action::Approve(args) => decide(DecisionKind::Approve, args, &client, context).await?,
        Action::Reject(args) => decide(DecisionKind::Reject, args, &client, context).await?,
        Action::Rescan(args) => decide(DecisionKind::Rescan, args, &client, context).await?,
        Action::Rollback(args) => decide(DecisionKind::Rollback, args, &client, context).await?,
    }
    Ok(Exit::Done)
}

async fn list(args: ListArgs, client: &Client, context: &Context<'_>) -> Result<()> {
    let request = Request::get("/syncs")
        .param("connector_id", args.connector)
        .param("status", args.status)
        .param("waiting_for_review", args.waiting.then_some(true));
    let row = |it: &ConnectorSync| {
        let (entities, paths) = (sync::entity_changes(&it.metrics), sync::path_changes(&it.metrics));
        row![&it.sync_id, &it.connector_id, words::time(it.scanned_at), sync::outcome(it), entities, paths]
    };
    let view = async |list: &List<ConnectorSync>| {
        let header = ["SYNC", "CONNECTOR", "SCANNED", "OUTCOME", "ENTITIES", "PATHS"];
        let mut block = Block::table(header, list.items.iter().map(row)).or("No syncs match.");
        let waiting = list.items.iter().rfind(|sync| sync.is_waiting_for_review());
        block.next_steps(
            waiting.map(|sync| (context.suggest("syncs show").operand(&sync.sync_id), "it waits for review")),
        );
        block
    };
    context.list(client, request, &args.extent, view).await
}

async fn show(sync_id: &SyncId, client: &Client, context: &Context<'_>) -> Result<()> {
    let found: SyncImpact = client.send(Request::get(format!("/syncs/{}/impact", segment(sync_id)?))).await?;
    context.screen.show(&found, || {
        let (it, sender) = (&found.sync, &found.sync.submitter);
        let mut block = Block::of(text![bold(&it.connector_id), ": ", sync::outcome(it)]);
        block.line(text![
            "Sent by ",
            sender.name.as_ref().unwrap_or(&sender.principal_id),
            " at ",
            words::time(it.received_at),
            "."
        ]);
        block.part(sync::beside(it, found.previous.as_ref()));
        block.section("Why", sync::reasons(it));
        block.section("The connector reported", sync::complaints(it).into_iter().map(Text::from).collect());
        block.section("It changed", impact::view(&found.impact));
        if let Some(approved) = &found.if_approved {
            block.section("Approving it would change", impact::view(approved));
        }
        block.section("Decisions", sync::decisions(it));
        if it.is_waiting_for_review() {
            block.next_steps(sync::choices(it, &context.target));
        }
        block
    });
    Ok(())
}

async fn decide(kind: DecisionKind, args: DecisionArgs, client: &Client, context: &Context<'_>) -> Result<()> {
    let request = Request::post(format!("/admin/syncs/{}/{kind}", segment(&args.sync_id)?));
    let result: ActionResult =
        client.send(request.json(&args.options.request())?.read_only(args.options.dry_run)).await?;
    let done = match kind {
        _ if result.dry_run => format!("Dry run of `{kind}` on"),
        DecisionKind::Approve => "Approved".to_owned(),
        DecisionKind::Reject => "Rejected".to_owned(),
        DecisionKind::Rescan => "Asked for a scan in place of".to_owned(),
        DecisionKind::Rollback => "Rolled back".to_owned(),
    };
    context.screen.show(&result, || {
        let mut block = impact::action(text![done, " sync ", &args.sync_id], &result);
        let can_undo = kind == DecisionKind::Approve && !result.dry_run;
        block.next_steps(can_undo.then(|| (context.suggest("syncs rollback").operand(&args.sync_id), "to undo it")));
        block
    });
    if !result.dry_run {
        context.warn_if_unsettled(client).await;
    }
    Ok(())
}
