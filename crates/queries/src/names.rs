//! From what a person calls an entity to the entity, and back.

use itertools::Itertools as _;
use selvage_authority::linking::Record;
use std::collections::BTreeMap;

use selvage_domain::{Entity, EntityId, EntitySummary, EntityType};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::graph::{address, name_index, with_handles};
use selvage_rows::links;
use selvage_rows::stored::Snapshot;
use selvage_storage::{Page, Select};

use crate::roster::Loaded;

type Keep<'a> = &'a (dyn Fn(&Entity) -> bool + Sync);

const MIN_ID_PREFIX: usize = 4;
const MAX_CANDIDATES: usize = 20;

#[boxed]
pub async fn entity_summaries(latest: &Snapshot, ids: Vec<EntityId>) -> Result<BTreeMap<EntityId, EntitySummary>> {
    summaries(latest, ids).await
}

/// Ids that no entity has, because nobody claims them or they were purged, are left out.
pub async fn summaries(
    snapshot: &Snapshot,
    ids: impl IntoIterator<Item = EntityId>,
) -> Result<BTreeMap<EntityId, EntitySummary>> {
    let entities: Vec<Entity> = snapshot.get_many(ids).await?;
    Ok(summarise(snapshot, &entities).await?.into_iter().map(|summary| (summary.id, summary)).collect())
}

pub(crate) async fn summary(snapshot: &Snapshot, entity: &Entity) -> Result<EntitySummary> {
    Ok(summarise(snapshot, std::slice::from_ref(entity)).await?.pop().unwrap_or_else(|| entity.into()))
}

/// With the names of their accounts.
pub(crate) async fn summarise(snapshot: &Snapshot, entities: &[Entity]) -> Result<Vec<EntitySummary>> {
    let realm = |entity: &Entity| {
        let address = selvage_systems::read(&Record::new(entity))?.address?;
        Some(EntityId::new(&snapshot.tenant, address.system.about().realm_source?, &address.realm?))
    };
    let realms = entities.iter().map(realm).collect_vec();
    let named: Vec<Entity> = snapshot.get_many(realms.iter().flatten().copied().collect_vec()).await?;
    let summarise = |(entity, realm): (&Entity, Option<EntityId>)| {
        let mut summary = EntitySummary::from(entity);
        if let Some(realm) = named.iter().find(|it| Some(it.id) == realm && it.display_name != it.source_id) {
            // Such as `* in 111122223333`, which says nothing but the account.
            if let Some(start) = summary.display_name.strip_suffix(&format!(" in {}", realm.source_id)) {
                summary.display_name = format!("{start} in {} ({})", realm.display_name, realm.source_id);
            }
            summary.account_name = Some(realm.display_name.clone());
        }
        summary
    };
    Ok(entities.iter().zip(realms).map(summarise).collect())
}

/// The first of the [`records`].
#[boxed]
pub async fn resolve(snapshot: &Snapshot, name: &str) -> Result<Entity> {
    records(snapshot, name).await?.into_iter().next().ok_or_else(|| not_found(name))
}

/// For a change to one record, where it matters which of an identity's is meant.
#[boxed]
pub async fn resolve_exactly(snapshot: &Snapshot, name: &str) -> Result<Entity> {
    one_of(name, candidates(snapshot, name.trim(), &|_| true).await?.0)
}

/// The one that the name stands for among those that are kept.
pub(crate) async fn resolve_among(snapshot: &Snapshot, name: &str, keep: Keep<'_>) -> Result<Entity> {
    one_of(name, candidates(snapshot, name.trim(), keep).await?.0)
}

/// The entity that a name stands for. If it is an address or a user name, or that of several records of one identity,
/// all of that identity's records, with the home account first.
#[boxed]
pub async fn records(snapshot: &Snapshot, name: &str) -> Result<Vec<Entity>> {
    let (found, is_handle) = candidates(snapshot, name.trim(), &|_| true).await?;
    let Some(first) = found.first().filter(|_| is_handle || found.len() > 1) else {
        return Ok(vec![one_of(name, found)?]);
    };
    let mut linked = classes(snapshot, vec![first.id]).await?;
    if !found.iter().all(|entity| linked.iter().any(|it| it.id == entity.id)) {
        return Ok(vec![one_of(name, found)?]);
    }
    let mut loaded = Loaded::new(snapshot).await?;
    loaded.people(vec![first.id]).await?;
    let home = loaded.roster.accounts.home(first.id);
    linked.sort_by_key(|entity| (Some(entity.id) != home, !found.iter().any(|it| it.id == entity.id), entity.id));
    Ok(linked)
}

/// These live entities and all that are one identity with any of them, by id.
pub(crate) async fn classes(snapshot: &Snapshot, ids: Vec<EntityId>) -> Result<Vec<Entity>> {
    let canonical_ids = links::canonical_ids(snapshot, ids.clone()).await?.into_values().collect();
    let members = links::members(snapshot, canonical_ids).await?.into_keys();
    let found: Vec<Entity> = snapshot.get_many(ids.into_iter().chain(members).collect_vec()).await?;
    Ok(found.into_iter().filter(Entity::is_live).sorted_by_key(|entity| entity.id).collect())
}

pub(crate) fn is_email(name: &str) -> bool {
    name.contains('@') && !name.contains([':', '/'])
}

/// Tries an id, a source id, an ARN or ARM id, a display name, an address or user name, a short name such as a bucket's,
/// and an id prefix, in that order.
/// A live entity is preferred to a removed one, and an exact spelling to one in other letter case. Also says whether the
/// name is an address or a user name.
async fn candidates(snapshot: &Snapshot, name: &str, keep: Keep<'_>) -> Result<(Vec<Entity>, bool)> {
    if let Ok(id) = name.parse::<EntityId>()
        && let Some(entity) = snapshot.get(id).await?.filter(keep)
    {
        return Ok((vec![entity], false));
    }

    let indexed = |index| Some(Select::Index(index, vec![name_index(name)]));
    let is_id_prefix = name.len() >= MIN_ID_PREFIX && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let id_prefix = Select::Prefixes(is_id_prefix.then(|| name.to_lowercase()).into_iter().collect());
    let mut removed = Vec::new();
    let spelt = selvage_systems::spellings(name).into_iter();
    let spelt = spelt.map(|address| Some(Select::Index("address", vec![name_index(&address)]))).collect_vec();
    let written = [indexed("source_id"), indexed("address"), indexed("name"), None];
    for select in written.into_iter().chain(spelt).chain([Some(id_prefix)]) {
        let found: Vec<Entity> = match &select {
            Some(select) => snapshot.read(select, &Page::first(Select::MAX_VALUES)).await?,
            None => with_handles(snapshot, &[name.to_owned()]).await?,
        };
        let (live, gone): (Vec<_>, Vec<_>) = found.into_iter().filter(keep).partition(Entity::is_live);
        if !live.is_empty() {
            return Ok((likeliest(name, live), select.is_none() || is_email(name)));
        }
        if removed.is_empty() {
            removed = gone;
        }
    }
    Ok((likeliest(name, removed), false))
}

/// The entity that an optional filter names.
pub(crate) async fn resolve_id(snapshot: &Snapshot, name: Option<&str>) -> Result<Option<EntityId>> {
    let Some(name) = name else { return Ok(None) };
    match (resolve(snapshot, name).await, name.parse()) {
        // A filter on an id that no entity has, or has any longer, is still a filter.
        (Err(Error::NotFound(_)), Ok(id)) => Ok(Some(id)),
        (entity, _) => Ok(Some(entity?.id)),
    }
}

fn likeliest(name: &str, mut candidates: Vec<Entity>) -> Vec<Entity> {
    prefer(&mut candidates, |entity| {
        entity.source_id == name || entity.display_name == name || address(entity).as_deref() == Some(name)
    });
    // A policy that names a role or function makes a resource with the same ARN, but people mean the thing itself.
    prefer(&mut candidates, |entity| {
        entity.entity_type != EntityType::Resource && address(entity).is_some_and(|own| own.eq_ignore_ascii_case(name))
    });
    candidates
}

fn one_of(name: &str, mut candidates: Vec<Entity>) -> Result<Entity> {
    if candidates.len() > 1 {
        let candidates = candidates.iter().take(MAX_CANDIDATES).map(EntitySummary::from).collect();
        return Err(Error::Ambiguous { name: name.trim().to_owned(), candidates });
    }
    candidates.pop().ok_or_else(|| not_found(name))
}

fn not_found(name: &str) -> Error {
    Error::NotFound(format!("no entity has the id, source id, ARN or name `{}`", name.trim()))
}

fn prefer(candidates: &mut Vec<Entity>, is_better: impl Fn(&Entity) -> bool) {
    if candidates.iter().any(&is_better) {
        candidates.retain(is_better);
    }
}
