//! What a person owns, by their directory or by a tag.

use std::collections::BTreeSet;

use itertools::Itertools as _;
use selvage_domain::{Edge, EdgeType, Entity, EntityId, EntityType};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::graph::address;
use selvage_rows::stored::Snapshot;

use crate::people::documents::Owned;
use crate::roster::{Loaded, Owner};

/// `tagged` have an owner tag that is one of the `handles`.
#[boxed]
pub(super) async fn owned(
    snapshot: &Snapshot,
    loaded: &mut Loaded<'_>,
    (accounts, handles): (&BTreeSet<EntityId>, &BTreeSet<String>),
    mut tagged: Vec<EntityId>,
) -> Result<Vec<Owned>> {
    let edges: Vec<Edge> = snapshot.by_index("to", accounts).await?;
    tagged.extend(edges.iter().filter(|edge| edge.edge_type == EdgeType::OWNED_BY).map(|edge| edge.from_id));
    loaded.get(tagged.clone()).await?;
    let twins = loaded.twins(&tagged).await?;
    // An agent with no owner of its own has those of its identity.
    let agents = loaded.roster.marked();
    let mut ids = loaded.actors([&tagged[..], &twins].concat()).await?;
    ids.retain(|id| tagged.contains(id) || twins.contains(id) || agents.contains(id));
    loaded.ownership(ids.clone()).await?;

    let is_them = |owner: &Owner| match owner.entity_id {
        Some(id) => accounts.contains(&id),
        None => handles.contains(&owner.name.to_lowercase()),
    };
    let owned = |entity: &Entity| {
        let (them, other_owners): (Vec<_>, Vec<_>) = loaded.owners(entity.id).into_iter().partition(is_them);
        let (entity_id, name) = (entity.id, entity.display_name.clone());
        (!them.is_empty()).then(|| Owned { entity_id, name, is_agent: agents.contains(&entity_id), other_owners })
    };
    // A function and the resource that carries its tags are one thing.
    let live = ids.iter().filter_map(|id| loaded.entities.get(id)).filter(|entity| entity.is_live());
    let things = live.sorted_by_key(|entity| entity.entity_type == EntityType::Resource);
    let things = things.unique_by(|entity| address(entity).map(|it| it.to_lowercase()).ok_or(entity.id));
    Ok(things.filter_map(owned).sorted_by_cached_key(|it| (!it.is_agent, it.name.clone(), it.entity_id)).collect())
}
