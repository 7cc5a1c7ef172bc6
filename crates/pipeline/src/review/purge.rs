//! The only hard delete. A purge closes the rows of removed entities in a revision that lists them, and the erase
//! job that follows deletes those rows' history. Erasing cannot be undone, so it waits until the purge is published.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use selvage_domain::{Claim, Edge, Entity, EntityId, Revision};
use selvage_storage::{Boundary, Order, VersionPage};
use serde::{Deserialize, Serialize};

use crate::changes::{Changes, PendingWrite};
use crate::graph::rows::edges_touching;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;
use crate::tables::{Stored, TABLES};
use crate::task::{FollowUp, Outcome, Task};
use crate::{Caller, Error, Result, Service, evidence, findings, journal, linking, paths, stitch};

const MAX_IDS: usize = 1000;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PurgeRequest {
    /// From 1 to 1000 whole ids, each of a removed entity.
    #[serde(alias = "ids")]
    pub entity_ids: Vec<EntityId>,
    pub reason: Option<String>,
    /// Show what would be deleted, and delete nothing.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PurgeReport {
    pub dry_run: bool,
    /// The revision that lists the purge.
    pub revision: Option<Revision>,
    pub entity_ids: Vec<EntityId>,
    pub claims: u64,
    pub edges: u64,
}

impl Service {
    /// Deletes removed entities with their claims, removed edges, links, paths and history. Stored scans stay.
    pub async fn purge(&self, caller: &Caller, request: PurgeRequest) -> Result<PurgeReport> {
        let entity_ids: Vec<_> = BTreeSet::from_iter(request.entity_ids).into_iter().collect();
        if !(1..=MAX_IDS).contains(&entity_ids.len()) {
            return Err(Error::BadRequest(format!("entity_ids: give from 1 to {MAX_IDS} ids")));
        }
        let action = super::acting(caller, request.reason)?;
        let snapshot = self.latest(&caller.tenant).await?;
        let (_, on_paper) = plan(&snapshot, &entity_ids).await?;
        if request.dry_run {
            return Ok(on_paper);
        }
        match self.perform(caller, Task::Purge { entity_ids, action }).await?.outcome {
            Outcome::Purged(report) => Ok(report),
            other => Err(Error::Internal(format!("the purge ended as {other:?}"))),
        }
    }
}

pub(crate) async fn purge(snapshot: &Snapshot, stamp: &Stamp, entity_ids: &[EntityId]) -> Result<Changes> {
    let (mut changes, report) = plan(snapshot, entity_ids).await?;
    evidence::close_rows_about(snapshot, entity_ids, &mut changes).await?;
    findings::close_rows_about(snapshot, stamp, entity_ids, &mut changes).await?;
    Ok(Changes {
        outcome: Outcome::Purged(PurgeReport { dry_run: false, revision: Some(stamp.revision), ..report }),
        follow_ups: vec![FollowUp::Erase { purge: stamp.revision }, FollowUp::Stitch { urgent: true }],
        ..changes
    })
}

async fn plan(snapshot: &Snapshot, entity_ids: &[EntityId]) -> Result<(Changes, PurgeReport)> {
    check_removed(snapshot, entity_ids).await?;
    let claims: Vec<Claim> = snapshot.by_prefix(entity_ids).await?;
    // A live edge to a removed entity is some connector's reference, and stays that connector's to withdraw.
    let mut edges = edges_touching(snapshot, entity_ids.iter().copied().collect()).await?;
    edges.retain(|edge| !edge.is_live());

    let mut changes = Changes::default();
    entity_ids.iter().for_each(|id| changes.close::<Entity>(id));
    claims.iter().for_each(|claim| changes.close::<Claim>(claim.key()));
    edges.iter().for_each(|edge| changes.close::<Edge>(edge.key()));
    linking::purge::close_rows_about(snapshot, entity_ids, &mut changes).await?;
    paths::purge::close_rows_about(snapshot, entity_ids, &mut changes).await?;
    let (claims, edges) = (claims.len() as u64, edges.len() as u64);
    Ok((changes, PurgeReport { dry_run: true, revision: None, entity_ids: entity_ids.to_vec(), claims, edges }))
}

async fn check_removed(snapshot: &Snapshot, entity_ids: &[EntityId]) -> Result<()> {
    let entities: Vec<Entity> = snapshot.get_many(entity_ids).await?;
    if let Some(unknown) = entity_ids.iter().find(|&&id| entities.iter().all(|entity| entity.id != id)) {
        return Err(Error::NotFound(format!("there is no entity {unknown}, so nothing was purged")));
    }
    if let Some(Entity { id, display_name, status, .. }) = entities.iter().find(|entity| entity.is_live()) {
        return Err(Error::Conflict(format!(
            "`{display_name}` ({id}) is {status}; only removed entities can be purged"
        )));
    }
    // The stitcher must still be able to read an entity when it takes away that entity's links and paths.
    let stitched: Vec<Entity> = snapshot.at(stitch::stitched_through(snapshot).await?).get_many(entity_ids).await?;
    match stitched.iter().find(|entity| entity.is_live()) {
        Some(Entity { id, .. }) => {
            Err(Error::Conflict(format!("the removal of {id} is not stitched yet; run a stitch first")))
        }
        None => Ok(()),
    }
}

/// A purge only closes rows, so whatever its revision closed is what must go.
pub(crate) async fn erase(snapshot: &Snapshot, purge: Revision) -> Result<Changes> {
    let outputs = journal::entry(snapshot, purge).await?.outputs;
    let mut changes = Changes::default();
    for &table in TABLES.iter().filter(|table| outputs.contains_key(table.name)) {
        let (boundary, since, order) = (Boundary::Closed, purge.previous(), Order::Ascending);
        let mut page = VersionPage { boundary, since, through: purge, after: None, limit: 1000, order };
        loop {
            let closed = snapshot.store.versions(&snapshot.tenant, table, &page).await?;
            let Some(last) = closed.last() else { break };
            page.after = Some((purge, last.key.clone()));
            changes.writes.extend(closed.into_iter().map(|version| PendingWrite::Erase(table, version.key)));
        }
    }
    Ok(changes)
}
