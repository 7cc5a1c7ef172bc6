//! No tenant and no queue starves another.

use super::fixture::*;

pub async fn tenants_take_turns(f: Fixture<'_>) {
    for (tenant, count) in [("a", 4), ("b", 2), ("c", 1)] {
        f.for_tenant(tenant).enqueue((1..=count).map(|number| job(&format!("{tenant}{number}")))).await;
    }
    let mut order = Vec::new();
    while let Some(name) = f.run(SYNC, 0).await {
        order.push(name);
    }
    assert_eq!(order, ["a1", "b1", "c1", "a2", "b2", "a3", "a4"]);
}

pub async fn a_stream_of_one_queue_does_not_starve_the_other(f: Fixture<'_>) {
    f.enqueue([job("sync 1"), job("sync 2"), job("sync 3"), stitch("stitch 1"), stitch("stitch 2")]).await;
    let (mut busy, mut idle) = (SYNC, STITCH);
    for (expected, start) in ["sync 1", "stitch 1", "sync 2", "stitch 2"].into_iter().zip((0..).step_by(20)) {
        let lease = f.claim(busy, start).await.unwrap();
        assert_eq!(lease.job.body, expected);
        for second in start..start + 20 {
            assert_eq!(f.claim(idle, second).await, None);
        }
        f.store.publish(&lease, &[]).await.unwrap();
        // The worker that has just finished is always the first to ask again.
        assert_eq!(f.claim(busy, start + 20).await, None);
        (busy, idle) = (idle, busy);
    }
}

pub async fn a_queue_with_no_worker_blocks_nothing(f: Fixture<'_>) {
    f.enqueue([stitch("stitch"), job("sync 1"), job("sync 2")]).await;
    assert_eq!(f.run(SYNC, 0).await.unwrap(), "sync 1");
    assert_eq!(f.run(SYNC, 0).await.unwrap(), "sync 2");
}

pub async fn a_worker_that_stopped_asking_is_soon_forgotten(f: Fixture<'_>) {
    f.enqueue([job("sync 1"), job("sync 2"), job("sync 3"), stitch("stitch")]).await;
    let lease = f.claim(SYNC, 0).await.unwrap();
    assert_eq!(f.claim(STITCH, 0).await, None);
    f.store.publish(&lease, &[]).await.unwrap();

    assert_eq!(f.run(SYNC, 5).await.unwrap(), "sync 2");
    assert_eq!(f.run(SYNC, 5).await.unwrap(), "sync 3");
}

pub async fn syncs_do_not_cost_a_tenant_its_turn_to_stitch(f: Fixture<'_>) {
    f.for_tenant("other").enqueue([stitch("other 1"), stitch("other 2")]).await;
    f.enqueue([stitch("own"), job("sync 1"), job("sync 2")]).await;
    while f.run(SYNC, 0).await.is_some() {}

    assert_eq!(f.run(STITCH, 0).await.unwrap(), "own");
}
