use async_trait::async_trait;
use selvage_domain::{Digest, Revision, TenantId, Time};

use crate::{
    ClaimRequest, Effect, Indexer, Job, JobId, Lease, Page, Record, Select, StoreError, Table, Upgrade, Version,
    VersionPage, Write,
};

/// The layout of stored data. A build raises a store's stamp to this before it writes, and refuses a newer one.
pub const FORMAT_VERSION: u32 = 2;

/// A back end. It is opened with the list of its tables, and creates the ones that it lacks.
///
/// Any call may be dropped midway, or fail after it took effect. Everything is scoped to one tenant, and keys and
/// index values compare as bytes.
#[async_trait]
pub trait Store: Send + Sync + 'static {
    /// Names the back end for diagnostics, with no credentials.
    fn describe(&self) -> String;

    /// Whether other machines use it too. Then a process that is only reading must leave the queue to their workers.
    fn is_shared(&self) -> bool {
        false
    }

    /// Finishes what opening the store began: raises its stamp, creates what it lacks, and fills new indexes for every
    /// version of the rows that were there before. It can be repeated or cut short, and costs nothing once it is done.
    async fn upgrade(&self, _indexer: Indexer) -> Result<Upgrade, StoreError> {
        Ok(Upgrade::default())
    }

    /// Succeeds when the database answers.
    async fn ping(&self) -> Result<(), StoreError>;

    /// The tenants that have ever had a job, sorted.
    async fn tenants(&self) -> Result<Vec<TenantId>, StoreError>;

    /// The newest published revision.
    async fn head(&self, tenant: &TenantId) -> Result<Revision, StoreError>;

    /// The rows of a revisioned table that were valid at `at`, in key order. `at` is at most the head.
    async fn rows(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        at: Revision,
        select: &Select,
        page: &Page,
    ) -> Result<Vec<Version>, StoreError>;

    /// Every version of one key that was opened at or before `at`, oldest first.
    async fn history(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        at: Revision,
        key: &str,
    ) -> Result<Vec<Version>, StoreError>;

    /// The versions that were opened, or closed, in a range of revisions, ordered by that revision and then by key.
    async fn versions(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        page: &VersionPage,
    ) -> Result<Vec<Version>, StoreError>;

    /// The rows of a record table, in key order.
    async fn records(
        &self,
        tenant: &TenantId,
        table: &'static Table,
        select: &Select,
        page: &Page,
    ) -> Result<Vec<Record>, StoreError>;

    /// Applies all the effects or none, with no lease. Fails with [`StoreError::Conflict`] if an expectation is not met.
    async fn commit(&self, tenant: &TenantId, effects: &[Effect]) -> Result<(), StoreError>;

    /// Those of `digests` that the tenant has no blob for, in the order given.
    async fn missing_blobs(&self, tenant: &TenantId, digests: &[Digest]) -> Result<Vec<Digest>, StoreError>;

    /// Keeps blobs of up to 4 MiB each. A digest that is already there is left as it is.
    async fn put_blobs(&self, tenant: &TenantId, blobs: Vec<(Digest, Vec<u8>)>) -> Result<(), StoreError>;

    /// One answer for each digest, in the order given.
    async fn blobs(&self, tenant: &TenantId, digests: &[Digest]) -> Result<Vec<Option<Vec<u8>>>, StoreError>;

    /// Takes a job that is due, with its tenant's lease, and counts an attempt.
    ///
    /// A tenant has at most one live lease. A job whose lease has expired can be claimed again. Before the claim
    /// returns, whatever an earlier holder wrote above the head is undone. Tenants take turns, and so do the queues of
    /// one tenant while each has a worker asking.
    async fn claim(&self, request: &ClaimRequest) -> Result<Option<Lease>, StoreError>;

    /// Keeps the lease until `until`. Fails with [`StoreError::LeaseLost`] once another worker has taken it.
    async fn heartbeat(&self, lease: &Lease, until: Time) -> Result<(), StoreError>;

    /// Writes one batch of the lease's revision in one transaction, if the lease is still held. No reader sees it
    /// until [`Store::publish`]. A revision writes each key at most once, and repeating a batch changes nothing.
    /// Several batches may be written at once.
    async fn write(&self, lease: &Lease, batch: Vec<Write>) -> Result<(), StoreError>;

    /// Deletes the versions that have these keys and `valid_from`, in one transaction, if the lease is still held. It
    /// takes effect at once and cannot be undone. A store without it cannot be pruned.
    async fn delete_versions(
        &self,
        _lease: &Lease,
        _table: &'static Table,
        _versions: Vec<(String, Revision)>,
    ) -> Result<(), StoreError> {
        Err(StoreError::Unsupported("this store cannot delete history".to_owned()))
    }

    /// The same for blobs.
    async fn delete_blobs(&self, _lease: &Lease, _digests: Vec<Digest>) -> Result<(), StoreError> {
        Err(StoreError::Unsupported("this store cannot delete scans".to_owned()))
    }

    /// Gives the space of what was deleted back to the system, where later rows would only reuse it. Writers wait.
    async fn compact(&self) -> Result<(), StoreError> {
        Ok(())
    }

    /// In one transaction, if the lease is still held: advances the head, deletes the job, applies the effects and
    /// frees the lease.
    async fn publish(&self, lease: &Lease, effects: &[Effect]) -> Result<(), StoreError>;

    /// Frees the lease without publishing. The job is due again at `retry_at` or, with none, becomes a dead letter,
    /// which no longer blocks its lane. The effects apply in the same transaction.
    async fn fail(
        &self,
        lease: &Lease,
        error: &str,
        retry_at: Option<Time>,
        effects: &[Effect],
    ) -> Result<(), StoreError>;

    /// Frees the lease without publishing, and takes back the attempt. For a worker that is shutting down.
    async fn release(&self, lease: &Lease) -> Result<(), StoreError>;

    /// The unfinished jobs and dead letters of one tenant, or of all, oldest first.
    async fn jobs(&self, tenant: Option<&TenantId>) -> Result<Vec<Job>, StoreError>;

    /// Makes a dead letter due at `now`, with no attempts counted. False if there is no such dead letter.
    async fn revive(&self, tenant: &TenantId, job: &JobId, now: Time) -> Result<bool, StoreError>;
}
