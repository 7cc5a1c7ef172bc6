//! Lists of evidence, of its rollups and of its dead letters.

use itertools::Itertools;
use schemars::JsonSchema;
use selvage_domain::{EntityId, SyncId, TenantId, Time};
use selvage_storage::{Order, Select};
use serde::{Deserialize, Serialize};

use super::{DeadLetter, EvidenceType, ExecutionEvidence, Usage};
use crate::entities::{resolve_id, summaries};
use crate::tables::Stored;
use crate::{AsOf, Cursor, EntitySummary, Limit, List, Result, Service};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EvidenceQuery {
    /// By id, id prefix, source id, ARN or display name.
    #[serde(alias = "entity_id")]
    pub entity: Option<String>,
    pub evidence_type: Option<EvidenceType>,
    /// Only what happened at this time or later.
    pub since: Option<Time>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DeadLetterQuery {
    /// The first sync that had the row.
    pub sync_id: Option<SyncId>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EvidenceDocument {
    #[serde(flatten)]
    pub evidence: ExecutionEvidence,
    /// Null until some connector claims it.
    pub entity: Option<EntitySummary>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct UsageDocument {
    #[serde(flatten)]
    pub usage: Usage,
    /// Null until some connector claims it.
    pub entity: Option<EntitySummary>,
}

/// What a list of evidence is filtered by.
type Facets = (EntityId, EvidenceType, Time);

impl Service {
    /// By entity, and then newest first.
    pub async fn evidence(&self, tenant: &TenantId, query: EvidenceQuery) -> Result<List<EvidenceDocument>> {
        let facets = |row: &ExecutionEvidence| (row.entity_id, row.evidence_type, row.occurred_at);
        let rows = self.named_rows(tenant, query, facets).await?;
        Ok(rows.map(|(evidence, entity)| EvidenceDocument { evidence, entity }))
    }

    /// By entity.
    pub async fn evidence_rollups(&self, tenant: &TenantId, query: EvidenceQuery) -> Result<List<UsageDocument>> {
        let rows = self.named_rows(tenant, query, |row: &Usage| (row.entity_id, row.evidence_type, row.last_seen_at));
        Ok(rows.await?.map(|(usage, entity)| UsageDocument { usage, entity }))
    }

    pub async fn evidence_dead_letters(&self, tenant: &TenantId, query: DeadLetterQuery) -> Result<List<DeadLetter>> {
        let snapshot = self.snapshot(tenant, None, query.cursor.as_ref()).await?;
        let select = query.sync_id.map_or(Select::All, |id| Select::Index("sync", vec![id.to_string()]));
        snapshot.list(&select, Order::Ascending, (query.limit, query.cursor.as_ref()), |_| true).await
    }

    async fn named_rows<T: Stored>(
        &self,
        tenant: &TenantId,
        query: EvidenceQuery,
        facets: fn(&T) -> Facets,
    ) -> Result<List<(T, Option<EntitySummary>)>> {
        let snapshot = self.snapshot(tenant, query.as_of, query.cursor.as_ref()).await?;
        let entity = resolve_id(&snapshot, query.entity.as_deref()).await?;
        let select = entity.map_or(Select::All, |id| Select::Prefixes(vec![id.to_string()]));
        let keep = |row: &T| {
            let (_, evidence_type, at) = facets(row);
            query.evidence_type.is_none_or(|wanted| wanted == evidence_type)
                && query.since.is_none_or(|since| at >= since)
        };
        let rows = snapshot.list(&select, Order::Descending, (query.limit, query.cursor.as_ref()), keep).await?;
        let names = summaries(&snapshot, rows.items.iter().map(|row| facets(row).0).collect_vec()).await?;
        Ok(rows.map(|row| {
            let name = names.get(&facets(&row).0).cloned();
            (row, name)
        }))
    }
}
