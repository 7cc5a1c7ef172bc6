//! Calls that race.

use futures::future::join_all;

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
