//! Estates whose shape would make a naive algorithm quadratic. Each is loaded at full size and at a tenth, to show that
//! its cost follows its input, links, routes and grants, and not its paths or pairs.

use std::time::Duration;

use anyhow::Result;
use selvage_domain::{EdgeType, EntityType as Type};
use serde_json::json;

use crate::database::Backend;
use crate::deployment::Deployment;
use crate::estate::{Counts, Estate, Index, Source};

const AWS: Source = ("aws", "aws_iam");
const ENTRA: Source = ("entra", "entra_id");

pub(crate) struct Shape {
    pub(crate) name: &'static str,
    pub(crate) tenth: (Counts, Duration),
    pub(crate) full: (Counts, Duration),
}

pub(crate) async fn measure(backend: &Backend) -> Result<Vec<Shape>> {
    type Build = fn(&mut Estate, usize);
    let shapes: [(&str, Build, usize); 4] = [
        ("1,000 workloads share a role on 1,000 resources", shared_role, 1000),
        ("A group of 100,000", large_group, 100_000),
        ("200 accounts of 100 roles, one CI role admin in all", accounts, 200),
        ("10,000 records with one key", one_key, 10_000),
    ];
    let mut measured = Vec::new();
    for (name, build, size) in shapes {
        eprintln!("{backend}: {name}");
        measured.push(Shape {
            name,
            tenth: load(backend, build, size / 10).await?,
            full: load(backend, build, size).await?,
        });
    }
    Ok(measured)
}

async fn load(backend: &Backend, build: fn(&mut Estate, usize), size: usize) -> Result<(Counts, Duration)> {
    let mut estate = Estate::default();
    build(&mut estate, size);
    let (counts, deployment) = (estate.counts(), Deployment::start(backend).await?);
    let time = deployment.ingest(&estate.scans("first")?).await?;
    deployment.check(counts).await?;
    deployment.stop().await?;
    Ok((counts, time))
}

fn shared_role(estate: &mut Estate, size: usize) {
    let identity = holder_of(estate, AWS, size, json!({}));
    for _ in 0..size {
        let workload = estate.add(AWS, Type::Workload, json!({}));
        estate.connect(workload, EdgeType::RUNS_AS, identity);
    }
}

/// One member in a hundred is a workload.
fn large_group(estate: &mut Estate, size: usize) {
    let group = holder_of(estate, ENTRA, 100, json!({}));
    for number in 0..size {
        let member = estate.add(ENTRA, if number % 100 == 0 { Type::Workload } else { Type::HumanIdentity }, json!({}));
        estate.connect(member, EdgeType::MEMBER_OF, group);
    }
}

/// Every role trusts its own account. Only each account's admin may assume roles, and it trusts the CI role.
fn accounts(estate: &mut Estate, size: usize) {
    let trust = |principal: &str| json!({"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": principal}}]});
    let may_assume =
        |resource: &str| json!({"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Resource": resource}]});
    let ci_arn = "arn:aws:iam::999999999999:role/ci";
    let ci = estate.add(AWS, Type::Identity, json!({"arn": ci_arn, "sts_policy": may_assume("*")}));
    let pipeline = estate.add(AWS, Type::Workload, json!({}));
    estate.connect(pipeline, EdgeType::RUNS_AS, ci);

    for account in 100_000_000_000..100_000_000_000 + size {
        let arn = |name: &str| format!("arn:aws:iam::{account}:{name}");
        let admin = json!({"arn": arn("role/admin"), "trust_policy": trust(ci_arn), "sts_policy": may_assume("*")});
        let admin = holder_of(estate, AWS, 1, admin);
        estate.expect_bridge(ci, admin);
        for number in 1..100 {
            let role = json!({"arn": arn(&format!("role/r{number}")), "trust_policy": trust(&arn("root")), "sts_policy": {"Statement": []}});
            let role = holder_of(estate, AWS, 1, role);
            estate.expect_bridge(admin, role);
        }
    }
}

/// They are ambiguous, so none may link.
fn one_key(estate: &mut Estate, size: usize) {
    for number in 0..size {
        estate.add(
            if number % 2 == 0 { AWS } else { ENTRA },
            Type::HumanIdentity,
            json!({"email": "nobody@example.com"}),
        );
    }
}

/// An identity with a grant on this many new resources.
fn holder_of(estate: &mut Estate, source: Source, resources: usize, properties: serde_json::Value) -> Index {
    let resources: Vec<_> = (0..resources).map(|_| estate.add(source, Type::Resource, json!({}))).collect();
    let (identity, role) = (estate.add(source, Type::Identity, properties), estate.role(source, &resources));
    estate.connect(identity, EdgeType::HAS_ROLE, role);
    identity
}
