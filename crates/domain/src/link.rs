//! What a rule concludes about two entities.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Assurance, CorrelationId, EdgeType, EntityId};

/// The part of a correlation that follows from the entities, the rules and the settings alone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    pub id: CorrelationId,
    pub rule_id: String,
    pub rule_version: u32,
    pub kind: CorrelationKind,
    pub confidence: Confidence,
    /// Sorted.
    pub entity_ids: [EntityId; 2],
    pub match_key_value: String,
    /// The steps that the link lets a route take: one for a bridge, one each way for a same-entity link.
    pub hops: Vec<LinkHop>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LinkHop {
    pub from_id: EntityId,
    pub to_id: EntityId,
    /// The edge that a bridge stands for. A same-entity link has none.
    pub edge_type: Option<EdgeType>,
    pub assurance: Assurance,
    /// Why the step can be taken, or what it rests on, in plain words.
    pub reason: String,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum CorrelationKind {
    /// Two records of one identity. They share a canonical id.
    SameEntity,
    /// Two entities with an edge between them that no connector reports.
    BridgesTo,
    /// A bridge from one identity or workload to another that it can sign in as.
    AuthenticatesTo,
}

/// A property of a rule, never a score.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Confidence {
    High,
    Medium,
}
