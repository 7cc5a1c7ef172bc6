//! What `findings accept`, `risks accept` and their `reopen` share.

use selvage_domain::Time;
use selvage_pipeline::{AcceptRequest, AcceptanceReport, FindingType, SelectionRequest, Selector};

use crate::client::{Client, Request};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::parse_expiry;
use crate::output::{Block, Text};
use crate::views::words;

const IDS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(super) struct Terms {
    /// A time, a date, or a while from now such as 90d
    #[arg(long, value_name = "WHEN", value_parser = parse_expiry)]
    until: Time,
    /// Why, for the record
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

#[derive(clap::Args)]
pub(super) struct Choice {
    /// A finding's id, or its first digits
    #[arg(required_unless_present = "selection", conflicts_with_all = ["selection", "dry_run"])]
    pub(super) id: Option<String>,

    #[command(flatten)]
    selection: Selection,

    /// Print the findings that the selectors pick, and change none
    #[arg(long)]
    dry_run: bool,
}

#[derive(clap::Args)]
#[group(id = "selection")]
struct Selection {
    /// Instead, all findings that start at or reach what this picks: account:ID-OR-NAME, ou:ID, system:NAME,
    /// type:agent, tag:KEY=VALUE, exposure:public, sensitivity:restricted, admin, or an address with wildcards. Repeat
    /// it to narrow them
    #[arg(long = "selector", value_name = "SELECTOR")]
    selectors: Vec<Selector>,
    /// Only those that start at what this picks
    #[arg(long, value_name = "SELECTOR")]
    from: Vec<Selector>,
    /// Only those that reach what this picks
    #[arg(long, value_name = "SELECTOR")]
    to: Vec<Selector>,
    /// Only those of this type, such as admin_access
    #[arg(long = "type", value_name = "TYPE")]
    finding_type: Option<FindingType>,
}

impl Terms {
    pub(super) fn request(self) -> AcceptRequest {
        AcceptRequest::new(self.until, self.reason)
    }
}

impl Choice {
    /// Without terms, it reopens.
    pub(super) fn request(self, terms: Option<Terms>) -> Result<Request> {
        let (Selection { selectors, from, to, finding_type }, mut body) = (self.selection, SelectionRequest::default());
        let route = if terms.is_some() { "/findings/accept" } else { "/findings/reopen" };
        (body.selectors, body.from, body.to, body.finding_type) = (selectors, from, to, finding_type);
        (body.until, body.reason) = terms.map(|terms| (terms.until, terms.reason)).unzip();
        body.dry_run = self.dry_run;
        Request::post(route).json(&body)
    }
}

pub(super) async fn send(request: Request, client: &Client, context: &Context<'_>) -> Result<Exit> {
    let report: AcceptanceReport = client.send(request).await?;
    context.screen.show(&report, || {
        let (ids, until) =
            (&report.finding_ids, report.until.map(|it| format!(" until {}", words::time(it))).unwrap_or_default());
        let verb = match (report.dry_run, report.until) {
            (false, Some(_)) => "Accepted",
            (false, None) => "Reopened",
            (true, Some(_)) => "Would accept",
            (true, None) => "Would reopen",
        };
        let mut block = Block::of(format!("{verb} {}{until}.", words::count(ids.len(), "finding")));
        block.indent(ids.iter().take(IDS_SHOWN).map(|id| Text::from(id.to_string())).collect());
        block.indent(words::and_more(ids.len(), IDS_SHOWN));
        block
    });
    Ok(Exit::Done)
}
