//! Where a pruned tenant's history starts. Manifests sign only differences, so a checkpoint signs all that stood then.

use std::collections::BTreeMap;

use selvage_attestation::Head;
use selvage_domain::{Revision, Time};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::tally::Output;
use selvage_storage::{Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::stored::{Snapshot, Stored};

const KEY: &str = "latest";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Of the prune that made it.
    pub revision: Revision,
    pub made_at: Time,
    /// The earliest revision that can be read, and its manifest's hash.
    pub horizon: Head,
    /// When that was published.
    pub horizon_at: Time,
    /// The rows that stood at the horizon, by table, but for the journal and the manifests.
    pub tables: BTreeMap<String, Output>,
    /// The earlier revisions that the evidence packs of standing findings are read from. Their rows stay. Sorted.
    pub pack_revisions: Vec<Revision>,
}

impl Stored for Checkpoint {
    const TABLE: &Table = &Table { name: "checkpoints", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        KEY.to_owned()
    }
}

impl Checkpoint {
    /// `None` for a tenant that was never pruned.
    #[boxed]
    pub async fn load(snapshot: &Snapshot) -> Result<Option<Self>> {
        snapshot.get(KEY).await
    }

    /// `what` begins the sentence.
    pub fn refusal(&self, what: impl std::fmt::Display) -> Error {
        let (revision, at) = (self.horizon.revision, self.horizon_at);
        Error::BadRequest(format!("{what} before the horizon: history before revision {revision}, of {at}, was pruned"))
    }
}

/// 0 for a tenant that was never pruned.
pub async fn horizon(latest: &Snapshot) -> Result<Revision> {
    Ok(Checkpoint::load(latest).await?.map(|it| it.horizon.revision).unwrap_or_default())
}

/// Refuses a revision that was pruned.
pub async fn check_kept(latest: &Snapshot, revision: Revision) -> Result<()> {
    match Checkpoint::load(latest).await?.filter(|it| revision < it.horizon.revision) {
        Some(checkpoint) => Err(checkpoint.refusal(format_args!("revision {revision} is"))),
        None => Ok(()),
    }
}
