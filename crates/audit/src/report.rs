//! What a verification found.

use std::collections::BTreeMap;
use std::fmt::Display;

use selvage_attestation::{Head, SignerRun};
use selvage_domain::{Revision, TenantId};
use serde::Serialize;

/// After a difference, it holds what had been established by then.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    pub result: Verdict,
    /// The first thing that differs.
    pub difference: Option<Difference>,
    pub tenant_id: Option<TenantId>,
    /// The revisions before this one come from the snapshot, and are not replayed.
    pub from: Option<Revision>,
    pub head: Option<Head>,
    /// The Selvage that made the export.
    pub selvage_version: Option<String>,
    pub files: usize,
    /// How many runs of each kind were replayed, with the recorded result.
    pub replayed: BTreeMap<String, u64>,
    /// The runs of earlier epochs. Their signatures, chain, journal entries and scans were checked.
    pub not_replayed: Vec<NotReplayed>,
    /// Where a pruned record starts. A signed checkpoint covers the rows that stood there.
    pub horizon: Option<Head>,
    /// The runs that read history which has been pruned since. Their rows were checked against their manifests.
    pub read_pruned_history: Vec<Revision>,
    /// How many scans carry their connector's signature.
    pub signed_scans: u64,
    /// Whether the index and every manifest of the period are signed.
    pub signed: bool,
    /// Whether the signers were checked against keys from outside the export.
    pub keys_pinned: bool,
    /// More than one means that the keys changed with no handover, or that signing started or stopped.
    pub signers: Vec<SignerRun>,
    /// The revisions in which an operator declared the signing key lost.
    pub keys_lost: Vec<Revision>,
    /// The revisions that purged entities.
    pub purges: Vec<Revision>,
    /// Rows of these tables were purged, so the snapshot's could be checked only in part.
    pub purged_from_snapshot: Vec<String>,
}

/// The runs of one earlier epoch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct NotReplayed {
    pub from: Revision,
    pub to: Revision,
    pub epoch: usize,
    /// A release of Selvage that replays them.
    pub release: String,
    /// Whether the export has their rows, which were then checked against their manifests.
    pub rows_checked: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    Verified,
    #[default]
    Differs,
    /// The signatures and the chain hold, but the replay of a period stopped at a run whose rows were purged since.
    Purged,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{place}: {problem}")]
#[non_exhaustive]
pub struct Difference {
    /// A file of the export, or the pin that it does not meet.
    pub place: String,
    pub problem: String,
}

impl Difference {
    pub(crate) fn new(place: impl Display, problem: impl Display) -> Self {
        Self { place: place.to_string(), problem: problem.to_string() }
    }
}
