//! What a scan covers, and so what can go missing from it.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::EntityType;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ScanScope {
    pub mode: ScanMode,
    /// Only claims in these systems can go missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_systems: Option<BTreeSet<String>>,
    /// Only claims of these types can go missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scanned_entity_types: Option<BTreeSet<EntityType>>,
    /// Shown and alerted on. It decides nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub errors: Option<ScanErrors>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ScanMode {
    /// Everything that the connector can see.
    #[default]
    Full,
    /// Some records. It adds and changes, and removes nothing.
    Incremental,
    /// Everything in the named systems and types.
    Targeted,
}

/// What went wrong, by the connector's own account.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ScanErrors {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub errors_encountered: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial_failures: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub permission_denied: Option<Vec<String>>,
}

impl ScanScope {
    pub fn new(mode: ScanMode) -> Self {
        Self { mode, ..Self::default() }
    }

    /// Whether a record of this system and type is missing when the scan lacks it.
    pub fn covers(&self, source_system: &str, entity_type: EntityType) -> bool {
        self.mode != ScanMode::Incremental
            && self.source_systems.as_ref().is_none_or(|systems| systems.contains(source_system))
            && self.scanned_entity_types.as_ref().is_none_or(|types| types.contains(&entity_type))
    }

    /// Whether this covers every record that `other` does.
    pub fn includes(&self, other: &Self) -> bool {
        fn is_wider<T: Ord>(ours: Option<&BTreeSet<T>>, theirs: Option<&BTreeSet<T>>) -> bool {
            ours.is_none_or(|ours| theirs.is_some_and(|theirs| ours.is_superset(theirs)))
        }
        self.mode != ScanMode::Incremental
            && is_wider(self.source_systems.as_ref(), other.source_systems.as_ref())
            && is_wider(self.scanned_entity_types.as_ref(), other.scanned_entity_types.as_ref())
    }

    /// Whether the two cover the same records.
    pub fn same_extent(&self, other: &Self) -> bool {
        (self.mode == ScanMode::Incremental) == (other.mode == ScanMode::Incremental)
            && self.source_systems == other.source_systems
            && self.scanned_entity_types == other.scanned_entity_types
    }
}
