//! `selvage diagnostics`

use axum::http::Method;
use selvage_pipeline::{ConnectorCounts, Diagnostics, QueueDepth, SystemOverview, TenantOverview};

use crate::client::Request;
use crate::context::Context;
use crate::failure::{Exit, Result};
use crate::output::{Block, Text, bold, row, text};
use crate::views::words;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Show every tenant. It takes an operator's key, or direct access to the store
    #[arg(long)]
    system: bool,
}

pub(super) async fn run(args: Args, context: &Context<'_>) -> Result<Exit> {
    let client = context.connect().await?;
    if args.system {
        let system: SystemOverview = client.send(Request::get("/system")).await?;
        context.screen.show(&system, || tenants(&system));
    } else {
        let diagnostics: Diagnostics = client.send(Request::new(Method::GET, "/diagnostics".to_owned())).await?;
        context.screen.show(&diagnostics, || view(&diagnostics));
    }
    Ok(Exit::Done)
}

fn view(it: &Diagnostics) -> Block {
    let (tenant, webhooks) = (&it.tenant, &it.webhooks);
    let stitcher = if it.stitcher_enabled { "on" } else { "off" };
    let mut block = Block::of(text!["Selvage ", &it.version]);
    block.indent(Block::fields([
        ("Store", format!("{}, format {}", it.store, it.store_format).into()),
        ("Clock", words::time(it.now).into()),
        ("Stitcher", format!("{stitcher}, debounce {} ms", it.stitch_debounce_ms).into()),
        ("Manifests", if it.audit.signed { "signed" } else { "unsigned" }.into()),
        ("Webhooks", if webhooks.enabled { "on" } else { "off: there is no SELVAGE_SECRETS_KEY_FILE" }.into()),
    ]));
    let outbox = format!("{} registered, {} pending", webhooks.registered, tenant.deliveries_pending);
    let state = Block::fields([
        ("Revision", tenant.revision.into()),
        (
            "Holds",
            format!("{}, {}", words::count(tenant.entities, "entity"), words::count(tenant.paths, "path")).into(),
        ),
        ("Connectors", connectors(tenant.connectors).into()),
        ("Sync queue", queue(tenant.sync_queue).into()),
        ("Stitch queue", queue(tenant.stitch_queue).into()),
        ("Stitch lag", format!("{} s", tenant.stitch_lag_seconds).into()),
        ("Waiting for review", tenant.waiting_for_review.into()),
        ("Open alerts", alerts(tenant).into()),
        ("Webhooks", outbox.into()),
        ("Last monitored", tenant.monitored_at.map_or("never".into(), |time| words::time(time).into())),
    ]);
    block.section(text!["Tenant ", bold(&tenant.tenant_id)], state);
    block
}

fn tenants(system: &SystemOverview) -> Block {
    let row = |it: &TenantOverview| {
        let (due, dead) = (it.sync_queue.due + it.stitch_queue.due, it.sync_queue.dead + it.stitch_queue.dead);
        let last_scan = Text::maybe(it.last_sync_at.map(words::time));
        row![&it.tenant_id, it.entities, it.paths, connectors(it.connectors), last_scan, due, dead, alerts(it)]
    };
    let header = ["TENANT", "ENTITIES", "PATHS", "CONNECTORS", "LAST SCAN", "DUE", "DEAD", "ALERTS"];
    let mut block = Block::of(text!["Selvage ", &system.version, " on ", &system.store]);
    block.part(Block::table(header, system.tenants.iter().map(row)).or("No tenant has sent a scan."));
    block
}

fn connectors(it: ConnectorCounts) -> String {
    let counts = [it.healthy, it.degraded, it.failed, it.stale, it.retired];
    words::tally(counts.into_iter().zip(["healthy", "degraded", "failed", "stale", "retired"]))
}

fn queue(it: QueueDepth) -> String {
    let due = format!("due (for up to {} s)", it.oldest_due_seconds);
    let tally =
        words::tally([(it.due, &*due), (it.scheduled, "scheduled"), (it.running, "running"), (it.dead, "dead")]);
    if tally.is_empty() { "empty".to_owned() } else { tally }
}

fn alerts(tenant: &TenantOverview) -> String {
    match tenant.critical_alerts {
        0 => tenant.open_alerts.to_string(),
        critical => format!("{} ({critical} critical)", tenant.open_alerts),
    }
}
