//! What a tenant has come to, as lines that people can read and that no order of arrival should change.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use anyhow::Result;
use itertools::Itertools as _;
use selvage_domain::{EntityId, Revision, TenantId};
use selvage_pipeline::{
    AsOf, AuthorityPath, ConnectorSync, Correlation, CorrelationQuery, Cursor, EntityDocument, EntityQuery, List,
    PathQuery, Service, SyncQuery,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome(BTreeSet<String>);

impl Outcome {
    /// The lines that `replayed` lacks, after `-`, and then those that only it has, after `+`.
    pub fn differences(&self, replayed: &Self) -> Vec<String> {
        let lost = self.0.difference(&replayed.0).map(|line| format!("- {line}"));
        lost.chain(replayed.0.difference(&self.0).map(|line| format!("+ {line}"))).collect()
    }

    pub(crate) fn from_text(text: &str) -> Self {
        Self(text.lines().map(str::to_owned).collect())
    }

    pub(crate) async fn read(service: &Service, tenant: &TenantId, revision: Revision) -> Result<Self> {
        let as_of = Some(AsOf::Revision(revision));
        let entities = all(async |mut query: EntityQuery, cursor| {
            (query.as_of, query.cursor) = (as_of, cursor);
            service.entities(tenant, query).await
        });
        let correlations = all(async |mut query: CorrelationQuery, cursor| {
            (query.as_of, query.cursor) = (as_of, cursor);
            service.correlations(tenant, query).await
        });
        let paths = all(async |mut query: PathQuery, cursor| {
            (query.as_of, query.cursor) = (as_of, cursor);
            service.authority_paths(tenant, query).await
        });
        let syncs = all(async |mut query: SyncQuery, cursor| {
            query.cursor = cursor;
            service.syncs(tenant, query).await
        });
        let (entities, correlations, paths, syncs) = tokio::try_join!(entities, correlations, paths, syncs)?;

        let names = Names(entities.iter().map(|it| (it.entity.id, it.entity.source_id.as_str())).collect());
        let lines = (syncs.iter().filter(|sync| sync.revision.is_some_and(|at| at <= revision)).map(sync_line))
            .chain(entities.iter().map(|entity| names.entity(entity)))
            .chain(correlations.iter().flat_map(|correlation| names.hops(correlation)))
            .chain(paths.iter().map(|path| names.path(path)));
        // Connectors' text must not break a line, or reach a terminal as a control code.
        Ok(Self(lines.map(|line| line.escape_debug().to_string()).collect()))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|line| writeln!(formatter, "{line}"))
    }
}

async fn all<Query: Default, T>(
    page: impl AsyncFn(Query, Option<Cursor>) -> selvage_pipeline::Result<List<T>>,
) -> Result<Vec<T>> {
    let mut list = page(Query::default(), None).await?;
    let mut items = std::mem::take(&mut list.items);
    while list.next_cursor.is_some() {
        list = page(Query::default(), list.next_cursor).await?;
        items.append(&mut list.items);
    }
    Ok(items)
}

fn sync_line(ConnectorSync { sync_id, connector_id, status, metrics, review, .. }: &ConnectorSync) -> String {
    let review =
        review.as_ref().map(|it| format!(", review {}, {} deletions blocked", it.state, metrics.deletions_blocked));
    format!("sync {sync_id} of {connector_id}: {status}{}", review.unwrap_or_default())
}

/// The source ids of the live entities.
struct Names<'a>(BTreeMap<EntityId, &'a str>);

impl Names<'_> {
    fn of(&self, id: EntityId) -> String {
        self.0.get(&id).map_or_else(|| id.to_string(), |&name| name.to_owned())
    }

    fn entity(&self, EntityDocument { entity, canonical_identity_id, .. }: &EntityDocument) -> String {
        let class = canonical_identity_id.map(|id| format!(", canonical {}", self.of(id))).unwrap_or_default();
        let (name, owners) = (&entity.source_id, entity.connector_owners.iter().join(" and "));
        format!(
            "entity {name}: {} {} in {}, from {owners}{class}",
            entity.status, entity.entity_type, entity.source_system
        )
    }

    fn hops(&self, Correlation { link, .. }: &Correlation) -> impl Iterator<Item = String> {
        link.hops.iter().map(|hop| {
            let (from, to) = (self.of(hop.from_id), self.of(hop.to_id));
            format!("link {from} > {to}: {} by {}, {}", link.kind, link.rule_id, hop.assurance)
        })
    }

    fn path(&self, AuthorityPath { trail, status, .. }: &AuthorityPath) -> String {
        let route = trail.route.iter().map(|&id| self.of(id)).join(" > ");
        format!("path {route}: {status}, {}, may {}", trail.assurance, trail.actions.join(" "))
    }
}
