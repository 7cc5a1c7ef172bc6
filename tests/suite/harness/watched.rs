//! A real store that counts the rows which are read from it, and can make readers of the graph wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use async_trait::async_trait;
use selvage_domain::{Digest, Revision, TenantId, Time};
use selvage_storage::{
    ClaimRequest, Effect, Job, JobId, Lease, Page, Record, Select, Store, StoreError, Table, Version, VersionPage,
    Write,
};
use tokio::sync::{RwLock, watch};

use super::World;

type Answer<T> = Result<T, StoreError>;

pub(crate) struct Watched {
    real: Arc<dyn Store>,
    rows_read: AtomicUsize,
    /// While a test holds it to write, whoever reads all entities waits, as a simulation does at its start.
    pub(crate) gate: RwLock<()>,
    /// The same for whoever queues a job.
    pub(crate) queue_gate: RwLock<()>,
    at_gate: watch::Sender<usize>,
}

/// Counts one reader as waiting until it goes on or is dropped.
struct Waiting<'a>(&'a watch::Sender<usize>);

impl Watched {
    pub(crate) fn of(world: &World) -> (World, Arc<Self>) {
        let (rows_read, gate, queue_gate, at_gate) = Default::default();
        let watched = Arc::new(Self { real: world.store.clone(), rows_read, gate, queue_gate, at_gate });
        (world.on_store(watched.clone()), watched)
    }

    /// Since the last call.
    pub(crate) fn rows_read(&self) -> usize {
        self.rows_read.swap(0, Ordering::SeqCst)
    }

    pub(crate) fn waiting(&self) -> usize {
        *self.at_gate.borrow()
    }

    pub(crate) async fn until_waiting(&self, readers: usize) {
        self.at_gate.subscribe().wait_for(|&count| count == readers).await.unwrap();
    }

    fn counted(&self, rows: Vec<Version>) -> Vec<Version> {
        self.rows_read.fetch_add(rows.len(), Ordering::SeqCst);
        rows
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

#[async_trait]
impl Store for Watched {
    async fn rows(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        at: Revision,
        select: &Select,
        page: &Page,
    ) -> Answer<Vec<Version>> {
        if table.name == "entities" && *select == Select::All {
            self.at_gate.send_modify(|count| *count += 1);
            let _waiting = Waiting(&self.at_gate);
            drop(self.gate.read().await);
        }
        Ok(self.counted(self.real.rows(tenant, table, at, select, page).await?))
    }

    async fn history(&self, tenant: &TenantId, table: &'static Table, at: Revision, key: &str) -> Answer<Vec<Version>> {
        Ok(self.counted(self.real.history(tenant, table, at, key).await?))
    }

    async fn versions(&self, tenant: &TenantId, table: &'static Table, page: &VersionPage) -> Answer<Vec<Version>> {
        Ok(self.counted(self.real.versions(tenant, table, page).await?))
    }

    fn describe(&self) -> String {
        self.real.describe()
    }

    fn is_shared(&self) -> bool {
        self.real.is_shared()
    }

    async fn ping(&self) -> Answer<()> {
        self.real.ping().await
    }

    async fn tenants(&self) -> Answer<Vec<TenantId>> {
        self.real.tenants().await
    }

    async fn head(&self, tenant: &TenantId) -> Answer<Revision> {
        self.real.head(tenant).await
    }

    async fn records(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        select: &Select,
        page: &Page,
    ) -> Answer<Vec<Record>> {
        self.real.records(tenant, table, select, page).await
    }

    async fn commit(&self, tenant: &TenantId, effects: &[Effect]) -> Answer<()> {
        if effects.iter().any(|effect| matches!(effect, Effect::Enqueue(_))) && self.queue_gate.try_read().is_err() {
            self.at_gate.send_modify(|count| *count += 1);
            let _waiting = Waiting(&self.at_gate);
            drop(self.queue_gate.read().await);
        }
        self.real.commit(tenant, effects).await
    }

    async fn missing_blobs(&self, tenant: &TenantId, digests: &[Digest]) -> Answer<Vec<Digest>> {
        self.real.missing_blobs(tenant, digests).await
    }

    async fn put_blobs(&self, tenant: &TenantId, blobs: Vec<(Digest, Vec<u8>)>) -> Answer<()> {
        self.real.put_blobs(tenant, blobs).await
    }

    async fn blobs(&self, tenant: &TenantId, digests: &[Digest]) -> Answer<Vec<Option<Vec<u8>>>> {
        self.real.blobs(tenant, digests).await
    }

    async fn claim(&self, request: &ClaimRequest) -> Answer<Option<Lease>> {
        self.real.claim(request).await
    }

    async fn heartbeat(&self, lease: &Lease, until: Time) -> Answer<()> {
        self.real.heartbeat(lease, until).await
    }

    async fn write(&self, lease: &Lease, batch: Vec<Write>) -> Answer<()> {
        self.real.write(lease, batch).await
    }

    async fn publish(&self, lease: &Lease, effects: &[Effect]) -> Answer<()> {
        self.real.publish(lease, effects).await
    }

    async fn fail(&self, lease: &Lease, error: &str, retry_at: Option<Time>, effects: &[Effect]) -> Answer<()> {
        self.real.fail(lease, error, retry_at, effects).await
    }

    async fn delete_versions(&self, lease: &Lease, table: &'static Table, of: Vec<(String, Revision)>) -> Answer<()> {
        self.real.delete_versions(lease, table, of).await
    }

    async fn delete_blobs(&self, lease: &Lease, digests: Vec<Digest>) -> Answer<()> {
        self.real.delete_blobs(lease, digests).await
    }

    async fn release(&self, lease: &Lease) -> Answer<()> {
        self.real.release(lease).await
    }

    async fn jobs(&self, tenant: Option<&TenantId>) -> Answer<Vec<Job>> {
        self.real.jobs(tenant).await
    }

    async fn revive(&self, tenant: &TenantId, job: &JobId, now: Time) -> Answer<bool> {
        self.real.revive(tenant, job, now).await
    }
}
