//! The scan as it is written. To read one, use [`ValidScan`](super::ValidScan).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Run, ScanScope};
use crate::{ConnectorId, EdgeType, EntityType, Properties, SyncId, TenantId, Time};

/// Everything that one connector saw at one moment.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(title = "NormalizedGraph")]
#[non_exhaustive]
pub struct Scan {
    /// The version of this format. Only 1 exists.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1))]
    pub schema_version: Option<u32>,
    /// Sending the same id again with the same content is safe. With other content it is refused.
    pub sync_id: SyncId,
    /// One instance, such as one AWS account. It owns what it reports.
    pub connector_id: ConnectorId,
    /// When given, it must be the tenant of the credential.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant_id: Option<TenantId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connector_type: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connector_version: Option<String>,
    /// When the source was read. At most five minutes ahead of the server's clock.
    pub scanned_at: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scan_duration_ms: Option<u64>,
    /// What the scan covers. Without it, the scan is full.
    #[serde(default)]
    #[schemars(with = "Option<ScanScope>")]
    pub scan_scope: ScanScope,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
    pub nodes: Vec<Node>,
    pub edges: Vec<ScanEdge>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Option<Vec<EvidenceRecord>>")]
    pub evidence: Vec<EvidenceRecord>,
}

/// One record of a source system.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(transform = allow_snake_case_lineage)]
#[non_exhaustive]
pub struct Node {
    /// What this scan's edges and evidence call the node. It means nothing outside the scan.
    pub node_id: String,
    pub node_type: EntityType,
    pub source_system: String,
    /// With `sourceSystem`, it identifies the entity across scans and connectors.
    pub source_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub display_name: Option<String>,
    #[serde(default, skip_serializing_if = "Properties::is_empty")]
    #[schemars(with = "Option<Properties>")]
    pub properties: Properties,
    /// Points at the entity without claiming it. Its edges count once some connector claims it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[schemars(with = "Option<bool>")]
    pub reference: bool,
    /// Match keys to use beside those that the rules read from `properties`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Option<Vec<CorrelationKey>>")]
    pub correlation_keys: Vec<CorrelationKey>,
    /// The source rows behind the node, shown in its lineage as they are given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Option<Vec<Properties>>")]
    pub lineage_records: Vec<Properties>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CorrelationKey {
    #[serde(rename = "type")]
    pub key_type: String,
    pub value: String,
}

/// A relationship between two of the scan's nodes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct ScanEdge {
    pub edge_type: EdgeType,
    pub source_node_id: String,
    pub target_node_id: String,
    #[serde(default, skip_serializing_if = "Properties::is_empty")]
    #[schemars(with = "Option<Properties>")]
    pub properties: Properties,
}

/// A sign that a node was really used. A row with an unknown node or type, or no valid time, does not fail the scan:
/// it goes to the dead-letter list.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[non_exhaustive]
pub struct EvidenceRecord {
    pub node_id: String,
    pub evidence_type: String,
    pub source_record_id: String,
    /// The source's own timestamp, in RFC 3339. It is kept exactly as given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub occurred_at: Option<String>,
    /// The start of the period that the source was read for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window_start: Option<Time>,
    /// The first instant after that period.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window_end: Option<Time>,
    #[serde(default, skip_serializing_if = "Properties::is_empty")]
    #[schemars(with = "Option<Properties>")]
    pub properties: Properties,
}

impl Scan {
    /// A full scan with nothing in it yet.
    pub fn new(sync_id: SyncId, connector_id: ConnectorId, scanned_at: Time) -> Self {
        Self {
            schema_version: None,
            sync_id,
            connector_id,
            tenant_id: None,
            connector_type: None,
            connector_version: None,
            scanned_at,
            scan_duration_ms: None,
            scan_scope: ScanScope::default(),
            run: None,
            nodes: Vec::new(),
            edges: Vec::new(),
            evidence: Vec::new(),
        }
    }
}

impl Node {
    /// A bare node whose `node_id` is its source id.
    pub fn new(node_type: EntityType, source_system: impl Into<String>, source_id: impl Into<String>) -> Self {
        let source_id = source_id.into();
        Self {
            node_id: source_id.clone(),
            node_type,
            source_system: source_system.into(),
            source_id,
            display_name: None,
            properties: Properties::default(),
            reference: false,
            correlation_keys: Vec::new(),
            lineage_records: Vec::new(),
        }
    }
}

impl ScanEdge {
    pub fn new(source_node_id: impl Into<String>, edge_type: EdgeType, target_node_id: impl Into<String>) -> Self {
        let (source_node_id, target_node_id) = (source_node_id.into(), target_node_id.into());
        Self { edge_type, source_node_id, target_node_id, properties: Properties::default() }
    }
}

fn allow_snake_case_lineage(schema: &mut schemars::Schema) {
    if let Some(fields) = schema.get_mut("properties").and_then(|fields| fields.as_object_mut())
        && let Some(lineage) = fields.get("lineageRecords").cloned()
    {
        fields.insert("lineage_records".to_owned(), lineage);
    }
}
