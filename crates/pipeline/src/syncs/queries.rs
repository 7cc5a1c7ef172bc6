//! Reading syncs. One that has run is a stored row; one that has not is read from its job.

use std::cmp::Reverse;
use std::collections::HashSet;

use schemars::JsonSchema;
use selvage_domain::{ConnectorId, SyncId, TenantId};
use selvage_storage::{Job, JobState, Order, Select};
use serde::{Deserialize, Serialize};

use super::{ConnectorSync, SyncStatus};
use crate::page::{Cursor, Limit, List};
use crate::snapshot::Snapshot;
use crate::tables::Stored;
use crate::task::Task;
use crate::{Error, Result, Service};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SyncQuery {
    pub connector_id: Option<ConnectorId>,
    pub status: Option<SyncStatus>,
    /// Whether it waits for an operator's decision.
    pub waiting_for_review: Option<bool>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

impl Service {
    /// Newest first.
    pub async fn syncs(&self, tenant: &TenantId, query: SyncQuery) -> Result<List<ConnectorSync>> {
        let keep = |sync: &ConnectorSync| {
            query.connector_id.as_ref().is_none_or(|id| sync.connector_id == *id)
                && query.status.is_none_or(|status| sync.status == status)
                && query.waiting_for_review.is_none_or(|wanted| sync.is_waiting_for_review() == wanted)
        };
        // The queue is read first, so a job that finishes meanwhile is found twice rather than not at all.
        let mut items = self.queued_syncs(tenant).await?;
        let snapshot = self.snapshot(tenant, None, query.cursor.as_ref()).await?;
        let finished = find_many(&snapshot, items.iter().map(|sync| &sync.sync_id)).await?;
        let finished: HashSet<_> = finished.into_iter().map(|sync| sync.sync_id).collect();
        let is_ahead = |sync: &ConnectorSync| query.cursor.as_ref().is_none_or(|cursor| sync.key() < cursor.position);
        items.retain(|sync| keep(sync) && is_ahead(sync) && !finished.contains(&sync.sync_id));
        items.sort_by_key(|sync| Reverse(sync.key()));

        let select = match (&query.connector_id, query.waiting_for_review) {
            (_, Some(true)) => Select::Index("waiting", vec![true.to_string()]),
            (Some(id), _) => Select::Index("connector", vec![id.to_string()]),
            _ => Select::All,
        };
        let stored = snapshot.list(&select, Order::Descending, (query.limit, query.cursor.as_ref()), keep).await?;
        items.extend(stored.items);
        let page = List::cut(items, query.limit.unwrap_or_default().get(), snapshot.revision, ConnectorSync::key);
        Ok(List { next_cursor: page.next_cursor.or(stored.next_cursor), items: page.items })
    }

    pub async fn sync(&self, tenant: &TenantId, sync_id: &SyncId) -> Result<ConnectorSync> {
        if let Some(sync) = find_many(&self.latest(tenant).await?, [sync_id]).await?.pop() {
            return Ok(sync);
        }
        match self.queued_syncs(tenant).await?.into_iter().find(|sync| sync.sync_id == *sync_id) {
            Some(sync) => Ok(sync),
            // Its job may have finished between the two reads.
            None => find(&self.latest(tenant).await?, sync_id).await,
        }
    }

    /// Waits until the sync has run and, if it changed anything, a stitch run has seen it.
    pub(super) async fn stitched_sync(&self, tenant: &TenantId, sync_id: &SyncId) -> Result<ConnectorSync> {
        let run_id = self.sync(tenant, sync_id).await?.run_id;
        match self.await_run(tenant, run_id).await {
            Ok(entry) => self.await_stitch(tenant, &entry).await?,
            Err(Error::JobFailed { .. }) => {}
            Err(other) => return Err(other),
        }
        self.sync(tenant, sync_id).await
    }

    async fn queued_syncs(&self, tenant: &TenantId) -> Result<Vec<ConnectorSync>> {
        Ok(queued(&self.store.jobs(Some(tenant)).await?))
    }
}

/// The syncs that these jobs are to apply.
pub(crate) fn queued(jobs: &[Job]) -> Vec<ConnectorSync> {
    let mut syncs = Vec::new();
    for job in jobs {
        let Ok(Task::Sync(submission)) = Task::of(job) else { continue };
        let (status, error) = match job.state {
            JobState::Waiting => (SyncStatus::Pending, None),
            JobState::Running => (SyncStatus::Running, None),
            JobState::Dead => (SyncStatus::Failed, job.last_error.clone()),
        };
        syncs.push(ConnectorSync { status, error, ..submission.pending(job.id) });
    }
    syncs
}

pub(crate) async fn find(snapshot: &Snapshot, sync_id: &SyncId) -> Result<ConnectorSync> {
    find_many(snapshot, [sync_id]).await?.pop().ok_or_else(|| Error::NotFound(format!("there is no sync `{sync_id}`")))
}

pub(crate) async fn find_many(
    snapshot: &Snapshot,
    sync_ids: impl IntoIterator<Item = &SyncId>,
) -> Result<Vec<ConnectorSync>> {
    snapshot.by_index("sync_id", sync_ids).await
}

/// The syncs that wait for an operator, oldest first.
pub(crate) async fn waiting(snapshot: &Snapshot) -> Result<Vec<ConnectorSync>> {
    snapshot.by_index("waiting", [true]).await
}
