//! `selvage posture`

use selvage_pipeline::{List, Posture};

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::{Extent, Moment};
use crate::output::{Block, Text, row};
use crate::views::{findings, words};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// List each change in the figures, newest first
    #[arg(long)]
    history: bool,

    #[command(flatten)]
    moment: Moment,

    #[command(flatten)]
    extent: Extent,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request =
        Request::get(if args.history { "/posture/history" } else { "/posture" }).param("as_of", args.moment.as_of);
    if args.history {
        context.list(&client, request, &args.extent, async |list: &List<Posture>| history(&list.items)).await?;
    } else {
        let posture: Posture = client.send(request).await?;
        context.screen.show(&posture, || view(&posture));
    }
    context.warn_if_unsettled(&client).await;
    Ok(Exit::Done)
}

fn view(posture: &Posture) -> Block {
    let mut block = Block::fields([
        ("Entities", posture.entities.into()),
        ("Paths", posture.paths.into()),
        ("Sensitive paths", posture.sensitive_paths.into()),
        ("Open findings", open(posture).into()),
        ("Accepted findings", posture.accepted_findings.into()),
    ]);
    let rows =
        posture.findings.iter().map(|it| row![findings::severity(it.severity), it.finding_type, it.open, it.accepted]);
    block.part(Block::table(["SEVERITY", "TYPE", "OPEN", "ACCEPTED"], rows));
    block
}

fn history(postures: &[Posture]) -> Block {
    let rows = postures.iter().map(|it| {
        let since = Text::maybe(it.since.map(words::time));
        row![it.revision, since, it.entities, it.paths, it.sensitive_paths, it.accepted_findings, open(it)]
    });
    Block::table(["REVISION", "SINCE", "ENTITIES", "PATHS", "SENSITIVE", "ACCEPTED", "OPEN"], rows)
        .or("Nothing is stitched yet.")
}

fn open(posture: &Posture) -> String {
    match posture.open_findings {
        0 => "none".to_owned(),
        _ => words::tally(posture.open_by_severity.iter().rev().map(|(severity, &count)| (count, severity))),
    }
}
