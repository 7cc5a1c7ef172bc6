//! Follows the signing keys along a record.
//!
//! A key is rotated by signing with the old and the new together for a while. Each statement names its signers, so
//! one that both have signed is each key's word for the other.

use std::collections::BTreeSet;

use selvage_domain::Revision;
use serde::Serialize;

use crate::{Flaw, KeyId, PublicKey};

#[derive(Debug, Default)]
pub struct Signers {
    runs: Vec<SignerRun>,
    last: BTreeSet<KeyId>,
}

/// Statements in a row that each share a key with the one before, or that are all unsigned.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SignerRun {
    pub from: Revision,
    pub to: Revision,
    /// Empty when they are unsigned.
    pub key_ids: BTreeSet<KeyId>,
}

impl Signers {
    /// Notes the next statement's signers, whose signatures have been checked.
    pub fn note(&mut self, revision: Revision, signers: &[PublicKey]) {
        let key_ids: BTreeSet<_> = signers.iter().map(PublicKey::id).collect();
        let continues = !key_ids.is_disjoint(&self.last) || key_ids == self.last;
        match self.runs.last_mut().filter(|_| continues) {
            Some(run) => {
                run.to = revision;
                run.key_ids.extend(&key_ids);
            }
            None => self.runs.push(SignerRun { from: revision, to: revision, key_ids: key_ids.clone() }),
        }
        self.last = key_ids;
    }

    pub fn runs(&self) -> &[SignerRun] {
        &self.runs
    }

    /// Fails unless every statement was signed by a trusted key, or by one that rotation joins to it.
    pub fn check_trusted(&self, trusted: &BTreeSet<KeyId>) -> Result<(), Flaw> {
        let Some(SignerRun { from, to, key_ids }) = self.runs.iter().find(|run| run.key_ids.is_disjoint(trusted))
        else {
            return Ok(());
        };
        Err(Flaw::new(match key_ids.first() {
            Some(key) => format!("revisions {from} to {to} are signed by key {key}, which is not a key that you gave"),
            None => format!("revisions {from} to {to} are unsigned"),
        }))
    }
}
