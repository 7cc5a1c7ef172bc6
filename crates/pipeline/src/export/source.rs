//! The items of an export, a page at a time.

use std::collections::{BTreeMap, VecDeque};

use itertools::Itertools;
use selvage_domain::{Assurance, ConnectorId, CorrelationId, Edge, EdgeType, Entity, EntityId, EntityStatus};
use selvage_storage::{Order, Select};
use serde::Serialize;

use super::{ExportFormat, ExportQuery, ExportSubject};
use crate::entities::summaries;
use crate::linking::rows::CorrelationRow;
use crate::snapshot::Snapshot;
use crate::tables::Stored;
use crate::{
    AsOf, AuthorityPath, Cursor, EntitySummary, Finding, FindingQuery, Limit, List, PathQuery, Result, Service,
};

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Item {
    Path(Box<AuthorityPath>),
    Finding(Box<Finding>),
    Entity(Box<Entity>),
    Step(Box<Step>),
}

/// One connector's edge, or one direction of a link.
#[derive(Serialize)]
pub(super) struct Step {
    pub from: EntitySummary,
    pub to: EntitySummary,
    /// Null between two records of one identity.
    pub edge_type: Option<EdgeType>,
    pub assurance: Assurance,
    pub connector_id: Option<ConnectorId>,
    pub correlation_id: Option<CorrelationId>,
    pub rule_id: Option<String>,
}

pub(super) struct Source {
    service: Service,
    snapshot: Snapshot,
    query: ExportQuery,
    /// What is still to be read, in order.
    parts: VecDeque<Part>,
    cursor: Option<Cursor>,
}

#[derive(Clone, Copy)]
enum Part {
    Paths,
    Findings,
    Entities,
    Edges,
    Links,
}

impl Source {
    pub(super) fn new(service: Service, snapshot: Snapshot, query: ExportQuery, subject: ExportSubject) -> Self {
        let parts: &[_] = match (query.format, subject) {
            (ExportFormat::OpengraphExtension, _) => &[],
            (ExportFormat::Opengraph, _) => &[Part::Entities, Part::Edges, Part::Links],
            (_, ExportSubject::Graph) => &[Part::Edges, Part::Links],
            (_, ExportSubject::Paths) => &[Part::Paths],
            (_, ExportSubject::Findings) => &[Part::Findings],
            (_, ExportSubject::Entities) => &[Part::Entities],
        };
        Self { service, snapshot, query, parts: parts.iter().copied().collect(), cursor: None }
    }

    pub(super) async fn next(&mut self) -> Result<Option<Vec<Item>>> {
        let page = match self.parts.front() {
            Some(Part::Paths) => self.paths().await?,
            Some(Part::Findings) => self.findings().await?,
            Some(Part::Entities) => self.rows(Entity::is_live).await?.map(|entity| Item::Entity(entity.into())),
            Some(Part::Edges) => self.edges().await?,
            Some(Part::Links) => self.links().await?,
            None => return Ok(None),
        };
        self.cursor = page.next_cursor;
        if self.cursor.is_none() {
            self.parts.pop_front();
        }
        Ok(Some(page.items))
    }

    fn page(&self) -> (Option<AsOf>, Option<Limit>, Option<Cursor>) {
        (Some(AsOf::Revision(self.snapshot.revision)), Some(Limit::MAX), self.cursor.clone())
    }

    async fn paths(&self) -> Result<List<Item>> {
        let (ExportQuery { workload, identity, destination, assurance, .. }, (as_of, limit, cursor)) =
            (self.query.clone(), self.page());
        let query =
            PathQuery { workload, identity, destination, assurance, as_of, limit, cursor, ..PathQuery::default() };
        Ok(self.service.authority_paths(&self.snapshot.tenant, query).await?.map(|path| Item::Path(path.into())))
    }

    async fn findings(&self) -> Result<List<Item>> {
        let (min_severity, (as_of, limit, cursor)) = (self.query.min_severity, self.page());
        let query = FindingQuery { min_severity, as_of, limit, cursor, ..FindingQuery::default() };
        Ok(self.service.findings(&self.snapshot.tenant, query).await?.map(|finding| Item::Finding(finding.into())))
    }

    async fn edges(&self) -> Result<List<Item>> {
        let List { items: edges, next_cursor } = self.rows(Edge::is_live).await?;
        let live = self.live(edges.iter().flat_map(Edge::ends).collect_vec()).await?;
        let steps = edges.into_iter().filter_map(|edge| {
            Some(Step {
                from: live.get(&edge.from_id)?.clone(),
                to: live.get(&edge.to_id)?.clone(),
                assurance: if edge.is_conditional() { Assurance::Conditional } else { Assurance::Configured },
                edge_type: Some(edge.edge_type),
                connector_id: Some(edge.connector_id),
                correlation_id: None,
                rule_id: None,
            })
        });
        Ok(List { items: steps.map(|step| Item::Step(step.into())).collect(), next_cursor })
    }

    async fn links(&self) -> Result<List<Item>> {
        let List { items: rows, next_cursor } = self.rows(CorrelationRow::is_active).await?;
        let live = self.live(rows.iter().flat_map(|row| row.link.entity_ids).collect_vec()).await?;
        let hops = rows.iter().flat_map(|row| row.link.hops.iter().map(|hop| (&row.link, hop)));
        let steps = hops.filter_map(|(link, hop)| {
            Some(Step {
                from: live.get(&hop.from_id)?.clone(),
                to: live.get(&hop.to_id)?.clone(),
                edge_type: hop.edge_type.clone(),
                assurance: hop.assurance,
                connector_id: None,
                correlation_id: Some(link.id),
                rule_id: Some(link.rule_id.clone()),
            })
        });
        Ok(List { items: steps.map(|step| Item::Step(step.into())).collect(), next_cursor })
    }

    async fn rows<T: Stored>(&self, keep: fn(&T) -> bool) -> Result<List<T>> {
        self.snapshot.list(&Select::All, Order::Ascending, (Some(Limit::MAX), self.cursor.as_ref()), keep).await
    }

    async fn live(&self, ids: Vec<EntityId>) -> Result<BTreeMap<EntityId, EntitySummary>> {
        let mut entities = summaries(&self.snapshot, ids).await?;
        entities.retain(|_, entity| entity.status != EntityStatus::Removed);
        Ok(entities)
    }
}
