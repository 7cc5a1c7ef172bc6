//! From what a person calls an entity to the entity, and back.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_domain::{Entity, EntityId, EntityStatus, EntityType, TenantId};
use selvage_storage::{Page, Select};
use serde::{Deserialize, Serialize};

use crate::graph::rows::{address, name_index};
use crate::snapshot::Snapshot;
use crate::{Error, Result, Service};

const MIN_ID_PREFIX: usize = 4;
const MAX_CANDIDATES: usize = 20;

/// Enough of an entity to show it to a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EntitySummary {
    pub id: EntityId,
    pub display_name: String,
    pub entity_type: EntityType,
    /// The `subtype` property, such as `iam_role`.
    pub subtype: Option<String>,
    pub source_system: String,
    pub source_id: String,
    pub status: EntityStatus,
}

impl From<&Entity> for EntitySummary {
    fn from(entity: &Entity) -> Self {
        Self {
            id: entity.id,
            display_name: entity.display_name.clone(),
            entity_type: entity.entity_type,
            subtype: entity.properties.text("subtype"),
            source_system: entity.source_system.clone(),
            source_id: entity.source_id.clone(),
            status: entity.status,
        }
    }
}

impl Service {
    /// Names many entities in one read. An id that no entity has is left out.
    pub async fn entity_summaries(
        &self,
        tenant: &TenantId,
        ids: Vec<EntityId>,
    ) -> Result<BTreeMap<EntityId, EntitySummary>> {
        summaries(&self.latest(tenant).await?, ids).await
    }
}

/// Ids that no entity has, because nobody claims them or they were purged, are left out.
pub(crate) async fn summaries(
    snapshot: &Snapshot,
    ids: impl IntoIterator<Item = EntityId>,
) -> Result<BTreeMap<EntityId, EntitySummary>> {
    Ok(snapshot.get_many::<Entity>(ids).await?.iter().map(|entity| (entity.id, entity.into())).collect())
}

/// Finds the one entity with this id, source id, ARN or ARM id, display name or id prefix, tried in that order.
/// A live entity is preferred to a removed one, and an exact spelling to one in other letter case.
pub(crate) async fn resolve(snapshot: &Snapshot, name: &str) -> Result<Entity> {
    let name = name.trim();
    if let Ok(id) = name.parse::<EntityId>()
        && let Some(entity) = snapshot.get(id).await?
    {
        return Ok(entity);
    }

    let indexed = |index| Select::Index(index, vec![name_index(name)]);
    let is_id_prefix = name.len() >= MIN_ID_PREFIX && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let id_prefix = Select::Prefixes(is_id_prefix.then(|| name.to_lowercase()).into_iter().collect());
    let mut removed = Vec::new();
    for select in [indexed("source_id"), indexed("address"), indexed("name"), id_prefix] {
        let found: Vec<Entity> = snapshot.read(&select, &Page::first(Select::MAX_VALUES)).await?;
        let (live, gone): (Vec<_>, Vec<_>) = found.into_iter().partition(Entity::is_live);
        if !live.is_empty() {
            return choose(name, live);
        }
        if removed.is_empty() {
            removed = gone;
        }
    }
    choose(name, removed)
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

fn choose(name: &str, mut candidates: Vec<Entity>) -> Result<Entity> {
    prefer(&mut candidates, |entity| {
        entity.source_id == name || entity.display_name == name || address(entity).as_deref() == Some(name)
    });
    // A policy that names a role or function makes a resource with the same ARN, but people mean the thing itself.
    prefer(&mut candidates, |entity| {
        entity.entity_type != EntityType::Resource && address(entity).is_some_and(|own| own.eq_ignore_ascii_case(name))
    });
    if candidates.len() > 1 {
        let candidates = candidates.iter().take(MAX_CANDIDATES).map(EntitySummary::from).collect();
        return Err(Error::Ambiguous { name: name.to_owned(), candidates });
    }
    candidates.pop().ok_or_else(|| Error::NotFound(format!("no entity has the id, source id, ARN or name `{name}`")))
}

fn prefer(candidates: &mut Vec<Entity>, is_better: impl Fn(&Entity) -> bool) {
    if candidates.iter().any(&is_better) {
        candidates.retain(is_better);
    }
}
