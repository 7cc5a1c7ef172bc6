//! Moves everything from one store to another, through the storage contract alone. Each revision is published again
//! with the rows that it had, so the history and the signed record come across byte for byte.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use selvage_domain::{Hasher, Revision, TenantId, Time};
use selvage_revisions::error::{Error, Result};
use selvage_rows::catalogue;
use selvage_rows::catalogue::TABLES;
use selvage_rows::checkpoint::Checkpoint;
use selvage_rows::credentials::StoredKey;
use selvage_rows::journal::JournalEntry;
use selvage_rows::stored::Stored;
use selvage_rows::task::{FollowUp, Task};
use selvage_storage::{
    Boundary, ClaimRequest, Effect, Expect, JobId, Lease, NewJob, Order, Page, Queue, Select, Store, Table, TableKind,
    Version, VersionPage, Write,
};
use serde::Serialize;

/// A row is at most a few mebibytes, and nearly all are under one kibibyte.
const PAGE_ROWS: usize = 500;
const BATCH_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct CopiedTenant {
    pub tenant_id: TenantId,
    pub revisions: u64,
    pub rows: u64,
    /// Queued jobs and dead letters. Each starts again with no attempt counted.
    pub jobs: u64,
}

/// Copies every tenant and API key. Nothing else may be using either store, and `to` must not have these tenants.
pub async fn copy_store(from: &dyn Store, to: &dyn Store) -> Result<Vec<CopiedTenant>> {
    let tenants = tenants(from).await?;
    if let Some(taken) = to.tenants().await?.into_iter().find(|tenant| tenants.contains(tenant)) {
        return Err(Error::Conflict(format!("the destination already has tenant `{taken}`; copy into an empty store")));
    }
    let mut copied = Vec::new();
    for tenant in &tenants {
        copied.push(Transfer { from, to, tenant }.all().await?);
    }
    // Last, so that no key opens a copy that was cut short.
    Transfer { from, to, tenant: &TenantId::deployment() }.records().await?;
    Ok(copied)
}

/// A tenant that has never had a job can still have keys, and settings made with them.
async fn tenants(store: &dyn Store) -> Result<BTreeSet<TenantId>> {
    let mut tenants = BTreeSet::from_iter(store.tenants().await?);
    for key in store.records(&TenantId::deployment(), StoredKey::TABLE, &Select::All, &Page::first(usize::MAX)).await? {
        tenants.insert(StoredKey::from_body(&key.key, &key.body)?.into_tenant());
    }
    Ok(tenants)
}

struct Transfer<'a> {
    from: &'a dyn Store,
    to: &'a dyn Store,
    tenant: &'a TenantId,
}

impl Transfer<'_> {
    async fn all(&self) -> Result<CopiedTenant> {
        let head = self.from.head(self.tenant).await?;
        let rows = self.revisions(head).await? + self.records().await?;
        let jobs = self.jobs().await?;
        if self.from.head(self.tenant).await? != head {
            let tenant = self.tenant;
            return Err(Error::Conflict(format!(
                "`{tenant}` changed during the copy; stop its services and start again"
            )));
        }
        Ok(CopiedTenant { tenant_id: self.tenant.clone(), revisions: head.0, rows, jobs })
    }

    async fn revisions(&self, head: Revision) -> Result<u64> {
        let checkpoints = self.from.rows(self.tenant, Checkpoint::TABLE, head, &Select::All, &Page::first(1)).await?;
        let checkpoint = checkpoints.first().map(|row| Checkpoint::from_body(&row.key, &row.body)).transpose()?;
        let horizon = checkpoint.map(|it| it.horizon.revision).unwrap_or_default();
        let revisioned = TABLES.iter().filter(|table| table.kind == TableKind::Revisioned);
        let feeds = |&table| [Boundary::Opened, Boundary::Closed].map(|boundary| Feed::new(table, boundary, head));
        let (mut feeds, mut rows) = (Vec::from_iter(revisioned.map(feeds)), 0);
        for revision in (1..=head.0).map(Revision) {
            let mut batch = Batch { to: self.to, lease: self.lease(revision).await?, writes: Vec::new(), bytes: 0 };
            for [opened, closed] in &mut feeds {
                let mut replaced = BTreeSet::new();
                while let Some(Version { key, body, .. }) = opened.next_at(revision, self).await? {
                    // A sweep that was cut short may have deleted the scans of entries that are still there.
                    if opened.table == JournalEntry::TABLE && revision >= horizon {
                        self.payload_of(&JournalEntry::from_body(&key, &body)?.task).await?;
                    }
                    rows += 1;
                    replaced.insert(key.clone());
                    batch.push(Write::Put(opened.table, catalogue::reindex(opened.table, key, body)?)).await?;
                }
                while let Some(Version { key, .. }) = closed.next_at(revision, self).await? {
                    if !replaced.contains(&key) {
                        batch.push(Write::Close(closed.table, key)).await?;
                    }
                }
            }
            batch.send().await?;
            self.to.publish(&batch.lease, &[]).await?;
        }
        Ok(rows)
    }

    /// Only a job can publish a revision. If the copy is cut short, the one left over is a harmless timer.
    async fn lease(&self, revision: Revision) -> Result<Lease> {
        let id = JobId::from_hash(Hasher::new("copy").part(revision.sort_key()));
        self.to.commit(self.tenant, &[Effect::Enqueue(Task::Timer.job(id, Time::EPOCH)?)]).await?;
        let (queues, tenant) = (vec![Queue::Sync], Some(self.tenant.clone()));
        let lease = self.to.claim(&ClaimRequest { queues, tenant, now: Time::EPOCH, lease: Duration::ZERO }).await?;
        let in_use = || Error::Conflict("a worker is using the destination; stop it and start again".to_owned());
        lease.filter(|lease| lease.head.next() == revision).ok_or_else(in_use)
    }

    async fn records(&self) -> Result<u64> {
        let mut count = 0;
        for &table in TABLES.iter().filter(|table| table.kind == TableKind::Records) {
            let mut page = Page::first(PAGE_ROWS);
            loop {
                let records = self.from.records(self.tenant, table, &Select::All, &page).await?;
                let Some(last) = records.last() else { break };
                page.after = Some(last.key.clone());
                for record in records {
                    let row = catalogue::reindex(table, record.key, record.body)?;
                    self.to.commit(self.tenant, &[Effect::Put(table, row, Expect::Anything)]).await?;
                    count += 1;
                }
            }
        }
        Ok(count)
    }

    async fn jobs(&self) -> Result<u64> {
        let jobs = self.from.jobs(Some(self.tenant)).await?;
        for job in &jobs {
            let task = Task::of(job)?;
            self.payload_of(&task).await?;
            let new = match task {
                Task::Timer => FollowUp::Timer(job.due).job(job.id, job.enqueued_at, Duration::ZERO)?,
                task => NewJob { due: job.due, latest: job.due, ..task.job(job.id, job.enqueued_at)? },
            };
            self.to.commit(self.tenant, &[Effect::Enqueue(new)]).await?;
        }
        Ok(jobs.len() as u64)
    }

    async fn payload_of(&self, task: &Task) -> Result<()> {
        match task.payload() {
            Some(payload) => payload.copy(self.from, self.to, self.tenant).await,
            None => Ok(()),
        }
    }
}

/// One table's versions in the order in which they were opened, or closed.
struct Feed {
    table: &'static Table,
    boundary: Boundary,
    /// `None` once the last page has been read.
    next_page: Option<VersionPage>,
    ahead: VecDeque<Version>,
}

impl Feed {
    fn new(table: &'static Table, boundary: Boundary, through: Revision) -> Self {
        let page = VersionPage {
            boundary,
            since: Revision(0),
            through,
            after: None,
            limit: PAGE_ROWS,
            order: Order::Ascending,
        };
        Self { table, boundary, next_page: Some(page), ahead: VecDeque::new() }
    }

    async fn next_at(&mut self, revision: Revision, transfer: &Transfer<'_>) -> Result<Option<Version>> {
        let boundary = self.boundary;
        let moment =
            |version: &Version| if boundary == Boundary::Opened { Some(version.valid_from) } else { version.valid_to };
        if let Some(page) = self.next_page.take_if(|_| self.ahead.is_empty()) {
            self.ahead = transfer.from.versions(transfer.tenant, self.table, &page).await?.into();
            let after = self.ahead.back().and_then(|last| Some((moment(last)?, last.key.clone())));
            self.next_page = after.is_some().then_some(VersionPage { after, ..page });
        }
        Ok(self.ahead.pop_front_if(|version| moment(version) == Some(revision)))
    }
}

struct Batch<'a> {
    to: &'a dyn Store,
    lease: Lease,
    writes: Vec<Write>,
    bytes: usize,
}

impl Batch<'_> {
    async fn push(&mut self, write: Write) -> Result<()> {
        self.bytes += if let Write::Put(_, row) = &write { row.body.len() } else { 0 };
        self.writes.push(write);
        if self.writes.len() >= PAGE_ROWS || self.bytes >= BATCH_BYTES { self.send().await } else { Ok(()) }
    }

    async fn send(&mut self) -> Result<()> {
        self.bytes = 0;
        Ok(self.to.write(&self.lease, std::mem::take(&mut self.writes)).await?)
    }
}
