//! What a holder may do to one destination.

use std::sync::Arc;

use schemars::JsonSchema;
use selvage_domain::EntityId;
use serde::{Deserialize, Serialize};

use crate::level::Levels;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Rights {
    /// The sure and the conditional ones. Sorted. They may hold wildcards.
    pub actions: Arc<[String]>,
    /// What is carved out of those wildcards.
    pub not_actions: Vec<String>,
    pub terms: Terms,
}

/// Which of a grant's actions are sure, and what limits them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    #[serde(skip_serializing_if = "Levels::is_empty")]
    pub levels: Levels,
    #[serde(skip_serializing_if = "Levels::is_empty")]
    pub sure_levels: Levels,
    /// Set when some actions are sure and others are not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sure: Option<ActionList>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conditional: Vec<ConditionalActions>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub limits: Vec<Limit>,
    /// The parts of the resource that the actions are on. Empty for all of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ActionList {
    /// They may hold wildcards.
    pub actions: Arc<[String]>,
    /// What is carved out of those wildcards.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_actions: Vec<String>,
}

/// Actions that rest on something. A wildcard here may also match sure actions, which stay sure.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ConditionalActions {
    pub condition: String,
    #[serde(flatten)]
    pub list: ActionList,
}

/// A statement, or a policy's lack of one, that takes something from a grant.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "AccessLimit")]
#[non_exhaustive]
pub struct Limit {
    /// The kind of policy, such as `scp`.
    pub layer: String,
    /// The entity that has the policy.
    pub entity_id: EntityId,
    /// Its label in that policy, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    /// Set when it takes away only a part of what the grant is on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<String>,
    /// What it takes away there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<String>,
}

impl ActionList {
    pub fn new(actions: impl Into<Arc<[String]>>, not_actions: Vec<String>) -> Self {
        Self { actions: actions.into(), not_actions }
    }
}

impl ConditionalActions {
    pub fn new(condition: String, list: ActionList) -> Self {
        Self { condition, list }
    }
}

impl Limit {
    pub fn new(layer: &str, entity_id: EntityId, statement: Option<&str>) -> Self {
        let statement = statement.map(str::to_owned);
        Self { layer: layer.to_owned(), entity_id, statement, parts: Vec::new(), actions: Vec::new() }
    }
}

impl Terms {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether any action is sure.
    pub fn is_sure(&self) -> bool {
        self.conditional.is_empty() || self.sure.is_some()
    }

    /// Each part that a limit carves out, with the actions that it takes there.
    pub fn carved(&self) -> impl Iterator<Item = (&String, &[String])> {
        self.limits.iter().flat_map(|limit| limit.parts.iter().map(|part| (part, limit.actions.as_slice())))
    }
}
