//! A connector for a job runner. It reports each job and the AWS role that the job runs as.
//!
//! With `SELVAGE_SERVER` and `SELVAGE_API_KEY` set it submits the scan. Without them it prints it.

use std::error::Error;
use std::time::SystemTime;

use selvage_connector_kit::{Client, EdgeType, EntityType, Record, ScanBuilder, ids, new_sync_id, validate};

const JOBS: [(&str, &str); 2] = [
    ("deploy-web", "arn:aws:iam::111122223333:role/deploy"),
    ("nightly-export", "arn:aws:iam::111122223333:role/export"),
];

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let now = SystemTime::now().into();
    let mut scan = ScanBuilder::default();
    for (name, role_arn) in JOBS {
        let job = Record::new(EntityType::Workload, "job_runner", name);
        scan.claim(&job).name(name).set("subtype", "job");
        // The AWS connector claims the role. This scan only points at it.
        scan.edge(&job, EdgeType::RUNS_AS, &ids::aws_principal(role_arn).ok_or("not the ARN of a role")?);
    }
    let scan = scan.build(new_sync_id(), "job-runner-prod".parse()?, now);

    match (std::env::var("SELVAGE_SERVER"), std::env::var("SELVAGE_API_KEY")) {
        (Ok(server), Ok(key)) => println!("{}", Client::new(&server, key)?.submit(&scan).await?.sync_id),
        _ => println!("{}", serde_json::to_string(&*validate(&scan, now)?)?),
    }
    Ok(())
}
