//! The rows that stand for ever though they tell only of the time before the horizon. A prune closes them, which makes
//! them history for a later prune to delete.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use selvage_domain::{Claim, Edge, Entity, EntityId};
use selvage_revisions::error::Result;
use selvage_rows::checkpoint::Checkpoint;
use selvage_rows::connector::Connector;
use selvage_rows::evidence::{DeadLetterRow, EVIDENCE_IN_A_PACK, EvidenceRow, UsageRow};
use selvage_rows::filing::Filed;
use selvage_rows::findings::FindingRow;
use selvage_rows::links::CorrelationRow;
use selvage_rows::part_lists::PartList;
use selvage_rows::paths::{GrantRow, HELD, Half as _, RouteRow};
use selvage_rows::posture::PostureRow;
use selvage_rows::receipts::ReceiptRow;
use selvage_rows::stitch_audit::AuditRow;
use selvage_rows::stitch_runs::StitchRunRow;
use selvage_rows::stored::{Snapshot, Stored};
use selvage_rows::syncs::{RECENT_SYNCS, SyncRow};
use selvage_storage::Select;

use crate::changes::Changes;

pub(crate) struct Ended<'a> {
    snapshot: &'a Snapshot,
    checkpoint: &'a Checkpoint,
    /// The entities that the rows which stay speak of.
    mentioned: HashSet<EntityId>,
    pub(crate) changes: Changes,
}

impl<'a> Ended<'a> {
    pub(crate) fn new(snapshot: &'a Snapshot, checkpoint: &'a Checkpoint) -> Self {
        Self { snapshot, checkpoint, mentioned: HashSet::new(), changes: Changes::default() }
    }

    /// Syncs and stitch runs. The syncs that a connector's health is read from stay, as do those that anything waits for.
    pub(crate) async fn runs(&mut self) -> Result<()> {
        let connectors: Vec<Connector> = self.snapshot.all(Select::All).await?;
        let held: Vec<FindingRow> = self.snapshot.by_index("held", [HELD]).await?;
        let waited_for = held.into_iter().filter_map(|row| Some(row.held_scan?.sync_id));
        let needed: BTreeSet<_> = connectors.into_iter().map(|it| it.latest.sync_id).chain(waited_for).collect();
        let mut later = BTreeMap::<_, usize>::new();
        self.snapshot.each_row::<SyncRow>(|it| *later.entry(it.row.connector_id).or_default() += 1).await?;
        self.close(|sync: &SyncRow| {
            let later = later.get_mut(&sync.connector_id).map_or(0, count_off);
            later >= RECENT_SYNCS && !sync.is_waiting_for_review() && !needed.contains(&sync.sync_id)
        })
        .await?;
        self.close(|_: &StitchRunRow| true).await
    }

    /// Findings, paths, links, edges and entities that had ended by the horizon, and the logs of that time.
    pub(crate) async fn others(&mut self) -> Result<()> {
        let (now, horizon) = (self.checkpoint.made_at, self.checkpoint.horizon.revision);
        // A resolved finding that comes back has its acceptance again.
        let is_over = |row: &FindingRow| !row.stands() && row.acceptance.as_ref().is_none_or(|it| it.until <= now);
        let mut lists = BTreeSet::new();
        let mentions = |row: &FindingRow| {
            lists.extend(row.observation.list_id());
            row.observation.entity_ids().collect()
        };
        self.close_or_note(mentions, is_over).await?;
        self.close(|list: &PartList| !lists.contains(&list.id)).await?;

        // A route ends with its holder's last grant, and its paths are held for as long as that is.
        let held: Vec<GrantRow> = self.snapshot.by_index("held", [HELD]).await?;
        let held: HashSet<_> = held.iter().map(|row| row.value.holder_id).collect();
        let is_over =
            |it: &RouteRow| !it.spans.is_open() && it.spans.held().is_none() && !held.contains(&it.value.holder_id);
        self.close_or_note(|it: &RouteRow| it.value.dependencies().entities, is_over).await?;
        let is_over = |it: &GrantRow| !it.spans.is_open() && it.spans.held().is_none();
        self.close_or_note(|it: &GrantRow| it.value.dependencies().entities, is_over).await?;
        self.close_or_note(|it: &CorrelationRow| it.link.entity_ids.into(), |it| !it.is_active()).await?;
        self.close_or_note(|edge: &Edge| edge.ends().into(), |edge| !edge.is_live()).await?;

        let mut gone = BTreeSet::new();
        let is_over = |entity: &Entity| !entity.is_live() && !self.mentioned.contains(&entity.id);
        self.snapshot
            .each_row(|it| gone.extend((it.valid_from <= horizon && is_over(&it.row)).then_some(it.row.id)))
            .await?;
        gone.iter().for_each(|id| self.changes.close::<Entity>(id));
        for claim in self.snapshot.by_prefix::<Claim>(&gone).await? {
            self.changes.close::<Claim>(claim.key());
        }
        self.evidence(&gone).await?;

        let in_force = PostureRow::load(&self.snapshot.at(horizon)).await?.revision;
        self.close(|row: &PostureRow| row.revision < in_force).await?;
        self.close(|_: &Filed<AuditRow>| true).await?;
        self.close(|_: &ReceiptRow| true).await
    }

    /// An entity keeps its totals, and the records that an evidence pack shows.
    async fn evidence(&mut self, gone: &BTreeSet<EntityId>) -> Result<()> {
        let (mut later, cutoff) = (BTreeMap::<_, usize>::new(), self.checkpoint.horizon_at);
        self.snapshot.each_row::<EvidenceRow>(|it| *later.entry(it.row.entity_id).or_default() += 1).await?;
        self.close(|row: &EvidenceRow| {
            let later = later.get_mut(&row.entity_id).map_or(0, count_off);
            gone.contains(&row.entity_id) || (later >= EVIDENCE_IN_A_PACK && row.occurred_at < cutoff)
        })
        .await?;
        self.close(|row: &UsageRow| gone.contains(&row.entity_id)).await?;
        self.close(|_: &DeadLetterRow| true).await
    }

    /// Closes the rows that are over, and have not changed since the horizon. `is_over` sees every row, in key order.
    async fn close<T: Stored>(&mut self, is_over: impl FnMut(&T) -> bool + Send) -> Result<()> {
        self.close_or_note(|_| Vec::new(), is_over).await
    }

    /// The same, and notes what each row that stays mentions.
    async fn close_or_note<T: Stored>(
        &mut self,
        mut mentions: impl FnMut(&T) -> Vec<EntityId> + Send,
        mut is_over: impl FnMut(&T) -> bool + Send,
    ) -> Result<()> {
        let Self { snapshot, checkpoint, mentioned, changes } = self;
        let mut sort = |row: T, is_old: bool| match is_over(&row) && is_old {
            true => changes.close::<T>(row.key()),
            false => mentioned.extend(mentions(&row)),
        };
        snapshot.each_row(|version| sort(version.row, version.valid_from <= checkpoint.horizon.revision)).await
    }
}

/// Takes one from a count, and gives how many are left.
fn count_off(count: &mut usize) -> usize {
    *count -= 1;
    *count
}
