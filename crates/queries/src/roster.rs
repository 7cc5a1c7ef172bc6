//! Loads the part of the roster that bears on some entities, and names their owners.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_authority::linking::Record;
use selvage_domain::{Edge, EdgeType, Entity, EntityId, EntityType};
use selvage_findings::{ACTING, Roster};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::graph::{address, name_index, with_handles};
use selvage_rows::stored::Snapshot;
use selvage_rows::{finding_settings, link_settings, links};
use selvage_storage::Select;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Owner {
    /// As its tag has it, or else as its directory does.
    pub name: String,
    /// By the person's home directory. Null for one that no scan has, such as a team.
    pub active: Option<bool>,
    pub entity_id: Option<EntityId>,
    pub email: Option<String>,
}

pub(crate) struct Loaded<'a> {
    snapshot: &'a Snapshot,
    pub(crate) roster: Roster,
    pub(crate) entities: BTreeMap<EntityId, Entity>,
    followed: HashSet<EntityId>,
}

impl<'a> Loaded<'a> {
    pub(crate) async fn new(snapshot: &'a Snapshot) -> Result<Self> {
        let (settings, linking) =
            (finding_settings::load(snapshot).await?.settings, link_settings::load(snapshot).await?);
        let roster = Roster::new(&settings, linking.authoritative_sources());
        Ok(Self { snapshot, roster, entities: BTreeMap::new(), followed: HashSet::new() })
    }

    /// Shows every entity of these types to the roster and to `see`, and keeps none.
    pub(crate) async fn go_through(
        &mut self,
        types: &[EntityType],
        see: &mut (dyn FnMut(&Roster, &Entity) + Send),
    ) -> Result<()> {
        let mut batches =
            self.snapshot.batches::<Entity>(Select::Index("type", types.iter().map(EntityType::to_string).collect()));
        while let Some(batch) = batches.next().await? {
            for entity in &batch {
                self.roster.stage_entity(entity);
                see(&self.roster, entity);
            }
        }
        Ok(())
    }

    /// Those entities, the identities that they act as, and the owners of both.
    pub(crate) async fn ownership(&mut self, ids: Vec<EntityId>) -> Result<()> {
        let (mut level, mut owners, mut met) = (ids, Vec::new(), Vec::new());
        while !level.is_empty() {
            level.retain(|&id| self.followed.insert(id));
            let edges: Vec<Edge> = self.snapshot.by_prefix(&level).await?;
            edges.iter().for_each(|edge| self.roster.stage_edge(edge));
            owners.extend(edges.iter().filter(|edge| edge.edge_type == EdgeType::OWNED_BY).map(|edge| edge.to_id));
            met.append(&mut level);
            level.extend(edges.iter().filter(|it| it.is_live() && ACTING.contains(&it.edge_type)).map(|it| it.to_id));
        }
        self.get(met.clone()).await?;
        self.twins(&met).await?;
        let handles = met.iter().flat_map(|&id| self.roster.owner_handles(id)).unique().collect_vec();
        owners.extend(self.keep(with_handles(self.snapshot, &handles).await?));
        owners.extend(
            self.keep(self.snapshot.by_index("name", Vec::from_iter(handles.iter().map(|it| name_index(it)))).await?),
        );
        self.people(owners).await
    }

    /// All that acts as these entities. Gives those too.
    pub(crate) async fn actors(&mut self, ids: Vec<EntityId>) -> Result<Vec<EntityId>> {
        let (mut found, mut level): (HashSet<_>, _) = (ids.iter().copied().collect(), ids);
        while !level.is_empty() {
            let mut edges: Vec<Edge> = self.snapshot.by_index("to", &level).await?;
            edges.retain(|edge| edge.is_live() && ACTING.contains(&edge.edge_type));
            edges.iter().for_each(|edge| self.roster.stage_edge(edge));
            level = edges.iter().map(|edge| edge.from_id).filter(|&id| found.insert(id)).collect();
        }
        self.get(found.iter().copied().collect()).await?;
        Ok(found.into_iter().sorted().collect())
    }

    /// The other entities at the addresses of these.
    pub(crate) async fn twins(&mut self, ids: &[EntityId]) -> Result<Vec<EntityId>> {
        let addresses = ids.iter().filter_map(|id| Some(name_index(&address(self.entities.get(id)?)?))).collect_vec();
        Ok(self.keep(self.snapshot.by_index("address", addresses).await?))
    }

    /// All that decides where these accounts are at home.
    #[boxed]
    pub(crate) async fn people(&mut self, ids: Vec<EntityId>) -> Result<()> {
        let classes = links::canonical_ids(self.snapshot, ids.clone()).await?.into_values().collect();
        let linked = links::members(self.snapshot, classes).await?.into_keys().collect_vec();
        links::links_touching(self.snapshot, linked.clone())
            .await?
            .iter()
            .for_each(|it| self.roster.stage_link(it, true));
        let all = [ids, linked].concat();
        self.get(all.clone()).await?;
        let handles =
            all.iter().filter_map(|id| self.entities.get(id)).flat_map(|it| selvage_systems::handles(&Record::new(it)));
        let addresses = handles.flatten().filter(|handle| handle.contains('@')).collect_vec();
        self.keep(with_handles(self.snapshot, &addresses).await?);
        Ok(())
    }

    pub(crate) async fn get(&mut self, mut ids: Vec<EntityId>) -> Result<()> {
        ids.retain(|id| !self.entities.contains_key(id));
        self.keep(self.snapshot.get_many(ids).await?);
        Ok(())
    }

    /// By name.
    pub(crate) fn owners(&self, id: EntityId) -> Vec<Owner> {
        let document = |owner: selvage_findings::Owner| {
            let entity = owner.entity_id.and_then(|id| self.entities.get(&id));
            let name =
                owner.tag.or(entity.map(|it| it.display_name.clone())).or(owner.entity_id.map(|it| it.to_string()));
            let active = owner.is_active.filter(|_| entity.is_some());
            Owner { name: name.unwrap_or_default(), active, entity_id: owner.entity_id, email: entity.and_then(email) }
        };
        self.roster.owners(id).into_iter().map(document).sorted_by(|a, b| a.name.cmp(&b.name)).collect()
    }

    fn keep(&mut self, entities: Vec<Entity>) -> Vec<EntityId> {
        entities.iter().for_each(|entity| self.roster.stage_entity(entity));
        let ids = entities.iter().map(|entity| entity.id).collect();
        self.entities.extend(entities.into_iter().map(|entity| (entity.id, entity)));
        ids
    }
}

pub(crate) fn email(entity: &Entity) -> Option<String> {
    let [email, ..] = selvage_systems::handles(&Record::new(entity));
    email
}
