//! Twenty tenants send scans, one prunes and one is upgraded, while workers and the database's primary are killed.
//! `cargo xtask chaos` runs it longer.

use futures::future::join_all;
use itertools::Itertools as _;
use selvage_domain::Time;
use selvage_pipeline::{JobStatus, Service};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::cluster::ReplicaSet;
use super::front::{ANY_PORT, Front};
use super::{assert_record_verifies, eventually, mongod, resources, seed, setting};
use crate::audit::key;
use crate::formats::releases::first_release_in;
use crate::harness::Graph;
use crate::harness::process::Process;

const TENANTS: usize = 20;
const WORKERS: [&str; 4] = ["sync-worker", "sync-worker", "stitch-worker", "stitch-worker"];
/// The huge tenant's scans that are queued ahead of everyone else's.
const BACKLOG: usize = 3;
/// Enough that a sync writes more than one batch.
const HUGE_SCAN: usize = 1100;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_accepted_scan_is_applied_once_while_workers_and_the_primary_are_killed() {
    let Some(programs) = mongod::programs() else { return };
    let (rounds, mut random) = (setting("SELVAGE_TEST_CHAOS_ROUNDS", 3), fastrand::Rng::with_seed(seed()));
    let mut set = ReplicaSet::start(&programs, "chaos", 3, None).await;
    set.primary_once_whole().await;
    first_release_in(&set.uri()).await;
    let (service, key_file) = (set.service().await, NamedTempFile::new().unwrap());
    std::fs::write(&key_file, key(1).to_pem().unwrap()).unwrap();
    let mut fleet = Fleet { uri: set.uri(), key_file, service, workers: Vec::new() };
    let api = fleet.start("ingest-api", "listening").await;
    let (url, service) = (api.url().await, fleet.service.clone());
    let huge = Front::new(&service, &url, "huge").await;
    let small =
        join_all((1..TENANTS).map(async |index| Front::new(&service, &url, &format!("small-{index}")).await)).await;
    let (pruned, upgraded) = (Front::new(&service, &url, "pruned").await, Front::new(&service, &url, "default").await);

    the_huge_tenant_waits_its_turn(&mut fleet, &huge, &small).await;

    for round in 1..=rounds {
        let began = service.now();
        let sending = join_all(small.iter().map(async |front| front.send(&small_scan(round, began)).await));
        let striking = async {
            huge.send(&huge_scan(BACKLOG + round, HUGE_SCAN / 10, began)).await;
            match round % 3 {
                0 => fleet.kill_worker(2 + random.usize(..2)).await,
                1 => fleet.kill_worker(random.usize(..2)).await,
                _ => kill_primary(&mut set).await,
            }
        };
        let pruning = async {
            let scan = small_scan(round, began);
            tokio::join!(pruned.prune(), pruned.send(&scan));
            upgraded
                .send(&Graph::of("later").incremental().node("resource", "queue").scan(&round.to_string(), began))
                .await;
        };
        let (refusals, victim, ()) = tokio::join!(sending, striking, pruning);
        println!("round {round}: killed {victim}; {} answers of 503", refusals.iter().sum::<usize>());
        fleet.finish_jobs_before(began, small.iter().chain([&huge, &pruned])).await;
    }
    pruned.settle().await;
    pruned.prune().await;
    pruned.settle().await;
    assert_eq!(pruned.items("/authority-paths").await.len(), rounds);
    assert_ne!(pruned.items("/manifests").await.last().unwrap()["revision"], 1);
    assert_record_verifies(&service, &pruned.tenant).await;
    assert_eq!(upgraded.items("/stitch-runs").await.iter().filter(|run| run["trigger"] == "upgrade").count(), 1);
    assert_record_verifies(&service, &upgraded.tenant).await;

    join_all(small.iter().chain([&huge]).map(Front::settle)).await;
    for front in &small {
        assert_applied_once(&service, front, 0..=rounds).await;
        assert_eq!(front.items("/authority-paths").await.len(), rounds + 1);
    }
    assert_applied_once(&service, &huge, 1..=BACKLOG + rounds).await;
    assert_eq!(huge.items("/entities").await.len(), BACKLOG * HUGE_SCAN + rounds * (HUGE_SCAN / 10));
}

/// All the scans are queued before there is a worker, so the order in which they run does not depend on speed.
async fn the_huge_tenant_waits_its_turn(fleet: &mut Fleet, huge: &Front, small: &[Front]) {
    for number in 1..=BACKLOG {
        huge.send(&huge_scan(number, HUGE_SCAN, fleet.service.now())).await;
    }
    for front in small {
        front.send(&small_scan(0, fleet.service.now())).await;
    }
    fleet.workers = join_all(WORKERS.map(|name| fleet.start(name, "working"))).await;

    let ran_at = async |front: &Front, number: usize| -> Time {
        let look = async || front.get(&format!("/syncs/{number}")).await["completed_at"].as_str()?.parse().ok();
        eventually("a sync", look).await
    };
    let end_of_backlog = ran_at(huge, BACKLOG).await;
    for front in small {
        assert!(ran_at(front, 0).await <= end_of_backlog, "{} waited for the whole backlog", front.tenant);
    }
}

/// Each adds one workload, and so one path.
fn small_scan(number: usize, now: Time) -> Value {
    let graph = Graph::of("a").incremental().node("identity", "client").grant("client", "bucket");
    graph.workload(&format!("job-{number}"), "client").scan(&number.to_string(), now)
}

fn huge_scan(number: usize, size: usize, now: Time) -> Value {
    resources(&number.to_string(), size).scan(&number.to_string(), now)
}

/// It stays down until the other two have elected one of themselves.
async fn kill_primary(set: &mut ReplicaSet) -> String {
    let primary = set.primary_once_whole().await;
    set.members[primary].kill();
    let others = || set.members.iter().enumerate().filter(|&(index, _)| index != primary);
    let elected =
        async || join_all(others().map(|(_, it)| it.is("isWritablePrimary"))).await.contains(&true).then_some(());
    eventually("an election", elected).await;
    set.members[primary].restart().await;
    "the primary".to_owned()
}

async fn assert_applied_once(service: &Service, front: &Front, numbers: impl Iterator<Item = usize>) {
    let sent = numbers.map(|number| json!(number.to_string())).collect_vec();
    let manifests = front.items("/manifests").await;
    let runs = manifests.iter().rev().filter(|manifest| manifest["kind"] == "sync");
    assert_eq!(runs.map(|it| it["manifest"]["header"]["sync_id"].clone()).collect_vec(), sent, "{}", front.tenant);
    let statuses = front.items("/syncs").await.iter().map(|sync| sync["status"].clone()).collect_vec();
    assert_eq!(statuses, vec!["completed"; sent.len()], "{}", front.tenant);
    assert_record_verifies(service, &front.tenant).await;
}

struct Fleet {
    uri: String,
    /// The key that signed the first release's record.
    key_file: NamedTempFile,
    service: Service,
    workers: Vec<Process>,
}

impl Fleet {
    /// A service exits if it starts during an election, so this starts it again, as a supervisor would.
    async fn start(&self, name: &str, ready: &str) -> Process {
        let settings = [
            ("SELVAGE_STORE", self.uri.as_str()),
            ("SELVAGE_SIGNING_KEY", self.key_file.path().to_str().unwrap()),
            ("STITCH_DEBOUNCE_MS", "0"),
            ("SELVAGE_LEASE_MS", "6000"),
            ("SELVAGE_WORKER_JOBS", "1"),
            ANY_PORT,
        ];
        let mut process = Process::start(name, &[], &settings);
        eventually(name, async || {
            if process.has_exited() {
                process = Process::start(name, &[], &settings);
            }
            (process.times_logged(ready) > 0).then_some(())
        })
        .await;
        process
    }

    /// Just after it has published a job, when it is most likely in the next. One that gets no job is killed idle.
    async fn kill_worker(&mut self, index: usize) -> String {
        let published = || self.workers[index].times_logged("job published");
        let (before, mut looks) = (published(), 0..30);
        eventually("a busy worker", async || (published() > before || looks.next().is_none()).then_some(())).await;
        self.workers[index].signal("KILL").await;
        self.workers[index] = self.start(WORKERS[index], "working").await;
        format!("a {}", WORKERS[index])
    }

    /// Keeps the backlog to two rounds, so that no job meets enough kills to pass for poison.
    async fn finish_jobs_before(&self, time: Time, fronts: impl Iterator<Item = &Front>) {
        for front in fronts {
            eventually("the round before", async || {
                let jobs = self.service.jobs(&front.tenant).await.ok()?.items;
                assert!(jobs.iter().all(|job| job.status != JobStatus::Dead), "{jobs:#?}");
                jobs.iter().all(|job| job.enqueued_at >= time).then_some(())
            })
            .await;
        }
    }
}
