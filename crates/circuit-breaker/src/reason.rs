use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Why a guard tripped, with its figures.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reason {
    pub guard: Guard,
    /// Such as "4 of 10 identities are missing (40%, limit 30%)".
    pub message: String,
    pub count: u64,
    pub out_of: u64,
    /// The figure that was compared with the limit.
    pub ratio: f64,
    pub limit: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Guard {
    EmptyScan,
    HealthScore,
    Growth,
    Volume,
    Duration,
    MissingEntities,
    MissingOfType,
    DroppedEdges,
    Erosion,
    RemovedPaths,
    ChangedLinks,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}
