//! The entities and the access that a sync or an operator's action changes, after the fact or on paper.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_circuit_breaker::{Reason, path_breaker};
use selvage_domain::{Entity, EntityId, Revision, SyncId};
use serde::{Deserialize, Serialize};

use crate::entities::{ChangeKind, changed_fields, with_previous};
use crate::graph::GraphUpdate;
use crate::paths::{changes_between, preview_changes};
use crate::snapshot::Snapshot;
use crate::stitch::engine::Engine;
use crate::stitch::first_run_since;
use crate::stitch::stamp::Stamp;
use crate::{AccessChanges, ChangesQuery, EntitySummary, Result, journal, safety};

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
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedEntity {
    pub change: ChangeKind,
    #[serde(flatten)]
    pub entity: EntitySummary,
    pub changed_fields: Vec<String>,
}

impl Impact {
    /// What these revisions did. One stitch run can cover several syncs; `caused_by` keeps the others' access out.
    pub(crate) async fn of_revisions(
        latest: &Snapshot,
        revisions: &[Revision],
        caused_by: Option<&SyncId>,
    ) -> Result<Self> {
        let mut impact = Self::default();
        for &revision in revisions {
            let mut written = latest.written_by::<Entity>(&journal::entry(latest, revision).await?);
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
            let access = changes_between(&latest.at(run.revision), first.previous(), &query).await?;
            impact.access_changes = Some(AccessChanges { next_cursor: None, ..access });
        }
        Ok(impact)
    }

    /// Derives the whole tenant in memory, so it takes as long as a full rescan.
    pub(crate) async fn on_paper(
        snapshot: &Snapshot,
        stamp: &Stamp,
        update: &GraphUpdate,
        rules_enabled: bool,
        breaker_applies: bool,
    ) -> Result<Self> {
        let mut impact = Self::default();
        update.entities().iter().for_each(|change| impact.note(change.before.as_deref(), &change.after));
        impact.trim();

        let mut engine = Engine::settled(snapshot, rules_enabled).await?;
        let live_before = engine.materializer.live_paths();
        let mut names: BTreeMap<EntityId, EntitySummary> = BTreeMap::new();
        for change in update.entities() {
            engine.stage_entities(std::slice::from_ref(&change.after));
            names.insert(change.after.id, (&change.after).into());
        }
        engine.stage_edges(update.edges());
        let paths = engine.settle().paths;

        let (_, closed) = paths.opened_and_closed();
        impact.path_breaker =
            path_breaker(closed, live_before, &safety::load(snapshot).await?).filter(|_| breaker_applies);
        impact.access_changes = Some(preview_changes(snapshot, stamp, &paths, names).await?);
        Ok(impact)
    }

    fn note(&mut self, before: Option<&Entity>, after: &Entity) {
        let change = ChangeKind::between(before, after);
        let count = self.entity_change_counts.entry(change).or_default();
        *count += 1;
        if *count <= ENTITIES_LISTED as u64 {
            let changed_fields = before.map(|before| changed_fields(before, after)).unwrap_or_default();
            self.entity_changes.push(ChangedEntity { change, entity: after.into(), changed_fields });
        }
    }

    fn trim(&mut self) {
        self.entity_changes.sort_by_cached_key(|it| (it.change, it.entity.display_name.clone(), it.entity.id));
        self.entity_changes.truncate(ENTITIES_LISTED);
    }
}
