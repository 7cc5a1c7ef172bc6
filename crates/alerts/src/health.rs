//! A health card for each connector.

use std::time::Duration;

use futures::{StreamExt as _, TryStreamExt as _};
use schemars::JsonSchema;
use selvage_domain::scan::ScanMode;
use selvage_domain::{ConnectorId, SyncId, TenantId, Time};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{Cursor, Limit, List};
use selvage_rows::schedule::ConnectorSchedule;
use selvage_rows::stitch_runs::{StitchState, first_run_since};
use selvage_rows::stored::{Database, Snapshot, Stored};
use selvage_rows::syncs::{DecisionKind, SyncMetrics, SyncRow, SyncStatus};
use selvage_rows::{syncs, task};
use selvage_storage::{Order, Page};
use serde::{Deserialize, Serialize};

use crate::pulse;
use crate::pulse::{CONNECTORS_AT_ONCE, ConnectorStatus, connector_ids, syncs_of};

const DAY: Duration = Duration::from_hours(24);
const TREND_LENGTH: usize = 10;
const BATCH_ROWS: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ConnectorHealth {
    pub connector_id: ConnectorId,
    pub connector_type: Option<String>,
    pub status: ConnectorStatus,
    /// The last sync is the newest that has ended, superseded scans aside. Null while the first is still queued.
    pub last_sync_id: Option<SyncId>,
    /// When its scan arrived.
    pub last_sync_at: Option<Time>,
    pub last_sync_status: Option<SyncStatus>,
    pub last_health_score: Option<f64>,
    pub last_error: Option<String>,
    /// The entities and paths that the last sync created, changed and removed.
    pub last_sync_metrics: Option<SyncMetrics>,
    /// When the newest trusted scan arrived, if it is among the last 50 or the last day's.
    pub last_successful_sync_at: Option<Time>,
    /// The oldest of its syncs that wait for an operator.
    pub waiting_for_review: Option<SyncId>,
    pub sync_count_24h: u64,
    pub failure_count_24h: u64,
    /// The last of `entityCountTrend`.
    pub entity_count: Option<u64>,
    /// Against the scan before it in the trend.
    pub entity_delta: Option<i64>,
    /// The entities in each of its last ten scans of one scope, oldest first. Scans that were incremental, rejected or
    /// rolled back are left out.
    pub entity_count_trend: Vec<u64>,
    /// The tenant's live paths after each of those scans. A path can cross connectors, so none belongs to one.
    pub authority_paths_trend: Vec<u64>,
    /// How long the connector says that its last scan took.
    pub last_duration_ms: Option<u64>,
    /// Of the trusted scans before it, once there are three.
    pub median_duration_ms: Option<u64>,
    /// As declared in `schedule`, or else as learned.
    pub expected_interval_seconds: Option<u64>,
    /// It is stale if no scan arrives by then.
    pub stale_at: Option<Time>,
    pub schedule: ConnectorSchedule,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ConnectorQuery {
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

/// What the cards of one answer share.
struct Sources {
    snapshot: Snapshot,
    queued: Vec<SyncRow>,
    waiting: Vec<SyncRow>,
    live_paths: u64,
    now: Time,
}

#[boxed]
pub async fn connectors_health(
    db: &Database,
    tenant: &TenantId,
    query: ConnectorQuery,
) -> Result<List<ConnectorHealth>> {
    let sources = sources(db, tenant).await?;
    let mut ids = Vec::from_iter(connector_ids(&sources.snapshot, &sources.queued).await?);
    ids.retain(|id| query.cursor.as_ref().is_none_or(|cursor| id.as_str() > cursor.position.as_str()));
    let page = List::cut(ids, query.limit.unwrap_or_default().get(), sources.snapshot.revision, ToString::to_string);
    let cards: Vec<_> = page.items.into_iter().map(|id| card(db, &sources, id)).collect();
    let items = futures::stream::iter(cards).buffered(CONNECTORS_AT_ONCE).try_collect().await?;
    Ok(List { items, next_cursor: page.next_cursor })
}

#[boxed]
pub async fn connector_health(db: &Database, tenant: &TenantId, id: &ConnectorId) -> Result<ConnectorHealth> {
    let sources = sources(db, tenant).await?;
    match connector_ids(&sources.snapshot, &sources.queued).await?.take(id) {
        Some(id) => card(db, &sources, id).await,
        None => Err(Error::NotFound(format!("no connector `{id}` has sent a scan"))),
    }
}

async fn sources(db: &Database, tenant: &TenantId) -> Result<Sources> {
    let queued = task::queued(&db.store.jobs(Some(tenant)).await?);
    let snapshot = db.latest(tenant).await?;
    let (waiting, state) = futures::try_join!(syncs::waiting(&snapshot), StitchState::load(&snapshot))?;
    Ok(Sources { snapshot, queued, waiting, live_paths: state.live_paths, now: db.now() })
}

async fn card(db: &Database, sources: &Sources, id: ConnectorId) -> Result<ConnectorHealth> {
    let Sources { snapshot, queued, waiting, now, .. } = sources;
    let history = history(snapshot, &id, *now).await?;
    let pulse = pulse::pulse_among(db, snapshot, id.clone(), queued).await?;
    let is_unstored = |sync: &&SyncRow| history.iter().all(|stored| stored.sync_id != sync.sync_id);
    let all = || history.iter().chain(queued.iter().filter(|sync| sync.connector_id == id).filter(is_unstored));
    let today = || all().filter(|sync| now.since(sync.received_at) < DAY);
    let is_trusted = |sync: &&SyncRow| !is_discarded(sync) && !sync.is_untrusted();
    let (last, trend) = (pulse.recent.first(), trend(&history));
    let health = last.and_then(|sync| sync.health.as_ref());
    let counts: Vec<_> = trend.iter().filter_map(|sync| Some(sync.health.as_ref()?.metrics.node_count)).collect();
    Ok(ConnectorHealth {
        connector_type: all().find_map(|sync| sync.connector_type.clone()),
        status: pulse.status(*now),
        last_sync_id: last.map(|sync| sync.sync_id.clone()),
        last_sync_at: last.map(|sync| sync.received_at),
        last_sync_status: last.map(|sync| sync.status),
        last_health_score: health.map(|health| health.health_score),
        last_error: last.and_then(|sync| sync.error.clone()),
        last_sync_metrics: last.map(|sync| sync.metrics.clone()),
        last_successful_sync_at: history.iter().find(is_trusted).map(|sync| sync.received_at),
        waiting_for_review: waiting.iter().find(|sync| sync.connector_id == id).map(|sync| sync.sync_id.clone()),
        sync_count_24h: today().count() as u64,
        failure_count_24h: today().filter(|sync| sync.status == SyncStatus::Failed).count() as u64,
        entity_count: counts.last().copied(),
        entity_delta: counts.last_chunk().and_then(|&[before, after]| after.checked_signed_diff(before)),
        entity_count_trend: counts,
        authority_paths_trend: paths_after(sources, &trend).await?,
        last_duration_ms: health.and_then(|health| health.metrics.scan_duration_ms),
        median_duration_ms: health.and_then(|health| health.deviations.median_duration_ms),
        expected_interval_seconds: pulse.expected_interval.map(|interval| interval.as_secs()),
        stale_at: pulse.stale_at(),
        schedule: pulse.schedule.clone(),
        connector_id: pulse.connector_id.clone(),
    })
}

/// The last day's syncs, and at least one batch, newest first.
async fn history(snapshot: &Snapshot, id: &ConnectorId, now: Time) -> Result<Vec<SyncRow>> {
    let (mut history, mut page) = (Vec::new(), Page { order: Order::Descending, ..Page::first(BATCH_ROWS) });
    loop {
        let batch: Vec<SyncRow> = snapshot.read(&syncs_of(id), &page).await?;
        page.after = batch.get(BATCH_ROWS - 1).filter(|oldest| now.since(oldest.received_at) < DAY).map(Stored::key);
        history.extend(batch);
        if page.after.is_none() {
            return Ok(history);
        }
    }
}

/// It changed nothing, or an operator has said that it was wrong.
fn is_discarded(sync: &SyncRow) -> bool {
    let is_refused = sync.decisions.last().is_some_and(|decision| decision.kind != DecisionKind::Approve);
    sync.superseded || sync.status == SyncStatus::Failed || is_refused
}

/// Scans of different scopes have different sizes, and a line through them would show changes that never happened.
fn trend(newest_first: &[SyncRow]) -> Vec<&SyncRow> {
    let sized = || newest_first.iter().filter(|sync| !is_discarded(sync) && sync.sync_mode != ScanMode::Incremental);
    let Some(newest) = sized().next() else { return Vec::new() };
    let alike = sized().filter(|sync| sync.scan_scope.same_extent(&newest.scan_scope));
    let mut trend: Vec<_> = alike.take(TREND_LENGTH).collect();
    trend.reverse();
    trend
}

async fn paths_after(sources: &Sources, trend: &[&SyncRow]) -> Result<Vec<u64>> {
    let mut paths = Vec::new();
    for revision in trend.iter().filter_map(|sync| sync.applied_revisions().pop()) {
        let run = first_run_since(&sources.snapshot, revision).await?;
        paths.push(run.map_or(sources.live_paths, |run| run.metrics.paths.live_after));
    }
    Ok(paths)
}
