//! What must hold for any company.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use selvage_aws_policy::Truth;
use selvage_connectors::Input;
use selvage_estate::{ManagedPolicies, Options};
use serde_json::{Value, json};

use super::asking::{name, route};
use super::company::{Company, PROD, REGION};
use super::naive::{self, REQUESTS};
use crate::harness::{Backend, World};

const SEEDS: u64 = 12;

/// Each role's own access for each request, by `who-can`.
async fn answers(world: &World) -> BTreeMap<(usize, String), Truth> {
    let mut answers = BTreeMap::new();
    for (index, (action, arn, _)) in REQUESTS.into_iter().enumerate() {
        let items = world.items(&route("/who-can", &[("resource", arn), ("action", action)])).await;
        for item in items.iter().filter(|item| item["origin_id"] == item["identity_id"]) {
            let truth = if item["assurance"] == "configured" { Truth::True } else { Truth::Unknown };
            let best = answers.entry((index, name(item, "origin_id"))).or_insert(truth);
            *best = truth.max(*best);
        }
    }
    answers
}

/// With a function on each of one account's roles, and both buckets restricted.
fn with_workloads(company: Company) -> Company {
    let function = |role: &super::company::Role| {
        let arn = format!("arn:aws:lambda:{REGION}:{PROD}:function:f-{}", role.name);
        json!({"FunctionArn": arn, "FunctionName": format!("f-{}", role.name), "Role": role.arn()})
    };
    let functions: Vec<_> = company.roles.iter().filter(|role| role.account == PROD).map(function).collect();
    company.file(&format!("{PROD}/{REGION}/functions.json"), json!({ "Functions": functions }))
}

async fn loaded(world: &World, company: &Company) -> World {
    let world = world.neighbour().await;
    world.set("finding", json!({"restricted_patterns": ["arn:aws:s3:::a", "arn:aws:s3:::b"]})).await;
    world.import(&company.files()).await;
    world
}

#[tokio::test]
async fn the_fast_evaluator_equals_the_naive_one() {
    let (world, mut seen) = (World::start(Backend::Embedded).await.unwrap(), BTreeSet::new());
    for seed in 0..SEEDS {
        let mut random = Rng::with_seed(seed);
        let company = naive::company(&mut random);
        let world = loaded(&world, &company).await;
        let answers = answers(&world).await;
        for (index, request) in REQUESTS.into_iter().enumerate() {
            for role in &company.roles {
                let expected = naive::decide(&company, role, request);
                let found = answers.get(&(index, role.name.clone())).copied().unwrap_or(Truth::False);
                assert_eq!(found, expected, "seed {seed}: who-can, {} {request:?}", role.name);
                if random.u8(..4) == 0 {
                    let decision = ["denied", "conditional", "allowed"][expected as usize];
                    assert_eq!(
                        world.decision(&role.name, request.0, request.1).await,
                        decision,
                        "seed {seed}: {} {request:?}",
                        role.name
                    );
                }
                seen.insert(expected);
            }
        }
    }
    assert_eq!(seen.len(), 3);
}

#[tokio::test]
async fn a_wider_grant_never_loses_access_or_a_finding() {
    let (world, mut gains) = (World::start(Backend::Embedded).await.unwrap(), 0);
    let findings = async |world: &World| -> BTreeSet<_> {
        // A role has findings of its own only until a workload gets to it.
        let found = world.items("/findings").await;
        found.iter().filter(|it| it["path_count"] != 0).map(|finding| finding["id"].to_string()).collect()
    };
    for seed in 0..SEEDS / 2 {
        let mut random = Rng::with_seed(seed);
        let mut company = with_workloads(naive::company(&mut random));
        let world = loaded(&world, &company).await;
        let (before, found_before) = (answers(&world).await, findings(&world).await);
        for role in &mut company.roles {
            role.policy.as_array_mut().unwrap().push(naive::one(&mut random, "Allow", &[]));
        }
        world.import(&company.files()).await;
        let after = answers(&world).await;
        assert!(before.iter().all(|(key, truth)| after.get(key) >= Some(truth)), "seed {seed}");
        assert!(findings(&world).await.is_superset(&found_before), "seed {seed}");
        gains += after.len() - before.len();
    }
    assert!(gains > 0);
}

#[tokio::test]
async fn a_warm_engine_follows_every_change_of_policy() {
    let world = World::start(Backend::Embedded).await.unwrap();
    let world = loaded(&world, &with_workloads(naive::company(&mut Rng::with_seed(0)))).await;
    for seed in 1..SEEDS / 2 {
        let (mut company, other) =
            [0, seed].map(|seed| with_workloads(naive::company(&mut Rng::with_seed(seed)))).into();
        if seed % 2 == 0 {
            company.controls = other.controls
        } else {
            company.resources = other.resources
        }
        world.import(&company.files()).await;
        let run = world.items("/stitch-runs").await.remove(0);
        let replay = world.post(&format!("/admin/stitch-runs/{}/replay", run["id"].as_str().unwrap()), json!({})).await;
        assert_eq!(replay["matches"], true, "seed {seed}: {replay}");
    }
}

async fn estate(order: fn(&mut [Input])) -> World {
    let options = Options { roles: 30, ..Options::new(5, 3) };
    let estate = selvage_estate::generate(&options, &ManagedPolicies::stand_ins()).unwrap();
    let mut files: Vec<_> = estate.files().map(|(name, bytes)| Input::new(name, bytes)).collect();
    order(&mut files);
    let world = World::start(Backend::Embedded).await.unwrap();
    let mut scans = world.scans_of(&files);
    // The order of the files decides nothing about the scans, so those are turned around too.
    if files[0].name > files[1].name {
        scans.reverse();
    }
    for scan in scans {
        world.send_scan(scan).await;
    }
    world
}

#[tokio::test]
async fn the_order_of_files_does_not_matter() {
    let derived = async |world: World| {
        let of = |items: Vec<Value>, fields: [&str; 5]| {
            Vec::from_iter(items.iter().map(|it| fields.map(|field| it[field].clone())))
        };
        let paths = of(
            world.items("/authority-paths?limit=1000").await,
            ["id", "assurance", "actions", "conditional_actions", "limits"],
        );
        (paths, of(world.items("/findings?limit=1000").await, ["id", "severity", "path_ids", "title", "witness"]))
    };
    let (forward, backward) = (derived(estate(|_| {}).await).await, derived(estate(<[_]>::reverse).await).await);
    assert!(!forward.1.is_empty() && forward == backward);
}

#[tokio::test]
async fn every_finding_s_witness_is_in_who_can_can_and_the_export() {
    let (world, mut checked) = (World::start(Backend::Embedded).await.unwrap(), 0);
    for seed in 0..SEEDS / 2 {
        let world = loaded(&world, &with_workloads(naive::company(&mut Rng::with_seed(seed)))).await;
        let found = world.items("/findings?finding_type=reachable_sensitive_domain").await;
        for finding in found.into_iter().filter(|finding| finding["path_count"] != 0) {
            let (resource, path) =
                (finding["detail"]["resource"].as_str().unwrap(), finding["path_ids"][0].as_str().unwrap());
            let key = |it: &Value| {
                ["origin_id", "identity_id", "destination_id"].map(|id| it[id].as_str().unwrap().to_owned())
            };
            let items = world.items(&route("/who-can", &[("resource", resource)])).await;
            let item = items.iter().find(|item| key(item).join("-") == path).unwrap();
            assert_eq!(item["assurance"], finding["witness"]["assurance"], "seed {seed}");

            let export = world
                .get(&route("/export", &[("subject", "paths"), ("format", "csv"), ("destination", resource)]))
                .await;
            assert!(export.as_str().unwrap().contains(path), "seed {seed}");
            for action in
                item["actions"].as_array().unwrap().iter().filter_map(Value::as_str).filter(|it| !it.contains('*'))
            {
                assert_ne!(world.decision(&key(item)[1], action, resource).await, "denied", "seed {seed}: {action}");
            }
            checked += 1;
        }
    }
    assert!(checked > 10);
}
