//! The findings whose ends fit some selectors.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools as _;
use selvage_domain::{Entity, EntityId};
use selvage_findings::{Detail, Exposure, FindingId, FindingType, Observation, Selector, Traits, Units};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::findings::{FindingRow, FindingStatus, with_parts};
use selvage_rows::stored::Snapshot;

use crate::findings::risks::with_status;

/// All of it must hold.
pub struct Selection<'a> {
    /// Each fits where the finding starts, or what it reaches.
    pub either: &'a [Selector],
    pub from: &'a [Selector],
    pub to: &'a [Selector],
    pub finding_type: Option<FindingType>,
}

/// Among the open and the accepted, or only the accepted. A bundle stands for its parts if all of them fit.
#[boxed]
pub async fn selected(snapshot: &Snapshot, selection: &Selection<'_>, only_accepted: bool) -> Result<Vec<FindingId>> {
    let mut rows = with_status(snapshot, FindingStatus::Open).await?;
    rows.extend(with_status(snapshot, FindingStatus::Accepted).await?);
    rows.retain(|row| selection.finding_type.is_none_or(|wanted| row.observation.finding_type() == wanted));
    let rows = with_parts(snapshot, rows).await?;
    let targets = |row: &FindingRow| row.observation.each_part().filter_map(|it| it.1.detail.target_id()).collect_vec();
    let ends =
        rows.iter().flat_map(|row| starts(&row.observation).chain(row.observation.target_id()).chain(targets(row)));
    let known = traits(snapshot, ends.collect()).await?;

    let fits = |row: &FindingRow| {
        (!only_accepted || row.status == FindingStatus::Accepted) && selection.fits(&row.observation, &known)
    };
    let mut ids = Vec::new();
    for row in rows {
        let parts = row.parts(|_, _| true);
        let fitting = parts.iter().filter(|part| fits(part)).map(|part| part.id).collect_vec();
        match parts.len() {
            0 => ids.extend(fits(&row).then_some(row.id)),
            count if count == fitting.len() => ids.push(row.id),
            _ => ids.extend(fitting),
        }
    }
    ids.sort_unstable();
    Ok(ids)
}

impl Selection<'_> {
    fn fits(&self, observation: &Observation, known: &BTreeMap<EntityId, Traits>) -> bool {
        let (mut start, mut end) = (Traits::default(), Traits::default());
        start.exposure = Some(observation.exposure);
        // A tag may be all that makes it one.
        start.types.extend((observation.exposure == Exposure::Agent).then(|| "agent".to_owned()));
        match if observation.list_id().is_some() { &observation.detail } else { observation.detail.reached() } {
            Detail::Sensitive { resource, sensitivity, .. } => {
                (end.sensitivity, end.addresses) = (Some(*sensitivity), vec![resource.clone()]);
            }
            Detail::Egress { host } => end.addresses.push(host.clone()),
            detail => end.is_admin = matches!(detail, Detail::Admin { .. }),
        }
        // Where only the settings name a resource, the target is a wildcard, whose traits are not the resource's.
        let target = observation.detail.target_id().and_then(|id| known.get(&id));
        let is_start = |it: &Selector| {
            it.matches(&start) || starts(observation).filter_map(|id| known.get(&id)).any(|traits| it.matches(traits))
        };
        let is_end = |it: &Selector| it.matches(&end) || target.is_some_and(|traits| it.matches(traits));
        self.from.iter().all(is_start)
            && self.to.iter().all(is_end)
            && self.either.iter().all(|it| is_start(it) || is_end(it))
    }
}

/// Its entity, and the role by which an outsider gets in.
fn starts(observation: &Observation) -> impl Iterator<Item = EntityId> + use<> {
    [observation.entity_id].into_iter().chain(observation.entrance_id)
}

async fn traits(snapshot: &Snapshot, ids: Vec<EntityId>) -> Result<BTreeMap<EntityId, Traits>> {
    let entities: Vec<Entity> = snapshot.get_many(ids).await?;
    let mut all: BTreeMap<_, _> = entities.iter().map(|entity| (entity.id, Traits::of(entity))).collect();
    let accounts: BTreeSet<_> = all.values().flat_map(|traits| traits.accounts.clone()).collect();
    let mut units = Units::default();
    loop {
        let tops = accounts.iter().filter_map(|account| units.lineage(account).last());
        let ids = tops.flat_map(|id| Units::sources().map(move |source| EntityId::new(&snapshot.tenant, source, id)));
        let found: Vec<Entity> = snapshot.get_many(ids.collect_vec()).await?;
        if found.iter().filter(|unit| units.stage(unit)).count() == 0 {
            all.values_mut().for_each(|traits| units.place(traits));
            return Ok(all);
        }
    }
}
