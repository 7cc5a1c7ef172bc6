//! What the holder of a lease may do. Each transaction first writes a fence, which proves that the lease is still held
//! and makes a takeover conflict with it. A batch writes its own writer's fence, so that batches can run side by side.
//! Taking or ending a lease writes them all.

use mongodb::Database;
use mongodb::bson::{Document, doc};
use selvage_domain::{Revision, TenantId, Time};
use selvage_storage::{Effect, JobState, Lease, StoreError, Write};
use serde::Deserialize;

use crate::failure::Result;
use crate::queue::job_filter;
use crate::read::signed;
use crate::schema::{FENCES, JOBS, LEASES};
use crate::transaction::Transaction;
use crate::write;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Fence {
    pub(crate) head: Revision,
    /// Rises when a lease is taken, and again when it is freed.
    pub(crate) epoch: i64,
    pub(crate) unpublished_batches: i64,
}

/// How a lease is given up.
pub(crate) enum Ending {
    Publish,
    Fail { error: String, retry_at: Option<Time> },
    Release,
}

pub(crate) async fn head(db: &Database, tenant: &TenantId) -> Result<Revision> {
    let fence = db.collection::<Fence>(FENCES).find_one(doc! { "tenant": tenant.as_str() }).await?;
    Ok(fence.unwrap_or_default().head)
}

pub(crate) async fn heartbeat(db: &Database, lease: &Lease, until: Time) -> Result<()> {
    let leases = db.collection::<Document>(LEASES);
    let outcome = leases.update_one(held(lease), doc! { "$set": { "until": until.millis() } }).await?;
    if outcome.matched_count > 0 { Ok(()) } else { Err(StoreError::LeaseLost.into()) }
}

pub(crate) async fn write(txn: &mut Transaction<'_>, lease: &Lease, writer: i32, batch: &[Write]) -> Result<()> {
    count_batch(txn, lease, writer).await?;
    write::batch(txn, lease, batch).await
}

pub(crate) async fn delete(
    txn: &mut Transaction<'_>,
    lease: &Lease,
    writer: i32,
    collection: &str,
    filter: &Document,
) -> Result<()> {
    count_batch(txn, lease, writer).await?;
    txn.delete_all(collection, filter.clone()).await
}

pub(crate) async fn count_batch(txn: &mut Transaction<'_>, lease: &Lease, writer: i32) -> Result<()> {
    let mut own = held(lease);
    own.insert("writer", writer);
    fence(txn, own, doc! { "$inc": { "unpublished_batches": 1_i64 } }).await
}

pub(crate) async fn mark_clean(txn: &mut Transaction<'_>, lease: &Lease) -> Result<()> {
    fence(txn, held(lease), doc! { "$set": { "unpublished_batches": 0_i64 } }).await
}

pub(crate) async fn end(txn: &mut Transaction<'_>, lease: &Lease, ending: &Ending, effects: &[Effect]) -> Result<()> {
    let mut update = doc! { "$inc": { "epoch": 1_i64 } };
    if matches!(ending, Ending::Publish) {
        update.insert("$set", doc! { "head": signed(lease.head.next().0), "unpublished_batches": 0_i64 });
    }
    fence(txn, held(lease), update).await?;
    txn.update(LEASES, held(lease), doc! { "$unset": { "epoch": true, "until": true, "sessions": true } }).await?;

    let (job, waiting) = (job_filter(&lease.job.tenant, lease.job.id), JobState::Waiting.as_str());
    let change = match ending {
        Ending::Publish => None,
        Ending::Fail { error, retry_at: Some(due) } => {
            Some(doc! { "$set": { "state": waiting, "due": due.millis(), "last_error": error } })
        }
        Ending::Fail { error, retry_at: None } => {
            Some(doc! { "$set": { "state": JobState::Dead.as_str(), "last_error": error } })
        }
        Ending::Release => Some(doc! { "$set": { "state": waiting }, "$inc": { "attempts": -1 } }),
    };
    match change {
        Some(change) => _ = txn.update_all(JOBS, job, change).await?,
        None => txn.delete_all(JOBS, job).await?,
    }
    write::effects(txn, &lease.job.tenant, effects).await
}

async fn fence(txn: &mut Transaction<'_>, fences: Document, update: Document) -> Result<()> {
    if txn.update_all(FENCES, fences, update).await? { Ok(()) } else { Err(StoreError::LeaseLost.into()) }
}

fn held(lease: &Lease) -> Document {
    doc! { "tenant": lease.job.tenant.as_str(), "epoch": signed(lease.epoch) }
}
