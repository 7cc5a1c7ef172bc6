//! One estate's life: the first load, a rescan with no change, small scans on warm workers, and reads.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use selvage_domain::scan::{Node, ScanEdge, ScanMode};
use selvage_domain::{EdgeType, EntityType};
use serde_json::json;
use tempfile::NamedTempFile;

use crate::database::Backend;
use crate::deployment::Deployment;
use crate::estate::realistic::{self, AWS};
use crate::estate::{Counts, Estate, reference_to, scan_file};
use crate::floor;

const INCREMENTAL_SCANS: usize = 11;
const READS: usize = 500;

pub(crate) struct Load {
    pub(crate) counts: Counts,
    pub(crate) scan_bytes: u64,
    pub(crate) floor: Duration,
    pub(crate) first: Cost,
    pub(crate) bytes_on_disk: u64,
    pub(crate) rescan: Cost,
    /// The median.
    pub(crate) incremental: Duration,
    /// The 99th percentile of each.
    pub(crate) reads: Vec<(&'static str, Duration)>,
    pub(crate) collection_scans: Option<u64>,
    pub(crate) peak_memory: Vec<(&'static str, u64)>,
}

pub(crate) struct Cost {
    pub(crate) time: Duration,
    pub(crate) bytes: u64,
    pub(crate) graph_rows: u64,
}

pub(crate) async fn measure(backend: &Backend, size: usize, seed: u64) -> Result<Load> {
    let estate = realistic::generate(size, seed);
    let counts = estate.counts();
    eprintln!("{backend}, {counts:?}");
    let floor = floor::measure(backend, counts.entities + counts.edges + counts.paths).await?;
    eprintln!("  floor {floor:.2?}");

    let deployment = Deployment::start(backend).await?;
    let scans = estate.scans("first")?;
    let scan_bytes = scans.iter().map(|scan| Ok(scan.as_file().metadata()?.len())).sum::<Result<_>>()?;
    let first = cost(&deployment, scans).await?;
    deployment.check(counts).await?;
    let bytes_on_disk = deployment.database.bytes_on_disk().await?;
    eprintln!("  first load {:.2?}", first.time);
    let rescan = cost(&deployment, estate.scans("again")?).await?;
    eprintln!("  rescan {:.2?}", rescan.time);

    let mut rng = Rng::with_seed(seed);
    let incremental = incremental(&deployment, &estate, &mut rng).await?;
    let scans_before = deployment.database.collection_scans().await?;
    let reads = reads(&deployment, &estate, &mut rng).await?;
    let collection_scans =
        deployment.database.collection_scans().await?.zip(scans_before).map(|(now, then)| now - then);
    let peak_memory = deployment.peak_memory();
    deployment.stop().await?;
    Ok(Load {
        counts,
        scan_bytes,
        floor,
        first,
        bytes_on_disk,
        rescan,
        incremental,
        reads,
        collection_scans,
        peak_memory,
    })
}

async fn cost(deployment: &Deployment, scans: Vec<NamedTempFile>) -> Result<Cost> {
    let database = &deployment.database;
    let (bytes, graph_rows) = (database.bytes().await?, database.graph_rows().await?);
    let time = deployment.ingest(&scans).await?;
    Ok(Cost {
        time,
        bytes: database.bytes().await?.saturating_sub(bytes),
        graph_rows: database.graph_rows().await? - graph_rows,
    })
}

/// Each scan has 50 new workloads on existing roles and 50 permissions with new actions.
async fn incremental(deployment: &Deployment, estate: &Estate, rng: &mut Rng) -> Result<Duration> {
    let in_aws = |of| estate.of_type(of).filter(|(connector, _)| *connector == AWS.0).map(|(_, node)| node);
    let mut times = Vec::new();
    for round in 0..INCREMENTAL_SCANS {
        let (mut nodes, mut edges) = (Vec::new(), Vec::new());
        for (number, role) in rng.choose_multiple(in_aws(EntityType::Identity), 50).into_iter().enumerate() {
            let workload = Node::new(EntityType::Workload, AWS.1, format!("added-{round}-{number}"));
            edges.push(ScanEdge::new(&workload.node_id, EdgeType::RUNS_AS, &role.node_id));
            nodes.extend([workload, reference_to(role)]);
        }
        for permission in rng.choose_multiple(in_aws(EntityType::Permission), 50) {
            let mut changed = permission.clone();
            changed.properties = [("actions", json!(["s3:GetObject", format!("s3:Put{round}")]))].into_iter().collect();
            nodes.push(changed);
        }
        times.push(
            deployment.ingest(&[scan_file(AWS.0, &round.to_string(), ScanMode::Incremental, nodes, edges)?]).await?,
        );

        let metrics = &deployment.get("/stitch-runs?limit=1").await?["items"][0]["metrics"];
        ensure!(metrics["entity_changes"] == 100 && metrics["paths"]["opened"].as_u64() >= Some(50), "found {metrics}");
    }
    percentile(times, 50)
}

async fn reads(deployment: &Deployment, estate: &Estate, rng: &mut Rng) -> Result<Vec<(&'static str, Duration)>> {
    let questions = [
        ("Lineage", EntityType::HumanIdentity, "/identities/{}/lineage", "source_records"),
        ("Paths of a workload", EntityType::Workload, "/authority-paths?workload={}", "items"),
        ("Reach", EntityType::Workload, "/entities/{}/reach", "items"),
    ];
    let mut results = Vec::new();
    for (name, of, template, answers) in questions {
        let mut times = Vec::new();
        for (_, node) in rng.choose_multiple(estate.of_type(of), READS) {
            let started = Instant::now();
            let answer = deployment.get(&template.replace("{}", &node.source_id)).await?;
            times.push(started.elapsed());
            ensure!(!answer[answers][0].is_null(), "{name} of {} is empty", node.source_id);
        }
        results.push((name, percentile(times, 99)?));
    }
    Ok(results)
}

fn percentile(mut times: Vec<Duration>, rank: usize) -> Result<Duration> {
    times.sort_unstable();
    times.get((times.len() * rank).div_ceil(100).saturating_sub(1)).copied().context("nothing was timed")
}
