//! What a connector says about the run that produced a scan. It is copied into the signed record.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Digest, Time};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct Run {
    /// The connector's own id for the run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_run_id: Option<String>,
    /// Such as `schedule` or `manual`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger_source_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub triggered_at: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trigger_principal: Option<String>,
    /// The periods that the connector read from its sources' logs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub windows: Option<Vec<RunWindow>>,
    /// The files or responses that the scan was made from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Vec<RunInput>>,
}

/// A half-open period: it holds its start and not its end.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RunWindow {
    pub source: String,
    pub window_start: Time,
    pub window_end: Time,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RunInput {
    pub uri: String,
    pub sha256: Digest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records: Option<u64>,
}
