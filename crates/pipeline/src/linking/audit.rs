//! The append-only record of what stitch runs decided, and the matches that wait for an operator.

use schemars::JsonSchema;
use selvage_correlation_rules::{Cause, Setback, SetbackId};
use selvage_domain::{CorrelationId, EntityId, Link, Revision, TenantId, Time};
use selvage_storage::{JobId, Order, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use super::filing::{Entry, Filed, INDEXES, of_rule};
use crate::page::{AsOf, Cursor, Limit, List};
use crate::stitch::stamp::Stamp;
use crate::{Result, Service, journal};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StitchAuditEntry {
    pub id: String,
    pub stitch_run_id: JobId,
    pub revision: Revision,
    pub at: Time,
    pub decision: StitchDecision,
    pub rule_id: String,
    pub entity_ids: Vec<EntityId>,
    pub match_key_value: String,
    pub correlation_id: Option<CorrelationId>,
    /// The review item, for a match that did not become a link.
    pub review_id: Option<SetbackId>,
    pub cause: Option<Cause>,
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum StitchDecision {
    Created,
    /// The correlation's key, assurance, reason or rule version changed.
    Updated,
    /// A deprecated correlation came back.
    Restored,
    /// A full rescan found the correlation as it was.
    Confirmed,
    Deprecated,
    /// A match did not become a link.
    Dropped,
    /// The rule is disabled.
    Skipped,
    /// What dropped a match, or skipped a rule, no longer holds.
    Resolved,
}

/// A match that a rule found and did not link. It leaves the queue when its cause is gone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReviewItem {
    #[serde(flatten)]
    pub setback: Setback,
    pub reason: String,
    pub opened_at: Time,
    pub opened_by_stitch_run_id: JobId,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct StitchAuditQuery {
    pub stitch_run_id: Option<JobId>,
    pub entity_id: Option<EntityId>,
    pub rule_id: Option<String>,
    pub decision: Option<StitchDecision>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ReviewQuery {
    pub entity_id: Option<EntityId>,
    pub rule_id: Option<String>,
    pub cause: Option<Cause>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

impl Service {
    /// Newest run first.
    pub async fn stitch_audit(&self, tenant: &TenantId, query: StitchAuditQuery) -> Result<List<StitchAuditEntry>> {
        let snapshot = self.snapshot(tenant, query.as_of, query.cursor.as_ref()).await?;
        let select = match query.stitch_run_id {
            Some(run_id) => {
                let run = journal::entry_of_run(&snapshot, run_id).await?;
                Select::Prefixes(run.iter().map(|run| run.revision.sort_key()).collect())
            }
            None => of_rule(query.rule_id.as_deref()),
        };
        let keep = |entry: &StitchAuditEntry| {
            query.stitch_run_id.is_none_or(|id| entry.stitch_run_id == id)
                && query.rule_id.as_ref().is_none_or(|id| entry.rule_id == *id)
                && query.decision.is_none_or(|decision| entry.decision == decision)
        };
        let paging = (query.limit, query.cursor.as_ref());
        Filed::list(&snapshot, (query.entity_id, select), Order::Descending, paging, keep).await
    }

    pub async fn review_queue(&self, tenant: &TenantId, query: ReviewQuery) -> Result<List<ReviewItem>> {
        let snapshot = self.snapshot(tenant, query.as_of, query.cursor.as_ref()).await?;
        let keep = |ReviewItem { setback, .. }: &ReviewItem| {
            query.cause.map_or(setback.cause != Cause::RuleDisabled, |cause| setback.cause == cause)
                && query.rule_id.as_ref().is_none_or(|id| setback.rule_id == *id)
        };
        let select = (query.entity_id, of_rule(query.rule_id.as_deref()));
        Filed::list(&snapshot, select, Order::Ascending, (query.limit, query.cursor.as_ref()), keep).await
    }
}

impl StitchAuditEntry {
    pub(super) fn of_link(stamp: &Stamp, decision: StitchDecision, link: &Link) -> Self {
        let about = (link.rule_id.as_str(), link.entity_ids.as_slice(), link.match_key_value.as_str());
        Self { correlation_id: Some(link.id), ..Self::new(stamp, decision, link.id, about) }
    }

    pub(super) fn of_setback(stamp: &Stamp, decision: StitchDecision, setback: &Setback) -> Self {
        let about = (setback.rule_id.as_str(), setback.entity_ids.as_slice(), setback.match_key_value.as_str());
        Self {
            review_id: Some(setback.id),
            cause: Some(setback.cause),
            reason: (decision != StitchDecision::Resolved).then(|| setback.cause.reason().to_owned()),
            ..Self::new(stamp, decision, setback.id, about)
        }
    }

    fn new(
        stamp: &Stamp,
        decision: StitchDecision,
        subject: impl std::fmt::Display,
        (rule_id, entity_ids, key): (&str, &[EntityId], &str),
    ) -> Self {
        Self {
            id: format!("{}-{subject}", stamp.revision.sort_key()),
            stitch_run_id: stamp.run_id,
            revision: stamp.revision,
            at: stamp.now,
            decision,
            rule_id: rule_id.to_owned(),
            entity_ids: entity_ids.to_vec(),
            match_key_value: key.to_owned(),
            correlation_id: None,
            review_id: None,
            cause: None,
            reason: None,
        }
    }
}

/// A run's entries are the rows under its revision as a prefix.
impl Entry for StitchAuditEntry {
    const TABLE: &Table = &Table { name: "stitch_audit", kind: TableKind::Revisioned, indexes: INDEXES };

    fn key(&self) -> String {
        self.id.clone()
    }

    fn rule_id(&self) -> &str {
        &self.rule_id
    }

    fn entity_ids(&self) -> &[EntityId] {
        &self.entity_ids
    }
}

impl Entry for ReviewItem {
    const TABLE: &Table = &Table { name: "stitch_review", kind: TableKind::Revisioned, indexes: INDEXES };

    fn key(&self) -> String {
        self.setback.id.to_string()
    }

    fn rule_id(&self) -> &str {
        &self.setback.rule_id
    }

    fn entity_ids(&self) -> &[EntityId] {
        &self.setback.entity_ids
    }
}
