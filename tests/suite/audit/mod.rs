//! The signed record: what goes into it, and what an auditor can find out from an export.

mod archive;
mod epochs;
mod manifests;
mod periods;
mod receipts;
mod signed_scans;
mod signers;
mod tampering;

use selvage_attestation::{Epoch, Head};
use std::fs;
use std::path::PathBuf;

use futures::TryStreamExt as _;
use selvage_attestation::{Attested, Envelope, Index, Manifest, SigningKey, Subject, layout};
use selvage_audit::{Pins, Report, Verdict};
use selvage_domain::{Digest, Revision};
use selvage_pipeline::Caller;
use serde_json::{Value, json};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::harness::{Graph, HOUR, World, lab2};

pub(crate) fn key(seed: u8) -> SigningKey {
    SigningKey::from_seed(&[seed; 32]).unwrap()
}

/// The same tenant, through a process that has these keys.
pub(crate) fn signing(world: &World, seeds: &[u8]) -> World {
    world.restarted(|config| config.signing_keys = seeds.iter().copied().map(key).collect())
}

pub(crate) fn trusting(seeds: &[u8]) -> Pins {
    let mut pins = Pins::default();
    pins.keys = seeds.iter().map(|&seed| key(seed).public().id()).collect();
    pins
}

fn estate() -> Graph {
    Graph::of("a").many("identity", 10).grant("identity-0", "bucket").workload("job", "identity-0")
}

async fn load_lab_2(world: &World) {
    for scan in lab2::scans() {
        world.send_scan(scan).await;
    }
}

/// A held scan, its approval, a rollback of that, and a removal by the timer.
async fn eventful_history(world: &World) {
    world.send(&estate()).await;
    let held = world.send(&estate().without((5..10).map(|index| format!("identity-{index}")))).await;
    assert_eq!(held["metrics"]["quarantined"], true);
    assert_eq!(world.decide("approve", &held).await.success()["entities_removed"], 5);
    assert_eq!(world.decide("rollback", &held).await.success()["claims"]["restored"], 5);
    world.send(&estate().without(["identity-9"])).await;
    world.pass(49 * HOUR).await;
    assert_eq!(world.source_ids("status=removed").await, ["identity-9"]);
}

/// An export in a folder of its own.
pub(crate) struct Export(TempDir);

impl Export {
    async fn whole(world: &World) -> Self {
        Self::of(world, json!({})).await
    }

    pub(crate) async fn of(world: &World, period: Value) -> Self {
        let (caller, folder) = (Caller::local(world.tenant.clone(), "auditor"), TempDir::new().unwrap());
        let stream = world.service.export_record(&caller, serde_json::from_value(period).unwrap()).await.unwrap();
        selvage_audit::unpack(stream.try_concat().await.unwrap().as_slice(), folder.path()).unwrap();
        Self(folder)
    }

    /// One that a release wrote, as `audit export` gets it.
    pub(crate) fn unpacked(tar: &[u8]) -> Self {
        let folder = TempDir::new().unwrap();
        selvage_audit::unpack(tar, folder.path()).unwrap();
        Self(folder)
    }

    /// A changed byte in any file is caught, even if the index is signed again, unless only the index holds that file.
    pub(crate) async fn assert_each_changed_byte_fails(&self, is_held_by_index_alone: impl Fn(&str) -> bool) {
        for name in self.files() {
            let original = fs::read(self.path(&name)).unwrap();
            let mut changed = original.clone();
            changed[original.len() / 2] ^= 1;
            fs::write(self.path(&name), changed).unwrap();
            assert!(self.difference(&Pins::default()).await.starts_with(&format!("{name}: ")), "{name}");

            if name != layout::INDEX && !is_held_by_index_alone(&name) {
                self.sign_index_again(|_| {});
                let place = name.split_once('-').map_or(format!("{name}: "), |(revision, _)| format!("{revision}-*: "));
                assert!(self.difference(&Pins::default()).await.starts_with(&place), "{name}");
            }
            fs::write(self.path(&name), original).unwrap();
            self.sign_index_again(|_| {});
        }
    }

    /// What someone who holds key 1 would do to put another manifest at the end of the chain.
    fn forge_last(&self, manifest: Manifest, epoch: Option<Epoch>) {
        let revision = manifest.header.revision;
        let forged = Attested::sign_in_epoch(manifest.subjects(), manifest, epoch, &[key(1)]).unwrap();
        fs::write(self.path(&layout::manifest(revision)), forged.envelope.to_bytes().unwrap()).unwrap();
        self.sign_index_again(|index| index.head = Head { revision, sha256: forged.sha256 });
    }

    async fn report(&self, pins: &Pins) -> Report {
        selvage_audit::verify(self.0.path(), pins).await.unwrap()
    }

    pub(crate) async fn verified(&self, pins: &Pins) -> Report {
        let report = self.report(pins).await;
        assert_eq!((report.result, &report.difference), (Verdict::Verified, &None));
        report
    }

    /// The first thing that differs.
    pub(crate) async fn difference(&self, pins: &Pins) -> String {
        let report = self.report(pins).await;
        assert_eq!(report.result, Verdict::Differs);
        report.difference.unwrap().to_string()
    }

    /// Changes some text in the files under a prefix, and signs the index again.
    pub(crate) fn replace_in(&self, prefix: &str, from: &str, to: &str) {
        for path in self.files().iter().filter(|name| name.starts_with(prefix)).map(|name| self.path(name)) {
            fs::write(&path, fs::read_to_string(&path).unwrap().replace(from, to)).unwrap();
        }
        self.sign_index_again(|_| {});
    }

    /// Removes the files under a prefix, and signs the index again.
    pub(crate) fn drop_files(&self, prefix: &str) {
        self.files()
            .iter()
            .filter(|name| name.starts_with(prefix))
            .for_each(|name| fs::remove_file(self.path(name)).unwrap());
        self.sign_index_again(|_| {});
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn files(&self) -> Vec<String> {
        let files = WalkDir::new(self.0.path()).sort_by_file_name().into_iter().map(Result::unwrap);
        let name =
            |file: walkdir::DirEntry| file.path().strip_prefix(self.0.path()).unwrap().to_str().unwrap().to_owned();
        files.filter(|file| file.file_type().is_file()).map(name).collect()
    }

    fn envelope(&self, name: &str) -> Envelope {
        Envelope::from_bytes(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    fn manifest(&self, revision: u64) -> Attested<Manifest> {
        Attested::open(self.envelope(&layout::manifest(Revision(revision)))).unwrap()
    }

    /// What someone who holds key 1 would do after changing the files.
    fn sign_index_again(&self, change: impl FnOnce(&mut Index)) {
        let mut index = Attested::<Index>::open(self.envelope(layout::INDEX)).unwrap().predicate;
        change(&mut index);
        let subject = |name: String| Subject::new(name.clone(), Digest::of(fs::read(self.path(&name)).unwrap()));
        let subjects = self.files().into_iter().filter(|name| name != layout::INDEX).map(subject).collect();
        let envelope = Attested::sign(subjects, index, &[key(1)]).unwrap().envelope;
        fs::write(self.path(layout::INDEX), envelope.to_bytes().unwrap()).unwrap();
    }
}
