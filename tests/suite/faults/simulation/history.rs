//! The history that is simulated, a client that sees it through, and what it leaves behind.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools as _;
use selvage_domain::Revision;
use selvage_pipeline::{Error, Queue, StoreError, TABLES};
use selvage_storage::{Boundary, Job, Order, TableKind, VersionPage};
use serde_json::{Value, json};

use crate::harness::{Backend, Graph, HOUR, World};

/// So long that no heartbeat falls due in real time.
pub(super) const LEASE: Duration = Duration::from_secs(1200);
pub(super) const QUEUES: &[Queue] = &[Queue::Sync, Queue::Stitch];
const INGEST: &str = "/ingest/normalized-graph";

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// Sends the estate with this many workloads.
    Send(usize),
    Work(Queue),
    Approve,
    /// Lets a grace period run out, and runs the timer.
    Wait,
    Purge,
    Prune,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Story {
    Reviews,
    Pruning,
    /// The first release wrote the store.
    Upgrade,
}

const SYNC: Step = Step::Work(Queue::Sync);
const STITCH: Step = Step::Work(Queue::Stitch);

impl Story {
    pub(super) fn steps(self) -> Vec<Step> {
        let send = |workloads| [Step::Send(workloads), SYNC, STITCH];
        match self {
            Self::Reviews => {
                let (approve, purge) = ([Step::Approve, SYNC, SYNC, STITCH], [Step::Purge, SYNC, SYNC, STITCH]);
                [&send(8)[..], &send(4), &approve, &send(3), &[Step::Wait, STITCH], &purge].concat()
            }
            Self::Pruning => [send(2), send(3), send(4), [Step::Prune, SYNC, SYNC], send(5)].concat(),
            Self::Upgrade => vec![STITCH],
        }
    }

    /// `None` when there is no MongoDB to test on.
    pub(super) async fn start(self, backend: Backend) -> Option<World> {
        if self != Self::Upgrade {
            return World::start(backend).await;
        }
        let world = crate::formats::releases::first_release_in_memory().await;
        assert!(world.service.queue_upgrade(&world.tenant).await.unwrap());
        Some(world)
    }
}

pub(super) enum Request {
    Post(&'static str, String),
    Job(Queue),
}

pub(super) fn estate(workloads: usize) -> Graph {
    let identity = Graph::of("a").node("identity", "client").grant("client", "bucket");
    (0..workloads).fold(identity, |graph, index| graph.workload(&format!("job-{index}"), "client"))
}

/// A new process in which a request only queues its job, so that each job is a step of its own.
pub(super) fn process(world: &World) -> World {
    world.restarted(|config| (config.lease, config.patience, config.runs_own_jobs) = (LEASE, Duration::ZERO, false))
}

impl Step {
    pub(super) async fn prepare(self, world: &World) -> Request {
        match self {
            Self::Send(workloads) => Request::Post(INGEST, world.scan_of(&estate(workloads)).to_string()),
            Self::Work(queue) => Request::Job(queue),
            Self::Approve => Request::Post("/admin/syncs/s2/approve", String::new()),
            Self::Wait => {
                world.clock.advance(100 * HOUR);
                Request::Job(Queue::Sync)
            }
            Self::Prune => Request::Post("/admin/prune", json!({"before": "5", "forget_ended": true}).to_string()),
            Self::Purge => Request::Post("/admin/purge", json!({"entity_ids": [world.id("job-7").await]}).to_string()),
        }
    }
}

impl Request {
    /// Tries once. The only failure that a fault may cause is one that says to try again.
    pub(super) async fn attempt(&self, world: &World) {
        match self {
            Self::Post(path, body) => {
                let reply = world.call("POST", path, body.clone()).await;
                assert!([202, 503, 504].contains(&reply.status.as_u16()), "{path}: {reply:?}");
            }
            Self::Job(queue) => match world.service.run_one_job(&world.tenant, &[*queue]).await {
                Ok(_) | Err(Error::Store(StoreError::Unavailable(_))) => {}
                Err(error) => panic!("{error}"),
            },
        }
    }

    /// Once the store works again: lets any lease run out, and does what is still to do. `head` is from before.
    pub(super) async fn recover(&self, world: &World, head: Revision) {
        world.clock.advance(2 * LEASE);
        let is_queued = |job: &Job| job.queue == Queue::Sync && job.due <= world.clock.now();
        let is_done = match self {
            Self::Job(_) => world.store.head(&world.tenant).await.unwrap() > head,
            // A scan can be sent again blindly.
            Self::Post(INGEST, _) => false,
            Self::Post(..) => world.store.jobs(Some(&world.tenant)).await.unwrap().iter().any(is_queued),
        };
        if !is_done {
            self.attempt(world).await;
        }
    }
}

/// The end state, less what a delay may change: times, and the ids of runs.
#[derive(Debug, PartialEq)]
pub(super) struct Outcome {
    graph: Vec<String>,
    syncs: Vec<Value>,
    alerts: Vec<String>,
    jobs: Vec<Value>,
    last_trigger: Value,
    /// How many versions each revision opened and closed in each table. A row that was not undone shows here.
    versions: BTreeMap<(&'static str, u64, Option<u64>), usize>,
}

impl Outcome {
    pub(super) async fn of(world: &World) -> Self {
        let sync = |it: &Value| json!([it["sync_id"], it["revision"], it["review"]["state"], it["metrics"]]);
        let alert = |it: &Value| format!("{} {} x{}", it["cause"], it["sync_id"], it["occurrences"]);
        Self {
            graph: graph(world).await,
            syncs: world.items("/syncs").await.iter().map(sync).collect(),
            alerts: world.items("/alerts").await.iter().map(alert).sorted().collect(),
            jobs: world.items("/admin/jobs").await.iter().map(|job| json!([job["kind"], job["status"]])).collect(),
            last_trigger: world.get("/stitch-runs?limit=1").await["items"][0]["trigger"].take(),
            versions: versions(world).await,
        }
    }

    pub(super) fn assert_tells(&self, story: Story) {
        let revisions = self.versions.keys().filter(|(table, ..)| *table == "journal").map(|it| it.1).collect_vec();
        match story {
            Story::Reviews => self.assert_tells_of_reviews(),
            Story::Pruning => assert_eq!(revisions, [5, 6, 7, 8, 9, 10]),
            Story::Upgrade => assert_eq!(self.last_trigger, "upgrade"),
        }
    }

    fn assert_tells_of_reviews(&self) {
        let lines = |text: &str| self.graph.iter().filter(|line| line.contains(text)).count();
        assert_eq!(self.syncs[1][2], "approved", "{self:?}");
        assert_eq!((self.alerts.len(), self.jobs.len()), (1, 0), "{self:?}");
        assert_eq!([lines("path active"), lines("path removed"), lines("job-7")], [3, 4, 0], "{self:?}");
    }
}

/// Every entity and path, with its status.
pub(super) async fn graph(world: &World) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let entity = |it: &Value| format!("entity {} {}", text(&it["status"]), it["source_id"]);
    let name = |path: &Value| path["entities"][text(&path["workload_id"])]["display_name"].clone();
    let path = |it: &Value| format!("path {} {}", text(&it["status"]), name(it));
    let (entities, paths) =
        (world.items("/entities?status=all").await, world.items("/authority-paths?status=all").await);
    entities.iter().map(entity).chain(paths.iter().map(path)).sorted().collect()
}

async fn versions(world: &World) -> BTreeMap<(&'static str, u64, Option<u64>), usize> {
    let (since, through) = (Revision(0), world.store.head(&world.tenant).await.unwrap());
    let (boundary, order) = (Boundary::Opened, Order::Ascending);
    let page = VersionPage { boundary, since, through, after: None, limit: 100_000, order };
    let mut counts = BTreeMap::new();
    for &table in TABLES.iter().filter(|table| table.kind == TableKind::Revisioned) {
        for version in world.store.versions(&world.tenant, table, &page).await.unwrap() {
            *counts.entry((table.name, version.valid_from.0, version.valid_to.map(|it| it.0))).or_default() += 1;
        }
    }
    counts
}
