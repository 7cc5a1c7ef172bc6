//! The history that is simulated, a client that sees it through, and what it leaves behind.

use std::collections::BTreeMap;
use std::time::Duration;

use itertools::Itertools as _;
use selvage_domain::Revision;
use selvage_pipeline::{Error, Queue, StoreError, TABLES};
use selvage_storage::{Boundary, Job, Order, TableKind, VersionPage};
use serde_json::{Value, json};

use crate::harness::{Graph, HOUR, World};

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
}

pub(super) const STORY: [&[Step]; 6] = {
    const SYNC: Step = Step::Work(Queue::Sync);
    const STITCH: Step = Step::Work(Queue::Stitch);
    [
        &[Step::Send(8), SYNC, STITCH],
        &[Step::Send(4), SYNC, STITCH],
        &[Step::Approve, SYNC, SYNC, STITCH],
        &[Step::Send(3), SYNC, STITCH],
        &[Step::Wait, STITCH],
        &[Step::Purge, SYNC, SYNC, STITCH],
    ]
};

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
            versions: versions(world).await,
        }
    }

    pub(super) fn assert_tells_the_story(&self) {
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
