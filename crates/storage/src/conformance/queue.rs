//! Due times, lanes, merging and dead letters.

use super::fixture::*;
use crate::{ClaimRequest, Effect, Expect, JobState, NewJob, Select};

const DAY: u32 = 86_400;

pub async fn a_job_waits_until_it_is_due(f: Fixture<'_>) {
    f.enqueue([NewJob { due: at(7 * DAY), ..job("timer") }]).await;
    assert_eq!(f.run(BOTH, 7 * DAY - 1).await, None);
    assert_eq!(f.run(STITCH, 7 * DAY).await, None);
    assert_eq!(f.run(&[], 7 * DAY).await, None);
    assert_eq!(f.run(SYNC, 7 * DAY).await.unwrap(), "timer");
}

pub async fn enqueuing_an_id_again_changes_nothing(f: Fixture<'_>) {
    f.enqueue([mergeable("a", 10, 100)]).await;
    let before = f.jobs().await;
    f.enqueue([mergeable("a", 20, 100), job("a")]).await;
    assert_eq!((before.len(), f.jobs().await), (1, before));
}

pub async fn a_job_that_backs_off_blocks_only_its_lane(f: Fixture<'_>) {
    f.enqueue([in_lane("aws", "aws 1"), in_lane("aws", "aws 2"), in_lane("entra", "entra"), job("no lane")]).await;
    let lease = f.claim(SYNC, 0).await.unwrap();
    f.store.fail(&lease, "broke", Some(at(60)), &[]).await.unwrap();

    assert_eq!(f.run(SYNC, 1).await.unwrap(), "entra");
    assert_eq!(f.run(SYNC, 1).await.unwrap(), "no lane");
    assert_eq!(f.run(SYNC, 59).await, None);
    assert_eq!(f.run(SYNC, 60).await.unwrap(), "aws 1");
    assert_eq!(f.run(SYNC, 60).await.unwrap(), "aws 2");
}

pub async fn a_dead_letter_frees_its_lane_and_can_be_revived(f: Fixture<'_>) {
    f.enqueue([in_lane("aws", "poison"), in_lane("aws", "next")]).await;
    let lease = f.claim(SYNC, 0).await.unwrap();
    let alert = Effect::Put(&RECEIPTS, row("alert", None, "1"), Expect::Absent);
    f.store.fail(&lease, "$broke", None, &[alert]).await.unwrap();

    assert_eq!(f.receipts(Select::All).await.len(), 1);
    assert_eq!(f.store.revive(&f.tenant, &id("next"), at(0)).await, Ok(false));
    assert_eq!(f.run(SYNC, 0).await.unwrap(), "next");
    assert_eq!(f.run(SYNC, DAY).await, None);
    let dead = f.jobs().await.remove(0);
    assert_eq!((dead.state, dead.attempts, dead.last_error.as_deref()), (JobState::Dead, 1, Some("$broke")));

    assert_eq!(f.store.revive(&f.for_tenant("other").tenant, &dead.id, at(DAY)).await, Ok(false));
    assert_eq!(f.store.revive(&f.tenant, &dead.id, at(DAY)).await, Ok(true));
    assert_eq!(f.claim(SYNC, DAY - 1).await, None);
    assert_eq!(f.claim(SYNC, DAY).await.unwrap().job.attempts, 1);
}

pub async fn release_takes_back_the_attempt(f: Fixture<'_>) {
    let lease = f.begin().await;
    f.store.release(&lease).await.unwrap();
    assert_eq!(f.jobs().await[0].state, JobState::Waiting);
    assert_eq!(f.claim(SYNC, 0).await.unwrap().job, lease.job);
}

pub async fn merging_puts_a_job_off_no_later_than_its_limit(f: Fixture<'_>) {
    let steps = [("a", 10, 60, 10), ("b", 30, 90, 30), ("c", 20, 90, 30), ("d", 70, 120, 60), ("e", 5, 5, 5)];
    for (name, due, latest, merged_due) in steps {
        f.enqueue([mergeable(name, due, latest)]).await;
        let jobs: Vec<_> = f.jobs().await.into_iter().map(|job| (job.id, job.due)).collect();
        assert_eq!(jobs, [(id("a"), at(merged_due))], "after {name}");
    }
}

pub async fn a_job_that_has_started_takes_no_merge(f: Fixture<'_>) {
    f.enqueue([mergeable("running", 0, 0)]).await;
    let lease = f.claim(STITCH, 0).await.unwrap();
    f.enqueue([mergeable("beside the running", 0, 0)]).await;
    f.store.fail(&lease, "broke", Some(at(60)), &[]).await.unwrap();
    assert_eq!(f.run(STITCH, 0).await.unwrap(), "beside the running");

    f.enqueue([mergeable("beside the failed", 0, 0)]).await;
    assert_eq!(f.run(STITCH, 0).await.unwrap(), "beside the failed");
}

pub async fn one_tenants_jobs_run_in_the_order_of_enqueueing(f: Fixture<'_>) {
    f.for_tenant("aaa").enqueue([job("another tenant's")]).await;
    // The callers' clocks run backwards, and must not matter.
    for (job, second) in [job("1"), stitch("2"), stitch("3"), job("4"), job("5")].into_iter().zip((0..5).rev()) {
        f.enqueue([NewJob { enqueued_at: at(second), due: at(second), ..job }]).await;
    }
    let request = ClaimRequest { tenant: Some(f.tenant.clone()), ..request(BOTH, 10) };
    let mut order = Vec::new();
    while let Some(lease) = f.store.claim(&request).await.unwrap() {
        f.store.publish(&lease, &[]).await.unwrap();
        order.push(lease.job.body);
    }
    assert_eq!(order, ["1", "2", "3", "4", "5"]);
}
