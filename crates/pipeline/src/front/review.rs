//! What an operator can do about a sync or an entity. Each action is a job, recorded with who and why.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use selvage_credentials::caller;
use selvage_credentials::caller::{Caller, acting};
use selvage_domain::{EntityId, SyncId, TenantId};
use selvage_jobs::purge::plan::plan;
use selvage_queries::impact::{ActionResult, Impact, SyncImpact};
use selvage_queries::names;
use selvage_queries::syncs::sync;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::syncs;
use selvage_rows::syncs::DecisionKind;
use selvage_rows::task::{ActionReport, Outcome, PurgeReport, Task};
use selvage_simulation::preview;
use serde::{Deserialize, Serialize};

use crate::service::Service;

const MAX_IDS: usize = 1000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ActionRequest {
    pub reason: Option<String>,
    /// Show what would happen, and change nothing.
    pub dry_run: bool,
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
        let entity_id = names::resolve_exactly(&self.latest(&caller.tenant).await?, entity).await?.id;
        self.act(caller, Task::ConfirmRemoval { entity_id, action: acting(caller, request.reason)? }, request.dry_run)
            .await
    }

    #[boxed]
    async fn act(&self, caller: &Caller, task: Task, dry_run: bool) -> Result<ActionResult> {
        if dry_run {
            let place = self.simulations.join(&caller.tenant)?;
            return self.simulate(place, None, async move |premise| preview::action(&premise, &task).await).await;
        }
        let entry = self.perform(caller, task).await?;
        let latest = self.latest(&caller.tenant).await?;
        let sync = syncs::find_many(&latest, entry.task.sync_id()).await?.pop();
        let impact = Impact::of_revisions(&latest, &[entry.revision], None).await?;
        let report = if let Outcome::Acted(report) = entry.outcome { report } else { ActionReport::default() };
        Ok(ActionResult::new(Some(entry.revision), report, sync, impact))
    }

    /// Deletes removed entities with their claims, removed edges, links, paths and history. Stored scans stay.
    pub async fn purge(&self, caller: &Caller, request: PurgeRequest) -> Result<PurgeReport> {
        let entity_ids: Vec<_> = BTreeSet::from_iter(request.entity_ids).into_iter().collect();
        if !(1..=MAX_IDS).contains(&entity_ids.len()) {
            return Err(Error::BadRequest(format!("entity_ids: give from 1 to {MAX_IDS} ids")));
        }
        let action = caller::acting(caller, request.reason)?;
        let snapshot = self.latest(&caller.tenant).await?;
        let (_, preview) = plan(&snapshot, &entity_ids).await?;
        if request.dry_run {
            return Ok(preview);
        }
        match self.perform(caller, Task::Purge { entity_ids, action }).await?.outcome {
            Outcome::Purged(report) => Ok(report),
            other => Err(Error::Internal(format!("the purge ended as {other:?}"))),
        }
    }

    pub async fn sync_impact(&self, tenant: &TenantId, sync_id: &SyncId) -> Result<SyncImpact> {
        let (queue, latest) = self.queue_and_latest(tenant).await?;
        let sync = sync(&latest, &queue, sync_id).await?;
        let impact = match sync.superseded {
            true => Impact::default(),
            false => Impact::of_revisions(&latest, &sync.applied_revisions(), Some(sync_id)).await?,
        };
        let mut answer = SyncImpact::new(&latest, sync.clone(), impact, false).await?;
        if sync.is_waiting_for_review() && sync.is_untrusted() {
            let place = self.simulations.join(tenant)?;
            answer.if_approved =
                self.simulate(place, None, async move |premise| preview::approval(&premise, &sync).await).await?;
        }
        Ok(answer)
    }

    /// Sending a scan again changes nothing.
    pub(crate) async fn impact_of_repeat(&self, tenant: &TenantId, sync_id: &SyncId) -> Result<SyncImpact> {
        let (queue, latest) = self.queue_and_latest(tenant).await?;
        SyncImpact::new(&latest, sync(&latest, &queue, sync_id).await?, Impact::default(), true).await
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PurgeRequest {
    /// From 1 to 1000 whole ids, each of a removed entity.
    #[serde(alias = "ids")]
    pub entity_ids: Vec<EntityId>,
    pub reason: Option<String>,
    /// Show what would be deleted, and delete nothing.
    #[serde(default)]
    pub dry_run: bool,
}
