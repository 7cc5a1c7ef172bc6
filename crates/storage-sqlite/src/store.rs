use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use rusqlite::Connection;
use selvage_domain::{Digest, Revision, TenantId, Time};
use selvage_storage::backend::{Unfilled, lease_end};
use selvage_storage::{
    ClaimRequest, Effect, Indexer, Job, JobId, Lease, Page, Record, Select, Store, StoreError, Table, Upgrade, Version,
    VersionPage, Write,
};

use crate::claim::{self, Claimed};
use crate::database::Database;
use crate::holders::Holders;
use crate::{blobs, failure, fill, lease, queue, read, write};

/// A store that needs no server.
pub struct SqliteStore {
    database: Database,
    tables: Arc<[&'static Table]>,
    description: String,
    holders: Arc<Holders>,
    earlier_format: Option<u32>,
    unfilled: Unfilled,
}

impl SqliteStore {
    /// Whether [`SqliteStore::open`] would find a store in `dir`, rather than create one.
    pub fn exists(dir: &Path) -> std::io::Result<bool> {
        dir.join(crate::database::DATABASE_FILE).try_exists()
    }

    /// Opens the store in `dir`, and gives it this build's format. One of format 1 is first copied to
    /// `selvage.format-1.db`. A directory that is not there yet is made, for its owner only.
    pub async fn open(dir: &Path, tables: &[&'static Table]) -> Result<Self, StoreError> {
        let (database, found) = Database::open(dir.to_owned(), tables.to_vec()).await?;
        let store = Self::new(database, tables, format!("SQLite in {}", dir.display()));
        store.unfilled.set(found.unfilled);
        Ok(Self { holders: Arc::new(Holders::of_store(dir)), earlier_format: found.earlier_format, ..store })
    }

    /// An empty store that lasts until it is dropped.
    pub async fn in_memory(tables: &[&'static Table]) -> Result<Self, StoreError> {
        Ok(Self::new(Database::in_memory(tables.to_vec()).await?, tables, "SQLite in memory".to_owned()))
    }

    fn new(database: Database, tables: &[&'static Table], description: String) -> Self {
        let (holders, earlier_format, unfilled) = Default::default();
        Self { database, tables: tables.into(), description, holders, earlier_format, unfilled }
    }

    /// Runs the transaction that frees a lease. If it fails in another way, the lease is still held.
    async fn end(
        &self,
        lease: &Lease,
        work: impl FnOnce(&Connection, &Lease) -> failure::Result<()> + Send + 'static,
    ) -> Result<(), StoreError> {
        let own = lease.clone();
        let ended = self.database.write(move |db| work(db, &own)).await;
        if matches!(ended, Ok(()) | Err(StoreError::LeaseLost)) {
            self.holders.let_go(lease);
        }
        ended
    }

    /// Undoes what lies above the head. That can take longer than a lease, so each step renews it.
    async fn undo(&self, lease: &Lease, request: &ClaimRequest) -> Result<(), StoreError> {
        let started = Instant::now();
        loop {
            let (lease, tables, until) = (lease.clone(), self.tables.clone(), lease_end(request, started.elapsed()));
            if self.database.write(move |db| lease::undo_some(db, &lease, &tables, until)).await? {
                return Ok(());
            }
        }
    }
}

impl std::fmt::Debug for SqliteStore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.description)
    }
}

#[async_trait]
impl Store for SqliteStore {
    fn describe(&self) -> String {
        self.description.clone()
    }

    async fn upgrade(&self, indexer: Indexer) -> Result<Upgrade, StoreError> {
        let mut upgrade = Upgrade::default();
        upgrade.from_format = self.earlier_format;
        for &table in self.tables.iter().filter(|table| self.unfilled.has(table)) {
            let mut after = Some(i64::MIN);
            while let Some(last) = after {
                let ids = self.database.write(move |db| fill::next_batch(db, table, last, indexer)).await?;
                upgrade.rows_indexed += ids.len() as u64;
                after = ids.last().copied();
            }
        }
        self.unfilled.set([]);
        Ok(upgrade)
    }

    async fn ping(&self) -> Result<(), StoreError> {
        self.head(&TenantId::deployment()).await.map(drop)
    }

    async fn tenants(&self) -> Result<Vec<TenantId>, StoreError> {
        self.database.read(queue::tenants).await
    }

    async fn head(&self, tenant: &TenantId) -> Result<Revision, StoreError> {
        let tenant = tenant.clone();
        self.database.read(move |db| lease::head(db, &tenant)).await
    }

    async fn rows(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        at: Revision,
        select: &Select,
        page: &Page,
    ) -> Result<Vec<Version>, StoreError> {
        self.unfilled.check(table, select)?;
        let (tenant, select, page) = (tenant.clone(), select.clone(), page.clone());
        self.database.read(move |db| read::rows(db, &tenant, table, at, &select, &page)).await
    }

    async fn history(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        at: Revision,
        key: &str,
    ) -> Result<Vec<Version>, StoreError> {
        let (tenant, key) = (tenant.clone(), key.to_owned());
        self.database.read(move |db| read::history(db, &tenant, table, at, &key)).await
    }

    async fn versions(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        page: &VersionPage,
    ) -> Result<Vec<Version>, StoreError> {
        let (tenant, page) = (tenant.clone(), page.clone());
        self.database.read(move |db| read::versions(db, &tenant, table, &page)).await
    }

    async fn records(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        select: &Select,
        page: &Page,
    ) -> Result<Vec<Record>, StoreError> {
        self.unfilled.check(table, select)?;
        let (tenant, select, page) = (tenant.clone(), select.clone(), page.clone());
        self.database.read(move |db| read::records(db, &tenant, table, &select, &page)).await
    }

    async fn commit(&self, tenant: &TenantId, effects: &[Effect]) -> Result<(), StoreError> {
        let (tenant, effects) = (tenant.clone(), effects.to_vec());
        self.database.write(move |db| write::effects(db, &tenant, &effects)).await
    }

    async fn missing_blobs(&self, tenant: &TenantId, digests: &[Digest]) -> Result<Vec<Digest>, StoreError> {
        let (tenant, digests) = (tenant.clone(), digests.to_vec());
        self.database.read(move |db| blobs::missing(db, &tenant, &digests)).await
    }

    async fn put_blobs(&self, tenant: &TenantId, blobs: Vec<(Digest, Vec<u8>)>) -> Result<(), StoreError> {
        let tenant = tenant.clone();
        self.database.write(move |db| blobs::put(db, &tenant, &blobs)).await
    }

    async fn blobs(&self, tenant: &TenantId, digests: &[Digest]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let (tenant, digests) = (tenant.clone(), digests.to_vec());
        self.database.read(move |db| blobs::get(db, &tenant, &digests)).await
    }

    async fn claim(&self, request: &ClaimRequest) -> Result<Option<Lease>, StoreError> {
        let [(holders, to_read), (claimers, to_write)] = [(); 2].map(|()| (self.holders.clone(), request.clone()));
        if !self.database.read(move |db| claim::would_write(db, &holders, &to_read)).await? {
            return Ok(None);
        }
        let claimed = self.database.write(move |db| claim::claim(db, &claimers, &to_write)).await?;
        let Some(Claimed { lease, unpublished }) = claimed else { return Ok(None) };
        if unpublished && let Err(error) = self.undo(&lease, request).await {
            // The job has not run, so a full disk must not cost it an attempt.
            self.release(&lease).await?;
            return Err(error);
        }
        Ok(Some(lease))
    }

    async fn heartbeat(&self, lease: &Lease, until: Time) -> Result<(), StoreError> {
        let lease = lease.clone();
        self.database.write(move |db| lease::heartbeat(db, &lease, until)).await
    }

    async fn write(&self, lease: &Lease, batch: Vec<Write>) -> Result<(), StoreError> {
        let lease = lease.clone();
        self.database.write(move |db| lease::write(db, &lease, batch)).await
    }

    async fn delete_versions(
        &self,
        lease: &Lease,
        table: &'static Table,
        versions: Vec<(String, Revision)>,
    ) -> Result<(), StoreError> {
        let lease = lease.clone();
        let delete = move |db: &Connection| {
            lease::begin_batch(db, &lease)?;
            write::delete_versions(db, &lease.job.tenant, table, &versions)
        };
        self.database.write(delete).await
    }

    async fn delete_blobs(&self, lease: &Lease, digests: Vec<Digest>) -> Result<(), StoreError> {
        let lease = lease.clone();
        let delete = move |db: &Connection| {
            lease::begin_batch(db, &lease)?;
            blobs::delete(db, &lease.job.tenant, &digests)
        };
        self.database.write(delete).await
    }

    async fn compact(&self) -> Result<(), StoreError> {
        self.database.compact().await
    }

    async fn publish(&self, lease: &Lease, effects: &[Effect]) -> Result<(), StoreError> {
        let effects = effects.to_vec();
        self.end(lease, move |db, lease| {
            lease::publish(db, lease)?;
            write::effects(db, &lease.job.tenant, &effects)
        })
        .await
    }

    async fn fail(
        &self,
        lease: &Lease,
        error: &str,
        retry_at: Option<Time>,
        effects: &[Effect],
    ) -> Result<(), StoreError> {
        let (error, effects) = (error.to_owned(), effects.to_vec());
        self.end(lease, move |db, lease| {
            lease::fail(db, lease, &error, retry_at)?;
            write::effects(db, &lease.job.tenant, &effects)
        })
        .await
    }

    async fn release(&self, lease: &Lease) -> Result<(), StoreError> {
        self.end(lease, lease::release).await
    }

    async fn jobs(&self, tenant: Option<&TenantId>) -> Result<Vec<Job>, StoreError> {
        let tenant = tenant.cloned();
        self.database.read(move |db| queue::jobs(db, tenant.as_ref())).await
    }

    async fn revive(&self, tenant: &TenantId, job: &JobId, now: Time) -> Result<bool, StoreError> {
        let (tenant, job) = (tenant.clone(), *job);
        self.database.write(move |db| queue::revive(db, &tenant, job, now)).await
    }
}
