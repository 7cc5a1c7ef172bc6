//! A store that goes wrong at one chosen call of each step.

use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use futures::future::BoxFuture;
use selvage_domain::{Digest, Revision, TenantId, Time};
use selvage_storage::{
    ClaimRequest, Effect, Job, JobId, Lease, Page, Queue, Record, Select, Store, StoreError, Table, Version,
    VersionPage, Write,
};

use super::history::{self, LEASE, QUEUES};
use crate::harness::World;

type Answer<T> = Result<T, StoreError>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Fault {
    /// The call has no effect, and reports an outage.
    Fail,
    /// The call takes effect, and reports an outage.
    LoseReply,
    /// The call is made twice, and gets the second answer.
    Repeat,
    /// Neither this call nor any later one is made, and the process is replaced.
    Kill,
    /// Before the call the lease runs out, and another worker finishes the job.
    Pause,
    /// Before the call the lease runs out, and another worker takes the job and then dies.
    Supplant,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Reads,
    Writes,
}

impl Fault {
    /// To lose a read's reply is to fail it, and the others make no difference until the next write.
    pub(super) fn strikes_reads(self) -> bool {
        matches!(self, Self::Fail | Self::Pause)
    }

    fn applies(self, access: Access, is_leased: bool) -> bool {
        (access == Access::Writes || self.strikes_reads())
            && (is_leased || !matches!(self, Self::Pause | Self::Supplant))
    }
}

pub(super) struct Faulty {
    /// The same tenant on the real store, for readers and other workers.
    world: World,
    plan: Option<(Fault, usize)>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// How many calls that the fault applies to are still to go through.
    countdown: Option<usize>,
    leased: Option<Queue>,
    is_dead: bool,
    strikes: usize,
    sightings: Vec<(u64, Vec<String>)>,
    /// What every read of a stored scan, and no other call, fails with.
    scan_failure: Option<StoreError>,
}

impl Faulty {
    pub(super) fn new(world: World, plan: Option<(Fault, usize)>) -> Self {
        Self { world, plan, state: Mutex::default() }
    }

    /// A new process on this store.
    pub(super) fn process(self: &Arc<Self>) -> World {
        let mut world = self.world.clone();
        world.store = self.clone();
        history::process(&world)
    }

    pub(super) fn arm(&self) {
        let mut state = self.state();
        (state.countdown, state.leased) = (self.plan.map(|(_, call)| call), None);
    }

    /// True if the fault struck since `arm`.
    pub(super) fn disarm(&self) -> bool {
        let mut state = self.state();
        state.is_dead = false;
        state.countdown.take().is_none() && self.plan.is_some()
    }

    pub(super) fn fail_scans_with(&self, failure: Option<StoreError>) {
        self.state().scan_failure = failure;
    }

    pub(super) fn report(&self) -> (Vec<(u64, Vec<String>)>, usize) {
        let state = self.state();
        (state.sightings.clone(), state.strikes)
    }

    async fn call<'a, T>(&self, access: Access, make: impl Fn() -> BoxFuture<'a, Answer<T>>) -> Answer<T> {
        let outage = || Err(StoreError::Unavailable("simulated".to_owned()));
        if self.state().is_dead {
            return outage();
        }
        let Some(fault) = self.due_fault(access) else { return make().await };
        match fault {
            Fault::Fail => {}
            Fault::Kill => self.state().is_dead = true,
            Fault::LoseReply | Fault::Repeat => drop(make().await),
            Fault::Pause | Fault::Supplant => self.take_over(fault).await,
        }
        if access == Access::Writes {
            self.look().await;
        }
        if matches!(fault, Fault::Fail | Fault::Kill | Fault::LoseReply) { outage() } else { make().await }
    }

    fn due_fault(&self, access: Access) -> Option<Fault> {
        let mut state = self.state();
        let (fault, _) = self.plan.filter(|(fault, _)| fault.applies(access, state.leased.is_some()))?;
        state.countdown = state.countdown?.checked_sub(1);
        state.strikes += usize::from(state.countdown.is_none());
        state.countdown.is_none().then_some(fault)
    }

    async fn take_over(&self, fault: Fault) {
        let World { store, tenant, clock, .. } = &self.world;
        clock.advance(2 * LEASE);
        if fault == Fault::Pause {
            let queue = self.state().leased.unwrap();
            assert!(self.world.service.run_one_job(tenant, &[queue]).await.unwrap());
        } else {
            let request =
                ClaimRequest { queues: QUEUES.into(), tenant: Some(tenant.clone()), now: clock.now(), lease: LEASE };
            assert!(store.claim(&request).await.unwrap().is_some());
        }
    }

    async fn look(&self) {
        let head = self.real().head(&self.world.tenant).await.unwrap();
        let graph = history::graph(&self.world).await;
        self.state().sightings.push((head.0, graph));
    }

    /// A call that ends the lease.
    async fn end<'a>(&self, make: impl Fn() -> BoxFuture<'a, Answer<()>>) -> Answer<()> {
        let answer = self.call(Access::Writes, make).await;
        self.state().leased = None;
        if self.plan.is_none() && answer.is_ok() {
            self.look().await;
        }
        answer
    }

    fn real(&self) -> &dyn Store {
        &*self.world.store
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

#[async_trait]
impl Store for Faulty {
    fn describe(&self) -> String {
        self.real().describe()
    }

    async fn ping(&self) -> Answer<()> {
        self.call(Access::Reads, || self.real().ping()).await
    }

    async fn tenants(&self) -> Answer<Vec<TenantId>> {
        self.call(Access::Reads, || self.real().tenants()).await
    }

    async fn head(&self, tenant: &TenantId) -> Answer<Revision> {
        self.call(Access::Reads, || self.real().head(tenant)).await
    }

    async fn rows(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        at: Revision,
        select: &Select,
        page: &Page,
    ) -> Answer<Vec<Version>> {
        self.call(Access::Reads, || self.real().rows(tenant, table, at, select, page)).await
    }

    async fn history(&self, tenant: &TenantId, table: &'static Table, at: Revision, key: &str) -> Answer<Vec<Version>> {
        self.call(Access::Reads, || self.real().history(tenant, table, at, key)).await
    }

    async fn versions(&self, tenant: &TenantId, table: &'static Table, page: &VersionPage) -> Answer<Vec<Version>> {
        self.call(Access::Reads, || self.real().versions(tenant, table, page)).await
    }

    async fn records(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        select: &Select,
        page: &Page,
    ) -> Answer<Vec<Record>> {
        self.call(Access::Reads, || self.real().records(tenant, table, select, page)).await
    }

    async fn commit(&self, tenant: &TenantId, effects: &[Effect]) -> Answer<()> {
        self.call(Access::Writes, || self.real().commit(tenant, effects)).await
    }

    async fn missing_blobs(&self, tenant: &TenantId, digests: &[Digest]) -> Answer<Vec<Digest>> {
        self.call(Access::Reads, || self.real().missing_blobs(tenant, digests)).await
    }

    async fn put_blobs(&self, tenant: &TenantId, blobs: Vec<(Digest, Vec<u8>)>) -> Answer<()> {
        self.call(Access::Writes, || self.real().put_blobs(tenant, blobs.clone())).await
    }

    async fn blobs(&self, tenant: &TenantId, digests: &[Digest]) -> Answer<Vec<Option<Vec<u8>>>> {
        self.state().scan_failure.clone().map_or(Ok(()), Err)?;
        self.call(Access::Reads, || self.real().blobs(tenant, digests)).await
    }

    async fn claim(&self, request: &ClaimRequest) -> Answer<Option<Lease>> {
        let lease = self.call(Access::Writes, || self.real().claim(request)).await?;
        self.state().leased = lease.as_ref().map(|lease| lease.job.queue);
        Ok(lease)
    }

    async fn heartbeat(&self, lease: &Lease, until: Time) -> Answer<()> {
        self.call(Access::Writes, || self.real().heartbeat(lease, until)).await
    }

    async fn write(&self, lease: &Lease, batch: Vec<Write>) -> Answer<()> {
        self.call(Access::Writes, || self.real().write(lease, batch.clone())).await
    }

    async fn delete_versions(&self, lease: &Lease, table: &'static Table, of: Vec<(String, Revision)>) -> Answer<()> {
        self.call(Access::Writes, || self.real().delete_versions(lease, table, of.clone())).await
    }

    async fn delete_blobs(&self, lease: &Lease, digests: Vec<Digest>) -> Answer<()> {
        self.call(Access::Writes, || self.real().delete_blobs(lease, digests.clone())).await
    }

    async fn publish(&self, lease: &Lease, effects: &[Effect]) -> Answer<()> {
        self.end(|| self.real().publish(lease, effects)).await
    }

    async fn fail(&self, lease: &Lease, error: &str, retry_at: Option<Time>, effects: &[Effect]) -> Answer<()> {
        self.end(|| self.real().fail(lease, error, retry_at, effects)).await
    }

    async fn release(&self, lease: &Lease) -> Answer<()> {
        // A worker that lives tries this until it works.
        if self.state().is_dead { Ok(()) } else { self.end(|| self.real().release(lease)).await }
    }

    async fn jobs(&self, tenant: Option<&TenantId>) -> Answer<Vec<Job>> {
        self.call(Access::Reads, || self.real().jobs(tenant)).await
    }

    async fn revive(&self, tenant: &TenantId, job: &JobId, now: Time) -> Answer<bool> {
        self.call(Access::Writes, || self.real().revive(tenant, job, now)).await
    }
}
