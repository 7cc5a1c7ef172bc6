//! All that differs between two revisions, read once for every page of the list.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools as _;
use selvage_domain::{Edge, Entity, EntityId, Revision, SyncId};
use selvage_revisions::error::Result;
use selvage_revisions::snapshot::Versioned;
use selvage_rows::journal::entries_since;
use selvage_rows::links::CorrelationRow;
use selvage_rows::path_deltas::HolderDeltas;
use selvage_rows::paths::{GrantRow, Half, HalfRow, RouteRow};
use selvage_rows::stitch_runs::{StitchRunRow, StitchState, StitchTrigger};
use selvage_rows::stored::{Snapshot, Stored};
use selvage_storage::Boundary;

/// For each entity whose steps changed, where those steps lead and which sync changed each.
pub(crate) type ChangedSteps = BTreeMap<EntityId, HashMap<EntityId, Option<SyncId>>>;

#[derive(Default)]
pub(crate) struct Comparison {
    pub(crate) holders: BTreeMap<EntityId, HolderDeltas>,
    pub(crate) steps: ChangedSteps,
    /// Holders whose own grants changed, which can open or close their steps too, and the sync that changed one.
    pub(crate) regranted: HashMap<EntityId, Option<SyncId>>,
    /// The ends of the routes, grants and links' steps that an upgrade wrote.
    pub(crate) upgraded: HashSet<(EntityId, EntityId)>,
    /// The syncs that lie outside the period, though they share a stitch run with one inside it.
    pub(crate) outside: HashSet<SyncId>,
}

impl Comparison {
    pub(crate) fn covers(&self, cause: Option<&SyncId>) -> bool {
        cause.is_none_or(|id| !self.outside.contains(id))
    }

    /// Whether anything that the list covers changed an entity's own steps or grants.
    pub(crate) fn tells_of(&self, origin: &EntityId) -> bool {
        let mut causes = self.steps.get(origin).into_iter().flat_map(HashMap::values).chain(self.regranted.get(origin));
        causes.any(|cause| self.covers(cause.as_ref()))
    }

    pub(crate) async fn between(before: &Snapshot, after: &Snapshot) -> Result<Self> {
        let mut upgrades = HashSet::new();
        let mut note =
            |run: StitchRunRow| upgrades.extend((run.trigger == StitchTrigger::Upgrade).then_some(run.revision));
        after.each_version(Boundary::Opened, before.revision, |version| note(version.row)).await?;

        let mut comparison = Self::default();
        let routes: Vec<RouteRow> = comparison.halves(after, before.revision, &upgrades).await?;
        let grants: Vec<GrantRow> = comparison.halves(after, before.revision, &upgrades).await?;
        comparison.holders = HolderDeltas::load(before, routes, grants).await?;
        comparison.note_steps(after, before.revision, &upgrades).await?;
        for (&holder, deltas) in &comparison.holders {
            let mut changed = deltas.grants.iter().filter(|grant| grant.before.as_ref() != Some(&grant.after));
            if let Some(grant) = changed.next().filter(|_| before.revision > Revision(0)) {
                let latest = grant.after.spans.latest().map(|span| span.ending.map_or(span.opened, |it| &it.moment));
                let sync_id = grant.after.changed_by.clone().or_else(|| latest?.sync_id.clone());
                comparison.regranted.insert(holder, sync_id);
                comparison.steps.entry(holder).or_default();
            }
        }
        Ok(comparison)
    }

    async fn halves<T: Half>(
        &mut self,
        after: &Snapshot,
        since: Revision,
        upgrades: &HashSet<Revision>,
    ) -> Result<Vec<HalfRow<T>>>
    where
        HalfRow<T>: Stored,
    {
        let versions = after.changed_since::<HalfRow<T>>(Boundary::Opened, since).await?;
        self.upgraded
            .extend(versions.iter().filter(|it| upgrades.contains(&it.valid_from)).map(|it| it.row.value.ends()));
        Ok(versions.into_iter().map(|version| version.row).collect())
    }

    async fn note_steps(&mut self, after: &Snapshot, since: Revision, upgrades: &HashSet<Revision>) -> Result<()> {
        // The period's first stitch run may cover syncs from before it.
        let stitched = StitchState::load(&after.at(since)).await?.through;
        let mut entries = entries_since(after, stitched).await?;
        entries.retain(|entry| entry.revision > since || entry.calls_for_stitch);
        let syncs: HashMap<_, _> =
            entries.iter().filter_map(|entry| Some((entry.revision, entry.task.sync_id()?))).collect();
        // A correlation is written by a stitch run, which does not say for which of its syncs. It is put down to the last
        // that wrote one of its ends.
        let links = after.changed_since::<CorrelationRow>(Boundary::Opened, since).await?;
        let mut written: HashMap<_, Vec<Revision>> =
            links.iter().flat_map(|it| it.row.link.entity_ids).map(|id| (id, Vec::new())).collect();
        let only_sync = syncs.values().copied().all_equal_value().ok();
        if only_sync.is_none() && !syncs.is_empty() && !links.is_empty() {
            let note = |it: Versioned<Entity>| _ = written.get_mut(&it.row.id).map(|all| all.push(it.valid_from));
            after.each_version(Boundary::Opened, stitched, note).await?;
        }
        for version in links {
            let is_upgrade = upgrades.contains(&version.valid_from);
            let writes = version.row.link.entity_ids.iter().flat_map(|id| &written[id]);
            let last = writes.filter(|&&at| at < version.valid_from).max();
            let sync_id = only_sync.or_else(|| syncs.get(last?).copied());
            for hop in &version.row.link.hops {
                self.steps.entry(hop.from_id).or_default().insert(hop.to_id, sync_id.filter(|_| !is_upgrade).cloned());
                self.upgraded.extend(is_upgrade.then_some((hop.from_id, hop.to_id)));
            }
        }
        let mut note = |Edge { from_id, to_id, edge_type, removal, .. }, revision| {
            if edge_type.is_forwarding() {
                let sync_id = removal.map(|removal| removal.sync_id).or(syncs.get(&revision).copied().cloned());
                self.steps.entry(from_id).or_default().insert(to_id, sync_id);
            }
        };
        after.each_version(Boundary::Opened, since, |version| note(version.row, version.valid_from)).await
    }
}
