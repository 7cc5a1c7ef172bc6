//! The stitch job: link entities, derive paths and findings, and publish the difference.

mod backfill;
pub(crate) mod causes;
pub(crate) mod engine;
mod queries;
mod record;
mod reviews;
pub(crate) mod stamp;
mod stitcher;
mod window;

use std::collections::BTreeSet;

pub use queries::{StitchRequest, StitchRunQuery};
pub use record::{StitchMetrics, StitchMode, StitchRun, StitchStatus, StitchTrigger};
pub(crate) use record::{StitchState, StitchTask, first_run_since, has_run_since, last_run, stitched_through};
use selvage_circuit_breaker::{Reason, SafetySettings, stitch_breaker};
use selvage_domain::{Entity, EntityId};
pub(crate) use stitcher::{Stitcher, Stitchers};

use self::engine::Basis;
use self::stamp::Stamp;
use self::window::Window;
use crate::changes::Changes;
use crate::linking::{self, LinkPlan, Unchanged};
use crate::paths::{self, PathPolicy};
use crate::snapshot::Snapshot;
use crate::{Alert, AlertCause, Result, StitchDecision, findings, safety};

pub(crate) async fn run(
    snapshot: &Snapshot,
    stamp: &Stamp,
    task: &StitchTask,
    stitcher: &mut Stitcher,
) -> Result<Changes> {
    let state = StitchState::load(snapshot).await?;
    let basis = Basis::load(snapshot, stitcher.rules_enabled()).await?;
    let settings = safety::load(snapshot).await?;
    let window = Window::load(snapshot, &state, &basis).await?;
    window.log_requests();
    let mut run = StitchRun::begin(snapshot, stamp, task, &window, &basis);

    let (derived, mut causes) = stitcher.derive(snapshot, &window, &basis, run.mode).await?;
    let unchanged = if task.mode == StitchMode::FullRescan { Unchanged::Confirm } else { Unchanged::Omit };
    let links = linking::reconcile(snapshot, stamp, &derived.links, derived.extent, unchanged).await?;
    run.entity_set_hash = derived.census.hash();
    run.metrics.entities = derived.census.live;

    let mut changes = Changes::default();
    if !(window.is_exempt || task.force)
        && let Some(reason) = check_links(snapshot, &state, &links, derived.census.live, &settings).await?
    {
        stitcher.forget();
        return Ok(halt(run, reason, stamp));
    }

    causes.note_links(links.changed_links().map(|(_, link)| link), window.rules_changed);
    let policy = PathPolicy { settings: &settings, exempt: window.is_exempt, force: task.force };
    let paths = paths::reconcile(snapshot, stamp, &derived.paths, derived.extent, &causes, policy).await?;
    run.reasons.extend(reviews::update_syncs(snapshot, stamp, &paths, &settings, &mut changes).await?);
    let review = findings::Run {
        snapshot,
        stamp,
        settings: &basis.finding_settings,
        since: state.through,
        entries: &window.entries,
        rules_changed: window.rules_changed,
        causes: &causes,
        paths: &paths,
        live_entities: derived.census.live,
    };
    run.metrics.findings = findings::reconcile(&review, derived.findings, derived.extent, &mut changes).await?;
    run.metrics.links = links.write_to(&mut changes);
    run.metrics.paths = paths.write_to(&mut changes);

    changes.put(StitchState::after(&run, &basis, derived.census));
    changes.put(run);
    Ok(changes)
}

/// Only links between entities that the last run saw count, or a tenant could never grow by a connector.
async fn check_links(
    snapshot: &Snapshot,
    state: &StitchState,
    links: &LinkPlan,
    entities: u64,
    settings: &SafetySettings,
) -> Result<Option<Reason>> {
    let pairs: Vec<[EntityId; 2]> = links
        .changed_links()
        .filter(|(decision, _)| *decision != StitchDecision::Updated)
        .map(|(_, link)| link.entity_ids)
        .collect();
    let earlier: Vec<Entity> = snapshot.at(state.through).get_many(pairs.as_flattened()).await?;
    let seen: BTreeSet<_> = earlier.iter().filter(|entity| entity.is_live()).map(|entity| entity.id).collect();
    let relinked: BTreeSet<_> = pairs.iter().filter(|pair| pair.iter().all(|id| seen.contains(id))).flatten().collect();
    Ok(stitch_breaker(relinked.len() as u64, entities.max(state.census.live), settings))
}

/// Publishes the run's record and nothing else. The next run covers the same changes again.
fn halt(run: StitchRun, reason: Reason, stamp: &Stamp) -> Changes {
    tracing::warn!(guard = ?reason.guard, reason.count, reason.out_of, reason.ratio, reason.limit, "guard tripped: {reason}");
    let advice = "If the change is right, run `selvage stitch --force`.";
    let alert = Alert::new(AlertCause::StitchHalted, "A stitch run was halted", advice, stamp.now);
    let mut changes = Changes { alerts: vec![alert.because([&reason])], ..Changes::default() };
    changes.put(StitchRun { status: StitchStatus::Halted, reasons: vec![reason], ..run });
    changes
}
