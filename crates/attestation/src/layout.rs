//! The names of the files in an exported record. Manifests point at their inputs and outputs by these names.

use selvage_domain::{Digest, Revision};

use crate::KeyId;

pub const INDEX: &str = "index.json";
const SNAPSHOT_FOLDER: &str = "snapshot/";
/// Only a pruned record has it.
pub const CHECKPOINT_FOLDER: &str = "checkpoint/";
/// The manifest and the journal entry of the last prune, which has the checkpoint.
pub const CHECKPOINT_RUN: [&str; 2] = ["checkpoint/prune-manifest.json", "checkpoint/prune-journal.json"];
/// Those of the revision at the horizon.
pub const HORIZON_RUN: [&str; 2] = ["checkpoint/horizon-manifest.json", "checkpoint/horizon-journal.json"];
/// The names of the files with the rows that stood then start with this.
pub const CHECKPOINT_ROWS: &str = "checkpoint/rows-";

pub fn manifest(revision: Revision) -> String {
    format!("manifests/{}.json", revision.sort_key())
}

pub fn journal(revision: Revision) -> String {
    format!("journal/{}.json", revision.sort_key())
}

pub fn payload(sha256: Digest) -> String {
    format!("payloads/{sha256}.json")
}

pub fn public_key(id: KeyId) -> String {
    format!("keys/{id}.pem")
}

pub fn settings(kind: &str) -> String {
    format!("settings/{kind}.json")
}

/// The rows that one revision from before the period wrote.
pub fn snapshot(revision: Revision, part: usize) -> String {
    format!("{}{part:06}.jsonl", snapshot_prefix(revision))
}

pub fn snapshot_prefix(revision: Revision) -> String {
    format!("{SNAPSHOT_FOLDER}{}-", revision.sort_key())
}
