//! `selvage connectors`

use std::num::NonZeroU32;

use selvage_domain::{ConnectorId, Time};
use selvage_pipeline::{ConnectorHealth, ConnectorSchedule, ConnectorStatus, List};

use crate::client::{Request, segment};
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::options::Extent;
use crate::output::{Block, Text, bad, bold, caution, dim, good, row, text};
use crate::views::words;

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    extent: Extent,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the connectors with their health (the default)
    List(Extent),
    /// Show one connector's health
    Show { connector: ConnectorId },
    /// Expect scans from a connector, even one that was retired
    Expect {
        connector: ConnectorId,
        /// How often it scans, such as 30m, 6h or 7d [default: learned from its scans]
        #[arg(long, value_name = "INTERVAL", value_parser = parse_minutes)]
        every: Option<NonZeroU32>,
    },
    /// Expect no more scans from a connector. What it reported stays
    Retire { connector: ConnectorId },
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    let request = match args.action.unwrap_or(Action::List(args.extent)) {
        Action::List(extent) => {
            let view = async |list: &List<ConnectorHealth>| table(&list.items, context);
            return context.list(&client, Request::get("/connectors/health"), &extent, view).await.map(|()| Exit::Done);
        }
        Action::Show { connector } => Request::get(format!("/connectors/{}/health", segment(connector)?)),
        Action::Expect { connector, every } => reschedule(&connector, every, false)?,
        Action::Retire { connector } => reschedule(&connector, None, true)?,
    };
    let health: ConnectorHealth = client.send(request).await?;
    context.screen.show(&health, || card(&health));
    Ok(Exit::Done)
}

fn reschedule(connector: &ConnectorId, minutes: Option<NonZeroU32>, retired: bool) -> Result<Request> {
    let mut schedule = ConnectorSchedule::default();
    (schedule.expected_interval_minutes, schedule.retired) = (minutes, retired);
    Request::put(format!("/admin/connectors/{}/schedule", segment(connector)?)).json(&schedule)
}

fn parse_minutes(text: &str) -> Result<NonZeroU32, &'static str> {
    let parse = || {
        let span: jiff::Span = text.parse().ok()?;
        let duration = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok()?;
        NonZeroU32::new(duration.as_mins().try_into().ok()?)
    };
    parse().ok_or("expected a minute or more, such as 30m, 6h or 7d")
}

fn table(connectors: &[ConnectorHealth], context: &Context<'_>) -> Block {
    let row = |it: &ConnectorHealth| {
        let (trend, today) = (sparkline(&it.entity_count_trend), it.sync_count_24h);
        row![
            &it.connector_id,
            badge(it.status),
            time(it.last_sync_at),
            entities(it),
            trend,
            today,
            it.failure_count_24h
        ]
    };
    let header = ["CONNECTOR", "STATUS", "LAST SCAN", "ENTITIES", "TREND", "SYNCS 24H", "FAILED"];
    let mut block = Block::table(header, connectors.iter().map(row)).or("No connector has sent a scan.");
    let waiting = connectors.iter().find_map(|it| it.waiting_for_review.as_ref());
    block.next_steps(waiting.map(|sync| (context.suggest("syncs show").operand(sync), "waits for review")));
    block
}

fn card(it: &ConnectorHealth) -> Block {
    let trend = |counts: &[u64]| Text::maybe(counts.last().map(|last| format!("{} {last}", sparkline(counts))));
    let median = it.median_duration_ms.map(|median| format!(" (median {median} ms)")).unwrap_or_default();
    let source = if it.schedule.expected_interval_minutes.is_some() { "declared" } else { "learned" };
    let interval = it.expected_interval_seconds.map(|seconds| format!("{} min ({source})", seconds / 60));
    let mut block = Block::of(text![bold(&it.connector_id), ": ", badge(it.status)]);
    block.indent(Block::fields([
        ("Last sync", Text::maybe(it.last_sync_id.as_ref())),
        ("Arrived", time(it.last_sync_at)),
        ("Error", Text::maybe(it.last_error.as_ref())),
        ("Health score", Text::maybe(it.last_health_score.map(|score| format!("{score:.2}")))),
        ("Took", Text::maybe(it.last_duration_ms.map(|millis| format!("{millis} ms{median}")))),
        ("Last trusted scan", time(it.last_successful_sync_at)),
        ("Waits for review", Text::maybe(it.waiting_for_review.as_ref())),
        ("Entities", trend(&it.entity_count_trend)),
        ("Tenant's paths", trend(&it.authority_paths_trend)),
        (
            "Last 24 hours",
            format!("{}, {} failed", words::count(it.sync_count_24h, "sync"), it.failure_count_24h).into(),
        ),
        ("Expected every", Text::maybe(interval)),
        ("Stale after", time(it.stale_at)),
    ]));
    block
}

fn badge(status: ConnectorStatus) -> Text {
    match status {
        ConnectorStatus::Healthy => good(status),
        ConnectorStatus::Degraded | ConnectorStatus::Stale => caution(status),
        ConnectorStatus::Failed => bad(status),
        ConnectorStatus::Retired => dim(status),
    }
}

fn entities(it: &ConnectorHealth) -> Text {
    let delta = it.entity_delta.filter(|&delta| delta != 0).map(|delta| format!(" ({delta:+})")).unwrap_or_default();
    Text::maybe(it.entity_count.map(|count| format!("{count}{delta}")))
}

/// The scale starts at zero, so a small change looks small.
fn sparkline(counts: &[u64]) -> String {
    let most = counts.iter().copied().max().unwrap_or(0).max(1);
    counts.iter().map(|count| BARS[(count * (BARS.len() as u64 - 1) / most) as usize]).collect()
}

fn time(time: Option<Time>) -> Text {
    Text::maybe(time.map(words::time))
}
