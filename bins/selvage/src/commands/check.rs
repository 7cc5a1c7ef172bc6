//! `selvage check`

use clap::builder::{PossibleValuesParser, TypedValueParser as _};
use selvage_connectors::terraform::{Laid, Plan};
use selvage_domain::proposal::ProposedScan;
use selvage_pipeline::{CheckReport, Proposal, Severity, Surroundings, check_as_markdown, check_as_sarif};
use serde_json::value::to_raw_value;

use crate::client::{Client, IfMissing, Payload, Request};
use crate::context::Context;
use crate::failure::{Exit, Failure, Result};
use crate::inputs::{CheckedScan, InputOptions};
use crate::options::SEVERITIES;
use crate::output::Block;
use crate::views::{check, words};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    inputs: InputOptions,
    /// Exit with 3 if a finding of this severity or above would open or widen
    #[arg(long, value_name = "SEVERITY", default_value = "high")]
    #[arg(value_parser = PossibleValuesParser::new(SEVERITIES.into_iter().chain(["never"])).map(|it| it.parse::<Severity>().ok()))]
    fail_on: std::option::Option<Severity>,
    /// Exit with 3 also if any change could not be checked
    #[arg(long)]
    fail_on_unchecked: bool,
    /// Markdown is for a pull request's comment, and SARIF for code scanning
    #[arg(long, value_enum, default_value = "text", conflicts_with = "json")]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let (scans, plans) = args.inputs.read_with_plans(context.screen)?;
    // A store that is named and missing is a mistake, and must not pass for an estate with nothing to lose.
    let if_missing = if context.target.store.is_some() { IfMissing::Refuse } else { IfMissing::Pretend };
    let client = Client::connect(&context.target, if_missing).await?;
    let mut proposal = Proposal { scans: scans.iter().map(proposed).collect::<Result<_>>()?, ..Proposal::default() };
    for plan in &plans {
        let Laid { overlay, not_checked, assumptions } = lay(plan, &args.inputs, &client).await?;
        proposal.plans.push(overlay);
        proposal.not_checked.extend(not_checked);
        proposal.assumptions.extend(assumptions);
    }
    let body = serde_json::to_vec(&proposal).map_err(|error| Failure::could_not("encode the change", &error))?;
    let request = Request::post("/check").scan(Payload::Memory(body.into())).read_only(true).doing("Checking");
    let report: CheckReport = client.send(request).await?;
    match args.format {
        Format::Text => context.screen.show(&report, || check::report(&report)),
        Format::Json => context.screen.json(&report),
        Format::Sarif => context.screen.json(&check_as_sarif(&report)),
        Format::Markdown => {
            let printed = context.screen.lines(check_as_markdown(&report).as_bytes());
            printed.map_err(|error| Failure::could_not("write the report", &error))?;
        }
    }
    context.warn_if_unsettled(&client).await;

    let worst = report.worst_new_severity.filter(|&worst| args.fail_on.is_some_and(|least| worst >= least));
    let unchecked = Some(report.not_checked.len()).filter(|&count| args.fail_on_unchecked && count > 0);
    let complaint = worst.map(|worst| format!("the change would open or widen a {worst} finding"));
    let complaint =
        complaint.or(unchecked.map(|count| format!("{} could not be checked", words::count(count, "change"))));
    complaint.iter().for_each(|complaint| context.screen.error(Block::of(complaint)));
    Ok(if complaint.is_some() { Exit::Held } else { Exit::Done })
}

/// The first answer tells which accounts are meant, and the second has their records.
async fn lay(plan: &Plan, inputs: &InputOptions, client: &Client) -> Result<Laid> {
    let (options, mut live) = (inputs.import_options(), Surroundings::default());
    for _ in 0..2 {
        let request = Request::post("/check/surroundings").json(&plan.wanted(&live, &options))?;
        live = client.send(request.read_only(true).doing("Reading what the plan is about")).await?;
    }
    plan.lay_over(&live, &options).map_err(Failure::bad_input)
}

fn proposed(checked: &CheckedScan) -> Result<ProposedScan> {
    let scan = to_raw_value(&checked.scan().map_err(Failure::bad_input)?);
    Ok(ProposedScan {
        name: checked.source.clone(),
        scan: scan.map_err(|error| Failure::could_not("encode a scan", &error))?,
    })
}
