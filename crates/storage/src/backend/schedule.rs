//! Which job runs next.

use std::collections::HashSet;
use std::time::Duration;

use selvage_domain::{TenantId, Time};

use crate::{ClaimRequest, JobId, Queue};

/// Longer than a worker's polling interval, and short enough that a worker which stopped is hardly missed.
const RESERVATION: Duration = Duration::from_secs(5);

/// Decides what a claim does with one tenant. `tickets` are its jobs without the dead letters, in any order.
pub fn decide(
    request: &ClaimRequest,
    leased_until: Option<Time>,
    reservation: Option<Reservation>,
    mut tickets: Vec<Ticket>,
) -> Decision {
    tickets.sort_unstable_by_key(|ticket| ticket.sequence);
    let asks_for = |queue| request.queues.contains(&queue);
    let ready = ready(&tickets, request.now);
    let Some(next) = ready.iter().find(|ticket| asks_for(ticket.queue)) else { return Decision::Pass };

    if leased_until.is_some_and(|until| request.now < until) {
        let held_by_other_queue = tickets.iter().any(|ticket| ticket.running && !asks_for(ticket.queue));
        // Renewing only a half-spent reservation keeps most polls from writing.
        let is_fresh = |it: Reservation| it.queue == next.queue && it.until.since(request.now) > RESERVATION / 2;
        return if held_by_other_queue && !reservation.is_some_and(is_fresh) {
            Decision::Reserve(Reservation { queue: next.queue, until: request.now.plus(RESERVATION) })
        } else {
            Decision::Pass
        };
    }

    let must_yield = reservation.is_some_and(|it| {
        request.now < it.until && !asks_for(it.queue) && ready.iter().any(|ticket| ticket.queue == it.queue)
    });
    if must_yield { Decision::Pass } else { Decision::Take(next.id) }
}

/// The jobs that are due and first in their lane.
fn ready(in_sequence: &[Ticket], now: Time) -> Vec<&Ticket> {
    let mut lanes = HashSet::new();
    let first_in_lane = in_sequence.iter().filter(|ticket| ticket.lane.as_ref().is_none_or(|lane| lanes.insert(lane)));
    first_in_lane.filter(|ticket| ticket.due <= now).collect()
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    /// Take the lease for this job, and drop any reservation.
    Take(JobId),
    /// The tenant is busy with the other queue. Record this, and look at the next tenant.
    Reserve(Reservation),
    Pass,
}

/// What scheduling needs to know of a job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ticket {
    pub id: JobId,
    pub queue: Queue,
    /// Rises with each of the tenant's enqueues, in commit order.
    pub sequence: i64,
    pub lane: Option<String>,
    pub due: Time,
    pub running: bool,
}

/// A worker's call on a busy tenant's next lease. Only a worker that asks makes one, so a queue that has no worker
/// holds nothing up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reservation {
    pub queue: Queue,
    pub until: Time,
}

/// The order in which to try the tenants that have work: the one that was served longest ago comes first.
///
/// Turns are counted rather than timed, so they hold when clocks disagree or stand still.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Turns {
    pub tenants: Vec<TenantId>,
    /// To be stored as the last turn of the tenant that is served.
    pub next: i64,
}

impl Turns {
    pub fn new(mut last_turns: Vec<(i64, TenantId)>) -> Self {
        last_turns.sort_unstable();
        let next = last_turns.last().map_or(0, |(turn, _)| turn + 1);
        Self { tenants: last_turns.into_iter().map(|(_, tenant)| tenant).collect(), next }
    }
}

/// Whose count of turns a claim uses. Each queue has its own, or a tenant's many syncs would cost it its turn to stitch.
pub fn turn_queue(request: &ClaimRequest) -> Queue {
    request.queues.iter().copied().min().unwrap_or(Queue::Sync)
}

/// When a job is due, and how far merging may put it off.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    pub due: Time,
    pub latest: Time,
}

impl Window {
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        let latest = self.latest.min(other.latest);
        Self { due: self.due.max(other.due).min(latest), latest }
    }
}

/// When a lease ends that is renewed some time into its claim.
pub fn lease_end(request: &ClaimRequest, elapsed: Duration) -> Time {
    request.now.plus(elapsed).plus(request.lease)
}
