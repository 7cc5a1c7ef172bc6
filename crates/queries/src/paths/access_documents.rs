//! The answers of `reach` and `who-can` as the API gives them, and how they are asked for.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_authority::Level;
use selvage_domain::{Assurance, EntityId, EntitySummary, EntityType, Reference};
use selvage_revisions::page::{AsOf, Cursor, Limit, ListFormat};
use serde::{Deserialize, Serialize};

use crate::paths::trail::Trail;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ReachQuery {
    /// Leaves out the access that takes an escalation.
    pub no_escalation: Option<bool>,
    pub assurance: Option<Assurance>,
    /// Only actions at this level or above.
    pub level: Option<Level>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
    #[serde(default)]
    pub format: ListFormat,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct WhoCanQuery {
    /// Any ARN or ARM id, in the graph or not, or the name or id of an entity.
    pub resource: String,
    /// Such as `s3:GetObject`. It may hold wildcards.
    pub action: Option<String>,
    /// The resource's AWS account, where its ARN has none.
    pub account: Option<String>,
    /// Leaves out the access that takes an escalation.
    pub no_escalation: Option<bool>,
    pub assurance: Option<Assurance>,
    /// Only actions at this level or above.
    pub level: Option<Level>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
    #[serde(default)]
    pub format: ListFormat,
}

/// The most important first. What one entity reaches starts with what it administers and with sensitive resources. Who
/// can reach something starts with outsiders, and then goes by each origin's highest level.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AccessList {
    /// The entity that was asked about. Null for an ARN or ARM id that no one entity has.
    pub subject: Option<EntitySummary>,
    pub items: Vec<Access>,
    pub next_cursor: Option<Cursor>,
    /// On all pages together.
    pub total: usize,
    /// Entities that the search met and that no connector claims. Scan their source to see what lies beyond them.
    pub unresolved: Vec<Reference>,
    /// The account in which `who-can` took the resource to be, because only that account's policies name it.
    pub assumed_account: Option<String>,
    /// What this answer could not take into account, the most particular first.
    #[serde(default)]
    pub not_evaluated: Vec<String>,
}

/// When `grant_chain` is empty, the origin can act as the entity that was asked about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Access {
    /// The entity that has the access.
    pub origin_id: EntityId,
    /// The origin's linked identity. Null when it is unlinked.
    #[serde(default)]
    pub origin_canonical_id: Option<EntityId>,
    /// In `reach`, whether it makes the origin an administrator.
    #[serde(default)]
    pub administers: bool,
    /// Whether no connector claims the origin. The list's `unresolved` then describes it.
    pub unresolved: bool,
    pub stale: bool,
    #[serde(default)]
    pub destination_kind: DestinationKind,
    #[serde(flatten)]
    pub trail: Trail,
}

impl Access {
    /// One list for each person or other origin, in the order in which they come. A way that two of a person's records
    /// have is there once.
    #[doc(hidden)]
    pub fn by_party<'a>(items: impl Iterator<Item = &'a Self> + Clone) -> Vec<Vec<&'a Self>> {
        let people: HashSet<_> =
            items.clone().filter(|it| it.is_a_person_s()).filter_map(|it| it.origin_canonical_id).collect();
        let party = |it: &Self| it.origin_canonical_id.filter(|class| people.contains(class)).unwrap_or(it.origin_id);
        let parties = items.enumerate().into_group_map_by(|(_, access)| party(access)).into_values();
        let distinct = |ways: Vec<(usize, &'a Self)>| {
            let ways = ways.into_iter().map(|(_, access)| access);
            let best_first =
                ways.sorted_by_key(|it| (Reverse((it.trail.levels.highest(), it.trail.assurance)), it.trail.length));
            best_first.unique_by(|it| (it.trail.identity_id, it.trail.destination_id)).collect()
        };
        parties.sorted_by_key(|ways| ways[0].0).map(distinct).collect()
    }

    #[doc(hidden)]
    pub fn is_a_person_s(&self) -> bool {
        self.trail.entities.get(&self.origin_id).is_some_and(|origin| origin.entity_type == EntityType::HumanIdentity)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DestinationKind {
    /// One resource or scope, or a part of one.
    #[default]
    Named,
    /// The same, where another item has all that the holder may do to the whole resource.
    Part,
    /// A pattern for many resources. Those that are known have items of their own in `reach`.
    Wildcard,
}
