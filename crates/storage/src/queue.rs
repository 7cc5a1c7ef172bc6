//! Jobs, and the lease that a worker holds while it runs one.

use std::time::Duration;

use selvage_domain::{Revision, TenantId, Time};

selvage_domain::hex_id!(
    /// Names a job and, once it is published, its run.
    JobId,
    16
);

/// Which kind of worker runs a job.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Queue {
    Sync,
    Stitch,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NewJob {
    /// Enqueuing an id that is already in the queue changes nothing.
    pub id: JobId,
    pub queue: Queue,
    /// JSON text. A back end never looks inside it.
    pub body: String,
    /// A tenant's jobs in one lane run in the order in which they were enqueued, even when one waits for a retry.
    pub lane: Option<String>,
    /// If the tenant has a job with this key that is waiting and has no failed attempt, no job is added. That one
    /// takes the earlier of the two `latest`, and the later of the two `due` but no later than that.
    pub merge_key: Option<String>,
    pub enqueued_at: Time,
    pub due: Time,
    /// How far merging may put the job off.
    pub latest: Time,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Job {
    pub id: JobId,
    pub tenant: TenantId,
    pub queue: Queue,
    pub body: String,
    pub state: JobState,
    /// How often it has been claimed, the present claim included.
    pub attempts: u32,
    pub enqueued_at: Time,
    pub due: Time,
    pub last_error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JobState {
    Waiting,
    Running,
    Dead,
}

#[derive(Debug, Clone)]
pub struct ClaimRequest {
    pub queues: Vec<Queue>,
    /// Look at this tenant only.
    pub tenant: Option<TenantId>,
    pub now: Time,
    /// How long the lease lasts without a heartbeat.
    pub lease: Duration,
}

/// The right to write one tenant's next revision, for one job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lease {
    pub job: Job,
    /// Rises with every claim on the tenant. A write with an older epoch is refused.
    pub epoch: u64,
    /// The revision that the job reads. It writes the next.
    pub head: Revision,
}
