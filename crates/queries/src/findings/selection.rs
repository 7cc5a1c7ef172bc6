//! The findings whose ends fit some selectors.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use selvage_authority::linking::Record;
use selvage_domain::{Entity, EntityId};
use selvage_findings::{Detail, Exposure, FindingId, FindingType, Observation, Selector, Traits};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::findings::{FindingRow, FindingStatus, with_parts};
use selvage_rows::stored::Snapshot;

use crate::findings::risks::with_status;

/// An account, five units, a root and an organisation. It also ends a loop in bad input.
const MAX_DEPTH: usize = 8;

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
    let (mut all, mut lineages) = (BTreeMap::new(), BTreeMap::new());
    for entity in snapshot.get_many::<Entity>(ids).await? {
        let (record, mut traits) = (Record::new(&entity), Traits::default());
        let address = selvage_systems::read(&record).and_then(|reading| reading.address);
        let about = selvage_systems::SYSTEMS.iter().map(|system| system.about());
        let about = about.into_iter().find(|it| it.source_systems.iter().any(|it| it.id == entity.source_system));
        let source = about.and_then(|it| it.source_systems.iter().find(|it| it.id == entity.source_system));
        let names = about.map(|it| it.name).into_iter().chain(source.map(|it| it.name));
        traits.systems = names.chain([entity.source_system.as_str()]).map(str::to_owned).collect();
        traits.types = [entity.entity_type.to_string()].into_iter().chain(record.text("subtype")).collect();
        traits
            .types
            .extend((selvage_systems::profile(&record).exposure == Exposure::Agent).then(|| "agent".to_owned()));
        traits.tags = record.get::<BTreeMap<String, String>>("tags").into_iter().flatten().collect();
        traits.addresses = vec![entity.source_id.clone(), entity.display_name.clone()];
        traits.addresses.extend(address.as_ref().map(|address| address.text.clone()));

        let realm = address.and_then(|address| address.realm).or_else(|| record.text("account_id"));
        if let Some((realm, source)) = realm.clone().zip(about.and_then(|it| it.realm_source)) {
            if !lineages.contains_key(&realm) {
                lineages.insert(realm.clone(), lineage(snapshot, source, &realm).await?);
            }
            let (own, above) = lineages[&realm].split_at(lineages[&realm].len().min(1));
            (traits.accounts, traits.units) = (own.concat(), above.concat());
        }
        traits.accounts.extend(realm);
        all.insert(entity.id, traits);
    }
    Ok(all)
}

/// The id and the name of an account, and of each unit above it.
async fn lineage(snapshot: &Snapshot, source_system: &str, account: &str) -> Result<Vec<[String; 2]>> {
    let (mut names, mut next) = (Vec::new(), Some(account.to_owned()));
    while let Some(id) = next.take().filter(|_| names.len() < MAX_DEPTH) {
        let entity = snapshot.get::<Entity>(EntityId::new(&snapshot.tenant, source_system, &id)).await?;
        next = entity.as_ref().and_then(|entity| Record::new(entity).text("parent_id"));
        names.push([entity.map_or_else(|| id.clone(), |entity| entity.display_name), id]);
    }
    Ok(names)
}
