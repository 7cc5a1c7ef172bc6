//! The statement that covers an exported record. Its subjects are all the other files.

use std::collections::BTreeSet;

use selvage_domain::{Revision, TenantId, Time};
use serde::{Deserialize, Serialize};

use crate::{Head, Predicate, PublicKey};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    pub tenant_id: TenantId,
    /// The first revision of the period. Those before it are in the snapshot.
    pub from: Revision,
    /// The last manifest of the period.
    pub head: Head,
    /// The tenant's newest revision at the time of the export.
    pub latest: Revision,
    /// The purges since the period began. They may have deleted rows that the snapshot should hold.
    pub later_purges: Vec<LaterPurge>,
    pub exported_at: Time,
    pub exported_by: String,
    pub selvage_version: String,
    pub signers: Vec<PublicKey>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaterPurge {
    pub revision: Revision,
    pub tables: BTreeSet<String>,
}

impl Predicate for Index {
    const TYPE: &str = "urn:selvage:export-index:v1";

    fn signers(&self) -> &[PublicKey] {
        &self.signers
    }
}
