//! `selvage audit verify`

use std::path::{Path, PathBuf};

use selvage_attestation::{KeyId, SignerRun};
use selvage_audit::{NotReplayed, Pins, Report, Verdict, read_public_key};
use selvage_domain::{Digest, Revision};

use super::key_list;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::output::{Block, Progress, Text, bad, caution, good, text};
use crate::views::words;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The folder that `audit export` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Trust only this public key, and those that a rotation joins to it. Repeat it for several
    #[arg(long, value_name = "FILE|ID")]
    key: Vec<String>,
    /// A hash from `audit head`, which the chain must still hold
    #[arg(long, value_name = "HASH")]
    head: Option<Digest>,
    /// Exit 3 if any run is of an earlier epoch, which only another release can replay
    #[arg(long)]
    require_replay: bool,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let mut pins = Pins::default();
    pins.keys = args.key.iter().map(|key| key_id(key)).collect::<Result<_>>()?;
    pins.head = args.head;
    let progress = Progress::start("Verifying the record");
    let report = selvage_audit::verify(&args.folder, &pins).await?;
    drop(progress);

    context.screen.show(&report, || view(&report));
    cautions(&report, &pins).into_iter().for_each(|caution| context.screen.warn(Block::of(caution)));
    Ok(match report.result {
        Verdict::Verified if args.require_replay && !report.not_replayed.is_empty() => Exit::Held,
        Verdict::Verified => Exit::Done,
        Verdict::Purged => Exit::Held,
        _ => Exit::Failed,
    })
}

fn key_id(given: &str) -> Result<KeyId> {
    given.parse().or_else(|_| Ok(read_public_key(Path::new(given))?.id()))
}

fn view(report: &Report) -> Block {
    let mut block = match (report.result, &report.difference) {
        (_, None) if report.signed => Block::of(good("The record verifies.")),
        (_, None) if report.replayed.is_empty() => Block::of(caution("The record is chained, but it is unsigned.")),
        (_, None) => Block::of(caution("The record is chained and replays, but it is unsigned.")),
        (Verdict::Purged, Some(at)) => Block::of(text![caution("A purge stopped the replay. "), at.to_string()]),
        (_, Some(at)) => return Block::of(text![bad("The record does not verify. "), at.to_string()]),
    };
    let period = report.from.zip(report.head).map(|(from, head)| format!("{from} to {}", head.revision));
    let replayed = report.replayed.iter().map(|(kind, runs)| format!("{runs} {}", words::spoken(kind)));
    let signed_scans = (report.signed_scans > 0).then(|| report.signed_scans.to_string());
    let listed = |revisions: &[Revision]| Text::join(revisions.iter().map(|it| format!("revision {it}")), ", ");
    block.indent(Block::fields([
        ("Tenant", Text::maybe(report.tenant_id.as_ref().map(ToString::to_string))),
        ("Revisions", Text::maybe(period)),
        ("Head", Text::maybe(report.head.map(|head| head.sha256.to_string()))),
        ("Signed by", Text::join(report.signers.iter().map(signer_run), "; ")),
        ("Files", report.files.to_string().into()),
        ("Runs replayed", Text::join(replayed, ", ")),
        ("Not replayed", Text::join(report.not_replayed.iter().map(not_replayed), "; ")),
        ("Checkpoint", Text::maybe(report.horizon.map(|horizon| checkpoint(horizon.revision, report)))),
        ("Scans signed", Text::maybe(signed_scans)),
        ("Key declared lost", listed(&report.keys_lost)),
        ("Purges", listed(&report.purges)),
    ]));
    block
}

fn checkpoint(horizon: Revision, report: &Report) -> String {
    let runs = words::count(report.read_pruned_history.len(), "later run");
    format!("at revision {horizon}. {runs} read pruned history, and only the rows of those were checked")
}

fn not_replayed(NotReplayed { from, to, epoch, release, rows_checked, .. }: &NotReplayed) -> String {
    let rows = if *rows_checked { ". Their rows match their manifests" } else { "" };
    format!("revisions {from} to {to} are of epoch {epoch}, which Selvage {release} replays{rows}")
}

fn signer_run(SignerRun { from, to, key_ids, .. }: &SignerRun) -> Text {
    let keys = if key_ids.is_empty() { "nobody".into() } else { key_list(key_ids) };
    text![keys, format!(" ({from} to {to})")]
}

/// What the result does not show.
fn cautions(report: &Report, pins: &Pins) -> Vec<String> {
    if report.result == Verdict::Differs {
        return Vec::new();
    }
    let purged = report.purged_from_snapshot.join(", ");
    let purged =
        format!("rows of {purged} were purged from the snapshot. An export with no --from replays all of this epoch.");
    let all = [
        (!report.signed, "unsigned manifests can be rewritten by anyone who can write to the store."),
        (
            report.signed && !report.keys_pinned,
            "the keys came from the export itself. Give the one you trust with --key.",
        ),
        (report.signed && !report.keys_pinned && report.signers.len() > 1, "the signing key changed with no handover."),
        (pins.head.is_none(), "without --head, a chain that its signer rewrote or cut short would pass too."),
        (!report.purged_from_snapshot.is_empty(), &purged),
        (
            !report.not_replayed.is_empty(),
            "runs of an earlier epoch were not replayed, so their results rest on their signer's word.",
        ),
    ];
    all.into_iter().filter(|(applies, _)| *applies).map(|(_, caution)| caution.to_owned()).collect()
}
