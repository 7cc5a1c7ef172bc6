//! What bundles of findings stand for. A list is stored once, however many bundles have it.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::Digest;
use selvage_findings::{Observation, Part, Parts};
use selvage_revisions::error::Result;
use selvage_storage::{Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::stored::{Snapshot, Stored};

/// Its id follows from its parts, so it never changes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PartList {
    pub id: Digest,
    pub parts: Arc<[Part]>,
}

impl Stored for PartList {
    const TABLE: &Table = &Table { name: "finding_parts", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        self.id.to_string()
    }
}

impl PartList {
    /// `None` unless it is a bundle that has its parts.
    pub fn of(observation: &Observation) -> Option<Self> {
        Some(Self { id: observation.list_id()?, parts: observation.parts.0.clone()? })
    }
}

/// Gives stored bundles their parts.
pub async fn fill(snapshot: &Snapshot, mut observations: Vec<&mut Arc<Observation>>) -> Result<()> {
    observations.retain(|observation| observation.list_id().is_some() && observation.parts.0.is_none());
    let lists: Vec<PartList> = snapshot.get_many(observations.iter().flat_map(|it| it.list_id()).collect_vec()).await?;
    let lists: BTreeMap<_, _> = lists.into_iter().map(|list| (list.id, list.parts)).collect();
    for observation in observations {
        Arc::make_mut(observation).parts = Parts(observation.list_id().and_then(|id| lists.get(&id).cloned()));
    }
    Ok(())
}
