//! What a scan or an operator's action would do, were it run now.

use selvage_path_materializer::{Materializer, PathChanges};
use selvage_queries::changes::documents::AccessChanges;
use std::collections::BTreeMap;

use selvage_circuit_breaker::{SafetySettings, path_breaker};
use selvage_domain::scan::ValidScan;
use selvage_domain::{EntityId, EntitySummary};
use selvage_jobs::apply::{Decided, decide};
use selvage_jobs::causes::{Causes, Extent};
use selvage_jobs::graph_update::GraphUpdate;
use selvage_jobs::paths::judge::PathPolicy;
use selvage_jobs::paths::reconcile::{PathPlan, reconcile};
use selvage_jobs::review::decide::rule_on_sync;
use selvage_jobs::review::ruling::Settled;
use selvage_jobs::review::rulings;
use selvage_jobs::stitch::engine::{Depth, Engine};
use selvage_queries::changes::list::changes_by;
use selvage_queries::impact::{ActionResult, Impact, SyncImpact};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::actor::{Action, Trace};
use selvage_rows::safety_settings;
use selvage_rows::submission::Submission;
use selvage_rows::syncs::{DecisionKind, SyncRow};
use selvage_rows::task::{Outcome, Task};

use crate::premise::Premise;

#[boxed(?Send)]
pub async fn scan(premise: &Premise, submission: &Submission, scan: &ValidScan) -> Result<SyncImpact> {
    let Decided { mut sync, update, changes } = decide(&premise.snapshot, &premise.stamp(), submission, scan).await?;
    let alters = matches!(changes.outcome, Outcome::Unattended { alters: true });
    let impact = impact(premise, &update, alters).await?;

    let paths = impact.access_changes.as_ref().map(|access| access.paths).unwrap_or_default();
    sync.metrics.authority_paths_created = paths.opened;
    if sync.metrics.quarantined || impact.path_breaker.is_some() {
        sync.metrics.authority_paths_removal_blocked = paths.closed;
        sync.metrics.circuit_breaker_triggered = true;
    } else {
        sync.metrics.authority_paths_removed = paths.closed;
    }
    SyncImpact::new(&premise.snapshot, SyncRow { revision: None, completed_at: None, ..sync }, impact, true).await
}

/// `None` when the scan is no longer its connector's newest.
#[boxed(?Send)]
pub async fn approval(premise: &Premise, sync: &SyncRow) -> Result<Option<Impact>> {
    // Nothing on paper is recorded, so who acts makes no difference.
    let by = Action { by: sync.submitter.clone(), reason: None, trace: Trace::default() };
    let task = Task::Review { sync_id: sync.sync_id.clone(), kind: DecisionKind::Approve, action: by };
    match action(premise, &task).await {
        Err(Error::Conflict(_)) => Ok(None),
        result => Ok(Some(result?.impact)),
    }
}

#[boxed(?Send)]
pub async fn action(premise: &Premise, task: &Task) -> Result<ActionResult> {
    let (snapshot, stamp) = (&premise.snapshot, premise.stamp());
    let ruling = match task {
        Task::Review { sync_id, kind, action } => rule_on_sync(snapshot, &stamp, sync_id, *kind, action).await?,
        Task::ConfirmRemoval { entity_id, .. } => rulings::confirm(snapshot, &stamp, *entity_id).await?,
        other => return Err(Error::BadRequest(format!("a {} job has no dry run", other.kind()))),
    };
    let Settled { update, report, sync, .. } = ruling.settle(snapshot, &stamp).await?;
    Ok(ActionResult::new(None, report, sync, impact(premise, &update, false).await?))
}

async fn impact(premise: &Premise, update: &GraphUpdate, breaker_applies: bool) -> Result<Impact> {
    let (snapshot, mut impact) = (&premise.snapshot, Impact::default());
    update.entities().iter().for_each(|change| impact.note(change.before.as_deref(), &change.after));
    impact.trim();
    if update.entities().is_empty() && update.edges().is_empty() {
        let none = access_changes(premise, &Materializer::default(), &PathChanges::default(), BTreeMap::new()).await?;
        impact.access_changes = Some(none);
        return Ok(impact);
    }

    let mut engine = Engine::settled(snapshot, premise.rules_enabled, Depth::Paths).await?;
    let live_before = engine.materializer.live_paths();
    let mut names: BTreeMap<EntityId, EntitySummary> = BTreeMap::new();
    for change in update.entities() {
        engine.stage_entities(std::slice::from_ref(&change.after));
        names.insert(change.after.id, (&change.after).into());
    }
    engine.stage_edges(update.edges());
    let paths = engine.settle().paths;

    let (_, closed) = paths.opened_and_closed();
    impact.path_breaker =
        path_breaker(closed, live_before, &safety_settings::load(snapshot).await?).filter(|_| breaker_applies);

    impact.access_changes = Some(access_changes(premise, &engine.materializer, &paths, names).await?);
    Ok(impact)
}

/// The access that a change on paper opens and closes, as it would be were no removal held.
pub(crate) async fn access_changes(
    premise: &Premise,
    settled: &Materializer,
    paths: &PathChanges,
    names: BTreeMap<EntityId, EntitySummary>,
) -> Result<AccessChanges> {
    let policy = PathPolicy { settings: &SafetySettings::default(), exempt: true, force: false };
    let PathPlan { routes, grants, .. } =
        reconcile(&premise.snapshot, &premise.stamp(), paths, Extent::Changed, &Causes::default(), policy).await?;
    changes_by(&premise.snapshot, routes, grants, names, settled).await
}
