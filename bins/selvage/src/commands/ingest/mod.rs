//! `selvage ingest`

mod sending;

use std::path::PathBuf;

use selvage_attestation::ScanSignature;
use selvage_audit::KeyFile;
use selvage_domain::Digest;
use selvage_pipeline::{ConnectorSync, List, SyncImpact, SyncStatus, TenantStatus};

use self::sending::Sent;
pub(super) use self::sending::request;
use super::{demo, sensitive};
use crate::client::{Client, IfMissing, Request};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::inputs::{CheckedScan, InputOptions};
use crate::output::{Block, dim, text};
use crate::views::{impact, receipt, sync, words};

/// More scans than this get one summary in place of their receipts.
const MOST_RECEIPTS: usize = 6;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: InputOptions,
    /// Show the verdict and what each scan would change, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print a receipt for each scan, however many there are
    #[arg(long)]
    verbose: bool,
    /// Sign each scan with the connector's Ed25519 private key, in PEM
    #[arg(long, value_name = "FILE")]
    sign_with: Option<PathBuf>,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let unsent = |failure: Failure| failure.followed_by(Block::of("Nothing was ingested."));
    let mut scans = args.inputs.read(context.screen).map_err(unsent)?;
    if let Some(path) = args.sign_with {
        sign(&mut scans, &KeyFile::new(path)).map_err(unsent)?;
    }
    if args.dry_run { preview(&scans, context).await } else { ingest(&scans, args.verbose, context).await }
}

fn sign(scans: &mut [CheckedScan], key_file: &KeyFile) -> Result<()> {
    let keys = key_file.read()?;
    for scan in scans {
        let hash = scan.payload.open().and_then(Digest::of_reader);
        let hash = hash.map_err(|error| Failure::could_not("read the scan", &error))?;
        scan.signature = keys.first().map(|key| ScanSignature::new(key, hash));
    }
    Ok(())
}

pub(super) async fn ingest(scans: &[CheckedScan], is_verbose: bool, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect_or_create().await?;
    demo::warn_if_mixing(context, &client, scans).await?;
    let scans = sending::worth_sending(scans, &client).await;
    let is_first = client.send::<TenantStatus>(Request::get("/status")).await.is_ok_and(|status| status.entities == 0);
    let is_brief = !is_verbose && scans.len() > MOST_RECEIPTS;

    let (mut sent, mut stopped) = (Vec::new(), None);
    for group in sending::groups(&scans, scans.len() > MOST_RECEIPTS) {
        let (done, failure) = sending::send(group, &client).await;
        done.iter().filter(|_| !is_brief).for_each(|one| show(one, context));
        sent.extend(done);
        if let Some((scan, failure)) = failure {
            stopped = Some(stopped_at(scan, sent.len(), scans.len(), failure));
            break;
        }
    }
    if is_brief && !sent.is_empty() {
        sent.iter().filter(|one| exit(&one.sync) != Exit::Done).for_each(|one| show(one, context));
        let mut summary = receipt::summary(&Vec::from_iter(sent.iter().map(|one| (one.scan, &one.sync))));
        summary.line("");
        if context.screen.is_json() { context.screen.note(summary) } else { context.screen.print(summary) }
    }
    let syncs: Vec<_> = sent.into_iter().map(|one| one.sync).collect();
    let exit = syncs.iter().map(exit).max().unwrap_or(Exit::Done);
    // What went in before a failure is still reported.
    if context.screen.is_json() {
        context.screen.json(&List::whole(syncs));
    } else if stopped.is_none() && exit == Exit::Done {
        let hint = if is_first { sensitive::hint(&client, None, context).await } else { Block::default() };
        context.screen.print(Block::from_iter([outlook(&client, context).await, hint]));
    }
    if stopped.is_none() && exit == Exit::Done {
        context.warn_if_unsettled(&client).await;
    }
    stopped.map_or(Ok(exit), Err)
}

fn show(Sent { scan, sync, is_repeat }: &Sent<'_>, context: &Context<'_>) {
    let mut block = match is_repeat {
        true => receipt::unsent(scan, text![sync::outcome(sync), " earlier, so nothing changed now"]),
        false => receipt::sent(scan, sync::outcome(sync), sync),
    };
    block.section("Why", sync::reasons(sync));
    if sync.is_waiting_for_review() {
        let show = (context.suggest("syncs show").operand(&sync.sync_id), "see what approving would change");
        let commands = [show].into_iter().chain(sync::choices(sync, &context.target));
        block.section("It waits for your decision", Block::commands(commands));
    }
    block.line("");
    match context.screen.is_json() {
        false => context.screen.print(block),
        // The sync has no room for what an importer skipped, or for the command that approves it.
        true if scan.receipt.is_some() || exit(sync) != Exit::Done => context.screen.note(block),
        true => {}
    }
}

fn stopped_at(scan: &CheckedScan, sent: usize, total: usize, failure: Failure) -> Failure {
    let mut message = failure.message.labelled(text![&scan.source, ": "]);
    if total > 1 {
        message.line(format!("{sent} of {total} scans went in before this one. The rest were not sent."));
    }
    Failure { message, ..failure }
}

/// An ingest key may not read the status, and then there is nothing to add.
async fn outlook(client: &Client, context: &Context<'_>) -> Block {
    let Ok(status) = client.send::<TenantStatus>(Request::get("/status")).await else { return Block::default() };
    let (entities, paths) = (words::count(status.entities, "entity"), words::count(status.paths, "path"));
    let mut block = Block::of(format!("Tenant {} now has {entities}, and {paths} from workloads.", status.tenant_id));
    let first = match status.paths {
        0 => (context.suggest("entities --type identity"), "the identities that came in"),
        _ => (context.suggest("paths --grouped"), "what each workload can reach"),
    };
    block.next_steps([
        (context.suggest("risks"), "what to fix first"),
        first,
        (context.suggest("reach NAME"), "what a person, role or workload can reach"),
        (context.suggest("who-can RESOURCE"), "who can get to a name, an ARN or an ARM id"),
    ]);
    block
}

pub(super) async fn preview(scans: &[CheckedScan], context: &Context<'_>) -> Result<Exit> {
    let client = Client::connect(&context.target, IfMissing::Pretend).await?;
    let scans = sending::worth_sending(scans, &client).await;
    let mut previews: Vec<SyncImpact> = Vec::new();
    for scan in &scans {
        previews.push(client.send(request(scan, true)).await.map_err(|failure| stopped_at(scan, 0, 0, failure))?);
    }
    let previews = List::whole(previews);
    context.screen.show(&previews, || {
        let mut block: Block =
            scans.iter().zip(&previews.items).map(|(scan, preview)| forecast(scan, preview)).collect();
        let alone = if scans.len() > 1 { " Each scan was tried alone, against the tenant as it is." } else { "" };
        block.part(Block::of(dim(text!["Dry run: nothing was written.", alone])));
        block
    });
    let exit =
        |preview: &SyncImpact| if preview.impact.path_breaker.is_some() { Exit::Held } else { exit(&preview.sync) };
    Ok(previews.items.iter().map(exit).max().unwrap_or(Exit::Done))
}

fn forecast(scan: &CheckedScan, preview: &SyncImpact) -> Block {
    let mut block = receipt::unsent(scan, text!["would be ", sync::outcome(&preview.sync)]);
    block.section("Why", sync::reasons(&preview.sync)).section("It would change", impact::view(&preview.impact));
    if let Some(approved) = &preview.if_approved {
        block.section("Approving it would then change", impact::view(approved));
    }
    block
}

fn exit(sync: &ConnectorSync) -> Exit {
    match sync.status {
        _ if sync.is_waiting_for_review() || sync.is_untrusted() => Exit::Held,
        SyncStatus::Failed => Exit::Failed,
        _ => Exit::Done,
    }
}
