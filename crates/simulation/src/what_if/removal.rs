//! A tenant derived in memory, from which things can be taken away.

use itertools::Itertools as _;
use selvage_domain::{Edge, EdgeType, Entity, EntityId, EntityStatus, Link, Removal, Time};
use selvage_jobs::stitch::engine::{Depth, Derived, Engine};
use selvage_path_materializer::Materializer;
use selvage_queries::names::{records, resolve_exactly};
use selvage_queries::paths::lookup::derived_step;
use selvage_revisions::error::{Error, Result};
use selvage_rows::graph::edges_touching;
use selvage_rows::links::{CorrelationRow, links_touching};
use selvage_rows::stored::Snapshot;

use crate::what_if::documents::Cut;

pub(crate) struct Simulation {
    engine: Engine,
}

/// The rows that some cuts stand for, as they would be once they are gone.
#[derive(Default)]
pub(crate) struct Removals {
    entities: Vec<Entity>,
    edges: Vec<Edge>,
    links: Vec<Link>,
    /// Steps that only an evaluator gives, such as calling a function or an escalation.
    steps: Vec<(EntityId, EntityId, EdgeType)>,
}

impl Simulation {
    pub(crate) async fn load(snapshot: &Snapshot, rules_enabled: bool) -> Result<Self> {
        Ok(Self { engine: Engine::settled(snapshot, rules_enabled, Depth::Findings).await? })
    }

    pub(crate) fn erase(&mut self, removals: &Removals) -> Derived {
        self.engine.stage_entities(&removals.entities);
        removals.edges.iter().for_each(|edge| self.engine.assessor.bar_trust(edge, true));
        self.engine.stage_edges(&removals.edges);
        removals.links.iter().for_each(|link| self.engine.materializer.estate_mut().withdraw_link(link));
        removals.steps.iter().for_each(|&(from, to, _)| self.engine.materializer.estate_mut().bar_step(from, to, true));
        self.engine.settle()
    }

    /// Puts back the edges and links of a removal that has no entity.
    pub(crate) fn restore(&mut self, removals: Removals) {
        removals.edges.iter().for_each(|edge| self.engine.assessor.bar_trust(edge, false));
        self.engine.stage_edges(&removals.edges.into_iter().map(|edge| Edge { removal: None, ..edge }).collect_vec());
        removals.links.iter().for_each(|link| self.engine.materializer.estate_mut().stage_link(link));
        removals
            .steps
            .iter()
            .for_each(|&(from, to, _)| self.engine.materializer.estate_mut().bar_step(from, to, false));
        self.engine.settle();
    }

    pub(crate) fn paths(&self) -> &Materializer {
        &self.engine.materializer
    }

    pub(crate) fn sensitive_paths(&self) -> u64 {
        self.engine.assessor.sensitive_paths()
    }

    /// It grows with the work done, and is the same on any machine.
    pub(crate) fn effort(&self) -> usize {
        self.engine.assessor.observed()
    }

    pub(crate) fn traffic(&self) -> Vec<((EntityId, EntityId), u64)> {
        self.engine.assessor.traffic(self.paths()).into_iter().collect()
    }
}

impl Removals {
    pub(crate) async fn of(snapshot: &Snapshot, cuts: &[Cut], now: Time) -> Result<Self> {
        let mut removals = Self::default();
        for cut in cuts {
            match cut {
                Cut::Entity(name) => {
                    for entity in records(snapshot, name).await? {
                        let entity = if_live(name, entity)?;
                        // Its edges go with it, as they would in a scan.
                        removals.add_edges(edges_touching(snapshot, [entity.id].into()).await?, now)?;
                        removals.entities.push(Entity { status: EntityStatus::Removed, ..entity });
                    }
                }
                Cut::Edge { from, to, edge_type } => {
                    let ends = (live(snapshot, from).await?.id, live(snapshot, to).await?.id);
                    let step = Self::of_step(snapshot, ends, edge_type.as_ref(), now).await?;
                    if step.edge_type().is_none() && step.links.is_empty() {
                        let kind = edge_type.as_ref().map_or("edge or link".to_owned(), |it| format!("{it} edge"));
                        return Err(Error::NotFound(format!("there is no {kind} from `{from}` to `{to}`")));
                    }
                    removals.edges.extend(step.edges);
                    removals.links.extend(step.links);
                    removals.steps.extend(step.steps);
                }
                Cut::Link(id) => {
                    let row = snapshot.get(id).await?.filter(CorrelationRow::is_active);
                    removals
                        .links
                        .push(row.ok_or_else(|| Error::NotFound(format!("there is no active link {id}")))?.link);
                }
            }
        }
        Ok(removals)
    }

    pub(crate) async fn of_step(
        snapshot: &Snapshot,
        (from, to): (EntityId, EntityId),
        edge_type: Option<&EdgeType>,
        now: Time,
    ) -> Result<Self> {
        let fits = |ours: Option<&EdgeType>| edge_type.is_none() || ours == edge_type;
        let mut removals = Self { links: links_touching(snapshot, vec![to]).await?, ..Self::default() };
        removals.links.retain(|link| {
            link.hops.iter().any(|hop| (hop.from_id, hop.to_id) == (from, to) && fits(hop.edge_type.as_ref()))
        });
        let mut edges: Vec<Edge> = snapshot.by_prefix([format!("{from}/{to}/")]).await?;
        edges.retain(|edge| fits(Some(&edge.edge_type)));
        removals.add_edges(edges, now)?;
        let is_grant = removals.edges.iter().any(|edge| !edge.edge_type.is_forwarding());
        if removals.links.is_empty() && !is_grant {
            let derived = derived_step(snapshot, from, to).await?.filter(|edge_type| fits(Some(edge_type)));
            removals.steps.extend(derived.map(|edge_type| (from, to, edge_type)));
        }
        Ok(removals)
    }

    /// What kind of step it takes away. `None` between two records of one identity.
    pub(crate) fn edge_type(&self) -> Option<EdgeType> {
        let bridges = self.links.iter().flat_map(|link| &link.hops).filter_map(|hop| hop.edge_type.as_ref());
        let types = self.edges.iter().map(|edge| &edge.edge_type).chain(bridges);
        types
            .min_by_key(|&edge_type| (*edge_type == EdgeType::OWNED_BY, edge_type))
            .cloned()
            .or_else(|| self.steps.first().map(|(.., edge_type)| edge_type.clone()))
    }

    fn add_edges(&mut self, edges: Vec<Edge>, now: Time) -> Result<()> {
        let sync_id = "what-if".parse().map_err(|error| Error::internal("name a what-if", error))?;
        let removal = Some(Removal { sync_id, at: now, undone: false });
        self.edges
            .extend(edges.into_iter().filter(Edge::is_live).map(|edge| Edge { removal: removal.clone(), ..edge }));
        Ok(())
    }
}

async fn live(snapshot: &Snapshot, name: &str) -> Result<Entity> {
    if_live(name, resolve_exactly(snapshot, name).await?)
}

fn if_live(name: &str, entity: Entity) -> Result<Entity> {
    if entity.is_live() { Ok(entity) } else { Err(Error::Conflict(format!("`{name}` is already removed"))) }
}
