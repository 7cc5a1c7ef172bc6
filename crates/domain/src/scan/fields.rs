//! Turns each object of a scan into its type. Unlike a derived reader, this goes on after a bad field, so that a
//! connector's author sees every problem at once.

use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::problem::Problems;
use super::{CorrelationKey, EvidenceRecord, Node, Scan, ScanEdge};
use crate::{EdgeType, Properties};

const MAX_LABEL_BYTES: usize = 200;
const MAX_ID_BYTES: usize = 4096;

/// Where an object stands in the scan.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Root,
    Item(&'static str, usize),
}

impl Place {
    pub(super) fn field(self, name: &str) -> String {
        match self {
            Self::Root => name.to_owned(),
            Self::Item(..) => format!("{self}.{name}"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => f.write_str("$"),
            Self::Item(list, index) => write!(f, "{list}[{index}]"),
        }
    }
}

/// A node that has a problem still has its id, so that its edges are not reported as dangling too.
pub(super) enum NodeSlot {
    Valid(Box<Node>),
    Invalid { node_id: Option<String> },
}

pub(super) fn header(object: Map<String, Value>, problems: &mut Problems) -> Option<Scan> {
    let mut fields = Fields { object, place: Place::Root, expected: vec!["nodes", "edges", "evidence"], problems };
    let (sync_id, connector_id) = (fields.required("syncId"), fields.required("connectorId"));
    let scanned_at = fields.required("scannedAt");
    let (schema_version, tenant_id) = (fields.optional("schemaVersion"), fields.optional("tenantId"));
    let (connector_type, connector_version) = (fields.optional("connectorType"), fields.optional("connectorVersion"));
    let scan_duration_ms = fields.optional("scanDurationMs");
    let (scan_scope, run) = (fields.optional("scanScope").unwrap_or_default(), fields.optional("run"));
    fields.finish();
    let scan = Scan::new(sync_id?, connector_id?, scanned_at?);
    Some(Scan {
        schema_version,
        tenant_id,
        connector_type,
        connector_version,
        scan_duration_ms,
        scan_scope,
        run,
        ..scan
    })
}

pub(super) fn node(value: Value, place: Place, problems: &mut Problems) -> NodeSlot {
    let Some(mut fields) = Fields::of(value, place, problems) else { return NodeSlot::Invalid { node_id: None } };
    let node_id = fields.text("nodeId", MAX_ID_BYTES);
    let node_type = fields.required("nodeType");
    let source_system = fields.text("sourceSystem", MAX_LABEL_BYTES);
    let source_id = fields.text("sourceId", MAX_ID_BYTES);
    let display_name = fields.optional::<String>("displayName").filter(|name| !name.trim().is_empty());
    let properties = fields.properties();
    let reference = fields.optional("reference").unwrap_or(false);
    let mut correlation_keys: Vec<CorrelationKey> = fields.optional("correlationKeys").unwrap_or_default();
    let mut lineage_records: Vec<Properties> = fields.optional("lineageRecords").unwrap_or_default();
    lineage_records.extend(fields.optional::<Vec<Properties>>("lineage_records").unwrap_or_default());
    fields.finish();

    correlation_keys.sort();
    correlation_keys.dedup();
    lineage_records.sort_by(|a, b| a.as_json().cmp(b.as_json()));
    lineage_records.dedup();
    match (node_id, node_type, source_system, source_id) {
        (Some(node_id), Some(node_type), Some(source_system), Some(source_id)) => NodeSlot::Valid(Box::new(Node {
            node_id,
            node_type,
            source_system,
            source_id,
            display_name,
            properties,
            reference,
            correlation_keys,
            lineage_records,
        })),
        (node_id, ..) => NodeSlot::Invalid { node_id },
    }
}

pub(super) fn edge(value: Value, place: Place, problems: &mut Problems) -> Option<ScanEdge> {
    let mut fields = Fields::of(value, place, problems)?;
    let edge_type = fields.text("edgeType", MAX_LABEL_BYTES);
    let (source, target) = (fields.text("sourceNodeId", MAX_ID_BYTES), fields.text("targetNodeId", MAX_ID_BYTES));
    let properties = fields.properties();
    fields.finish();
    Some(ScanEdge {
        edge_type: EdgeType::new(edge_type?),
        source_node_id: source?,
        target_node_id: target?,
        properties,
    })
}

/// A row that lacks its node, type or time is kept: the pipeline dead-letters it and applies the rest of the scan.
pub(super) fn evidence(value: Value, place: Place, problems: &mut Problems) -> Option<EvidenceRecord> {
    let mut fields = Fields::of(value, place, problems)?;
    let source_record_id = fields.text("sourceRecordId", MAX_ID_BYTES);
    let record = EvidenceRecord {
        node_id: fields.optional("nodeId").unwrap_or_default(),
        evidence_type: fields.optional("evidenceType").unwrap_or_default(),
        source_record_id: String::new(),
        occurred_at: fields.optional("occurredAt"),
        window_start: fields.optional("windowStart"),
        window_end: fields.optional("windowEnd"),
        properties: fields.properties(),
    };
    fields.finish();
    Some(EvidenceRecord { source_record_id: source_record_id?, ..record })
}

struct Fields<'a> {
    object: Map<String, Value>,
    place: Place,
    expected: Vec<&'static str>,
    problems: &'a mut Problems,
}

impl<'a> Fields<'a> {
    fn of(value: Value, place: Place, problems: &'a mut Problems) -> Option<Self> {
        let Value::Object(object) = value else {
            problems.add(place, "expected an object");
            return None;
        };
        Some(Self { object, place, expected: Vec::with_capacity(10), problems })
    }

    /// Null is the same as absent.
    fn take(&mut self, name: &'static str) -> Option<Value> {
        self.expected.push(name);
        self.object.remove(name).filter(|value| !value.is_null())
    }

    fn report(&mut self, name: &str, message: impl fmt::Display) {
        self.problems.add(self.place.field(name), message);
    }

    fn optional<T: DeserializeOwned>(&mut self, name: &'static str) -> Option<T> {
        let value = self.take(name)?;
        serde_path_to_error::deserialize(value)
            .map_err(|error| {
                let within = error.path().to_string();
                let path = match within.as_str() {
                    "." => name.to_owned(),
                    _ if within.starts_with('[') => format!("{name}{within}"),
                    _ => format!("{name}.{within}"),
                };
                self.report(&path, error.inner());
            })
            .ok()
    }

    fn required<T: DeserializeOwned>(&mut self, name: &'static str) -> Option<T> {
        if self.object.get(name).is_none_or(Value::is_null) {
            self.report(name, "is required");
        }
        self.optional(name)
    }

    fn text(&mut self, name: &'static str, max_bytes: usize) -> Option<String> {
        let text: String = self.required(name)?;
        if text.trim().is_empty() {
            self.report(name, "must not be blank");
        } else if text.len() > max_bytes {
            self.report(name, format_args!("must be at most {max_bytes} bytes"));
        }
        Some(text)
    }

    fn properties(&mut self) -> Properties {
        match self.take("properties") {
            Some(Value::Object(map)) => return map.into(),
            Some(_) => self.report("properties", "expected an object"),
            None => {}
        }
        Properties::default()
    }

    fn finish(self) {
        for name in self.object.keys() {
            let expected = self.expected.join(", ");
            self.problems.add(self.place.field(name), format_args!("unknown field, expected one of {expected}"));
        }
    }
}
