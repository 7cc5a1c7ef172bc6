//! `selvage store prune`

use selvage_pipeline::{AsOf, PruneReport, PruneRequest};

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{ActionOptions, parse_moment};
use crate::output::Block;
use crate::views::words;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The earliest moment that must stay readable: a revision, a time, a date, or a while ago such as 90d
    #[arg(long, value_name = "WHEN", value_parser = parse_moment)]
    before: AsOf,
    /// Also forget the entities, links, paths and findings that had ended by then
    #[arg(long)]
    forget_ended: bool,
    #[command(flatten)]
    options: ActionOptions,
}

pub(super) async fn run(Args { before, forget_ended, options }: Args, context: &Context<'_>) -> Result<Exit> {
    let mut prune = PruneRequest::before(before);
    (prune.forget_ended, prune.reason, prune.dry_run) = (forget_ended, options.reason, options.dry_run);
    let request = Request::post("/admin/prune").json(&prune)?.read_only(prune.dry_run).doing("Pruning");
    let report: PruneReport = context.connect().await?.send(request).await?;
    context.screen.show(&report, || view(&report));
    Ok(Exit::Done)
}

fn view(report: &PruneReport) -> Block {
    let counts = [(report.revisions, "revision"), (report.scans, "scan"), (report.row_versions, "old row")];
    let [revisions, scans, rows] = counts.map(|(number, noun)| words::count(number, noun));
    let mut block = Block::of(match (report.revision, report.dry_run) {
        _ if report.revisions + report.row_versions == 0 && report.revision.is_none() => {
            "There is nothing to prune.".to_owned()
        }
        (_, true) => format!("Dry run: this would delete {revisions} for good, with {scans} and {rows}."),
        (_, false) => format!("Pruned {revisions} for good, with {scans} and {rows}."),
    });
    let horizon = report.horizon_at.map(|at| format!("revision {}, of {}", report.horizon, words::time(at)));
    let forgotten = (report.rows_forgotten > 0).then(|| words::count(report.rows_forgotten, "row"));
    block.indent(Block::fields([
        ("History starts at", horizon.unwrap_or_default().into()),
        ("Held back by", report.held_back_by.clone().unwrap_or_default().into()),
        ("Signed by", report.revision.map(|it| format!("revision {it}")).unwrap_or_default().into()),
        ("No longer listed", forgotten.unwrap_or_default().into()),
    ]));
    block
}
