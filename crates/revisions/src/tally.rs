//! Hashes what a job writes, table by table.

use std::collections::BTreeMap;

use selvage_domain::{Digest, Hasher, Revision};
use selvage_storage::{Table, Write};
use serde::{Deserialize, Serialize};

/// The rows that one job wrote to one table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Output {
    pub written: u64,
    /// Rows that ended with no new version.
    pub closed: u64,
    /// Covers every row's key and content, in any order.
    pub digest: Digest,
}

/// Builds a job's outputs while its rows go by.
#[derive(Default)]
pub struct Tally {
    tables: BTreeMap<&'static str, (u64, Vec<[u8; 32]>)>,
}

impl Tally {
    pub fn add(&mut self, write: &Write) {
        let (table, hash) = match write {
            Write::Put(table, row) => (table, Hasher::new("put").part(&row.key).part(&row.body)),
            Write::Close(table, key) => (table, Hasher::new("close").part(key)),
            // An erase cannot be undone, so what is left for a job to erase depends on its earlier attempts. The
            // purge's own entry records the rows.
            Write::Erase(..) => return,
        };
        let (written, hashes) = self.tables.entry(table.name).or_default();
        *written += u64::from(matches!(write, Write::Put(..)));
        hashes.push(hash.finish());
    }

    /// For a checkpoint, which also covers when each row was written.
    pub fn add_version(&mut self, table: &'static Table, since: Revision, key: &str, body: &str) {
        let (written, hashes) = self.tables.entry(table.name).or_default();
        *written += 1;
        hashes.push(Hasher::new("version").part(since.0.to_be_bytes()).part(key).part(body).finish());
    }

    pub fn finish(self) -> BTreeMap<String, Output> {
        let output = |(written, mut hashes): (u64, Vec<[u8; 32]>)| {
            hashes.sort_unstable();
            Output { written, closed: hashes.len() as u64 - written, digest: Digest::of(hashes.as_flattened()) }
        };
        self.tables.into_iter().map(|(table, rows)| (table.to_owned(), output(rows))).collect()
    }
}
