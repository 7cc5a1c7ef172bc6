//! What is stored of a stitch run.

use schemars::JsonSchema;
use selvage_circuit_breaker::Reason;
use selvage_correlation_rules::{SURVIVORSHIP_VERSION, rule_set_hash};
use selvage_domain::{Digest, Revision, SyncId, Time};
use selvage_storage::{JobId, Order, Page, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use super::engine::{Basis, Census};
use super::stamp::Stamp;
use super::window::Window;
use crate::snapshot::Snapshot;
use crate::tables::Stored;
use crate::{Action, FindingCounts, LinkCounts, PathCounts, Result};

const SYNC_IDS_LISTED: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct StitchTask {
    pub(crate) mode: StitchMode,
    pub(crate) trigger: StitchTrigger,
    pub(crate) force: bool,
    pub(crate) action: Option<Action>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StitchRun {
    pub id: JobId,
    pub status: StitchStatus,
    pub mode: StitchMode,
    pub trigger: StitchTrigger,
    pub force: bool,
    pub requested: Option<Action>,
    pub started_at: Time,
    /// It covers the changes after this revision.
    pub since_revision: Revision,
    /// The state that it read.
    pub read_revision: Revision,
    /// The revision that it published.
    pub revision: Revision,
    /// The first 100 syncs that it covers.
    pub sync_ids: Vec<SyncId>,
    pub stitcher_enabled: bool,
    /// Of the rules and their versions.
    pub rule_set_hash: Digest,
    /// Of the tenant's correlation settings.
    pub settings_hash: Digest,
    /// Of the ids of the live entities.
    pub entity_set_hash: Digest,
    pub survivorship_version: u32,
    pub metrics: StitchMetrics,
    /// Why it was halted, or held the removal of paths.
    pub reasons: Vec<Reason>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum StitchStatus {
    Completed,
    /// The stitch breaker tripped, and no link or path changed.
    Halted,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum StitchMode {
    /// Looks at what changed since the last run.
    #[default]
    Incremental,
    /// Looks at the whole tenant. It reaches the same result.
    #[serde(alias = "full")]
    FullRescan,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum StitchTrigger {
    /// A sync, the timer or an operator changed the graph.
    Change,
    /// The settings, the rules or a rule's version changed.
    Rules,
    Manual,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct StitchMetrics {
    /// The tenant's live entities.
    pub entities: u64,
    /// The versions of entities written since the last run.
    pub entity_changes: u64,
    pub edge_changes: u64,
    #[serde(flatten)]
    pub links: LinkCounts,
    pub paths: PathCounts,
    pub findings: FindingCounts,
}

impl StitchRun {
    pub(super) fn begin(snapshot: &Snapshot, stamp: &Stamp, task: &StitchTask, window: &Window, basis: &Basis) -> Self {
        let (entity_changes, edge_changes) = window.changes();
        Self {
            id: stamp.run_id,
            status: StitchStatus::Completed,
            mode: if window.rules_changed { StitchMode::FullRescan } else { task.mode },
            trigger: task.trigger,
            force: task.force,
            requested: task.action.clone(),
            started_at: stamp.now,
            since_revision: window.state.through,
            read_revision: snapshot.revision,
            revision: stamp.revision,
            sync_ids: window.sync_ids().take(SYNC_IDS_LISTED).cloned().collect(),
            stitcher_enabled: basis.rules_enabled,
            rule_set_hash: rule_set_hash(),
            settings_hash: basis.settings_hash,
            entity_set_hash: window.state.census.hash(),
            survivorship_version: SURVIVORSHIP_VERSION,
            metrics: StitchMetrics { entity_changes, edge_changes, ..StitchMetrics::default() },
            reasons: Vec::new(),
        }
    }

    /// A run that follows a scan with nothing new in it is no event.
    pub(crate) fn is_news(&self) -> bool {
        let follows_change = self.metrics.entity_changes + self.metrics.edge_changes + self.metrics.paths.released > 0;
        self.status == StitchStatus::Completed && (follows_change || self.trigger != StitchTrigger::Change)
    }
}

impl Stored for StitchRun {
    const TABLE: &Table = &Table { name: "stitch_runs", kind: TableKind::Revisioned, indexes: &["id"] };

    fn key(&self) -> String {
        self.revision.sort_key()
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![Some(self.id.to_string())]
    }
}

/// Where the last completed run left off.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct StitchState {
    /// The stored links and paths are those of the graph at this revision.
    pub(crate) through: Revision,
    /// `None` before the first run.
    pub(super) basis: Option<Digest>,
    pub(super) rule_set_hash: Option<Digest>,
    pub(super) census: Census,
    pub(crate) live_paths: u64,
}

impl StitchState {
    const KEY: &str = "state";

    pub(crate) async fn load(snapshot: &Snapshot) -> Result<Self> {
        Ok(snapshot.get(Self::KEY).await?.unwrap_or_default())
    }

    pub(super) fn after(run: &StitchRun, basis: &Basis, census: Census) -> Self {
        let (basis, rule_set_hash) = (Some(basis.hash()), Some(run.rule_set_hash));
        Self { through: run.read_revision, basis, rule_set_hash, census, live_paths: run.metrics.paths.live_after }
    }

    pub(crate) fn live_entities(&self) -> u64 {
        self.census.live
    }
}

impl Stored for StitchState {
    const TABLE: &Table = &Table { name: "stitch_state", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        Self::KEY.to_owned()
    }
}

pub(crate) async fn stitched_through(snapshot: &Snapshot) -> Result<Revision> {
    Ok(StitchState::load(snapshot).await?.through)
}

/// Whether a run has read this revision, even if it was halted.
pub(crate) async fn has_run_since(snapshot: &Snapshot, revision: Revision) -> Result<bool> {
    Ok(last_run(snapshot).await?.is_some_and(|run| run.revision > revision))
}

/// The completed run that first read this revision.
pub(crate) async fn first_run_since(snapshot: &Snapshot, revision: Revision) -> Result<Option<StitchRun>> {
    let mut page = Page { after: Some(revision.sort_key()), ..Page::first(1) };
    while let Some(run) = snapshot.read::<StitchRun>(&Select::All, &page).await?.pop() {
        if run.status == StitchStatus::Completed {
            return Ok(Some(run));
        }
        page.after = Some(run.key());
    }
    Ok(None)
}

pub(crate) async fn last_run(snapshot: &Snapshot) -> Result<Option<StitchRun>> {
    Ok(snapshot.read(&Select::All, &Page { order: Order::Descending, ..Page::first(1) }).await?.pop())
}
