//! Two tables, and short ways to drive a store as one tenant.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use selvage_domain::{Hasher, Revision, TenantId, Time};

use crate::{
    ClaimRequest, Effect, Job, JobId, Lease, NewJob, Page, Queue, Record, Row, Select, Store, Table, TableKind, Write,
};

/// `group` is also a keyword of SQL.
pub static THINGS: Table = Table { name: "things", kind: TableKind::Revisioned, indexes: &["group", "spare"] };
pub static RECEIPTS: Table = Table { name: "receipts", kind: TableKind::Records, indexes: &["group", "spare"] };
pub static TABLES: [&Table; 2] = [&THINGS, &RECEIPTS];

pub(super) const BOTH: &[Queue] = &[Queue::Sync, Queue::Stitch];
pub(super) const SYNC: &[Queue] = &[Queue::Sync];
pub(super) const STITCH: &[Queue] = &[Queue::Stitch];
/// In seconds.
pub(super) const LEASE: u32 = 30;

pub struct Fixture<'a> {
    pub store: &'a dyn Store,
    pub tenant: TenantId,
}

impl<'a> Fixture<'a> {
    pub fn new(store: &'a dyn Store) -> Self {
        Self { store, tenant: "acme".parse().unwrap() }
    }

    pub(super) fn for_tenant(&self, tenant: &str) -> Self {
        Self { store: self.store, tenant: tenant.parse().unwrap() }
    }

    pub async fn enqueue(&self, jobs: impl IntoIterator<Item = NewJob>) {
        let effects: Vec<_> = jobs.into_iter().map(Effect::Enqueue).collect();
        self.store.commit(&self.tenant, &effects).await.unwrap();
    }

    /// Claims for any tenant.
    pub async fn claim(&self, queues: &[Queue], second: u32) -> Option<Lease> {
        self.store.claim(&request(queues, second)).await.unwrap()
    }

    /// Claims and publishes a job, and gives its name.
    pub(super) async fn run(&self, queues: &[Queue], second: u32) -> Option<String> {
        let lease = self.claim(queues, second).await?;
        self.store.publish(&lease, &[]).await.unwrap();
        Some(lease.job.body)
    }

    /// Takes the tenant's lease for a new job.
    pub async fn begin(&self) -> Lease {
        static JOBS: AtomicU32 = AtomicU32::new(0);
        self.enqueue([job(&JOBS.fetch_add(1, Ordering::Relaxed).to_string())]).await;
        let request = ClaimRequest { tenant: Some(self.tenant.clone()), ..request(BOTH, 0) };
        self.store.claim(&request).await.unwrap().unwrap()
    }

    /// Publishes the writes as the next revision.
    pub async fn revise(&self, writes: impl IntoIterator<Item = Write>) {
        let lease = self.begin().await;
        for batch in writes.into_iter().collect::<Vec<_>>().chunks(1000) {
            self.store.write(&lease, batch.to_vec()).await.unwrap();
        }
        self.store.publish(&lease, &[]).await.unwrap();
    }

    /// Each thing as `key=body`.
    pub async fn things(&self, revision: u64) -> Vec<String> {
        let page = Page::first(usize::MAX);
        let rows = self.store.rows(&self.tenant, &THINGS, Revision(revision), &Select::All, &page).await.unwrap();
        rows.iter().map(|row| format!("{}={}", row.key, row.body)).collect()
    }

    /// The revisions that open and close each version of a thing.
    pub(super) async fn history(&self, revision: u64, key: &str) -> Vec<(u64, Option<u64>)> {
        let versions = self.store.history(&self.tenant, &THINGS, Revision(revision), key).await.unwrap();
        versions.iter().map(|version| (version.valid_from.0, version.valid_to.map(|closed| closed.0))).collect()
    }

    pub(super) async fn receipts(&self, select: Select) -> Vec<Record> {
        self.store.records(&self.tenant, &RECEIPTS, &select, &Page::first(100)).await.unwrap()
    }

    pub(super) async fn jobs(&self) -> Vec<Job> {
        self.store.jobs(Some(&self.tenant)).await.unwrap()
    }

    pub async fn head(&self) -> u64 {
        self.store.head(&self.tenant).await.unwrap().0
    }
}

pub(super) fn request(queues: &[Queue], second: u32) -> ClaimRequest {
    ClaimRequest { queues: queues.to_vec(), tenant: None, now: at(second), lease: Duration::from_secs(LEASE.into()) }
}

/// Decades from any database's own clock.
pub fn at(second: u32) -> Time {
    Time::from_millis(i64::from(second) * 1000)
}

pub fn id(name: &str) -> JobId {
    JobId::from_hash(Hasher::new("job").part(name))
}

/// A sync that is due from the start, with its name as its body.
pub fn job(name: &str) -> NewJob {
    let (id, body, start) = (id(name), name.to_owned(), at(0));
    NewJob { id, queue: Queue::Sync, body, lane: None, merge_key: None, enqueued_at: start, due: start, latest: start }
}

pub(super) fn stitch(name: &str) -> NewJob {
    NewJob { queue: Queue::Stitch, ..job(name) }
}

pub(super) fn in_lane(lane: &str, name: &str) -> NewJob {
    NewJob { lane: Some(lane.to_owned()), ..job(name) }
}

pub(super) fn mergeable(name: &str, due: u32, latest: u32) -> NewJob {
    NewJob { merge_key: Some("stitch".to_owned()), due: at(due), latest: at(latest), ..stitch(name) }
}

pub fn row(key: &str, group: Option<&str>, body: &str) -> Row {
    Row { key: key.to_owned(), index_values: vec![group.map(str::to_owned), None], body: body.to_owned() }
}

pub fn put(key: &str, body: &str) -> Write {
    Write::Put(&THINGS, row(key, None, body))
}

pub(super) fn close(key: &str) -> Write {
    Write::Close(&THINGS, key.to_owned())
}
