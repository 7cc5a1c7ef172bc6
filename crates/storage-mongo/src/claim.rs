//! Finding the next job and taking its tenant's lease.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::{FutureExt, TryStreamExt};
use mongodb::action::Find;
use mongodb::bson::{Bson, Document, doc};
use mongodb::options::ReturnDocument;
use mongodb::{Collection, Database};
use selvage_domain::{TenantId, Time};
use selvage_storage::backend::{Decision, Reservation, Ticket, Turns, decide, parse_tenant, turn_queue};
use selvage_storage::{ClaimRequest, JobId, JobState, Lease, StoreError};
use serde::Deserialize;

use crate::failure::Result;
use crate::lease::Fence;
use crate::queue::{StoredJob, job_filter};
use crate::schema::{FENCES, JOBS, LEASES};
use crate::sessions::{WRITERS, Writers};
use crate::transaction::{Transaction, transact};

/// How long a claim contends for one tenant before it tries the next.
const CONTENTION_LIMIT: Duration = Duration::from_secs(2);

pub(crate) struct Claimed {
    pub(crate) lease: Lease,
    /// An earlier holder left rows above the head.
    pub(crate) unpublished: bool,
}

/// Records the writers' sessions with the lease, so the holder must run its transactions in them.
pub(crate) async fn claim(db: &Database, writers: &Writers, request: &ClaimRequest) -> Result<Option<Claimed>> {
    let leases = leases_of_tenants_with_work(db, request).await?;
    let last_turn = |lease: &LeaseState| lease.turns.get(turn_queue(request).as_str()).copied().unwrap_or(0);
    let turns = Turns::new(leases.iter().map(|(tenant, lease)| (last_turn(lease), tenant.clone())).collect());
    for tenant in &turns.tenants {
        // Most polls end here, without a transaction.
        let tickets = find_tickets(&db.collection(JOBS), tenant).await?.try_collect().await?;
        match (leases[tenant].decide(request, tickets)?, &leases[tenant].sessions) {
            (Decision::Pass, _) => continue,
            (Decision::Take(_), Some(expired)) => kill(db, expired).await,
            _ => {}
        }
        let (mut writer, bid) = (writers.first_free().await, Bid { request, tenant, turn: turns.next, writers });
        match transact(db, &mut writer.session, CONTENTION_LIMIT, |txn| attempt(txn, bid).boxed()).await {
            Ok(None) => {}
            Err(failure) if failure.is_write_conflict() => {}
            outcome => return outcome,
        }
    }
    Ok(None)
}

async fn leases_of_tenants_with_work(db: &Database, request: &ClaimRequest) -> Result<BTreeMap<TenantId, LeaseState>> {
    let queues: Vec<_> = request.queues.iter().map(|queue| queue.as_str()).collect();
    let mut due = doc! { "queue": { "$in": queues }, "state": alive(), "due": { "$lte": request.now.millis() } };
    if let Some(tenant) = &request.tenant {
        due.insert("tenant", tenant.as_str());
    }
    let tenants = db.collection::<Document>(JOBS).distinct("tenant", due).await?;
    let mut leases = BTreeMap::new();
    for tenant in tenants.iter().filter_map(Bson::as_str) {
        leases.insert(parse_tenant(tenant)?, LeaseState::default());
    }
    if !tenants.is_empty() {
        let mut stored = db.collection::<LeaseState>(LEASES).find(doc! { "tenant": { "$in": tenants } }).await?;
        while let Some(lease) = stored.try_next().await? {
            leases.insert(parse_tenant(&lease.tenant)?, lease);
        }
    }
    Ok(leases)
}

/// The transaction of a dead or paused worker would keep the tenant locked for up to 90 seconds.
async fn kill(db: &Database, sessions: &[Document]) {
    if let Err(error) = db.client().database("admin").run_command(doc! { "killSessions": sessions }).await {
        tracing::warn!(error = %error.kind, "cannot end the sessions of an expired lease; the takeover may wait");
    }
}

#[derive(Clone, Copy)]
struct Bid<'a> {
    request: &'a ClaimRequest,
    tenant: &'a TenantId,
    turn: i64,
    writers: &'a Writers,
}

/// Decides again on the transaction's snapshot, and acts.
async fn attempt(txn: &mut Transaction<'_>, bid: Bid<'_>) -> Result<Option<Claimed>> {
    let Bid { request, tenant, .. } = bid;
    let whose = doc! { "tenant": tenant.as_str() };
    let leases = txn.db.collection::<LeaseState>(LEASES);
    let lease = leases.find_one(whose.clone()).session(&mut *txn.session).await?.unwrap_or_default();
    let tickets = txn.all(find_tickets(&txn.db.collection(JOBS), tenant)).await?;
    match lease.decide(request, tickets)? {
        Decision::Take(job) => take(txn, bid, job).await.map(Some),
        Decision::Reserve(Reservation { queue, until }) => {
            let reservation = doc! { "reserved_for": queue.as_str(), "reserved_until": until.millis() };
            txn.update(LEASES, whose, doc! { "$set": reservation }).await.map(|_| None)
        }
        Decision::Pass => Ok(None),
    }
}

async fn take(
    txn: &mut Transaction<'_>,
    Bid { request, tenant, turn, writers }: Bid<'_>,
    job: JobId,
) -> Result<Claimed> {
    let whose = doc! { "tenant": tenant.as_str() };
    let vanished = || StoreError::Corrupt(format!("the job {job} is listed but cannot be claimed"));

    let (fences, mut fence, mut unpublished) = (txn.db.collection::<Fence>(FENCES), Fence::default(), false);
    for writer in 0..WRITERS {
        let own = doc! { "tenant": tenant.as_str(), "writer": writer };
        let raise = fences.find_one_and_update(own, doc! { "$inc": { "epoch": 1_i64 } }).upsert(true);
        fence = raise.return_document(ReturnDocument::After).session(&mut *txn.session).await?.ok_or_else(vanished)?;
        unpublished |= fence.unpublished_batches > 0;
    }

    let held = doc! {
        "epoch": fence.epoch,
        "until": request.now.plus(request.lease).millis(),
        "sessions": &writers.session_ids,
        format!("turns.{}", turn_queue(request).as_str()): turn,
    };
    txn.upsert(LEASES, whose, doc! { "$set": held, "$unset": { "reserved_for": true, "reserved_until": true } })
        .await?;

    let (running, waiting) = (JobState::Running.as_str(), JobState::Waiting.as_str());
    let expired = doc! { "tenant": tenant.as_str(), "state": running };
    txn.update_all(JOBS, expired, doc! { "$set": { "state": waiting } }).await?;
    let jobs = txn.db.collection::<StoredJob>(JOBS);
    let update = doc! { "$set": { "state": running }, "$inc": { "attempts": 1 } };
    let start = jobs.find_one_and_update(job_filter(tenant, job), update).return_document(ReturnDocument::After);
    let job = start.session(&mut *txn.session).await?.ok_or_else(vanished)?.into_job()?;

    let lease = Lease { job, epoch: fence.epoch.unsigned_abs(), head: fence.head };
    Ok(Claimed { lease, unpublished })
}

fn find_tickets<'a>(jobs: &'a Collection<StoredTicket>, tenant: &TenantId) -> Find<'a, StoredTicket> {
    jobs.find(doc! { "tenant": tenant.as_str(), "state": alive() }).projection(doc! { "body": 0, "last_error": 0 })
}

fn alive() -> Document {
    doc! { "$in": [JobState::Waiting.as_str(), JobState::Running.as_str()] }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct LeaseState {
    tenant: String,
    until: Option<i64>,
    sessions: Option<Vec<Document>>,
    reserved_for: Option<String>,
    reserved_until: Option<i64>,
    turns: BTreeMap<String, i64>,
}

impl LeaseState {
    fn decide(&self, request: &ClaimRequest, tickets: Vec<StoredTicket>) -> Result<Decision> {
        let reservation = match self.reserved_for.as_ref().zip(self.reserved_until) {
            Some((queue, until)) => Some(Reservation { queue: queue.parse()?, until: Time::from_millis(until) }),
            None => None,
        };
        let tickets = tickets.into_iter().map(StoredTicket::into_ticket).collect::<Result<_>>()?;
        Ok(decide(request, self.until.map(Time::from_millis), reservation, tickets))
    }
}

#[derive(Deserialize)]
struct StoredTicket {
    id: JobId,
    queue: String,
    sequence: i64,
    lane: Option<String>,
    due: i64,
    state: String,
}

impl StoredTicket {
    fn into_ticket(self) -> Result<Ticket> {
        let Self { id, queue, sequence, lane, due, state } = self;
        let running = state == JobState::Running.as_str();
        Ok(Ticket { id, queue: queue.parse()?, sequence, lane, due: Time::from_millis(due), running })
    }
}
