//! What is remembered of a connector's trusted scans, for each scope that it scans.

use std::time::Duration;

use selvage_diff_engine::Plan;
use selvage_domain::scan::{ScanMode, ScanScope};
use selvage_domain::{Claim, Sighting, SyncId, Time};
use serde::{Deserialize, Serialize};

const EROSION_WINDOW: Duration = Duration::from_secs(7 * 24 * 3600);
const DURATION_SAMPLES: usize = 10;
const MIN_DURATION_SAMPLES: usize = 3;
/// Bounds the row when a connector varies its scope freely. The scope that was scanned longest ago is forgotten.
const MAX_SCOPES: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct History {
    /// The most recently applied last.
    scopes: Vec<ScopeHistory>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct ScopeHistory {
    scope: ScanScope,
    latest: Option<Sighting>,
    /// The scans that no later one has matched in size, so the largest first. No other can be a window's largest.
    peaks: Vec<Peak>,
    /// Oldest first.
    durations_ms: Vec<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Peak {
    sync_id: SyncId,
    at: Time,
    nodes: u64,
}

impl History {
    /// The newest scan known to have had the claim. Scans that say nothing new leave no mark on it, so this is derived.
    pub fn last_seen(&self, claim: &Claim) -> Sighting {
        if let Some(absence) = &claim.absence {
            return absence.last_seen.clone();
        }
        let covering = self.scopes.iter().filter(|it| it.scope.covers(&claim.source_system, claim.entity_type));
        let newest = covering.filter_map(|it| it.latest.as_ref()).max_by_key(|seen| seen.scanned_at);
        newest
            .filter(|seen| claim.is_live() && seen.scanned_at >= claim.observed.scanned_at)
            .unwrap_or(&claim.observed)
            .clone()
    }

    /// The median duration of the latest trusted scans of this scope, once there are three.
    pub fn median_duration_ms(&self, scope: &ScanScope) -> Option<u64> {
        let mut samples = self.of(scope)?.durations_ms.clone();
        samples.sort_unstable();
        let count = samples.len();
        (count >= MIN_DURATION_SAMPLES).then(|| u64::midpoint(samples[(count - 1) / 2], samples[count / 2]))
    }

    /// Takes out a sync that was rolled back, so that later scans are not measured against it.
    pub fn forget(&mut self, sync_id: &SyncId) {
        for history in &mut self.scopes {
            history.peaks.retain(|peak| peak.sync_id != *sync_id);
            history.latest.take_if(|latest| latest.sync_id == *sync_id);
        }
    }

    /// The most nodes that a trusted scan of this scope had in the last seven days.
    pub(crate) fn peak(&self, scope: &ScanScope, now: Time) -> Option<u64> {
        self.of(scope)?.peaks.iter().filter(|peak| now.since(peak.at) <= EROSION_WINDOW).map(|peak| peak.nodes).max()
    }

    /// Adds a trusted scan. One that an operator approved sets a new size to be measured against.
    pub(crate) fn record(&mut self, plan: &Plan<'_>, now: Time, approved: bool) {
        let mut scope = plan.scan.scan_scope.clone();
        if scope.mode == ScanMode::Incremental {
            return;
        }
        scope.errors = None;
        let earlier = self.scopes.iter().position(|it| it.scope.same_extent(&scope)).map(|at| self.scopes.remove(at));
        let (mut peaks, mut durations_ms) = earlier.map(|it| (it.peaks, it.durations_ms)).unwrap_or_default();

        let nodes = plan.comparison.scanned.node_count();
        peaks.retain(|peak| !approved && peak.nodes > nodes && now.since(peak.at) <= EROSION_WINDOW);
        peaks.push(Peak { sync_id: plan.scan.sync_id.clone(), at: now, nodes });
        durations_ms.extend(plan.scan.scan_duration_ms);
        durations_ms.drain(..durations_ms.len().saturating_sub(DURATION_SAMPLES));
        self.scopes.push(ScopeHistory { scope, latest: Some(plan.sighting()), peaks, durations_ms });
        self.scopes.drain(..self.scopes.len().saturating_sub(MAX_SCOPES));
    }

    fn of(&self, scope: &ScanScope) -> Option<&ScopeHistory> {
        self.scopes.iter().find(|history| history.scope.same_extent(scope))
    }
}
