//! A tenant derived in memory, from which things can be erased.

use itertools::Itertools;
use selvage_domain::{Edge, EdgeType, Entity, EntityId, EntityStatus, Link, Removal, Time};
use selvage_path_materializer::Materializer;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Cut;
use crate::entities::resolve;
use crate::graph::rows::edges_touching;
use crate::linking::links_touching;
use crate::linking::rows::CorrelationRow;
use crate::snapshot::Snapshot;
use crate::stitch::engine::{Derived, Engine};
use crate::{Error, Result};

/// Each paper holds a whole tenant, and any reader can ask for one, so the rest wait their turn.
static DESKS: Semaphore = Semaphore::const_new(2);

pub(super) struct Paper {
    engine: Engine,
    _desk: SemaphorePermit<'static>,
}

/// The rows that some cuts stand for, as they would be once they are gone.
#[derive(Default)]
pub(super) struct Erasure {
    entities: Vec<Entity>,
    edges: Vec<Edge>,
    links: Vec<Link>,
}

impl Paper {
    pub(super) async fn load(snapshot: &Snapshot, rules_enabled: bool) -> Result<Self> {
        let _desk = DESKS.acquire().await.map_err(|error| Error::internal("start a what-if", error))?;
        Ok(Self { engine: Engine::settled(snapshot, rules_enabled).await?, _desk })
    }

    pub(super) fn erase(&mut self, erasure: &Erasure) -> Derived {
        self.engine.stage_entities(&erasure.entities);
        self.engine.stage_edges(&erasure.edges);
        erasure.links.iter().for_each(|link| self.engine.materializer.estate_mut().withdraw_link(link));
        self.engine.settle()
    }

    /// Puts back the edges and links of an erasure that has no entity.
    pub(super) fn restore(&mut self, erasure: Erasure) {
        self.engine.stage_edges(&erasure.edges.into_iter().map(|edge| Edge { removal: None, ..edge }).collect_vec());
        erasure.links.iter().for_each(|link| self.engine.materializer.estate_mut().stage_link(link));
        self.engine.settle();
    }

    pub(super) fn paths(&self) -> &Materializer {
        &self.engine.materializer
    }

    pub(super) fn sensitive_paths(&self) -> u64 {
        self.engine.assessor.sensitive_paths()
    }

    pub(super) fn traffic(&self) -> Vec<((EntityId, EntityId), u64)> {
        self.engine.assessor.traffic(self.paths()).into_iter().collect()
    }
}

impl Erasure {
    pub(super) async fn of(snapshot: &Snapshot, cuts: &[Cut], now: Time) -> Result<Self> {
        let mut erasure = Self::default();
        for cut in cuts {
            match cut {
                Cut::Entity(name) => {
                    let entity = live(snapshot, name).await?;
                    // Its edges go with it, as they would in a scan.
                    erasure.add_edges(edges_touching(snapshot, [entity.id].into()).await?, now)?;
                    erasure.entities.push(Entity { status: EntityStatus::Removed, ..entity });
                }
                Cut::Edge { from, to, edge_type } => {
                    let ends = (live(snapshot, from).await?.id, live(snapshot, to).await?.id);
                    let step = Self::of_step(snapshot, ends, edge_type.as_ref(), now).await?;
                    if step.edges.is_empty() && step.links.is_empty() {
                        let kind = edge_type.as_ref().map_or("edge or link".to_owned(), |it| format!("{it} edge"));
                        return Err(Error::NotFound(format!("there is no {kind} from `{from}` to `{to}`")));
                    }
                    erasure.edges.extend(step.edges);
                    erasure.links.extend(step.links);
                }
                Cut::Link(id) => {
                    let row = snapshot.get(id).await?.filter(CorrelationRow::is_active);
                    erasure
                        .links
                        .push(row.ok_or_else(|| Error::NotFound(format!("there is no active link {id}")))?.link);
                }
            }
        }
        Ok(erasure)
    }

    pub(super) async fn of_step(
        snapshot: &Snapshot,
        (from, to): (EntityId, EntityId),
        edge_type: Option<&EdgeType>,
        now: Time,
    ) -> Result<Self> {
        let fits = |ours: Option<&EdgeType>| edge_type.is_none() || ours == edge_type;
        let mut erasure = Self { links: links_touching(snapshot, vec![to]).await?, ..Self::default() };
        erasure.links.retain(|link| {
            link.hops.iter().any(|hop| (hop.from_id, hop.to_id) == (from, to) && fits(hop.edge_type.as_ref()))
        });
        let mut edges: Vec<Edge> = snapshot.by_prefix([format!("{from}/{to}/")]).await?;
        edges.retain(|edge| fits(Some(&edge.edge_type)));
        erasure.add_edges(edges, now)?;
        Ok(erasure)
    }

    /// What kind of step it takes away. `None` between two records of one identity.
    pub(super) fn edge_type(&self) -> Option<EdgeType> {
        let bridges = self.links.iter().flat_map(|link| &link.hops).filter_map(|hop| hop.edge_type.as_ref());
        let types = self.edges.iter().map(|edge| &edge.edge_type).chain(bridges);
        types.min_by_key(|&edge_type| (*edge_type == EdgeType::OWNED_BY, edge_type)).cloned()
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
    let entity = resolve(snapshot, name).await?;
    if entity.is_live() { Ok(entity) } else { Err(Error::Conflict(format!("`{name}` is already removed"))) }
}
