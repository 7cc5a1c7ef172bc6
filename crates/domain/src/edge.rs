//! A relationship, as one connector reports it.

use std::borrow::Cow;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ConnectorId, EntityId, EntityType, Properties, Removal};

/// The relationship exists while any connector's edge is live, and counts once both its ends are live entities.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub from_id: EntityId,
    pub edge_type: EdgeType,
    pub to_id: EntityId,
    pub connector_id: ConnectorId,
    #[serde(default, skip_serializing_if = "Properties::is_empty")]
    pub properties: Properties,
    /// The ends that the connector points at without claiming. Nothing else names an end that nobody claims.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<Reference>,
    /// Whether a trusted scan has seen it.
    pub known: bool,
    /// A removed edge is kept, so that the removal can be rolled back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub removal: Option<Removal>,
}

/// An entity as a `reference` node describes it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Reference {
    pub id: EntityId,
    pub entity_type: EntityType,
    pub source_system: String,
    pub source_id: String,
    pub display_name: Option<String>,
}

impl Edge {
    pub fn is_live(&self) -> bool {
        self.removal.is_none()
    }

    pub fn ends(&self) -> [EntityId; 2] {
        [self.from_id, self.to_id]
    }

    /// Whether the connector says that the relationship rests on something it could not check.
    pub fn is_conditional(&self) -> bool {
        self.properties.flag("conditional") == Some(true)
    }

    /// Whether the connector says that the source system records the relationship, and that it gives nothing itself.
    pub fn is_inert(&self) -> bool {
        self.properties.flag("inert") == Some(true)
    }
}

/// Edge types are an open set. The constants are those that Selvage gives a meaning.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct EdgeType(Cow<'static, str>);

impl EdgeType {
    pub const RUNS_AS: Self = Self::fixed("RUNS_AS");
    pub const CALLS: Self = Self::fixed("CALLS");
    pub const INVOKES: Self = Self::fixed("INVOKES");
    pub const USES: Self = Self::fixed("USES");
    pub const MEMBER_OF: Self = Self::fixed("MEMBER_OF");
    pub const AUTHENTICATES_AS: Self = Self::fixed("AUTHENTICATES_AS");
    pub const AUTHENTICATES_VIA: Self = Self::fixed("AUTHENTICATES_VIA");
    pub const AUTHENTICATES_TO: Self = Self::fixed("AUTHENTICATES_TO");
    pub const CONNECTS_TO: Self = Self::fixed("CONNECTS_TO");
    pub const TRUSTED_BY: Self = Self::fixed("TRUSTED_BY");
    /// A hop that an evaluator derives from rights. No connector reports it.
    pub const ESCALATES_TO: Self = Self::fixed("ESCALATES_TO");
    pub const HAS_ROLE: Self = Self::fixed("HAS_ROLE");
    pub const GRANTS: Self = Self::fixed("GRANTS");
    pub const APPLIES_TO: Self = Self::fixed("APPLIES_TO");
    pub const DEFINED_BY: Self = Self::fixed("DEFINED_BY");
    pub const OWNED_BY: Self = Self::fixed("OWNED_BY");

    /// The types that a route follows from a workload towards a holder.
    pub const FORWARDING: &[Self] = &[
        Self::RUNS_AS,
        Self::CALLS,
        Self::INVOKES,
        Self::USES,
        Self::MEMBER_OF,
        Self::AUTHENTICATES_AS,
        Self::AUTHENTICATES_VIA,
        Self::AUTHENTICATES_TO,
        Self::CONNECTS_TO,
        Self::TRUSTED_BY,
    ];

    const fn fixed(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn new(name: impl Into<String>) -> Self {
        Self(Cow::Owned(name.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_forwarding(&self) -> bool {
        Self::FORWARDING.contains(self)
    }
}

impl fmt::Display for EdgeType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
