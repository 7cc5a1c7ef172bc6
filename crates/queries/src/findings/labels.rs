//! What findings and risks call the entities that they name.

use std::collections::{BTreeMap, BTreeSet};

use selvage_authority::linking::Record;
use selvage_domain::{Entity, EntityId, EntityStatus, EntitySummary, EntityType};
use selvage_findings::{Label, Name, Party};
use selvage_revisions::error::Result;
use selvage_rows::stored::Snapshot;

use crate::names::summarise;

pub(crate) struct Directory(BTreeMap<EntityId, (EntitySummary, Label)>);

impl Directory {
    pub(crate) async fn load(snapshot: &Snapshot, ids: Vec<EntityId>) -> Result<Self> {
        Self::load_with(snapshot, ids, &BTreeMap::new()).await
    }

    /// `planned` take the place of the stored ones.
    pub(crate) async fn load_with(
        snapshot: &Snapshot,
        ids: Vec<EntityId>,
        planned: &BTreeMap<EntityId, Entity>,
    ) -> Result<Self> {
        let (own, stored): (BTreeSet<_>, BTreeSet<_>) = ids.into_iter().partition(|id| planned.contains_key(id));
        let mut entities: Vec<Entity> = snapshot.get_many(stored).await?;
        entities.extend(own.iter().map(|id| planned[id].clone()));
        let named = entities.iter().zip(summarise(snapshot, &entities).await?);
        Ok(Self(named.map(|(entity, summary)| (entity.id, (summary.clone(), label(entity, summary)))).collect()))
    }

    pub(crate) fn label(&self, id: EntityId) -> Label {
        let purged = || Name { display: id.to_string(), source_id: id.to_string() }.into();
        self.0.get(&id).map_or_else(purged, |(_, label)| label.clone())
    }

    pub(crate) fn has_stale(&self, mut ids: impl Iterator<Item = EntityId>) -> bool {
        ids.any(|id| self.0.get(&id).is_some_and(|(summary, _)| summary.status == EntityStatus::Stale))
    }

    /// One that was purged is left out.
    pub(crate) fn summaries(&self, ids: impl Iterator<Item = EntityId>) -> BTreeMap<EntityId, EntitySummary> {
        ids.filter_map(|id| Some((id, self.0.get(&id)?.0.clone()))).collect()
    }
}

fn label(entity: &Entity, summary: EntitySummary) -> Label {
    let record = Record::new(entity);
    let address = selvage_systems::read(&record).and_then(|reading| reading.address);
    let address = address.filter(|address| address.system.about().realm_source.is_some());
    let short = address
        .as_ref()
        .filter(|address| address.text == summary.display_name)
        .and_then(|address| address.system.label(&address.system.whole(address)).map(|(_, name)| name.to_owned()));
    // The account whose policy names a resource need not be its own.
    let is_placed = entity.entity_type != EntityType::Resource || record.has("exists") || record.has("sensitivity");
    let realm = address
        .and_then(|it| it.realm.clone().filter(|id| is_placed || it.system.is_wide(&it) || it.text.contains(id)));
    let party = selvage_systems::profile(&record).outsider.and_then(|outsider| outsider.party);
    let tokens = party.as_ref().filter(|party| matches!(party, Party::Subjects { .. })).map(Party::any_member);
    Label {
        short: short.or(tokens).unwrap_or_else(|| summary.display_name.clone()),
        party,
        system: selvage_systems::source_name(&entity.source_system).to_owned(),
        account: realm.map(|id| summary.account_name.unwrap_or(id)),
        name: Name { display: summary.display_name, source_id: summary.source_id },
    }
}
