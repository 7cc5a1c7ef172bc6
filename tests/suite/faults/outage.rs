//! The database goes away under running services, and comes back.

use super::cluster::ReplicaSet;
use super::front::{ANY_PORT, Front};
use super::{assert_record_verifies, mongod, resources};
use crate::harness::process::Process;

#[tokio::test]
async fn while_the_database_is_down_the_api_says_503_and_then_all_goes_on_without_a_restart() {
    let Some(programs) = mongod::programs() else { return };
    let mut set = ReplicaSet::start(&programs, "alone", 1, None).await;
    let (service, uri) = (set.service().await, set.uri());
    let settings =
        [("SELVAGE_STORE", uri.as_str()), ("STITCH_DEBOUNCE_MS", "0"), ("SELVAGE_LEASE_MS", "5000"), ANY_PORT];
    let [api, sync, stitch] =
        ["ingest-api", "sync-worker", "stitch-worker"].map(|it| Process::start(it, &[], &settings));
    let front = Front::new(&service, &api.url().await, "acme").await;
    for worker in [&sync, &stitch] {
        worker.logged("working", |_| true).await;
    }
    let [before, during] = ["before", "during"].map(|name| resources(name, 300).scan(name, service.now()));

    front.send(&before).await;
    set.members[0].kill();

    let (refusal, readiness) = tokio::join!(front.ingest().json(&during).send(), front.readiness());
    let refusal = refusal.unwrap();
    assert_eq!([refusal.status(), readiness], [503, 503]);
    assert!(refusal.headers().contains_key("retry-after"));

    set.members[0].restart().await;
    front.send(&during).await;
    front.settle().await;
    assert_eq!((front.items("/entities").await.len(), front.items("/syncs").await.len()), (600, 2));
    assert_eq!(front.readiness().await, 200);
    assert_record_verifies(&service, &front.tenant).await;
}
