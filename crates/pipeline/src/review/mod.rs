//! What an operator can do about a sync or an entity. Each action is a job, recorded with who and why.

mod purge;
mod rollback;
mod rulings;

pub use purge::{PurgeReport, PurgeRequest};
pub(crate) use purge::{erase, purge};
use schemars::JsonSchema;
use selvage_circuit_breaker::{Permitted, RollbackCounts};
use selvage_domain::{EntityId, Revision, SyncId};
use serde::{Deserialize, Serialize};

use crate::blocking::on_own_thread;
use crate::changes::Changes;
use crate::connector::Connector;
use crate::graph::GraphUpdate;
use crate::impact::Impact;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;
use crate::syncs::{self, ConnectorSync, DecisionKind, SyncMetrics};
use crate::task::{FollowUp, Outcome, Task};
use crate::{Action, Caller, Error, Result, Service, Trace, entities, safety};

const MAX_REASON_BYTES: usize = 2000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ActionRequest {
    pub reason: Option<String>,
    /// Show what would happen, and change nothing.
    pub dry_run: bool,
}

/// What an action did or, in a dry run, would do.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ActionResult {
    pub dry_run: bool,
    /// The revision that it published.
    pub revision: Option<Revision>,
    #[serde(flatten)]
    pub report: ActionReport,
    /// The sync that was acted on, as it is afterwards.
    pub sync: Option<ConnectorSync>,
    #[serde(flatten)]
    pub impact: Impact,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ActionReport {
    pub entities_removed: u64,
    pub edges_removed: u64,
    /// What a rollback did to the connector's claims.
    pub claims: Option<RollbackCounts>,
    /// What a rollback did to the connector's edges.
    pub edges: Option<RollbackCounts>,
}

impl Service {
    pub async fn decide_on_sync(
        &self,
        caller: &Caller,
        sync_id: &SyncId,
        kind: DecisionKind,
        request: ActionRequest,
    ) -> Result<ActionResult> {
        if self.sync(&caller.tenant, sync_id).await?.revision.is_none() {
            return Err(Error::Conflict(format!("sync `{sync_id}` has not run yet")));
        }
        let action = acting(caller, request.reason)?;
        self.act(caller, Task::Review { sync_id: sync_id.clone(), kind, action }, request.dry_run).await
    }

    /// Removes a stale entity now, without waiting for its grace to pass.
    pub async fn confirm_removal(&self, caller: &Caller, entity: &str, request: ActionRequest) -> Result<ActionResult> {
        let entity_id = entities::resolve(&self.latest(&caller.tenant).await?, entity).await?.id;
        self.act(caller, Task::ConfirmRemoval { entity_id, action: acting(caller, request.reason)? }, request.dry_run)
            .await
    }

    /// `None` unless the scan waits for review and is still its connector's newest.
    pub(crate) async fn impact_of_approval(&self, latest: &Snapshot, sync: &ConnectorSync) -> Result<Option<Impact>> {
        if !(sync.is_waiting_for_review() && sync.is_untrusted()) {
            return Ok(None);
        }
        // Nothing on paper is recorded, so who acts makes no difference.
        let action = Action { by: sync.submitter.clone(), reason: None, trace: Trace::default() };
        let task = Task::Review { sync_id: sync.sync_id.clone(), kind: DecisionKind::Approve, action };
        let (service, latest) = (self.clone(), latest.clone());
        match on_own_thread(async move || service.act_on_paper(&latest, &task).await).await {
            Err(Error::Conflict(_)) => Ok(None),
            result => Ok(Some(result?.impact)),
        }
    }

    async fn act(&self, caller: &Caller, task: Task, dry_run: bool) -> Result<ActionResult> {
        if dry_run {
            let (service, snapshot) = (self.clone(), self.latest(&caller.tenant).await?);
            return on_own_thread(async move || service.act_on_paper(&snapshot, &task).await).await;
        }
        let entry = self.perform(caller, task).await?;
        let latest = self.latest(&caller.tenant).await?;
        Ok(ActionResult {
            dry_run,
            revision: Some(entry.revision),
            sync: syncs::find_many(&latest, entry.task.sync_id()).await?.pop(),
            impact: Impact::of_revisions(&latest, &[entry.revision], None).await?,
            report: if let Outcome::Acted(report) = entry.outcome { report } else { ActionReport::default() },
        })
    }

    async fn act_on_paper(&self, snapshot: &Snapshot, task: &Task) -> Result<ActionResult> {
        let stamp = Stamp::on_paper(snapshot, self.now());
        let ruling = match task {
            Task::Review { sync_id, kind, action } => rule_on_sync(snapshot, &stamp, sync_id, *kind, action).await?,
            Task::ConfirmRemoval { entity_id, .. } => rulings::confirm(snapshot, &stamp, *entity_id).await?,
            other => return Err(Error::BadRequest(format!("a {} job has no dry run", other.kind()))),
        };
        let Settled { update, report, sync, .. } = ruling.settle(snapshot, &stamp).await?;
        let impact = Impact::on_paper(snapshot, &stamp, &update, self.config.stitcher_enabled, false).await?;
        Ok(ActionResult { dry_run: true, revision: None, report, sync, impact })
    }
}

pub(crate) async fn decide_on_sync(
    snapshot: &Snapshot,
    stamp: &Stamp,
    sync_id: &SyncId,
    kind: DecisionKind,
    action: &Action,
) -> Result<Changes> {
    Ok(rule_on_sync(snapshot, stamp, sync_id, kind, action).await?.settle(snapshot, stamp).await?.into_changes())
}

pub(crate) async fn confirm(snapshot: &Snapshot, stamp: &Stamp, entity_id: EntityId) -> Result<Changes> {
    Ok(rulings::confirm(snapshot, stamp, entity_id).await?.settle(snapshot, stamp).await?.into_changes())
}

async fn rule_on_sync(
    snapshot: &Snapshot,
    stamp: &Stamp,
    sync_id: &SyncId,
    kind: DecisionKind,
    action: &Action,
) -> Result<Ruling> {
    let sync = syncs::find(snapshot, sync_id).await?;
    let no_connector = || Error::Internal(format!("sync `{sync_id}` has no connector"));
    let connector: Connector = snapshot.get(&sync.connector_id).await?.ok_or_else(no_connector)?;
    let mut ruling = match kind {
        DecisionKind::Approve => rulings::approve(snapshot, stamp, sync, connector).await?,
        DecisionKind::Reject => rulings::reject(snapshot, sync, connector).await?,
        DecisionKind::Rescan => rulings::rescan(snapshot, stamp, sync, connector, action).await?,
        DecisionKind::Rollback => rollback::roll_back(snapshot, stamp, sync, connector).await?,
    };
    if let Some(sync) = &mut ruling.sync {
        sync.record(kind, action, stamp);
    }
    Ok(ruling)
}

pub(crate) fn acting(caller: &Caller, reason: Option<String>) -> Result<Action> {
    match reason {
        Some(reason) if reason.len() > MAX_REASON_BYTES => {
            Err(Error::BadRequest(format!("a reason is at most {MAX_REASON_BYTES} bytes")))
        }
        reason => Ok(caller.acting(reason)),
    }
}

/// What an action comes to, before its entities are folded.
#[derive(Default)]
struct Ruling {
    permitted: Permitted,
    /// `None` when the action leaves every sync as it is.
    sync: Option<ConnectorSync>,
    /// Whether what it changes counts as the sync's own work.
    completes_sync: bool,
    report: ActionReport,
    changes: Changes,
}

struct Settled {
    update: GraphUpdate,
    report: ActionReport,
    sync: Option<ConnectorSync>,
    changes: Changes,
}

impl Ruling {
    async fn settle(self, snapshot: &Snapshot, stamp: &Stamp) -> Result<Settled> {
        let Self { permitted, mut sync, completes_sync, report, mut changes } = self;
        // A review that ends lets the connector's grace periods run out, and a rollback can bring one back.
        let has_stale_claims = permitted.next_expiry(&safety::load(snapshot).await?).is_some();
        changes.follow_ups.extend((sync.is_some() || has_stale_claims).then_some(FollowUp::Timer(stamp.now)));
        changes.follow_ups.push(FollowUp::Stitch { urgent: true });

        let new_edges = permitted.new_edges();
        let update = GraphUpdate::fold(snapshot, permitted).await?;
        if let Some(sync) = sync.as_mut().filter(|_| completes_sync) {
            sync.metrics.edges_created += new_edges;
            sync.metrics.count(&update);
        }
        let mut counts = SyncMetrics::default();
        counts.count(&update);
        let report =
            ActionReport { entities_removed: counts.entities_removed, edges_removed: counts.edges_removed, ..report };
        Ok(Settled { update, report, sync, changes })
    }
}

impl Settled {
    fn into_changes(self) -> Changes {
        let mut changes = Changes { outcome: Outcome::Acted(self.report), ..self.changes };
        changes.put_all(self.sync);
        self.update.write_to(&mut changes);
        changes
    }
}
