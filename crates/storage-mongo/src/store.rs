use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::BoxFuture;
use mongodb::Database;
use mongodb::bson::{Document, doc};
use selvage_domain::{Digest, Revision, TenantId, Time};
use selvage_storage::backend::Unfilled;
use selvage_storage::{
    ClaimRequest, Effect, Indexer, Job, JobId, Lease, Page, Record, Select, Store, StoreError, Table, Upgrade, Version,
    VersionPage, Write,
};

use crate::claim::{self, Claimed};
use crate::failure::Failure;
use crate::lease::{self, Ending};
use crate::read::{self, Source};
use crate::schema::BLOBS;
use crate::sessions::{Sessions, Writer, Writers};
use crate::transaction::{PATIENCE, transact};
use crate::version_id::{having_ids, version_id};
use crate::{blobs, connect, fill, queue, schema, undo, write};

/// A store on MongoDB 8.0 or newer, as a replica set or a sharded cluster.
pub struct MongoStore {
    db: Database,
    tables: Arc<[&'static Table]>,
    sessions: Arc<Sessions>,
    description: String,
    earlier_format: Option<u32>,
    unfilled: Unfilled,
    /// Whether nothing is left for an upgrade to do.
    is_current: AtomicBool,
}

impl MongoStore {
    /// Opens the store in the URI's database, or in `selvage` if it names none, and gives it this build's format.
    pub async fn open(uri: &str, tables: &[&'static Table]) -> Result<Self, StoreError> {
        Self::connect(uri.to_owned(), tables.into(), true).await
    }

    /// Writes nothing, not even the format's stamp, which would lock out the older services that share the store. Call
    /// [`Store::upgrade`] before any write.
    pub async fn open_to_read(uri: &str, tables: &[&'static Table]) -> Result<Self, StoreError> {
        Self::connect(uri.to_owned(), tables.into(), false).await
    }

    /// Boxed, so that it is compiled here and not in every crate that opens a store.
    fn connect(
        uri: String,
        tables: Arc<[&'static Table]>,
        prepares: bool,
    ) -> BoxFuture<'static, Result<Self, StoreError>> {
        to_completion(async move {
            let (db, description) = connect::connect(&uri).await?;
            let survey =
                if prepares { schema::prepare(&db, &tables).await? } else { schema::survey(&db, &tables).await? };
            let (earlier_format, is_current) = (survey.earlier_format, (prepares && survey.unfilled.is_empty()).into());
            let (sessions, unfilled) = (Arc::default(), Unfilled::default());
            unfilled.set(survey.unfilled);
            Ok(Self { db, tables, sessions, description, earlier_format, unfilled, is_current })
        })
        .boxed()
    }

    async fn delete(&self, lease: &Lease, collection: &'static str, filter: Document) -> Result<(), StoreError> {
        let (db, sessions, lease) = (self.db.clone(), self.sessions.clone(), lease.clone());
        to_completion(async move {
            let Writer { number, mut session } = sessions.writer(&db, &lease).await?;
            transact(&db, &mut session, PATIENCE, |txn| lease::delete(txn, &lease, number, collection, &filter).boxed())
                .await
        })
        .await
    }

    async fn end(&self, lease: &Lease, ending: Ending, effects: &[Effect]) -> Result<(), StoreError> {
        let (db, sessions, lease, effects) = (self.db.clone(), self.sessions.clone(), lease.clone(), effects.to_vec());
        to_completion(async move {
            let mut session = sessions.writer(&db, &lease).await?.session;
            transact(&db, &mut session, PATIENCE, |txn| lease::end(txn, &lease, &ending, &effects).boxed()).await?;
            sessions.forget(&lease);
            Ok(())
        })
        .await
    }
}

/// The driver's futures must not be dropped, and a caller may drop ours, so each runs as a task of its own.
async fn to_completion<T: Send + 'static>(
    work: impl Future<Output = Result<T, Failure>> + Send + 'static,
) -> Result<T, StoreError> {
    Ok(tokio::spawn(work.boxed()).await.map_err(|error| StoreError::Unavailable(error.to_string()))??)
}

/// The driver's last handle starts a task that panics if it meets the runtime's shutdown, and a command drops its
/// store just before that. Kept a little longer, the handle goes with the runtime, and the task never starts.
impl Drop for MongoStore {
    fn drop(&mut self) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let db = self.db.clone();
            runtime.spawn(async move {
                tokio::time::sleep(Duration::from_secs(5)).await;
                drop(db);
            });
        }
    }
}

impl std::fmt::Debug for MongoStore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.description)
    }
}

#[async_trait]
impl Store for MongoStore {
    fn describe(&self) -> String {
        self.description.clone()
    }

    fn is_shared(&self) -> bool {
        true
    }

    async fn upgrade(&self, indexer: Indexer) -> Result<Upgrade, StoreError> {
        let mut upgrade = Upgrade::default();
        upgrade.from_format = self.earlier_format;
        if !self.is_current.load(Ordering::SeqCst) {
            let (db, tables) = (self.db.clone(), self.tables.clone());
            upgrade.rows_indexed = to_completion(async move { fill::all(&db, &tables, indexer).await }).await?;
            self.unfilled.set([]);
            self.is_current.store(true, Ordering::SeqCst);
        }
        Ok(upgrade)
    }

    async fn ping(&self) -> Result<(), StoreError> {
        let db = self.db.clone();
        to_completion(async move { Ok(db.run_command(doc! { "ping": 1 }).await.map(drop)?) }).await
    }

    async fn tenants(&self) -> Result<Vec<TenantId>, StoreError> {
        let db = self.db.clone();
        to_completion(async move { queue::tenants(&db).await }).await
    }

    async fn head(&self, tenant: &TenantId) -> Result<Revision, StoreError> {
        let (db, tenant) = (self.db.clone(), tenant.clone());
        to_completion(async move { lease::head(&db, &tenant).await }).await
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
        let (db, tenant, select, page) = (self.db.clone(), tenant.clone(), select.clone(), page.clone());
        to_completion(async move { read::rows(Source { db: &db, tenant: &tenant, table }, at, &select, &page).await })
            .await
    }

    async fn history(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        at: Revision,
        key: &str,
    ) -> Result<Vec<Version>, StoreError> {
        let (db, tenant, key) = (self.db.clone(), tenant.clone(), key.to_owned());
        to_completion(async move { read::history(Source { db: &db, tenant: &tenant, table }, at, &key).await }).await
    }

    async fn versions(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        page: &VersionPage,
    ) -> Result<Vec<Version>, StoreError> {
        let (db, tenant, page) = (self.db.clone(), tenant.clone(), page.clone());
        to_completion(async move { read::versions(Source { db: &db, tenant: &tenant, table }, &page).await }).await
    }

    async fn records(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        select: &Select,
        page: &Page,
    ) -> Result<Vec<Record>, StoreError> {
        self.unfilled.check(table, select)?;
        let (db, tenant, select, page) = (self.db.clone(), tenant.clone(), select.clone(), page.clone());
        to_completion(async move { read::records(Source { db: &db, tenant: &tenant, table }, &select, &page).await })
            .await
    }

    async fn commit(&self, tenant: &TenantId, effects: &[Effect]) -> Result<(), StoreError> {
        let (db, tenant, effects) = (self.db.clone(), tenant.clone(), effects.to_vec());
        to_completion(async move {
            let mut session = db.client().start_session().await?;
            transact(&db, &mut session, PATIENCE, |txn| write::effects(txn, &tenant, &effects).boxed()).await
        })
        .await
    }

    async fn missing_blobs(&self, tenant: &TenantId, digests: &[Digest]) -> Result<Vec<Digest>, StoreError> {
        let (db, tenant, digests) = (self.db.clone(), tenant.clone(), digests.to_vec());
        to_completion(async move { blobs::missing(&db, &tenant, &digests).await }).await
    }

    async fn put_blobs(&self, tenant: &TenantId, blobs: Vec<(Digest, Vec<u8>)>) -> Result<(), StoreError> {
        let (db, tenant) = (self.db.clone(), tenant.clone());
        to_completion(async move { blobs::put(&db, &tenant, blobs).await }).await
    }

    async fn blobs(&self, tenant: &TenantId, digests: &[Digest]) -> Result<Vec<Option<Vec<u8>>>, StoreError> {
        let (db, tenant, digests) = (self.db.clone(), tenant.clone(), digests.to_vec());
        to_completion(async move { blobs::get(&db, &tenant, &digests).await }).await
    }

    async fn claim(&self, request: &ClaimRequest) -> Result<Option<Lease>, StoreError> {
        let (db, sessions, tables, request) =
            (self.db.clone(), self.sessions.clone(), self.tables.clone(), request.clone());
        to_completion(async move {
            let writers = Writers::start(&db).await?;
            let claimed = claim::claim(&db, &writers, &request).await?;
            let Some(Claimed { lease, unpublished }) = claimed else { return Ok(None) };
            let mut session = writers.first_free().await.session;
            if unpublished && let Err(failure) = undo::undo(&db, &mut session, &lease, &request, &tables).await {
                // The job has not run, so this must not cost it an attempt.
                let release = &Ending::Release;
                transact(&db, &mut session, PATIENCE, |txn| lease::end(txn, &lease, release, &[]).boxed()).await?;
                return Err(failure);
            }
            sessions.keep(&lease, writers);
            Ok(Some(lease))
        })
        .await
    }

    async fn heartbeat(&self, lease: &Lease, until: Time) -> Result<(), StoreError> {
        let (db, lease) = (self.db.clone(), lease.clone());
        to_completion(async move { lease::heartbeat(&db, &lease, until).await }).await
    }

    async fn write(&self, lease: &Lease, batch: Vec<Write>) -> Result<(), StoreError> {
        let (db, sessions, lease) = (self.db.clone(), self.sessions.clone(), lease.clone());
        to_completion(async move {
            let Writer { number, mut session } = sessions.writer(&db, &lease).await?;
            transact(&db, &mut session, PATIENCE, |txn| lease::write(txn, &lease, number, &batch).boxed()).await
        })
        .await
    }

    async fn delete_versions(
        &self,
        lease: &Lease,
        table: &'static Table,
        versions: Vec<(String, Revision)>,
    ) -> Result<(), StoreError> {
        let tenant = &lease.job.tenant;
        let ids = Vec::from_iter(versions.iter().map(|(key, opened)| version_id(tenant, *opened, key)));
        self.delete(lease, table.name, having_ids(tenant, ids.iter())).await
    }

    async fn delete_blobs(&self, lease: &Lease, digests: Vec<Digest>) -> Result<(), StoreError> {
        self.delete(lease, BLOBS, blobs::having(&lease.job.tenant, &digests)).await
    }

    async fn publish(&self, lease: &Lease, effects: &[Effect]) -> Result<(), StoreError> {
        self.end(lease, Ending::Publish, effects).await
    }

    async fn fail(
        &self,
        lease: &Lease,
        error: &str,
        retry_at: Option<Time>,
        effects: &[Effect],
    ) -> Result<(), StoreError> {
        self.end(lease, Ending::Fail { error: error.to_owned(), retry_at }, effects).await
    }

    async fn release(&self, lease: &Lease) -> Result<(), StoreError> {
        self.end(lease, Ending::Release, &[]).await
    }

    async fn jobs(&self, tenant: Option<&TenantId>) -> Result<Vec<Job>, StoreError> {
        let (db, tenant) = (self.db.clone(), tenant.cloned());
        to_completion(async move { queue::jobs(&db, tenant.as_ref()).await }).await
    }

    async fn revive(&self, tenant: &TenantId, job: &JobId, now: Time) -> Result<bool, StoreError> {
        let (db, tenant, job) = (self.db.clone(), tenant.clone(), *job);
        to_completion(async move { queue::revive(&db, &tenant, job, now).await }).await
    }
}
