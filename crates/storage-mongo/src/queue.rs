//! Adding, listing and reviving jobs.

use futures::TryStreamExt;
use mongodb::Database;
use mongodb::bson::{Document, doc};
use mongodb::options::ReturnDocument;
use selvage_domain::{TenantId, Time};
use selvage_storage::backend::{Window, parse_tenant};
use selvage_storage::{Job, JobId, JobState, NewJob};
use serde::Deserialize;

use crate::failure::Result;
use crate::schema::{JOBS, SEQUENCES};
use crate::transaction::Transaction;

pub(crate) async fn enqueue(txn: &mut Transaction<'_>, tenant: &TenantId, job: &NewJob) -> Result<()> {
    let sequence = next_sequence(txn, tenant).await?;
    let jobs = txn.collection(JOBS);
    let same_id = jobs.find_one(job_filter(tenant, job.id)).projection(doc! { "_id": 1 });
    if same_id.session(&mut *txn.session).await?.is_some() || merge(txn, tenant, job).await? {
        return Ok(());
    }
    let job = doc! {
        "tenant": tenant.as_str(),
        "id": job.id.to_string(),
        "sequence": sequence,
        "queue": job.queue.as_str(),
        "state": JobState::Waiting.as_str(),
        "attempts": 0,
        "lane": &job.lane,
        "merge_key": &job.merge_key,
        "enqueued_at": job.enqueued_at.millis(),
        "due": job.due.millis(),
        "latest": job.latest.millis(),
        "body": &job.body,
    };
    jobs.insert_one(job).session(&mut *txn.session).await?;
    Ok(())
}

/// Two enqueues for one tenant conflict on this document, so their numbers follow the order of their commits.
async fn next_sequence(txn: &mut Transaction<'_>, tenant: &TenantId) -> Result<i64> {
    let sequences = txn.db.collection::<Sequence>(SEQUENCES);
    let advance = sequences.find_one_and_update(doc! { "tenant": tenant.as_str() }, doc! { "$inc": { "next": 1_i64 } });
    let before = advance.upsert(true).return_document(ReturnDocument::Before).session(&mut *txn.session).await?;
    Ok(before.map_or(0, |sequence| sequence.next))
}

/// True if a waiting job took this one in.
async fn merge(txn: &mut Transaction<'_>, tenant: &TenantId, job: &NewJob) -> Result<bool> {
    let Some(merge_key) = &job.merge_key else { return Ok(false) };
    let state = JobState::Waiting.as_str();
    let filter = doc! { "tenant": tenant.as_str(), "merge_key": merge_key, "state": state, "attempts": 0 };
    let jobs = txn.db.collection::<StoredJob>(JOBS);
    let Some(waiting) = jobs.find_one(filter).sort(doc! { "sequence": 1 }).session(&mut *txn.session).await? else {
        return Ok(false);
    };
    let window = Window { due: Time::from_millis(waiting.due), latest: Time::from_millis(waiting.latest) };
    let Window { due, latest } = window.merge(Window { due: job.due, latest: job.latest });
    // The count makes this a write even when the times stay, so that it conflicts with a claim of the same job.
    let update = doc! { "$set": { "due": due.millis(), "latest": latest.millis() }, "$inc": { "merges": 1_i64 } };
    txn.update(JOBS, job_filter(tenant, waiting.id), update).await
}

pub(crate) async fn jobs(db: &Database, tenant: Option<&TenantId>) -> Result<Vec<Job>> {
    let filter = tenant.map_or_else(Document::new, |tenant| doc! { "tenant": tenant.as_str() });
    let mut jobs: Vec<StoredJob> = db.collection(JOBS).find(filter).await?.try_collect().await?;
    jobs.sort_by(|a, b| (a.enqueued_at, &a.tenant, a.sequence).cmp(&(b.enqueued_at, &b.tenant, b.sequence)));
    jobs.into_iter().map(StoredJob::into_job).collect()
}

pub(crate) async fn revive(db: &Database, tenant: &TenantId, job: JobId, now: Time) -> Result<bool> {
    let mut filter = job_filter(tenant, job);
    filter.insert("state", JobState::Dead.as_str());
    let revived =
        doc! { "state": JobState::Waiting.as_str(), "attempts": 0, "due": now.millis(), "latest": now.millis() };
    Ok(db.collection::<Document>(JOBS).update_one(filter, doc! { "$set": revived }).await?.matched_count > 0)
}

pub(crate) async fn tenants(db: &Database) -> Result<Vec<TenantId>> {
    let sequences = db.collection::<Sequence>(SEQUENCES);
    let sequences: Vec<_> = sequences.find(doc! {}).sort(doc! { "tenant": 1 }).await?.try_collect().await?;
    sequences.iter().map(|sequence| Ok(parse_tenant(&sequence.tenant)?)).collect()
}

pub(crate) fn job_filter(tenant: &TenantId, job: JobId) -> Document {
    doc! { "tenant": tenant.as_str(), "id": job.to_string() }
}

#[derive(Deserialize)]
struct Sequence {
    tenant: String,
    next: i64,
}

#[derive(Deserialize)]
pub(crate) struct StoredJob {
    tenant: String,
    id: JobId,
    sequence: i64,
    queue: String,
    state: String,
    attempts: u32,
    enqueued_at: i64,
    due: i64,
    latest: i64,
    last_error: Option<String>,
    body: String,
}

impl StoredJob {
    pub(crate) fn into_job(self) -> Result<Job> {
        Ok(Job {
            id: self.id,
            tenant: parse_tenant(&self.tenant)?,
            queue: self.queue.parse()?,
            body: self.body,
            state: self.state.parse()?,
            attempts: self.attempts,
            enqueued_at: Time::from_millis(self.enqueued_at),
            due: Time::from_millis(self.due),
            last_error: self.last_error,
        })
    }
}
