//! Linking and clustering in memory, beside Splink's deterministic link on the same keys.

use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use selvage_correlation_rules::{CorrelationSettings, Linker};
use selvage_domain::scan::{CorrelationKey, Node};
use selvage_domain::{Claim, Entity, EntityId, EntityType, Sighting, TenantId, Time};
use tempfile::TempDir;

const SCRIPT: &str = include_str!("../splink/link.py");
/// Splink's column, and the `correlationKeys` type that says the same to Selvage.
const KEYS: [(&str, &str); 3] = [("email", "email"), ("app_id", "app_id"), ("principal_id", "entra_principal_id")];
const RUNS: usize = 3;

pub(crate) struct Linking {
    pub(crate) records: usize,
    pub(crate) links: usize,
    pub(crate) clusters: usize,
    /// The median of each.
    pub(crate) selvage: Duration,
    pub(crate) splink: Duration,
}

/// A source system, a type, and a value for each of [`KEYS`] that it has.
struct Record(&'static str, EntityType, [Option<String>; 3]);

pub(crate) fn measure(python: &Path, size: usize, seed: u64) -> Result<Linking> {
    let (tenant, records) = ("default".parse()?, generate(size, seed));
    let entities = records.iter().enumerate().map(|(number, record)| record.to_entity(&tenant, number));
    let entities = entities.collect::<Result<Vec<_>>>()?;
    let folder = TempDir::new()?;
    let mut file = csv::Writer::from_path(folder.path().join("records.csv"))?;
    file.serialize(("unique_id", KEYS.map(|(column, _)| column)))?;
    records.iter().enumerate().try_for_each(|(number, Record(.., keys))| file.serialize((number, keys)))?;
    file.flush()?;

    let (mut ours, mut theirs, mut counts) = (Vec::new(), Vec::new(), (0, 0));
    for _ in 0..RUNS {
        let (time, links, clusters) = selvage(&tenant, &entities);
        let (splinks_time, splinks_clusters) = splink(python, folder.path())?;
        ensure!(clusters == splinks_clusters, "Selvage and Splink found different clusters");
        eprintln!("Linking {size} records: {time:.2?}, and {splinks_time:.2?} in Splink");
        counts = (links, clusters.iter().enumerate().filter(|(number, first)| number == *first).count());
        ours.push(time);
        theirs.push(splinks_time);
    }
    let [selvage, splink] = [ours, theirs].map(|mut times| *times.select_nth_unstable(RUNS / 2).1);
    Ok(Linking { records: size, links: counts.0, clusters: counts.1, selvage, splink })
}

fn selvage(tenant: &TenantId, entities: &[Entity]) -> (Duration, usize, Vec<usize>) {
    let mut linker = Linker::new(tenant, &CorrelationSettings::default());
    let started = Instant::now();
    let changes = linker.apply(entities, &[]);
    let time = started.elapsed();
    let classes: HashMap<_, _> = changes.canonical_ids.iter().filter_map(|it| Some((it.id, it.after?))).collect();
    (time, changes.links.len(), first_members(entities.iter().map(|it| classes.get(&it.id).unwrap_or(&it.id))))
}

fn splink(python: &Path, folder: &Path) -> Result<(Duration, Vec<usize>)> {
    let mut command = Command::new(python);
    command.args(["-c", SCRIPT, "records.csv", "clusters.csv"]).current_dir(folder).stderr(Stdio::piped());
    let output = command.output().with_context(|| format!("cannot run {}", python.display()))?;
    ensure!(output.status.success(), "Splink failed: {}", String::from_utf8_lossy(&output.stderr));
    let time = Duration::from_secs_f64(String::from_utf8(output.stdout)?.trim().parse()?);
    Ok((time, first_members(std::fs::read_to_string(folder.join("clusters.csv"))?.lines())))
}

/// For each record, the first one in its cluster, which is the same however the clusters are labelled.
fn first_members<T: Eq + Hash>(labels: impl Iterator<Item = T>) -> Vec<usize> {
    let mut firsts = HashMap::new();
    labels.enumerate().map(|(number, label)| *firsts.entry(label).or_insert(number)).collect()
}

/// People in up to three systems, and service principals. Where one has both an OAuth client and a federated role,
/// those two share no key, so only clustering brings them together.
fn generate(size: usize, seed: u64) -> Vec<Record> {
    let (mut rng, mut records) = (Rng::with_seed(seed), Vec::new());
    while records.len() < size {
        if rng.usize(..3) > 0 {
            let email = format!("person-{}@example.com", records.len());
            let systems = &["entra_id", "servicenow", "aws_identity_center"][..rng.usize(1..=3)];
            let person = |&system| Record(system, EntityType::HumanIdentity, [Some(email.clone()), None, None]);
            records.extend(systems.iter().map(person));
        } else {
            let [app, principal] = [(); 2].map(|()| Some(uuid::Uuid::from_u128(rng.u128(..)).to_string()));
            records.push(Record("entra_id", EntityType::Identity, [None, app.clone(), principal.clone()]));
            records.extend(rng.bool().then_some(Record("servicenow", EntityType::Identity, [None, app, None])));
            records.extend(rng.bool().then_some(Record("aws_iam", EntityType::Identity, [None, None, principal])));
        }
    }
    records.truncate(size);
    rng.shuffle(&mut records);
    records
}

impl Record {
    fn to_entity(&self, tenant: &TenantId, number: usize) -> Result<Entity> {
        let Self(system, of, values) = self;
        let mut node = Node::new(*of, *system, number.to_string());
        for ((_, key_type), value) in KEYS.iter().zip(values) {
            node.correlation_keys
                .extend(value.clone().map(|value| CorrelationKey { key_type: (*key_type).into(), value }));
        }
        let seen = Sighting { sync_id: "first".parse()?, scanned_at: Time::EPOCH };
        let claim = Claim::new(EntityId::new(tenant, system, &node.source_id), system.parse()?, &node, seen, true);
        Entity::fold(&[&claim]).context("a claim gave no entity")
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn clusters_compare_by_their_members_and_not_their_labels() {
        let clusters = |labels: &str| super::first_members(labels.chars());
        assert_eq!(clusters("abab"), clusters("yxyx"));
        assert_ne!(clusters("abab"), clusters("abba"));
    }
}
