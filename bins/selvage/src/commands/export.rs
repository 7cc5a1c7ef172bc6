//! `selvage export`

use std::fs::File;
use std::io;
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use selvage_pipeline::{ExportFormat, ExportSubject};
use strum::VariantNames as _;

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::options::{ASSURANCES, Moment, SEVERITIES};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to export [default: findings for sarif, graph for opengraph, otherwise paths]
    #[arg(value_parser = PossibleValuesParser::new(ExportSubject::VARIANTS))]
    subject: Option<String>,

    /// [default: csv, or jsonl with --json]
    #[arg(long, value_parser = PossibleValuesParser::new(ExportFormat::VARIANTS))]
    format: Option<String>,

    /// Write to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Only paths from this workload
    #[arg(long, value_name = "NAME")]
    workload: Option<String>,

    /// Only paths through this identity
    #[arg(long, value_name = "NAME")]
    identity: Option<String>,

    /// Only paths to this resource
    #[arg(long, value_name = "NAME")]
    destination: Option<String>,

    /// Only paths that are this sure
    #[arg(long, value_parser = ASSURANCES)]
    assurance: Option<String>,

    /// Only findings of this severity or above
    #[arg(long, value_parser = SEVERITIES)]
    severity: Option<String>,

    #[command(flatten)]
    moment: Moment,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request = Request::get("/export")
        .param("format", args.format.or(context.screen.is_json().then(|| ExportFormat::Jsonl.to_string())))
        .param("subject", args.subject)
        .param("workload", args.workload)
        .param("identity", args.identity)
        .param("destination", args.destination)
        .param("assurance", args.assurance)
        .param("min_severity", args.severity)
        .param("as_of", args.moment.as_of);
    let mut whole = client.download(request.doing("Exporting")).await?;
    match &args.output {
        Some(path) => {
            let copied = File::create(path).and_then(|mut file| io::copy(&mut whole, &mut file));
            copied.map_err(|error| Failure::could_not(format_args!("write {}", path.display()), &error))?;
        }
        None => context.screen.lines(whole).map_err(|error| Failure::could_not("read the export", &error))?,
    }
    context.warn_if_unsettled(&client).await;
    Ok(Exit::Done)
}
