//! What a rule declares.

use schemars::JsonSchema;
use selvage_domain::{Assurance, Confidence, EdgeType, Entity, EntityType};
use selvage_extractors::{Extractor, Key, Record};
use serde::{Deserialize, Serialize};

#[derive(Debug)]
#[non_exhaustive]
pub struct Rule {
    /// Part of every correlation's id, so it never changes.
    pub id: &'static str,
    /// Raised whenever the rule or its extractors could give another answer.
    pub version: u32,
    pub description: &'static str,
    pub source_a: Side,
    pub source_b: Side,
    pub confidence: Confidence,
    pub on_collision: CollisionPolicy,
    pub default_enabled: bool,
    pub(crate) pairing: Pairing,
    pub(crate) effect: Effect,
}

/// The entities that can stand on one side of a rule, and how their keys are read.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Side {
    /// Empty for any.
    pub source_systems: &'static [&'static str],
    pub entity_types: &'static [EntityType],
    pub extractor: &'static Extractor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CollisionPolicy {
    /// Pairs one to one in order of id. A pair that loses stays as a bridge.
    FirstMatchWins,
    AllMatch,
    /// An entity with several candidates links to none.
    DropAllAmbiguous,
}

/// How a rule finds its pairs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pairing {
    /// An A and a B with the same key.
    AcrossSides,
    /// Any two entities with the same key. The key is ambiguous if one connector has both.
    AcrossConnectors,
    /// A role, and a principal that AWS would let assume it.
    AssumeRole,
}

/// What a pair becomes.
#[derive(Debug)]
pub(crate) enum Effect {
    SameEntity { a_to_b: Hop, b_to_a: Hop },
    BridgeFromA(EdgeType, Hop),
    BridgeFromB(EdgeType, Hop),
}

/// A step's assurance at best, and why it can be taken.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hop(pub(crate) Assurance, pub(crate) &'static str);

impl Rule {
    /// The edge that the rule's bridges stand for, or nothing if it links records of one identity.
    pub fn edge_type(&self) -> Option<&EdgeType> {
        match &self.effect {
            Effect::SameEntity { .. } => None,
            Effect::BridgeFromA(edge_type, _) | Effect::BridgeFromB(edge_type, _) => Some(edge_type),
        }
    }
}

impl Side {
    pub(crate) fn admits(&self, entity: &Entity) -> bool {
        self.entity_types.contains(&entity.entity_type) && self.covers(entity)
    }

    /// Whether the entity is from one of the side's source systems.
    pub(crate) fn covers(&self, entity: &Entity) -> bool {
        self.source_systems.is_empty() || self.source_systems.contains(&entity.source_system.as_str())
    }

    pub(crate) fn keys(&self, record: &Record<'_>) -> Vec<Key> {
        if self.admits(record.entity) { self.extractor.keys(record) } else { Vec::new() }
    }
}
