//! The epochs that releases have written, and this build's own. `docs/upgrades.md` says when to start a new one.

use std::sync::LazyLock;

use selvage_attestation::Epoch;
use selvage_correlation_rules::{SURVIVORSHIP_VERSION, rule_set_hash};
use selvage_domain::{Digest, Hasher};
use selvage_rows::catalogue::ROW_FORMAT;

/// The scan's validation, the diff, the guards and the entity fold.
const SYNC_VERSION: u32 = 1;
/// The linker, apart from its rules, which have versions of their own.
const LINKS_VERSION: u32 = 1;
const PATHS_VERSION: u32 = 3;
/// This crate: what is held, blamed, purged and sealed.
const JOBS_VERSION: u32 = 2;

/// Its manifests name no epoch.
const FIRST_RELEASE: &str = "0.1.0";

/// The epochs after the first, oldest first. An entry never changes once it is released.
const RELEASED: &[Released] = &[Released {
    release: "0.1.1",
    row_format: 2,
    engines: &[("findings", 3), ("jobs", 2), ("links", 1), ("paths", 3), ("survivorship", 1), ("sync", 1)],
    rule_set_hash: "fac95d84ecba9a0e4ce9e657617ef1987747729a13132164ffd7d7572583bc27",
}];

struct Released {
    /// The first release that wrote it.
    release: &'static str,
    row_format: u32,
    engines: &'static [(&'static str, u32)],
    rule_set_hash: &'static str,
}

/// Where an epoch stands among those that this build knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct KnownEpoch {
    /// Counts from 1, and only rises along a record.
    pub number: usize,
    /// A release that replays it.
    pub release: &'static str,
    /// Whether this build does.
    pub is_current: bool,
}

impl KnownEpoch {
    /// `None` for an epoch that neither this build nor any release before it wrote.
    pub fn of(named: Option<&Epoch>) -> Option<Self> {
        let Some(epoch) = named else { return Some(Self { number: 1, release: FIRST_RELEASE, is_current: false }) };
        let is_current = epoch == current();
        match RELEASED.iter().position(|released| released.is(epoch)) {
            Some(index) => Some(Self { number: index + 2, release: RELEASED[index].release, is_current }),
            // A build with a rule or an engine that no release has comes after them all.
            None => is_current.then_some(Self { number: RELEASED.len() + 2, release: "this build", is_current }),
        }
    }
}

pub fn current() -> &'static Epoch {
    static CURRENT: LazyLock<Epoch> = LazyLock::new(|| {
        let engines = [
            ("findings", selvage_findings::VERSION),
            ("jobs", JOBS_VERSION),
            ("links", LINKS_VERSION),
            ("paths", PATHS_VERSION),
            ("survivorship", SURVIVORSHIP_VERSION),
            ("sync", SYNC_VERSION),
        ];
        Epoch::new(ROW_FORMAT, &engines, rule_set_hash())
    });
    &CURRENT
}

/// Stands for the current epoch in a row.
pub(crate) fn current_hash() -> Digest {
    let Epoch { row_format, engines, rule_set_hash, .. } = current();
    let hasher = Hasher::new("epoch").part(row_format.to_be_bytes()).part(rule_set_hash.as_bytes());
    Digest::from_hash(
        engines.iter().fold(hasher, |hasher, (name, version)| hasher.part(name).part(version.to_be_bytes())),
    )
}

impl Released {
    fn is(&self, epoch: &Epoch) -> bool {
        self.rule_set_hash.parse().is_ok_and(|hash| *epoch == Epoch::new(self.row_format, self.engines, hash))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_build_s_epoch_is_the_last_in_the_list() {
        let is_listed = RELEASED.last().is_some_and(|last| last.is(current()));
        assert!(is_listed, "add this to `RELEASED`, or later builds will refuse its records: {:#?}", current());
    }

    #[test]
    fn no_version_falls_from_one_epoch_to_the_next() {
        let mut before = Epoch::new(1, &[], rule_set_hash());
        for Released { row_format, engines, .. } in RELEASED {
            let after = Epoch::new(*row_format, engines, rule_set_hash());
            assert!(after.row_format >= before.row_format);
            assert!(before.engines.iter().all(|(name, version)| after.engines.get(name) >= Some(version)));
            before = after;
        }
    }
}
