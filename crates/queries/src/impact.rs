//! The entities and the access that a sync or an operator's action changes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_circuit_breaker::Reason;
use selvage_domain::{Entity, EntitySummary, Revision, SyncId};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::entity_change::{ChangeKind, changed_fields, with_previous};
use selvage_rows::journal;
use selvage_rows::stitch_runs::first_run_since;
use selvage_rows::stored::Snapshot;
use selvage_rows::syncs::{SyncRow, find_many};
use selvage_rows::task::ActionReport;
use serde::{Deserialize, Serialize};

use crate::changes::documents::{AccessChanges, ChangesQuery};
use crate::changes::list::changes_between;
use crate::syncs::ConnectorSync;

const ENTITIES_LISTED: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Impact {
    pub entity_change_counts: BTreeMap<ChangeKind, u64>,
    /// The first 100, removals first.
    pub entity_changes: Vec<ChangedEntity>,
    /// The paths and grants that open or close. Null until a stitch run has seen the change.
    pub access_changes: Option<AccessChanges>,
    /// In a preview of a scan: why the path breaker would hold the removal of those paths.
    pub path_breaker: Option<Reason>,
    /// It happened before the horizon, so what it changed is no longer known.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pruned: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedEntity {
    pub change: ChangeKind,
    #[serde(flatten)]
    pub entity: EntitySummary,
    pub changed_fields: Vec<String>,
}

#[doc(hidden)]
impl Impact {
    /// What these revisions did. One stitch run can cover several syncs; `caused_by` keeps the others' access out.
    #[doc(hidden)]
    #[boxed]
    pub async fn of_revisions(latest: &Snapshot, revisions: &[Revision], caused_by: Option<&SyncId>) -> Result<Self> {
        let (mut impact, horizon) = (Self::default(), selvage_rows::checkpoint::horizon(latest).await?);
        if revisions.first().is_some_and(|&first| first <= horizon) {
            return Ok(Self { pruned: true, ..impact });
        }
        for &revision in revisions {
            let mut written = journal::written_by::<Entity>(latest, &journal::entry(latest, revision).await?);
            while let Some(batch) = written.next().await? {
                let batch = with_previous(latest, revision, batch).await?;
                batch.iter().for_each(|(before, after)| impact.note(before.as_ref(), after));
            }
        }
        impact.trim();

        if let (Some(first), Some(&last)) = (revisions.first(), revisions.last())
            && let Some(run) = first_run_since(latest, last).await?
        {
            let query = ChangesQuery { sync_id: caused_by.cloned(), ..ChangesQuery::default() };
            let start = first_run_since(latest, *first).await?.map_or(*first, |it| it.since_revision).max(horizon);
            let covered = journal::entries_since(&latest.at(run.read_revision), start).await?;
            let syncs = covered.iter().filter_map(|entry| entry.task.sync_id());
            let others = syncs.filter(|&id| caused_by.is_some_and(|own| own != id)).cloned().collect();
            let access = changes_between(&latest.at(run.revision), first.previous(), &query, others).await?;
            impact.access_changes = Some(AccessChanges { next_cursor: None, ..access });
        }
        Ok(impact)
    }

    pub fn note(&mut self, before: Option<&Entity>, after: &Entity) {
        let change = ChangeKind::between(before, after);
        let count = self.entity_change_counts.entry(change).or_default();
        *count += 1;
        if *count <= ENTITIES_LISTED as u64 {
            let changed_fields = before.map(|before| changed_fields(before, after)).unwrap_or_default();
            self.entity_changes.push(ChangedEntity { change, entity: after.into(), changed_fields });
        }
    }

    pub fn trim(&mut self) {
        self.entity_changes.sort_by_cached_key(|it| (it.change, it.entity.display_name.clone(), it.entity.id));
        self.entity_changes.truncate(ENTITIES_LISTED);
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SyncImpact {
    pub dry_run: bool,
    #[serde(flatten)]
    pub sync: ConnectorSync,
    /// Its connector's scan before it.
    pub previous: Option<ConnectorSync>,
    #[serde(flatten)]
    pub impact: Impact,
    /// While the scan is held or rejected, and can still be approved: what approving it would change.
    pub if_approved: Option<Impact>,
}

#[doc(hidden)]
impl SyncImpact {
    #[boxed]
    pub async fn new(latest: &Snapshot, sync: SyncRow, impact: Impact, dry_run: bool) -> Result<Self> {
        let previous = find_many(latest, sync.previous_sync_id.as_ref()).await?.pop().map(Into::into);
        Ok(Self { dry_run, sync: sync.into(), previous, impact, if_approved: None })
    }
}

#[doc(hidden)]
impl ActionResult {
    /// With no revision, it was a dry run.
    pub fn new(revision: Option<Revision>, report: ActionReport, sync: Option<SyncRow>, impact: Impact) -> Self {
        Self { dry_run: revision.is_none(), revision, report, sync: sync.map(Into::into), impact }
    }
}

/// What an action did or, in a dry run, would do.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ActionResult {
    pub dry_run: bool,
    /// The revision that it published.
    pub revision: Option<Revision>,
    #[serde(flatten)]
    pub report: ActionReport,
    /// The sync that was acted on, as it is afterwards.
    pub sync: Option<ConnectorSync>,
    #[serde(flatten)]
    pub impact: Impact,
}
