//! A path and its two halves.

use selvage_authority::Terms;
use std::collections::BTreeMap;
use std::fmt;
use std::iter::once;
use std::str::FromStr;
use std::sync::Arc;

use itertools::Itertools;
use selvage_domain::{Assurance, CorrelationId, EntityId, InvalidId};
use serde::{Deserialize, Serialize};

use crate::Step;

/// The best way from a workload, or from wherever a search began, to a holder.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Route {
    pub origin_id: EntityId,
    pub holder_id: EntityId,
    /// None when the origin is the holder.
    pub steps: Vec<Arc<Step>>,
    pub assurance: Assurance,
    /// In order of first appearance.
    pub source_systems: Vec<Arc<str>>,
    /// Whether any entity on it is stale.
    pub stale: bool,
    /// The best route with no escalation, where there is one and this is surer.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_escalation: Option<Arc<Route>>,
    /// On a stored route: its workload has others that are not stored.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_more: bool,
    #[serde(skip)]
    pub(crate) is_left_out: bool,
}

/// What one holder may do to one destination, over all the chains of roles and permissions between them.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Grant {
    pub holder_id: EntityId,
    pub destination_id: EntityId,
    pub destination_system: Arc<str>,
    /// The roles on any chain, sorted.
    pub via_roles: Vec<EntityId>,
    /// The definition of each role and permission, on any chain, that has its actions from one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub definitions: BTreeMap<EntityId, EntityId>,
    /// Sorted. They may hold wildcards.
    pub actions: Arc<[String]>,
    /// What is carved out of those wildcards.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_actions: Vec<String>,
    /// Which of the actions are sure, their levels, and what limits them.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Terms::is_empty")]
    pub terms: Terms,
    /// It is all that the holder may do to one real resource, over every pattern that covers it. It is never stored.
    #[doc(hidden)]
    #[serde(skip)]
    pub is_merged: bool,
    /// The best chain: its roles, its permission and the destination.
    pub chain: Vec<Arc<Step>>,
    pub assurance: Assurance,
    /// Whether every chain has a stale entity on it.
    pub stale: bool,
}

/// A route and a grant that meet at their holder.
#[derive(Debug, Clone, Copy)]
pub struct Path<'a> {
    pub route: &'a Route,
    pub grant: &'a Grant,
}

/// The three ids that make a path, joined by `-`. It leads to both halves, so no table of paths is needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PathId {
    pub workload_id: EntityId,
    pub holder_id: EntityId,
    pub destination_id: EntityId,
}

impl Route {
    /// Whether a step of it gains rights by using them.
    pub fn escalates(&self) -> bool {
        self.steps.iter().any(|step| step.escalation().is_some())
    }

    /// Whether a workload with this route has stored paths for it. Past a step to a crowd, it has those only to an
    /// administrator, and to holders outside the crowd's account. One that escalates to a great many has them as far as
    /// its first call leads, to one administrator of each account, and to holders in other systems.
    #[doc(hidden)]
    pub fn is_stored(&self) -> bool {
        !self.is_left_out
    }

    /// From the origin to the holder, both included.
    pub fn entity_ids(&self) -> impl Iterator<Item = EntityId> {
        once(self.origin_id).chain(self.steps.iter().map(|step| step.to_id))
    }
}

impl Grant {
    /// Its holder is a resource or scope, and stands for whoever takes control of that.
    #[doc(hidden)]
    pub fn is_control(&self) -> bool {
        matches!(&self.chain[..], [only] if only.to_id == self.holder_id)
    }
}

impl Path<'_> {
    pub fn id(self) -> PathId {
        let Route { origin_id, holder_id, .. } = *self.route;
        PathId { workload_id: origin_id, holder_id, destination_id: self.grant.destination_id }
    }

    pub fn entity_ids(self) -> Vec<EntityId> {
        self.route.entity_ids().chain([self.grant.destination_id]).collect()
    }

    pub fn assurance(self) -> Assurance {
        self.route.assurance.min(self.grant.assurance)
    }

    pub fn is_stale(self) -> bool {
        self.route.stale || self.grant.stale
    }

    /// In order of first appearance.
    pub fn source_systems(self) -> Vec<String> {
        let systems = self.route.source_systems.iter().chain([&self.grant.destination_system]);
        systems.unique().map(ToString::to_string).collect()
    }

    /// In the order of the route.
    pub fn correlation_ids(self) -> Vec<CorrelationId> {
        self.route.steps.iter().flat_map(|step| step.correlation_ids()).collect()
    }

    /// Whether it spans systems or uses a correlation.
    pub fn is_stitched(self) -> bool {
        self.route.source_systems.iter().any(|system| *system != self.grant.destination_system)
            || self.route.steps.iter().any(|step| step.correlation_ids().next().is_some())
    }
}

impl fmt::Display for PathId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}-{}", self.workload_id, self.holder_id, self.destination_id)
    }
}

impl FromStr for PathId {
    type Err = InvalidPathId;

    fn from_str(text: &str) -> Result<Self, InvalidPathId> {
        let (workload, holder, destination) = text.split('-').collect_tuple().ok_or(InvalidPathId)?;
        Ok(Self { workload_id: workload.parse()?, holder_id: holder.parse()?, destination_id: destination.parse()? })
    }
}

selvage_domain::serde_as_text!(PathId, { "type": "string", "pattern": "^[0-9a-f]{32}(-[0-9a-f]{32}){2}$" });

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("expected the ids of a workload, a holder and a destination, joined by `-`")]
pub struct InvalidPathId;

impl From<InvalidId> for InvalidPathId {
    fn from(_: InvalidId) -> Self {
        Self
    }
}
