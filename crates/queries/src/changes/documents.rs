//! Changes to access as the API gives them, and how they are asked for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_authority::{Level, Levels};
use selvage_domain::{Assurance, EntityId, EntitySummary, Revision, SyncId};
use selvage_findings::Sensitivity;
use selvage_path_materializer::{Grant, PathId, Route};
use selvage_revisions::page::{AsOf, Cursor, Limit};
use serde::{Deserialize, Serialize};

use crate::paths::trail::Escalation;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ChangesQuery {
    /// The moment to compare with. Without it, the empty tenant. Here and in `until`, a sync's revision stands for the
    /// access as that sync left it, once it was stitched.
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
    #[serde(default)]
    pub indirect: AccessTotals,
    /// The count of indirect access stopped at its limit, so the pages have more than `indirect` says.
    #[serde(default)]
    pub has_more_indirect: bool,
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
    /// Left out when there is none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub stale: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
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
    /// What is carved out of the actions' wildcards.
    #[serde(default)]
    pub not_actions: Vec<String>,
    /// Set when `previous_actions` is.
    #[serde(default)]
    pub previous_not_actions: Option<Vec<String>>,
    /// Parts of the destination that a limit no longer takes away. If that is all that differs, the item is `opened`.
    #[serde(default)]
    pub opened_parts: Vec<String>,
    /// Parts that a limit now takes away. If that is all that differs, the item is `closed`, and the rest still stands.
    #[serde(default)]
    pub closed_parts: Vec<String>,
    /// Of the actions.
    #[serde(default)]
    pub levels: Levels,
    /// Of the destination.
    #[serde(default)]
    pub sensitivity: Option<Sensitivity>,
    /// Whether the destination is a whole account, subscription, tenant or instance.
    #[serde(default)]
    pub is_scope: bool,
    pub assurance: Assurance,
    /// Whether the way there gains rights by using them.
    #[serde(default)]
    pub escalation: bool,
    /// How it does, hop by hop.
    #[serde(default)]
    pub escalations: Vec<Escalation>,
    /// Null when no sync caused it, as when a rule was switched.
    pub sync_id: Option<SyncId>,
    /// No scan caused it: a new release of Selvage derives this access differently.
    #[serde(default)]
    pub by_upgrade: bool,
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
    /// It is going: the latest scan lacks something that it rests on, which is kept until its grace has passed.
    Stale,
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

impl AccessTotals {
    pub(crate) fn add(&mut self, change: AccessChangeKind, count: u64) {
        *match change {
            AccessChangeKind::Opened => &mut self.opened,
            AccessChangeKind::Closed => &mut self.closed,
            AccessChangeKind::Held => &mut self.held,
            AccessChangeKind::Changed => &mut self.changed,
            AccessChangeKind::Stale => &mut self.stale,
        } += count;
    }
}

impl AccessChange {
    /// The actions that it gains and those that it loses. `None` unless its actions changed.
    #[doc(hidden)]
    pub fn action_difference(&self) -> Option<[Vec<String>; 2]> {
        let (before, excluded) = (self.previous_actions.as_ref()?, self.previous_not_actions.as_deref());
        let only_in = |these: &[String], those: &[String]| -> Vec<String> {
            these.iter().filter(|action| !those.contains(action)).cloned().collect()
        };
        let excluded = excluded.unwrap_or_default();
        Some([
            [only_in(&self.actions, before), only_in(excluded, &self.not_actions)].concat(),
            [only_in(before, &self.actions), only_in(&self.not_actions, excluded)].concat(),
        ])
    }

    /// What opens comes before what closes. Within each, power over a scope comes first, and then sensitive data.
    #[doc(hidden)]
    pub fn importance(&self) -> impl Ord + use<> {
        let (level, is_gain) =
            (self.levels.highest(), matches!(self.change, AccessChangeKind::Opened | AccessChangeKind::Changed));
        let exposed = self.sensitivity.filter(|_| level != Some(Level::List));
        std::cmp::Reverse((is_gain, self.is_scope && level == Some(Level::Manage), exposed, level))
    }

    pub(crate) fn along(self, route: &Route) -> Self {
        let escalations = route.steps.iter().filter_map(|step| Escalation::of(step)).collect();
        Self { escalation: route.escalates(), escalations, ..self }
    }

    pub(crate) fn new(change: AccessChangeKind, kind: AccessKind, origin_id: EntityId, grant: &Grant) -> Self {
        Self {
            change,
            kind,
            origin_id,
            identity_id: grant.holder_id,
            destination_id: grant.destination_id,
            path_id: None,
            actions: grant.actions.to_vec(),
            previous_actions: None,
            not_actions: grant.not_actions.clone(),
            previous_not_actions: None,
            opened_parts: Vec::new(),
            closed_parts: Vec::new(),
            levels: grant.terms.levels,
            sensitivity: None,
            is_scope: false,
            assurance: grant.assurance,
            escalation: false,
            escalations: Vec::new(),
            sync_id: None,
            by_upgrade: false,
            entities: BTreeMap::new(),
        }
    }
}
