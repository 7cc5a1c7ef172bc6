//! Asking for a stitch run, and reading past ones.

use schemars::JsonSchema;
use selvage_domain::TenantId;
use selvage_storage::{JobId, Order, Select};
use serde::{Deserialize, Serialize};

use super::{StitchMode, StitchRun, StitchStatus, StitchTask, StitchTrigger};
use crate::page::{Cursor, Limit, List};
use crate::task::Task;
use crate::{Caller, Error, Result, Service, review};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct StitchRequest {
    /// Also spelt `scope`, with `full` for `full_rescan`.
    #[serde(alias = "scope")]
    pub mode: StitchMode,
    /// Overrides the stitch breaker and the path breaker, and removes the paths that were held.
    pub force: bool,
    pub reason: Option<String>,
    /// When given, it must be the tenant of the credential.
    pub tenant_id: Option<TenantId>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct StitchRunQuery {
    pub status: Option<StitchStatus>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

impl Service {
    /// Runs the stitcher now, and returns once the run is published.
    pub async fn stitch(&self, caller: &Caller, request: StitchRequest) -> Result<StitchRun> {
        let StitchRequest { mode, force, reason, tenant_id } = request;
        if let Some(other) = tenant_id.filter(|tenant| *tenant != caller.tenant) {
            return Err(Error::NotFound(format!("there is no tenant `{other}`")));
        }
        let task =
            StitchTask { mode, trigger: StitchTrigger::Manual, force, action: Some(review::acting(caller, reason)?) };
        let entry = self.perform(caller, Task::Stitch(task)).await?;
        self.stitch_run(&caller.tenant, entry.run_id).await
    }

    /// Newest first.
    pub async fn stitch_runs(&self, tenant: &TenantId, query: StitchRunQuery) -> Result<List<StitchRun>> {
        let snapshot = self.snapshot(tenant, None, query.cursor.as_ref()).await?;
        let keep = |run: &StitchRun| query.status.is_none_or(|status| run.status == status);
        snapshot.list(&Select::All, Order::Descending, (query.limit, query.cursor.as_ref()), keep).await
    }

    pub async fn stitch_run(&self, tenant: &TenantId, id: JobId) -> Result<StitchRun> {
        let run = self.latest(tenant).await?.by_index("id", [id]).await?.pop();
        run.ok_or_else(|| Error::NotFound(format!("there is no stitch run {id}")))
    }
}
