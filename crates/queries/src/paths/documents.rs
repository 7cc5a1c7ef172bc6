//! Authority paths as the API gives them, and how a list of them is asked for.

use schemars::JsonSchema;
use selvage_authority::Level;
use selvage_domain::{Assurance, EntityId, EntitySummary, SyncId, Time};
use selvage_path_materializer::{PathId, PathStatus};
use selvage_revisions::page::List;
use selvage_revisions::page::{AsOf, Cursor, Limit, ListFormat, ListOrder};
use serde::{Deserialize, Serialize};

use crate::paths::trail::Trail;
use crate::proof::PathUsage;

/// One workload's way to one destination through one holder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AuthorityPath {
    pub id: PathId,
    pub workload_id: EntityId,
    #[serde(flatten)]
    pub trail: Trail,
    pub status: PathStatus,
    /// When it was last seen in use, and how strong that proof is.
    #[serde(default)]
    pub usage: PathUsage,
    /// When it last opened.
    pub opened_at: Time,
    pub opened_by_sync_id: Option<SyncId>,
    pub removed_at: Option<Time>,
    /// The sync that took away something that it rested on. Null when a change of rules or settings did.
    pub removed_by_sync_id: Option<SyncId>,
    pub removed_by_stitch_run_id: Option<String>,
    /// The sync to approve for a held removal to go through.
    pub held_by_sync_id: Option<SyncId>,
}

/// One workload's paths.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PathGroup {
    pub workload_id: EntityId,
    /// Null once it has been purged.
    pub workload: Option<EntitySummary>,
    /// All that pass the filters. `paths` has at most the first hundred.
    pub path_count: u64,
    pub paths: Vec<AuthorityPath>,
    /// Pass it as `cursor` to the list of this workload's paths to get the rest.
    pub more_paths_cursor: Option<Cursor>,
}

/// Entities are named by id, id prefix, source id, ARN or display name.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PathQuery {
    pub workload: Option<String>,
    /// Paths whose route has this entity, or any other member of its linked identity.
    pub identity: Option<String>,
    /// Paths to this resource, to a part of it, or to a pattern or scope that gives something on it.
    pub destination: Option<String>,
    /// Only paths with an action at this level or above.
    pub level: Option<Level>,
    pub assurance: Option<Assurance>,
    /// Without it, all but the removed.
    pub status: Option<PathStatusFilter>,
    /// Only paths that span systems or use a correlation, or only those that do neither.
    pub stitched: Option<bool>,
    /// Leaves out the paths that take an escalation.
    pub no_escalation: Option<bool>,
    /// By `importance`, those that the worst findings rest on come first, and then the highest levels.
    pub order: Option<ListOrder>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
    #[serde(default)]
    pub format: ListFormat,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum PathStatusFilter {
    Active,
    Stale,
    RemovalHeld,
    Removed,
    All,
}

impl PathQuery {
    pub(crate) fn admits(&self, status: PathStatus) -> bool {
        match self.status {
            None => status != PathStatus::Removed,
            Some(PathStatusFilter::Active) => status == PathStatus::Active,
            Some(PathStatusFilter::Stale) => status == PathStatus::Stale,
            Some(PathStatusFilter::RemovalHeld) => status == PathStatus::RemovalHeld,
            Some(PathStatusFilter::Removed) => status == PathStatus::Removed,
            Some(PathStatusFilter::All) => true,
        }
    }
}

/// A page of paths, or of groups of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}List")]
#[non_exhaustive]
pub struct PathList<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` to get the next page. Null on the last page.
    pub next_cursor: Option<Cursor>,
    /// What this page could not take into account, the most particular first.
    #[serde(default)]
    pub not_evaluated: Vec<String>,
}

impl<T> PathList<T> {
    #[doc(hidden)]
    pub fn new(List { items, next_cursor }: List<T>, not_evaluated: Vec<String>) -> Self {
        Self { items, next_cursor, not_evaluated }
    }
}
