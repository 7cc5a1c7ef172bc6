//! The access that opened and closed between two revisions, or that a scan would open and close.

mod indirect;
mod stored;

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use schemars::JsonSchema;
use selvage_circuit_breaker::SafetySettings;
use selvage_domain::{Assurance, EntityId, Revision, SyncId, TenantId};
use selvage_path_materializer::{Grant, PathChanges, PathId};
use selvage_storage::Boundary;
use serde::{Deserialize, Serialize};

use super::delta::HolderDeltas;
use super::rows::{Half, HalfRow};
use super::{PathPlan, PathPolicy, reconcile};
use crate::entities::summaries;
use crate::snapshot::Snapshot;
use crate::stitch::causes::Causes;
use crate::stitch::stamp::{Extent, Stamp};
use crate::{AsOf, Cursor, EntitySummary, Error, Limit, List, Result, Service};

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ChangesQuery {
    /// The moment to compare with. Without it, the empty tenant.
    pub since: Option<AsOf>,
    /// Without it, now.
    pub until: Option<AsOf>,
    /// Only the items that this sync caused. The totals still cover all.
    pub sync_id: Option<SyncId>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

/// The net difference between two moments: paths first, then grants, then indirect access.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AccessChanges {
    pub since: Revision,
    pub until: Revision,
    pub paths: AccessTotals,
    pub grants: AccessTotals,
    pub items: Vec<AccessChange>,
    pub next_cursor: Option<Cursor>,
}

/// On all pages together.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AccessTotals {
    pub opened: u64,
    pub closed: u64,
    pub held: u64,
    pub changed: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AccessChange {
    pub change: AccessChangeKind,
    pub kind: AccessKind,
    /// Whose access it is.
    pub origin_id: EntityId,
    /// The holder.
    pub identity_id: EntityId,
    pub destination_id: EntityId,
    /// Set for a workload's path.
    pub path_id: Option<PathId>,
    pub actions: Vec<String>,
    /// Set when the actions changed.
    pub previous_actions: Option<Vec<String>>,
    pub assurance: Assurance,
    /// Null when no sync caused it, as when a rule was switched.
    pub sync_id: Option<SyncId>,
    /// The three entities, by id. One that was purged is left out.
    pub entities: BTreeMap<EntityId, EntitySummary>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AccessChangeKind {
    Opened,
    Closed,
    /// It can no longer be derived, and its removal waits for review.
    Held,
    /// Its actions or its assurance differ.
    Changed,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AccessKind {
    /// A workload's authority path.
    Path,
    /// What a person, group, role or other holder has itself.
    Grant,
    /// What something that is not a workload gets by joining a group, being trusted or being linked.
    Indirect,
}

impl Service {
    pub async fn changes(&self, tenant: &TenantId, query: ChangesQuery) -> Result<AccessChanges> {
        let until = self.snapshot(tenant, query.until, query.cursor.as_ref()).await?;
        let since = self.snapshot(tenant, query.since.or(Some(AsOf::Revision(Revision(0)))), None).await?;
        if since.revision > until.revision {
            return Err(Error::BadRequest("`since` is later than `until`".to_owned()));
        }
        changes_between(&until, since.revision, &query).await
    }
}

/// From `since` to the snapshot's revision. Only the filter and the paging are taken from `query`.
pub(crate) async fn changes_between(until: &Snapshot, since: Revision, query: &ChangesQuery) -> Result<AccessChanges> {
    let before = until.at(since);
    let (routes, grants) = (versions_since(until, since).await?, versions_since(until, since).await?);
    let holders = HolderDeltas::load(&before, routes, grants).await?;
    let mut page = ChangePage::new(query)?;
    stored::list(&holders, &mut page);
    indirect::list(&before, until, &mut page).await?;
    page.finish(&holders, since, until, BTreeMap::new()).await
}

/// The first page of what `changes` would do to the stored paths, were no removal held. `names` are those of the
/// entities that the store does not have yet.
pub(crate) async fn preview_changes(
    snapshot: &Snapshot,
    stamp: &Stamp,
    changes: &PathChanges,
    names: BTreeMap<EntityId, EntitySummary>,
) -> Result<AccessChanges> {
    let policy = PathPolicy { settings: &SafetySettings::default(), exempt: true, force: false };
    let PathPlan { routes, grants, .. } =
        reconcile(snapshot, stamp, changes, Extent::Changed, &Causes::default(), policy).await?;
    let holders = HolderDeltas::load(snapshot, routes, grants).await?;
    let mut page = ChangePage::new(&ChangesQuery::default())?;
    stored::list(&holders, &mut page);
    Ok(AccessChanges { next_cursor: None, ..page.finish(&holders, snapshot.revision, snapshot, names).await? })
}

async fn versions_since<T: Half>(until: &Snapshot, since: Revision) -> Result<Vec<HalfRow<T>>> {
    Ok(until.changed_since(Boundary::Opened, since).await?.into_iter().map(|version| version.row).collect())
}

/// Collects one page, and one item more to show that there is a next.
struct ChangePage {
    after: Option<Position>,
    sync_id: Option<SyncId>,
    limit: usize,
    items: Vec<AccessChange>,
}

/// The kind, and then the ids in the order in which that kind is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position(AccessKind, [EntityId; 3]);

impl ChangePage {
    fn new(query: &ChangesQuery) -> Result<Self> {
        let after = query.cursor.as_ref().map(|cursor| cursor.position.parse()).transpose()?;
        let limit = query.limit.unwrap_or_default().get();
        Ok(Self { after, sync_id: query.sync_id.clone(), limit, items: Vec::new() })
    }

    fn is_full(&self) -> bool {
        self.items.len() > self.limit
    }

    /// Whether an item whose position starts with these ids could still be on the page.
    fn wants(&self, kind: AccessKind, ids: &[EntityId]) -> bool {
        !self.is_full() && self.after.is_none_or(|Position(at, after)| (kind, ids) >= (at, &after[..ids.len()]))
    }

    fn offer(&mut self, item: AccessChange) {
        if !self.is_full()
            && Some(item.position()) > self.after
            && (self.sync_id.is_none() || item.sync_id == self.sync_id)
        {
            self.items.push(item);
        }
    }

    async fn finish(
        self,
        holders: &BTreeMap<EntityId, HolderDeltas>,
        since: Revision,
        until: &Snapshot,
        mut names: BTreeMap<EntityId, EntitySummary>,
    ) -> Result<AccessChanges> {
        let List { mut items, next_cursor } =
            List::cut(self.items, self.limit, until.revision, |item| item.position().to_string());
        let unnamed =
            items.iter().flat_map(|item| item.position().1).filter(|id| !names.contains_key(id)).collect_vec();
        names.extend(summaries(until, unnamed).await?);
        for item in &mut items {
            item.entities = item.position().1.iter().filter_map(|id| Some((*id, names.get(id)?.clone()))).collect();
        }
        let (paths, grants) = stored::totals(holders);
        Ok(AccessChanges { since, until: until.revision, paths, grants, items, next_cursor })
    }
}

impl AccessChange {
    fn new(change: AccessChangeKind, kind: AccessKind, origin_id: EntityId, grant: &Grant) -> Self {
        Self {
            change,
            kind,
            origin_id,
            identity_id: grant.holder_id,
            destination_id: grant.destination_id,
            path_id: None,
            actions: grant.actions.to_vec(),
            previous_actions: None,
            assurance: grant.assurance,
            sync_id: None,
            entities: BTreeMap::new(),
        }
    }

    fn position(&self) -> Position {
        match self.kind {
            AccessKind::Indirect => Position(self.kind, [self.origin_id, self.identity_id, self.destination_id]),
            _ => Position(self.kind, [self.identity_id, self.origin_id, self.destination_id]),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.0, self.1.iter().format("/"))
    }
}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (kind, a, b, c) = text.split('/').collect_tuple()?;
            Some(Self(kind.parse().ok()?, [a.parse().ok()?, b.parse().ok()?, c.parse().ok()?]))
        };
        parse().ok_or_else(|| Error::BadRequest("the cursor is from another list".to_owned()))
    }
}
