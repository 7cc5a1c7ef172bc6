//! The same questions put to the tools that answer them for AWS alone. They read the files each time, and store nothing.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::Site;
use super::process::{Spent, run};

const PMAPPER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../xtask/pmapper/edges.py");

/// `oracle` is the folder of the simulator's scripts. The site's estate has been ingested.
pub(crate) fn measure(site: &Site, oracle: &Path, python: &Path) -> Result<[(&'static str, Spent); 4]> {
    let (estate, bucket) = (site.path("estate"), site.some_bucket()?);
    let mut simulator = Command::new("node");
    simulator.arg(oracle.join("who-can.js")).arg(&estate).args(["s3:ListBucket", &bucket]);
    let mut pmapper = Command::new(python);
    pmapper.env_clear().env("AWS_EC2_METADATA_DISABLED", "true").arg("-B").arg(PMAPPER);
    Ok([
        (
            "Who can list a bucket: Selvage",
            site.selvage(&format!("who-can {bucket} --action s3:ListBucket --no-escalation --json"))?,
        ),
        ("iam-simulate, for each principal", run(&mut simulator, site.limit)?),
        ("Every escalation: Selvage's whole import", site.selvage("ingest estate --store other")?),
        ("PMapper's edges", run(pmapper.arg(&estate), site.limit)?),
    ])
}
