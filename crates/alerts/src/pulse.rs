//! When a connector was last heard from, when it is due, and its badge.

use std::collections::BTreeSet;
use std::time::Duration;

use futures::{StreamExt as _, TryStreamExt as _};
use schemars::JsonSchema;
use selvage_circuit_breaker::HealthStatus;
use selvage_domain::{ConnectorId, Time};
use selvage_revisions::error::Result;
use selvage_rows::connector::Connector;
use selvage_rows::schedule::{ConnectorSchedule, StoredSchedule};
use selvage_rows::stored::{Database, Snapshot};
use selvage_rows::syncs::{ReviewState, SyncRow, SyncStatus};
use selvage_rows::{sync_alerts, syncs, task};
use selvage_storage::{Job, Order, Page, Select};
use serde::{Deserialize, Serialize};

pub(crate) const CONNECTORS_AT_ONCE: usize = 8;

const SILENCE_WITH_NO_SCHEDULE: Duration = Duration::from_hours(24);
/// Scans closer together than this are someone at a keyboard, or a burst, and not a schedule.
const SHORTEST_LEARNED: Duration = Duration::from_mins(5);
const FEWEST_GAPS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ConnectorStatus {
    Healthy,
    /// Its last scan was held, scored poorly or came with errors.
    Degraded,
    /// Its last scan was rejected, or could not be applied.
    Failed,
    /// Its next scan is overdue.
    Stale,
    Retired,
}

pub(crate) struct Pulse {
    pub(crate) connector_id: ConnectorId,
    /// A scan that is still queued counts: a backlog is not the connector's fault.
    pub(crate) last_heard: Option<Time>,
    pub(crate) expected_interval: Option<Duration>,
    pub(crate) schedule: ConnectorSchedule,
    /// Its latest syncs that have ended, dead jobs included and superseded scans not, newest first.
    pub(crate) recent: Vec<SyncRow>,
}

pub(crate) async fn pulses(db: &Database, snapshot: &Snapshot, jobs: &[Job]) -> Result<Vec<Pulse>> {
    let queued = task::queued(jobs);
    let ids = connector_ids(snapshot, &queued).await?;
    let pulses = ids.into_iter().map(|id| pulse_among(db, snapshot, id, &queued)).collect::<Vec<_>>();
    futures::stream::iter(pulses).buffered(CONNECTORS_AT_ONCE).try_collect().await
}

pub(crate) async fn pulse(
    db: &Database,
    snapshot: &Snapshot,
    connector_id: &ConnectorId,
    jobs: &[Job],
) -> Result<Pulse> {
    pulse_among(db, snapshot, connector_id.clone(), &task::queued(jobs)).await
}

pub(crate) async fn pulse_among(
    db: &Database,
    snapshot: &Snapshot,
    connector_id: ConnectorId,
    queued: &[SyncRow],
) -> Result<Pulse> {
    let newest = Page { order: Order::Descending, ..Page::first(syncs::RECENT_SYNCS) };
    let mut recent: Vec<SyncRow> = snapshot.read(&syncs_of(&connector_id), &newest).await?;
    recent.retain(|sync| !sync.superseded);
    if recent.is_empty() {
        let connector: Option<Connector> = snapshot.get(&connector_id).await?;
        recent = syncs::find_many(snapshot, connector.as_ref().map(|it| &it.latest.sync_id)).await?;
    }
    let queued = queued.iter().filter(|sync| sync.connector_id == connector_id);
    let arrival = |sync: &SyncRow| sync.received_at;
    let last_heard = recent.iter().map(arrival).chain(queued.clone().map(arrival)).max();
    recent.extend(queued.filter(|sync| sync.status == SyncStatus::Failed).cloned());
    recent.sort_by_key(|sync| std::cmp::Reverse(sync.received_at));

    let stored: Option<StoredSchedule> = db.record(&snapshot.tenant, connector_id.as_str()).await?;
    let schedule = stored.map(|stored| stored.schedule).unwrap_or_default();
    let declared = schedule.expected_interval_minutes.map(|minutes| Duration::from_mins(minutes.get().into()));
    let expected_interval = declared.or_else(|| rhythm(&recent));
    Ok(Pulse { connector_id, last_heard, expected_interval, schedule, recent })
}

/// Those that have a sync, queued or not.
pub(crate) async fn connector_ids(snapshot: &Snapshot, queued: &[SyncRow]) -> Result<BTreeSet<ConnectorId>> {
    let stored = snapshot.all::<Connector>(Select::All).await?.into_iter().map(|it| it.connector_id);
    Ok(stored.chain(queued.iter().map(|sync| sync.connector_id.clone())).collect())
}

pub(crate) fn syncs_of(connector_id: &ConnectorId) -> Select {
    Select::Index("connector", vec![connector_id.to_string()])
}

/// The median gap between scans, if at least two thirds of the gaps are within a quarter of it.
fn rhythm(newest_first: &[SyncRow]) -> Option<Duration> {
    let mut gaps: Vec<_> = newest_first.windows(2).map(|pair| pair[0].received_at.since(pair[1].received_at)).collect();
    gaps.sort_unstable();
    let median = *gaps.get(gaps.len() / 2)?;
    let regular = gaps.iter().filter(|gap| gap.abs_diff(median) <= median / 4).count();
    (median >= SHORTEST_LEARNED && regular >= FEWEST_GAPS && regular * 3 >= gaps.len() * 2).then_some(median)
}

impl Pulse {
    pub(crate) fn stale_at(&self) -> Option<Time> {
        let silence = self.expected_interval.map_or(SILENCE_WITH_NO_SCHEDULE, |interval| interval * 2);
        self.last_heard.filter(|_| !self.schedule.retired).map(|heard| heard.plus(silence))
    }

    pub(crate) fn is_overdue(&self, now: Time) -> bool {
        self.stale_at().is_some_and(|stale_at| now > stale_at)
    }

    pub(crate) fn status(&self, now: Time) -> ConnectorStatus {
        match self.recent.first() {
            _ if self.schedule.retired => ConnectorStatus::Retired,
            _ if self.is_overdue(now) => ConnectorStatus::Stale,
            Some(last) if last.status == SyncStatus::Failed => ConnectorStatus::Failed,
            Some(last) if is_degraded(last, now) => ConnectorStatus::Degraded,
            _ => ConnectorStatus::Healthy,
        }
    }
}

/// An operator's approval outweighs a poor score.
fn is_degraded(sync: &SyncRow, now: Time) -> bool {
    let scores_poorly = sync.health.as_ref().is_some_and(|health| health.health_status != HealthStatus::Healthy);
    let is_approved = sync.review.as_ref().is_some_and(|review| review.state == ReviewState::Approved);
    let has_fault = sync.is_waiting_for_review() || sync.is_untrusted() || scores_poorly;
    (has_fault && !is_approved) || !sync_alerts::faults(sync, now).is_empty()
}
