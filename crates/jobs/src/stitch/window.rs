//! What has happened since the last stitch run.

use std::collections::BTreeSet;

use selvage_domain::{Edge, Entity, EntityId, EntityStatus, SyncId};
use selvage_revisions::error::Result;
use selvage_rows::entity_change::{changed_fields, with_previous};
use selvage_rows::journal::JournalEntry;
use selvage_rows::stitch_runs::StitchState;
use selvage_rows::stored::{Snapshot, Stored};
use selvage_rows::syncs::{DecisionKind, ReviewState, SyncRow};
use selvage_rows::task::{Outcome, Task};
use selvage_rows::{journal, syncs};
use selvage_storage::Boundary;

use crate::causes::{Cause, Causes, Effect};
use crate::epoch;
use crate::stitch::engine::{Basis, Engine};

pub(crate) struct Window {
    pub(crate) state: StitchState,
    pub(crate) entries: Vec<JournalEntry>,
    /// The settings, the rules' being enabled or the epoch differ from the last run's.
    pub(crate) rules_changed: bool,
    /// All that it covers is operators' actions, and scans that only created. Its breakers do not apply, or the
    /// order in which connectors arrive would matter.
    pub(crate) is_exempt: bool,
    approved: BTreeSet<SyncId>,
    untrusted: BTreeSet<SyncId>,
}

impl Window {
    pub(crate) async fn load(snapshot: &Snapshot, state: &StitchState, basis: &Basis) -> Result<Self> {
        let entries = journal::entries_since(snapshot, state.through).await?;
        let syncs = syncs::find_many(snapshot, entries.iter().filter_map(|entry| entry.task.sync_id())).await?;
        let untrusted = syncs.into_iter().filter(SyncRow::is_untrusted).map(|sync| sync.sync_id).collect();
        let approved = approved_in(snapshot, &entries).await?;

        let is_unvouched = |entry: &JournalEntry| {
            matches!(entry.outcome, Outcome::Unattended { alters: true })
                && entry.task.sync_id().is_none_or(|sync_id| !approved.contains(sync_id))
        };
        // A faulty new rule is what the stitch breaker is for, so an upgrade is not exempt.
        let upgraded = is_upgrade(state);
        let is_exempt = !upgraded && !entries.iter().any(is_unvouched);
        let rules_changed = upgraded || state.basis.is_some_and(|hash| hash != basis.hash());
        Ok(Self { state: state.clone(), entries, rules_changed, is_exempt, approved, untrusted })
    }

    /// A run can cover many requests, so each gets a line that ties it to the run.
    pub(crate) fn log_requests(&self) {
        for JournalEntry { task, .. } in &self.entries {
            if let Some(trace) = task.trace().filter(|_| !matches!(task, Task::Stitch(_))) {
                let sync_id = task.sync_id().map(SyncId::as_str);
                tracing::info!(
                    sync_id,
                    request_id = trace.request_id,
                    traceparent = trace.traceparent,
                    "stitching a change"
                );
            }
        }
    }

    pub(crate) fn sync_ids(&self) -> impl Iterator<Item = &SyncId> {
        self.entries.iter().filter(|entry| matches!(entry.task, Task::Sync(_))).filter_map(|entry| entry.task.sync_id())
    }

    /// How many versions of entities, and of edges, were written.
    pub(crate) fn changes(&self) -> (u64, u64) {
        let written =
            |table: &str| self.entries.iter().filter_map(|it| it.outputs.get(table)).map(|it| it.written).sum();
        (written(Entity::TABLE.name), written(Edge::TABLE.name))
    }

    pub(crate) fn has_purge(&self) -> bool {
        self.entries.iter().any(is_purge)
    }

    /// Reads each change once: to learn its cause and, given an engine, to stage it.
    pub(crate) async fn causes(&self, snapshot: &Snapshot, mut engine: Option<&mut Engine>) -> Result<Causes> {
        let mut causes = Causes { approved: self.approved.clone(), ..Causes::default() };
        for entry in &self.entries {
            let is_held = matches!(entry.task, Task::Sync(_))
                && entry.task.sync_id().is_some_and(|id| self.untrusted.contains(id));
            let reader = Reader { snapshot, entry, is_held };
            let mut entities = journal::written_by::<Entity>(snapshot, entry);
            while let Some(batch) = entities.next().await? {
                engine.iter_mut().for_each(|engine| engine.stage_entities(&batch));
                reader.note_entities(batch, &mut causes).await?;
            }
            let mut edges = journal::written_by::<Edge>(snapshot, entry);
            while let Some(batch) = edges.next().await? {
                engine.iter_mut().for_each(|engine| engine.stage_edges(&batch));
                reader.note_edges(batch, &mut causes).await?;
            }
        }
        Ok(causes)
    }
}

/// Whether another epoch derived what is stored.
pub(crate) fn is_upgrade(state: &StitchState) -> bool {
    state.basis.is_some() && state.epoch != Some(epoch::current_hash())
}

/// Whether it took entities away, as a purge does, and so left no rows for an engine to learn that from.
pub(crate) fn is_purge(entry: &JournalEntry) -> bool {
    entry.outputs.get(Entity::TABLE.name).is_some_and(|output| output.closed > 0)
}

pub(crate) async fn stage_revision(snapshot: &Snapshot, entry: &JournalEntry, engine: &mut Engine) -> Result<()> {
    let mut entities = journal::written_by(snapshot, entry);
    while let Some(batch) = entities.next().await? {
        engine.stage_entities(&batch);
    }
    let mut edges = journal::written_by(snapshot, entry);
    while let Some(batch) = edges.next().await? {
        engine.stage_edges(&batch);
    }
    Ok(())
}

/// One approval can cover several syncs, so they are read from the rows that it wrote.
async fn approved_in(snapshot: &Snapshot, entries: &[JournalEntry]) -> Result<BTreeSet<SyncId>> {
    let mut approved = BTreeSet::new();
    for entry in entries.iter().filter(|it| matches!(it.task, Task::Review { kind: DecisionKind::Approve, .. })) {
        let written =
            snapshot.at(entry.revision).changed_since::<SyncRow>(Boundary::Opened, entry.revision.previous()).await?;
        let is_approved = |sync: &SyncRow| sync.review.as_ref().is_some_and(|it| it.state == ReviewState::Approved);
        approved.extend(written.into_iter().map(|it| it.row).filter(is_approved).map(|sync| sync.sync_id));
    }
    Ok(approved)
}

/// Works out what one job did to each row that it wrote.
struct Reader<'a> {
    snapshot: &'a Snapshot,
    entry: &'a JournalEntry,
    is_held: bool,
}

impl Reader<'_> {
    async fn note_entities(&self, entities: Vec<Entity>, causes: &mut Causes) -> Result<()> {
        for (before, after) in self.with_previous(entities).await? {
            let effect = match (before.filter(Entity::is_live), after.status) {
                (_, EntityStatus::Removed) => Effect::Removed,
                (Some(before), _) if !changed_fields(&before, &after).is_empty() => self.changed(),
                (None, EntityStatus::Active) => Effect::Created,
                _ => continue,
            };
            self.note_if_held([after.id], causes);
            causes.note_entity(after.id, self.cause(effect, after.removed_by_sync_id.as_ref()));
        }
        Ok(())
    }

    async fn note_edges(&self, edges: Vec<Edge>, causes: &mut Causes) -> Result<()> {
        for (before, after) in self.with_previous(edges).await? {
            let effect = match (before.filter(Edge::is_live), after.is_live()) {
                (_, false) => Effect::Removed,
                (Some(before), true) if before.properties != after.properties => self.changed(),
                (None, true) => Effect::Created,
                _ => continue,
            };
            self.note_if_held(after.ends(), causes);
            let removed_by = after.removal.as_ref().map(|removal| &removal.sync_id);
            causes.note_edge((after.from_id, after.to_id), self.cause(effect, removed_by));
        }
        Ok(())
    }

    /// A trusted scan that only created has no earlier versions worth reading, which spares a first load.
    async fn with_previous<T: Stored>(&self, rows: Vec<T>) -> Result<Vec<(Option<T>, T)>> {
        match self.entry.outcome {
            Outcome::Unattended { alters: false } if !self.is_held => {
                Ok(rows.into_iter().map(|row| (None, row)).collect())
            }
            _ => with_previous(self.snapshot, self.entry.revision, rows).await,
        }
    }

    fn note_if_held(&self, entities: impl IntoIterator<Item = EntityId>, causes: &mut Causes) {
        if let Some(sync_id) = self.entry.task.sync_id().filter(|_| self.is_held) {
            causes.touched_by_held_scan.extend(entities.into_iter().map(|id| (id, sync_id.clone())));
        }
    }

    fn changed(&self) -> Effect {
        if self.is_held { Effect::ChangedByHeldScan } else { Effect::Changed }
    }

    fn cause(&self, effect: Effect, removed_by: Option<&SyncId>) -> Cause {
        Cause { effect, revision: self.entry.revision, sync_id: removed_by.or(self.entry.task.sync_id()).cloned() }
    }
}
