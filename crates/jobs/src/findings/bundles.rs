//! Findings that move into a bundle, out of one, or between two. Such a move opens and resolves nothing, and a
//! finding's acceptance goes with it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use itertools::Itertools as _;
use selvage_domain::EntityId;
use selvage_findings::{FindingId, Observation};
use selvage_revisions::error::Result;
use selvage_rows::findings::{Acceptance, FindingRow, with_parts};
use selvage_rows::part_lists::PartList;
use selvage_rows::stored::Snapshot;
use selvage_storage::Select;

use crate::changes::Changes;
use crate::findings::run::Sightings;

#[derive(Default)]
pub(crate) struct Regrouping {
    /// The rows whose facts are all told by others from now on.
    pub(crate) replaced: Vec<FindingRow>,
    /// By the fact that each covers, for the entities whose bundles differ.
    acceptances: HashMap<FindingId, Acceptance>,
}

impl Regrouping {
    /// Takes the replaced rows out of `sightings` and `stored`, and writes the lists that are new.
    pub(crate) async fn plan(
        snapshot: &Snapshot,
        sightings: &mut Sightings,
        stored: &mut BTreeMap<FindingId, FindingRow>,
        changes: &mut Changes,
    ) -> Result<Self> {
        let mut entities = BTreeSet::new();
        for (id, seen) in sightings.iter() {
            let before = stored.get(id).filter(|row| row.stands()).map(|row| &row.observation);
            if before.and_then(|it| it.list_id()) != seen.as_ref().and_then(|it| it.list_id()) {
                entities.extend(before.or(seen.as_ref()).map(|observation| observation.entity_id));
            }
        }
        if entities.is_empty() {
            return Ok(Self::default());
        }
        let seen = sightings.values().flatten().filter(|it| entities.contains(&it.entity_id)).cloned().collect_vec();
        let lists: BTreeMap<_, _> = seen.iter().filter_map(|it| PartList::of(it)).map(|it| (it.id, it)).collect();
        let known: Vec<PartList> = snapshot.get_many(lists.keys()).await?;
        let known: BTreeSet<_> = known.into_iter().map(|list| list.id).collect();
        changes.put_all(lists.into_values().filter(|list| !known.contains(&list.id)));

        let rows = with_parts(snapshot, snapshot.by_index("entity", &entities).await?).await?;
        let (seen, mut plan) = (seen.into_iter().into_group_map_by(|it| it.entity_id), Self::default());
        for (entity, rows) in rows.into_iter().into_group_map_by(|row| row.observation.entity_id) {
            let seen = seen.get(&entity).map_or(&[][..], Vec::as_slice);
            let bundled: HashSet<_> = seen.iter().flat_map(|it| it.each_part()).map(|(id, _)| id).collect();
            let alone: HashSet<_> = seen.iter().map(|observation| observation.id()).collect();
            for row in rows {
                // What a warm engine does not mention is as it was.
                let is_lost = sightings.get(&row.id).map_or(!row.stands(), Option::is_none);
                let is_replaced = match row.observation.list_id() {
                    None => bundled.contains(&row.id),
                    Some(_) => {
                        let is_told = |id| bundled.contains(&id) || alone.contains(&id);
                        row.stands() && is_lost && row.observation.fact_ids().all(is_told)
                    }
                };
                plan.acceptances.extend(row.acceptances());
                if is_replaced {
                    sightings.remove(&row.id);
                    stored.remove(&row.id);
                    plan.replaced.push(row);
                } else if let Some(known) = stored.get_mut(&row.id) {
                    *known = row;
                }
            }
        }
        plan.replaced.sort_by_key(|row| row.id);
        Ok(plan)
    }

    /// Gives a row the acceptances that still cover its facts. It must be reviewed afterwards.
    pub(crate) fn carry(&self, before: Option<&FindingRow>, mut row: FindingRow) -> FindingRow {
        let observation = &*row.observation;
        if observation.list_id().is_none() {
            row.acceptance = row.acceptance.or_else(|| self.acceptances.get(&row.id).cloned());
            return row;
        }
        if before.is_some_and(|it| it.stands() && it.observation.list_id() == observation.list_id()) {
            return row;
        }
        let parts = observation.each_part().take_while(|_| !self.acceptances.is_empty());
        let covered = parts.filter_map(|(id, part)| {
            Some((id, self.acceptances.get(&id)?.clone().covering(observation.severity, part.levels, &part.coverage)?))
        });
        let mut covered: BTreeMap<_, _> = covered.collect();
        // The acceptance of a whole bundle is for the targets that it had. It is not kept for each of them.
        if let Some(whole) = row.acceptance.take() {
            let count = observation.each_part().count();
            let is_whole = |it: &Acceptance| (it.accepted_at, it.until) == (whole.accepted_at, whole.until);
            row.acceptance = (covered.len() == count && covered.values().all(is_whole)).then(|| whole.clone());
            covered.retain(|_, acceptance| !is_whole(acceptance));
        }
        FindingRow { accepted_parts: covered, ..row }
    }
}

/// The targets that a bundle had and has no longer.
pub(crate) fn lost_targets(before: &Observation, after: Option<&Observation>) -> Vec<EntityId> {
    let targets =
        |it: &Observation| it.parts.0.iter().flat_map(|it| it.iter()).filter_map(|it| it.detail.target_id()).collect();
    let (had, has): (BTreeSet<_>, BTreeSet<_>) = (targets(before), after.map(targets).unwrap_or_default());
    had.difference(&has).copied().collect()
}

/// A list that names a purged entity belongs to no bundle that still stands.
pub(crate) async fn close_lists_naming(snapshot: &Snapshot, ids: &[EntityId], changes: &mut Changes) -> Result<()> {
    for list in snapshot.all::<PartList>(Select::All).await? {
        if list.parts.iter().filter_map(|part| part.detail.target_id()).any(|id| ids.contains(&id)) {
            changes.close::<PartList>(list.id);
        }
    }
    Ok(())
}
