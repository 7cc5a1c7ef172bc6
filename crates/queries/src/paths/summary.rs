//! The summary form of `reach` and `who-can`: one short row for each destination, or for each person or workload.

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_authority::Level;
use selvage_domain::{Assurance, Digest, EntityId, EntitySummary, EntityType, Reference, Revision, Time};
use selvage_findings::Sensitivity;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::Cursor;
use selvage_rows::stored::Snapshot;
use serde::{Deserialize, Serialize};

use crate::names::summaries;
use crate::paths::reach::Row;
use crate::proof::Proofs;
use crate::roster::{Loaded, Owner, email};

/// The most important first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AccessSummary {
    /// The entity that was asked about. Null for an ARN or ARM id that no one entity has.
    pub subject: Option<EntitySummary>,
    pub items: Vec<SummaryRow>,
    pub next_cursor: Option<Cursor>,
    /// On all pages together.
    pub total: usize,
    /// What it was read from.
    pub revision: Revision,
    pub manifest_sha256: Option<Digest>,
    /// Entities that the search met and that no connector claims.
    pub unresolved: Vec<Reference>,
    pub assumed_account: Option<String>,
    pub not_evaluated: Vec<String>,
}

/// It tells of the way with the highest level, and counts the others.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SummaryRow {
    /// The record that the way starts from.
    pub origin_id: EntityId,
    pub name: String,
    pub email: Option<String>,
    /// These three are null for an origin that no connector claims.
    pub entity_type: Option<EntityType>,
    pub source_system: Option<String>,
    pub source_id: Option<String>,
    /// All of a person's records that have a way.
    pub record_ids: Vec<EntityId>,
    pub destination_id: EntityId,
    pub destination: String,
    pub sensitivity: Option<Sensitivity>,
    /// Null where it can act as the destination, or its actions are not stated.
    pub level: Option<Level>,
    /// How sure that level is.
    pub assurance: Assurance,
    /// The highest level that rests on nothing, by any of its ways.
    pub sure_level: Option<Level>,
    pub escalation: bool,
    /// The first five.
    pub actions: Vec<String>,
    /// The names from the origin to the holder.
    pub route: Vec<String>,
    pub ways: usize,
    /// The latest sign of use of its records, or else of anything on the route, and what that was.
    pub last_used_at: Option<Time>,
    pub last_used_by: Option<String>,
    pub owners: Vec<Owner>,
}

/// A best way, and what the others add.
pub(crate) struct Digested {
    pub(crate) row: Row,
    pub(crate) record_ids: Vec<EntityId>,
    pub(crate) ways: usize,
    pub(crate) sure_level: Option<Level>,
}

impl Digested {
    /// `rows` have one destination, and the best first.
    pub(crate) fn of(rows: &[&Row]) -> Self {
        let sure = rows.iter().filter(|row| row.access.assurance() == Assurance::Configured);
        Self {
            row: rows[0].clone(),
            record_ids: rows.iter().map(|row| row.access.route.origin_id).unique().collect(),
            ways: rows.len(),
            sure_level: sure.filter_map(|row| row.access.grant.as_ref()?.terms.sure_levels.highest()).max(),
        }
    }
}

#[boxed]
pub(crate) async fn describe(
    snapshot: &Snapshot,
    all: Vec<Digested>,
    unresolved: &[Reference],
) -> Result<Vec<SummaryRow>> {
    let named = |it: &Digested| {
        let access = &it.row.access;
        access.route.entity_ids().chain([access.key()[2]]).chain(it.record_ids.iter().copied()).collect_vec()
    };
    let ids = all.iter().flat_map(named).unique().collect_vec();
    let (names, proofs) = (summaries(snapshot, ids.clone()).await?, Proofs::load(snapshot, ids).await?);
    let mut loaded = Loaded::new(snapshot).await?;
    let is_person = |id: &EntityId| names.get(id).is_some_and(|it| it.entity_type == EntityType::HumanIdentity);
    let (people, others) = all.iter().flat_map(|it| it.record_ids.iter().copied()).partition(is_person);
    loaded.get(people).await?;
    loaded.ownership(others).await?;

    let name = |id: EntityId| {
        let unclaimed = || unresolved.iter().find(|it| it.id == id).map(|it| it.source_id.clone());
        names.get(&id).map(|it| it.display_name.clone()).or_else(unclaimed).unwrap_or_else(|| id.to_string())
    };
    let describe = |Digested { row, record_ids, ways, sure_level }| {
        let (access, [origin_id, _, destination_id]) = (&row.access, row.access.key());
        let (origin, route) = (names.get(&origin_id), access.route.entity_ids().collect_vec());
        let used = proofs.latest(&record_ids).or_else(|| proofs.latest(&route));
        SummaryRow {
            origin_id,
            name: name(origin_id),
            email: record_ids.iter().find_map(|id| email(loaded.entities.get(id)?)),
            entity_type: origin.map(|it| it.entity_type),
            source_system: origin.map(|it| it.source_system.clone()),
            source_id: origin.map(|it| it.source_id.clone()),
            destination_id,
            destination: name(destination_id),
            sensitivity: row.sensitivity,
            level: row.level(),
            assurance: row.assurance_of_level(),
            sure_level,
            escalation: access.route.escalates(),
            actions: row.first_actions(),
            route: route.iter().copied().map(name).collect(),
            ways,
            last_used_at: used.map(|(time, _)| time),
            last_used_by: used.map(|(_, id)| name(id)),
            owners: loaded.owners(origin_id),
            record_ids,
        }
    };
    Ok(all.into_iter().map(describe).collect())
}
