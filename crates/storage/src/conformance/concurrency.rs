//! Calls that race.

use futures::future::join_all;
use selvage_domain::Revision;

use super::fixture::*;
use crate::{Effect, Expect, Select, StoreError};

pub async fn racing_workers_run_each_job_once_and_in_order(f: Fixture<'_>) {
    let tenants = ["a", "b", "c"].map(|name| f.for_tenant(name));
    for tenant in &tenants {
        tenant.enqueue((1..=8).map(|number| in_lane("aws", &number.to_string()))).await;
    }
    let worker = async |_| {
        while let Some(lease) = f.claim(SYNC, 0).await {
            f.store.write(&lease, vec![put(&lease.head.next().to_string(), &lease.job.body)]).await.unwrap();
            f.store.publish(&lease, &[]).await.unwrap();
        }
    };
    join_all((0..6).map(worker)).await;

    for tenant in &tenants {
        assert_eq!(tenant.head().await, 8);
        assert_eq!(tenant.things(8).await, (1..=8).map(|number| format!("{number}={number}")).collect::<Vec<_>>());
    }
}

pub async fn racing_commits_have_one_winner(f: Fixture<'_>) {
    for expect in [Expect::Absent, Expect::Generation(1)] {
        let commit = async |racer| {
            let name = format!("{expect:?} {racer}");
            let effects = [Effect::Put(&RECEIPTS, row("r", None, &name), expect), Effect::Enqueue(job(&name))];
            f.store.commit(&f.tenant, &effects).await
        };
        let outcomes = join_all((0..8).map(commit)).await;
        let conflicts = outcomes.iter().filter(|outcome| matches!(outcome, Err(StoreError::Conflict { .. })));
        assert_eq!(conflicts.count(), 7, "{outcomes:?}");
        assert_eq!(f.run(SYNC, 0).await.unwrap(), f.receipts(Select::All).await[0].body);
        assert_eq!(f.jobs().await, []);
    }
}

pub async fn racing_enqueues_merge_into_one_job(f: Fixture<'_>) {
    join_all((1..=8).map(|due| f.enqueue([mergeable(&due.to_string(), due, 60)]))).await;
    assert_eq!(f.jobs().await.iter().map(|job| job.due).collect::<Vec<_>>(), [at(8)]);
}

pub async fn heartbeats_and_ingest_get_through_a_running_job(f: Fixture<'_>) {
    let lease = f.begin().await;
    let step = async |number: u32| {
        let batch = (0..100).map(|row| put(&format!("{number}/{row}"), "1")).collect();
        let (written, renewed, ()) = futures::join!(
            f.store.write(&lease, batch),
            f.store.heartbeat(&lease, at(100)),
            f.enqueue([job(&format!("ingest {number}"))]),
        );
        written.and(renewed).unwrap();
    };
    join_all((0..8).map(step)).await;
    f.store.publish(&lease, &[]).await.unwrap();
    assert_eq!((f.things(1).await.len(), f.jobs().await.len()), (800, 8));
}

pub async fn batches_that_race_are_written_once_and_undone_together(f: Fixture<'_>) {
    let batch = |number: u32| (0..50).map(|row| put(&format!("{number}/{row}"), "1")).collect();
    let write_each_twice = async |lease| {
        let outcomes = join_all([0, 0, 1, 1, 2, 3, 2, 3].map(|number| f.store.write(lease, batch(number)))).await;
        outcomes.into_iter().for_each(Result::unwrap);
    };
    let abandoned = f.begin().await;
    write_each_twice(&abandoned).await;
    let successor = f.claim(SYNC, 3600).await.unwrap();
    let late = join_all([4, 5].map(|number| f.store.write(&abandoned, batch(number)))).await;
    assert_eq!(late, [Err(StoreError::LeaseLost), Err(StoreError::LeaseLost)]);
    f.store.publish(&successor, &[]).await.unwrap();
    assert!(f.things(1).await.is_empty());

    let lease = f.begin().await;
    write_each_twice(&lease).await;
    f.store.publish(&lease, &[]).await.unwrap();
    assert_eq!(f.store.history(&f.tenant, &THINGS, Revision(2), "0/0").await.unwrap().len(), 1);
    assert_eq!(f.things(2).await.len(), 200);
}
