//! Fencing and takeover.

use super::fixture::*;
use crate::{Effect, Expect, JobState, Lease, Select, StoreError};

pub async fn a_lease_lasts_as_long_as_its_heartbeats(f: Fixture<'_>) {
    f.enqueue([job("first"), job("second")]).await;
    let lease = f.claim(BOTH, 0).await.unwrap();
    assert_eq!((lease.job.state, lease.job.attempts), (JobState::Running, 1));
    assert_eq!(f.claim(BOTH, LEASE - 1).await, None);

    f.store.heartbeat(&lease, at(1000)).await.unwrap();
    assert_eq!(f.claim(BOTH, 999).await, None);

    let next = f.claim(BOTH, 1000).await.unwrap();
    assert_eq!((next.job.id, next.job.attempts), (lease.job.id, 2));
    assert!(next.epoch > lease.epoch);
}

pub async fn a_holder_that_was_replaced_can_do_nothing(f: Fixture<'_>) {
    let old = f.begin().await;
    let new = f.claim(BOTH, LEASE).await.unwrap();
    assert_is_lost(&f, &old).await;

    assert_eq!(f.jobs().await, std::slice::from_ref(&new.job));
    f.store.publish(&new, &[]).await.unwrap();
    assert!(f.things(1).await.is_empty());
}

pub async fn a_lease_ends_with_its_publish(f: Fixture<'_>) {
    let lease = f.begin().await;
    f.store.publish(&lease, &[Effect::Enqueue(stitch("follows"))]).await.unwrap();
    assert_is_lost(&f, &lease).await;

    assert_eq!(f.head().await, 1);
    assert_eq!(f.run(BOTH, 0).await.unwrap(), "follows");
    assert_eq!(f.jobs().await, []);
}

async fn assert_is_lost(f: &Fixture<'_>, lease: &Lease) {
    let lost = Err(StoreError::LeaseLost);
    let effects = [Effect::Put(&RECEIPTS, row("late", None, "1"), Expect::Anything)];
    assert_eq!(f.store.heartbeat(lease, at(1000)).await, lost);
    assert_eq!(f.store.write(lease, vec![put("late", "1")]).await, lost);
    assert_eq!(f.store.publish(lease, &effects).await, lost);
    assert_eq!(f.store.fail(lease, "late", None, &effects).await, lost);
    assert_eq!(f.store.release(lease).await, lost);
    assert_eq!(f.receipts(Select::All).await, []);
}

pub async fn the_next_holder_starts_from_the_head(f: Fixture<'_>) {
    let other = f.for_tenant("other");
    other.revise([put("a", "1")]).await;
    other.revise([put("a", "2")]).await;
    f.revise([put("a", "1"), put("b", "1")]).await;

    for (ending, batches) in [("expiry", 6), ("failure", 1), ("release", 1)] {
        let lease = f.begin().await;
        f.store.write(&lease, vec![put("a", "lost"), close("b")]).await.unwrap();
        for batch in 0..batches {
            f.store.write(&lease, (0..1000).map(|n| put(&format!("{batch}/{n}"), "lost")).collect()).await.unwrap();
        }
        match ending {
            "failure" => f.store.fail(&lease, "broke", Some(at(0)), &[]).await.unwrap(),
            "release" => f.store.release(&lease).await.unwrap(),
            _ => {}
        }
        f.run(BOTH, LEASE).await.unwrap();
        assert_eq!(f.things(f.head().await).await, ["a=1", "b=1"], "after {ending}");
    }
    assert_eq!(f.history(4, "a").await, [(1, None)]);
    assert_eq!(other.history(2, "a").await, [(1, Some(2)), (2, None)]);
}

pub async fn another_queue_can_take_over_an_expired_lease(f: Fixture<'_>) {
    f.enqueue([job("sync"), stitch("stitch")]).await;
    let sync = f.claim(SYNC, 0).await.unwrap();
    f.store.write(&sync, vec![put("a", "lost")]).await.unwrap();

    assert_eq!(f.run(STITCH, LEASE).await.unwrap(), "stitch");
    assert!(f.things(1).await.is_empty());
    assert_eq!(f.jobs().await[0].state, JobState::Waiting);
    assert_eq!(f.claim(SYNC, LEASE).await.unwrap().job.attempts, 2);
}

pub async fn a_conflict_at_publish_keeps_the_lease(f: Fixture<'_>) {
    let lease = f.begin().await;
    f.store.write(&lease, vec![put("a", "1")]).await.unwrap();
    let unmet = Effect::Put(&RECEIPTS, row("r", None, "1"), Expect::Generation(7));
    assert!(matches!(f.store.publish(&lease, &[unmet]).await, Err(StoreError::Conflict { .. })));
    assert_eq!(f.head().await, 0);

    f.store.publish(&lease, &[]).await.unwrap();
    assert_eq!(f.things(1).await, ["a=1"]);
}
