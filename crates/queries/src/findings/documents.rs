//! Findings as the API gives them, and how a list of them is asked for.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_domain::{Assurance, EntityId, EntitySummary, Revision, SyncId, Time};
use selvage_findings::{Detail, Exposure, FindingId, FindingType, Labels, Levels, RiskId, Severity, Witness};
use selvage_path_materializer::PathId;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::{AsOf, Cursor, Limit};
use selvage_rows::findings::{Acceptance, FindingRow, FindingStatus};
use selvage_rows::stored::Snapshot;
use serde::{Deserialize, Serialize};

use crate::findings::labels::Directory;
use crate::findings::parts::with_witnesses;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    pub id: FindingId,
    pub finding_type: FindingType,
    pub severity: Severity,
    pub status: FindingStatus,
    /// What is wrong, in one sentence.
    pub title: String,
    /// The workload, identity, group, person or outsider that it is about.
    pub entity_id: EntityId,
    /// The sensitive resource, the scope that is administered, or the connection that leads outside.
    pub target_id: Option<EntityId>,
    pub detail: Detail,
    /// What all its ways together allow on a resource.
    #[serde(default)]
    pub levels: Levels,
    #[serde(default)]
    pub exposure: Exposure,
    /// How many people its group or permission set has.
    #[serde(default)]
    pub people: Option<u64>,
    /// Null for a finding that an earlier release stored.
    #[serde(default)]
    pub risk_id: Option<RiskId>,
    /// The bundle that stands for it in lists that name no entity and no target.
    #[serde(default)]
    pub part_of: Option<FindingId>,
    /// That of the witness.
    pub assurance: Option<Assurance>,
    /// Null for a finding about a trust.
    pub witness: Option<Witness>,
    /// How the witness gains rights by using them, in one sentence for each such step.
    #[serde(default)]
    pub escalations: Vec<String>,
    /// The first 20, the surest first. Only a workload has paths.
    pub path_ids: Vec<PathId>,
    pub path_count: u64,
    pub remediation: String,
    /// The entity that the remediation asks to change.
    pub remediation_entity_id: EntityId,
    /// It stands, at this severity, only because a held scan or the removal of a path waits for review.
    pub removal_held: bool,
    /// It is going: the latest scan lacks something that it names, which is kept until its grace has passed.
    #[serde(default)]
    pub stale: bool,
    pub acceptance: Option<Acceptance>,
    /// When it last opened.
    pub opened_at: Time,
    pub opened_by_sync_id: Option<SyncId>,
    /// When a stitch run last opened, changed or resolved it.
    pub changed_at: Time,
    pub changed_revision: Revision,
    pub resolved_at: Option<Time>,
    pub resolved_by_sync_id: Option<SyncId>,
    /// Every entity named above, by id. One that was purged is left out.
    pub entities: BTreeMap<EntityId, EntitySummary>,
}

/// Entities are named by id, id prefix, source id, ARN or display name.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct FindingQuery {
    /// Without it, the open and the accepted.
    pub status: Option<FindingStatusFilter>,
    pub finding_type: Option<FindingType>,
    pub severity: Option<Severity>,
    /// This severity and any above it.
    pub min_severity: Option<Severity>,
    /// What they are about: where they start or, for a resource or a connection, what they reach.
    #[serde(alias = "entity_id")]
    pub entity: Option<String>,
    /// The sensitive resource, the scope that is administered, or the connection that leads outside.
    pub target: Option<String>,
    /// Only those that opened, changed, were accepted or were resolved after this moment.
    pub since: Option<AsOf>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum FindingStatusFilter {
    Open,
    Accepted,
    Resolved,
    All,
}

/// Enough of a finding for an answer that is about something else.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FindingBrief {
    pub id: FindingId,
    pub finding_type: FindingType,
    pub severity: Severity,
    pub status: FindingStatus,
    pub title: String,
}

pub(crate) async fn briefs(snapshot: &Snapshot, rows: &[FindingRow]) -> Result<Vec<FindingBrief>> {
    let brief = |Finding { id, finding_type, severity, status, title, .. }| FindingBrief {
        id,
        finding_type,
        severity,
        status,
        title,
    };
    Ok(describe(snapshot, rows).await?.into_iter().map(brief).collect())
}

#[boxed]
pub async fn describe(snapshot: &Snapshot, rows: &[FindingRow]) -> Result<Vec<Finding>> {
    let rows = with_witnesses(snapshot, rows.to_vec()).await?;
    let ids = rows.iter().flat_map(|row| row.observation.worded_ids()).collect_vec();
    let directory = Directory::load(snapshot, ids).await?;
    Ok(rows.iter().map(|row| document(row, &directory)).collect())
}

pub(crate) fn document(row: &FindingRow, directory: &Directory) -> Finding {
    let observation = &*row.observation;
    let labels = Labels(&|id| directory.label(id));
    let wording = labels.finding(observation);
    let resolution = row.changed.as_ref().filter(|_| !row.stands());
    Finding {
        id: row.id,
        finding_type: observation.finding_type(),
        severity: observation.severity,
        status: row.status,
        title: wording.title,
        entity_id: observation.entity_id,
        target_id: observation.target_id(),
        detail: Detail::clone(&observation.detail),
        levels: observation.levels,
        exposure: observation.exposure,
        people: Some(observation.people).filter(|&people| people > 0),
        risk_id: observation.cause.as_ref().map(|cause| cause.risk_id),
        part_of: row.part_of,
        assurance: observation.witness.as_ref().map(|witness| witness.assurance),
        witness: observation.witness.clone(),
        escalations: labels.escalations(observation),
        path_ids: observation.path_ids.clone(),
        path_count: observation.path_count,
        remediation: wording.remediation,
        remediation_entity_id: wording.object_id,
        removal_held: row.held,
        stale: row.stands() && directory.has_stale(observation.entity_ids()),
        acceptance: row
            .acceptance
            .as_ref()
            .or(row.first_to_end().filter(|_| row.status == FindingStatus::Accepted))
            .cloned(),
        opened_at: row.opened.at,
        opened_by_sync_id: row.opened.sync_id.clone(),
        changed_at: row.last_change().at,
        changed_revision: row.last_change().revision,
        resolved_at: resolution.map(|moment| moment.at),
        resolved_by_sync_id: resolution.and_then(|moment| moment.sync_id.clone()),
        entities: directory.summaries(observation.entity_ids().chain([wording.object_id])),
    }
}
