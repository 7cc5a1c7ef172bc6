//! Mutated input gets an answer or an error from each parser: never a panic, and never a value that breaks its laws.

mod mutator;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use selvage_aws_policy::{Arn, Caller, Policy, TrustingRole};
use selvage_connector_kit::endpoint_uri;
use selvage_connectors::{ImportOptions, Input, import};
use selvage_domain::scan::{Limits, Node, ValidScan};
use selvage_domain::{Claim, Entity, EntityId, EntityType, Sighting, Time};
use selvage_extractors::{ENDPOINT_URI_NORMALIZED, Record};
use serde_json::{Value, json};
use walkdir::WalkDir;

use self::mutator::Mutator;
use super::{seed, setting};
use crate::harness::{Backend, World, lab2};

const ARNS: [&str; 4] = [
    "arn:aws:iam::111122223333:role/team/App",
    "arn:aws:sts::111122223333:assumed-role/App/ci",
    "arn:aws:iam::111122223333:root",
    "arn:aws-cn:lambda:cn-north-1:111122223333:function:export:live",
];
const ENDPOINTS: [&str; 3] = [
    "https://prod-1.westus.logic.azure.com:443/workflows/ab12/triggers/manual/paths/invoke?sig=secret",
    "https://user:secret@api.example.com/v1/items/#part",
    "http://[2001:db8::1]:8080/a%20b",
];

#[test]
fn a_scan_that_is_read_is_the_same_when_written_and_read_again() {
    let scans = lab2::scans();
    fuzz(500, |mutator| {
        let scan = mutator.pick(&scans);
        let bytes = mutator.file(scan);
        let Ok(scan) = ValidScan::read(&*bytes, Limits::default(), now()) else { return false };
        let again = ValidScan::check(&scan, Limits::default(), now()).unwrap();
        assert_eq!(again.content_hash(), scan.content_hash(), "{}", String::from_utf8_lossy(&bytes));
        true
    });
}

#[tokio::test]
async fn a_scan_that_is_accepted_is_applied_and_stitched() {
    let mut applied = 0;
    for (case, mut mutator) in cases(10) {
        let world = World::start(Backend::InMemory).await.unwrap();
        for scan in lab2::scans() {
            let reply = world.call("POST", "/ingest/normalized-graph", mutator.json(&scan).to_string()).await;
            assert!(!reply.status.is_server_error(), "case {case}: {reply:?}");
            applied += usize::from(reply.status.is_success());
        }
        world.service.run_due_jobs(&world.tenant).await.unwrap();
        assert_eq!(world.items("/admin/jobs").await, [(); 0].map(Value::from), "case {case}");
        world.paths().await;
    }
    assert!(applied > 0);
}

#[test]
fn a_policy_that_is_read_is_the_same_when_written_and_can_be_evaluated() {
    let original = json!({"Version": "2012-10-17", "Statement": [
        {"Sid": "a", "Effect": "Allow", "Action": ["sts:AssumeRole", "s3:Get*"], "Principal": {"AWS": ARNS}, "Condition": {
            "ForAnyValue:StringLikeIfExists": {"aws:PrincipalArn": ["arn:aws:iam::*:role/${aws:username}?"]},
            "ArnNotEquals": {"aws:PrincipalArn": ARNS[1]}, "Bool": {"aws:MultiFactorAuthPresent": true},
            "Null": {"sts:ExternalId": "false"}, "NumericLessThan": {"aws:MultiFactorAuthAge": 3600}}},
        {"Effect": "Deny", "NotAction": "iam:*", "NotResource": ARNS, "NotPrincipal": {"AWS": "111122223333"}},
    ]});
    fuzz(1000, |mutator| {
        let mut document = mutator.json(&original);
        if mutator.random.u8(..4) == 0 {
            document = mutator.text(&document.to_string()).into();
        }
        let Ok(policy) = serde_json::from_value::<Policy>(document.clone()) else { return false };
        assert_eq!(serde_json::from_value::<Policy>(json!(policy)).unwrap(), policy, "{document}");
        let arn: Arn = ARNS[0].parse().unwrap();
        let role = TrustingRole { arn: Some(arn.clone()), trust_policy: policy.clone() };
        _ = Caller { arn, policy: Some(policy.clone()), boundary: Some(policy), has_unread_policies: false }
            .can_assume(&role);
        true
    });
}

#[test]
fn an_arn_keeps_its_text_and_its_key_is_its_own_key() {
    fuzz(5000, |mutator| {
        let text = twice_mutated(mutator, &ARNS);
        let Ok(arn) = text.parse::<Arn>() else { return false };
        assert_eq!(arn.to_string(), text);
        if let Some(key) = arn.principal_key() {
            assert_eq!(key.parse::<Arn>().unwrap().principal_key(), Some(key), "{text}");
        }
        true
    });
}

#[test]
fn a_cleaned_endpoint_has_no_secret_part_and_matches_as_the_original_does() {
    fuzz(2000, |mutator| {
        let text = twice_mutated(mutator, &ENDPOINTS);
        let keys = endpoint_keys(&text);
        let Some(url) = endpoint_uri(&text) else { return false };
        assert_eq!((url.username(), url.password(), url.query(), url.fragment()), ("", None, None, None), "{text:?}");
        assert_eq!(endpoint_keys(url.as_str()), keys, "{text:?}");
        true
    });
}

#[test]
fn an_export_that_is_imported_gives_valid_scans() {
    let sources = ["aws", "azure", "entra", "servicenow", "azurehound.json"].map(exports);
    let mut options = ImportOptions::new(now());
    options.entra_tenant = Some("0b6c1f52-77aa-4c1e-9d35-5a1f0c9e2d41".to_owned());
    sources.iter().for_each(|inputs| _ = import(inputs, &options).unwrap());
    fuzz(400, |mutator| {
        let mut inputs = mutator.pick(&sources).clone();
        let index = mutator.random.usize(..inputs.len());
        inputs[index].bytes = mutator.file(&serde_json::from_slice(&inputs[index].bytes).unwrap());
        let Ok(import) = import(&inputs, &options) else { return false };
        for imported in import.scans {
            if let Err(error) = ValidScan::check(&imported.scan, Limits::default(), now()) {
                panic!("{error}\n{}: {}", inputs[index].name, String::from_utf8_lossy(&inputs[index].bytes));
            }
        }
        true
    });
}

/// `check` says whether the input was accepted. Unless both answers come, the mutations prove little.
fn fuzz(count: u64, check: impl Fn(&mut Mutator) -> bool) {
    let (mut answers, mut failed) = ([0; 2], Vec::new());
    for (case, mut mutator) in cases(count) {
        match catch_unwind(AssertUnwindSafe(|| check(&mut mutator))) {
            Ok(is_accepted) => answers[usize::from(is_accepted)] += 1,
            Err(_) => failed.push(case),
        }
    }
    println!("{} refused, {} accepted", answers[0], answers[1]);
    assert!(failed.is_empty(), "these cases failed with seed {}: {failed:?}", seed());
    assert!(answers.iter().all(|&it| it > count / 20), "{answers:?}");
}

fn cases(count: u64) -> impl Iterator<Item = (u64, Mutator)> {
    let mut seeds = fastrand::Rng::with_seed(seed());
    (0..count * setting("SELVAGE_TEST_FUZZ", 1)).map(move |case| (case, Mutator { random: seeds.fork() }))
}

fn twice_mutated(mutator: &mut Mutator, originals: &[&str]) -> String {
    let original = *mutator.pick(originals);
    let once = mutator.text(original);
    mutator.text(&once)
}

fn endpoint_keys(text: &str) -> Vec<String> {
    let mut node = Node::new(EntityType::Workload, "any", "one");
    node.properties = serde_json::from_value(json!({"endpoint_uri": text})).unwrap();
    let seen = Sighting { sync_id: "s".parse().unwrap(), scanned_at: now() };
    let entity =
        Entity::fold(&[&Claim::new(EntityId::from([1; 16]), "c".parse().unwrap(), &node, seen, true)]).unwrap();
    ENDPOINT_URI_NORMALIZED.keys(&Record::new(&entity)).iter().map(|key| key.value.to_string()).collect()
}

fn exports(name: &str) -> Vec<Input> {
    let entries = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/exports").join(name));
    let files = entries.sort_by_file_name().into_iter().map(Result::unwrap).filter(|it| it.file_type().is_file());
    files.map(|file| Input::new(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap())).collect()
}

fn now() -> Time {
    "2026-05-01T00:00:00Z".parse().unwrap()
}
