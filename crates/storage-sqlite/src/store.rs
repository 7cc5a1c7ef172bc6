use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use async_trait::async_trait;
use selvage_domain::{Digest, Revision, TenantId, Time};
use selvage_storage::backend::lease_end;
use selvage_storage::{
    ClaimRequest, Effect, Job, JobId, Lease, Page, Record, Select, Store, StoreError, Table, Version, VersionPage,
    Write,
};

use crate::claim::{self, Claimed};
use crate::database::Database;
use crate::{blobs, lease, queue, read, write};

/// A store that needs no server.
pub struct SqliteStore {
    database: Database,
    tables: Arc<[&'static Table]>,
    description: String,
}

impl SqliteStore {
    /// Whether [`SqliteStore::open`] would find a store in `dir`, rather than create one.
    pub fn exists(dir: &Path) -> std::io::Result<bool> {
        dir.join(crate::database::DATABASE_FILE).try_exists()
    }

    /// Opens the store in `dir`. A directory that is not there yet is made, for its owner only.
    pub async fn open(dir: &Path, tables: &[&'static Table]) -> Result<Self, StoreError> {
        let database = Database::open(dir.to_owned(), tables.to_vec()).await?;
        Ok(Self { database, tables: tables.into(), description: format!("SQLite in {}", dir.display()) })
    }

    /// An empty store that lasts until it is dropped.
    pub async fn in_memory(tables: &[&'static Table]) -> Result<Self, StoreError> {
        let database = Database::in_memory(tables.to_vec()).await?;
        Ok(Self { database, tables: tables.into(), description: "SQLite in memory".to_owned() })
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
        let (to_read, to_write) = (request.clone(), request.clone());
        if !self.database.read(move |db| claim::would_write(db, &to_read)).await? {
            return Ok(None);
        }
        let claimed = self.database.write(move |db| claim::claim(db, &to_write)).await?;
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

    async fn publish(&self, lease: &Lease, effects: &[Effect]) -> Result<(), StoreError> {
        let (lease, effects) = (lease.clone(), effects.to_vec());
        let publish = move |db: &_| {
            lease::publish(db, &lease)?;
            write::effects(db, &lease.job.tenant, &effects)
        };
        self.database.write(publish).await
    }

    async fn fail(
        &self,
        lease: &Lease,
        error: &str,
        retry_at: Option<Time>,
        effects: &[Effect],
    ) -> Result<(), StoreError> {
        let (lease, error, effects) = (lease.clone(), error.to_owned(), effects.to_vec());
        let fail = move |db: &_| {
            lease::fail(db, &lease, &error, retry_at)?;
            write::effects(db, &lease.job.tenant, &effects)
        };
        self.database.write(fail).await
    }

    async fn release(&self, lease: &Lease) -> Result<(), StoreError> {
        let lease = lease.clone();
        self.database.write(move |db| lease::release(db, &lease)).await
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
