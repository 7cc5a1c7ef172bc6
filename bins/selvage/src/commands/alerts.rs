//! `selvage alerts`

use selvage_pipeline::{Alert, AlertId, AlertSeverity, AlertStatus, AlertSummary, List};

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::Extent;
use crate::output::{Block, Text, bad, bold, caution, text};
use crate::views::words;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the alerts that are neither acknowledged nor resolved (the default)
    List(ListArgs),
    /// Run the monitor now, send the webhooks that are due, and list the open alerts
    Check(Extent),
    /// Acknowledge alerts
    #[command(alias = "acknowledge")]
    Ack {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<AlertId>,
    },
}

#[derive(Default, clap::Args)]
struct ListArgs {
    /// List the acknowledged ones instead
    #[arg(long)]
    acknowledged: bool,
    /// List the resolved ones and the digests instead
    #[arg(long, conflicts_with = "acknowledged")]
    resolved: bool,
    #[command(flatten)]
    extent: Extent,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let listing = async |list: &List<Alert>| all(&list.items, context);
    match args.action.unwrap_or(Action::List(ListArgs::default())) {
        Action::List(args) => {
            let request = match args {
                ListArgs { acknowledged: true, .. } => Request::get("/alerts").param("acknowledged", Some(true)),
                ListArgs { resolved: true, .. } => with_status(AlertStatus::Resolved),
                _ => with_status(AlertStatus::Open),
            };
            context.list(&client, request, &args.extent, listing).await?;
        }
        Action::Check(extent) => {
            // It must not run the queue, or it would clear the backlog that it is looking for.
            client.send::<AlertSummary>(Request::post("/admin/monitor").read_only(true).doing("Checking")).await?;
            context.list(&client, with_status(AlertStatus::Open), &extent, listing).await?;
        }
        Action::Ack { ids } => {
            let mut done = List::<Alert>::whole(Vec::new());
            for id in ids {
                done.items.push(client.send(Request::post(format!("/alerts/{id}/acknowledge"))).await?);
            }
            context
                .screen
                .show(&done, || done.items.iter().map(|alert| text!["Acknowledged: ", &alert.title]).collect());
        }
    }
    Ok(Exit::Done)
}

fn with_status(status: AlertStatus) -> Request {
    Request::get("/alerts").param("status", Some(status))
}

fn all(alerts: &[Alert], context: &Context<'_>) -> Block {
    let mut block = alerts.iter().map(view).collect::<Block>().or("No alerts.");
    let open = alerts.iter().find(|alert| alert.status == AlertStatus::Open);
    block.next_steps(open.map(|alert| (context.suggest("alerts ack").operand(alert.id), "stops its escalation")));
    block
}

fn view(alert: &Alert) -> Block {
    let severity = match alert.severity {
        AlertSeverity::Info => alert.severity.into(),
        AlertSeverity::Warning => caution(alert.severity),
        AlertSeverity::Alert | AlertSeverity::Critical => bad(alert.severity),
    };
    let mut block = Block::of(text![severity, ": ", bold(&alert.title)]);
    block.indent(alert.reasons.iter().map(|reason| text!["- ", reason]).collect());
    block.indent(Block::fields([
        ("To do", (&alert.recommended_action).into()),
        ("Sync", Text::maybe(alert.sync_id.as_ref())),
        ("Raised", words::time(alert.created_at).into()),
        ("Occurred", Text::maybe((alert.occurrences > 1).then(|| words::count(alert.occurrences, "time")))),
        ("Escalated", Text::maybe(alert.escalated_at.map(words::time))),
        ("Resolved", Text::maybe(alert.resolved_at.map(words::time))),
        ("Acknowledged by", Text::maybe(alert.acknowledged_by.as_ref())),
        ("Id", alert.id.into()),
    ]));
    block
}
