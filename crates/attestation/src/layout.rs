//! The names of the files in an exported record. Manifests point at their inputs and outputs by these names.

use selvage_domain::{Digest, Revision};

use crate::KeyId;

pub const INDEX: &str = "index.json";
const SNAPSHOT_FOLDER: &str = "snapshot/";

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
