//! Reads a scan from a stream, one item at a time.

use std::fmt;
use std::io::{BufReader, Read};
use std::ops::Deref;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Deserializer;
use serde::de::{DeserializeSeed, Error as _, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::fields::{self, NodeSlot, Place};
use super::limits::Meter;
use super::problem::Problems;
use super::{EvidenceRecord, Limits, Problem, Scan, ScanEdge, ScanError, integrity};
use crate::{Digest, Hasher, Time};

/// Far more than a scan has, and few enough that unknown ones cannot fill the memory.
const MAX_TOP_LEVEL_FIELDS: usize = 100;

/// A scan that passed every check. Its nodes are sorted by `node_id`, nothing repeats, and every edge has both ends.
#[derive(Debug, Clone, PartialEq)]
pub struct ValidScan(Scan);

impl ValidScan {
    /// Reads JSON in UTF-8, or in UTF-16 with a byte-order mark.
    pub fn read(reader: impl Read, limits: Limits, now: Time) -> Result<Self, ScanError> {
        let mut reader = reader;
        Self::read_dyn(&mut reader, limits, now)
    }

    /// Checks a scan that was built in memory, exactly as the server will.
    pub fn check(scan: &Scan, limits: Limits, now: Time) -> Result<Self, ScanError> {
        let json = serde_json::to_vec(scan).map_err(|error| ScanError::Unreadable(error.into()))?;
        Self::read(json.as_slice(), limits, now)
    }

    /// Equal for two scans that say the same, however they were encoded, indented or ordered.
    pub fn content_hash(&self) -> Digest {
        let Scan { sync_id, connector_id, scanned_at, scan_scope, run, nodes, edges, evidence, .. } = &self.0;
        let connector = (connector_id, &self.connector_type, &self.connector_version);
        let mut hasher = Hasher::new("scan");
        push_json(&mut hasher, &(sync_id, connector, scanned_at, self.scan_duration_ms, scan_scope, run));
        nodes.iter().for_each(|node| push_json(&mut hasher, node));
        edges.iter().for_each(|edge| push_json(&mut hasher, edge));
        evidence.iter().for_each(|record| push_json(&mut hasher, record));
        Digest::from_hash(hasher)
    }

    pub fn into_scan(self) -> Scan {
        self.0
    }

    fn read_dyn(reader: &mut dyn Read, limits: Limits, now: Time) -> Result<Self, ScanError> {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
        let meter = Meter::new(limits);
        let mut parts = Parts::default();
        let mut json = serde_json::Deserializer::from_reader(meter.watch(BufReader::with_capacity(1 << 16, text)));
        match json.deserialize_map(Document { meter: &meter, parts: &mut parts }).and_then(|()| json.end()) {
            Ok(()) => parts.validate(now).map(Self),
            Err(error) => Err(parts.explain(error, &meter)),
        }
    }
}

impl Deref for ValidScan {
    type Target = Scan;

    fn deref(&self) -> &Scan {
        &self.0
    }
}

fn push_json(hasher: &mut Hasher, value: &impl serde::Serialize) {
    // These types have string keys only, so they always serialize.
    hasher.push(serde_json::to_vec(value).unwrap_or_default());
}

#[derive(Default)]
struct Parts {
    header: Map<String, Value>,
    lists_given: Vec<&'static str>,
    nodes: Vec<NodeSlot>,
    edges: Vec<Option<ScanEdge>>,
    evidence: Vec<Option<EvidenceRecord>>,
    problems: Problems,
    /// The top-level field being read and, in a list, the index.
    position: Option<(String, Option<usize>)>,
}

impl Parts {
    fn validate(self, now: Time) -> Result<Scan, ScanError> {
        let Self { header, lists_given, nodes, edges, evidence, mut problems, .. } = self;
        let scan = fields::header(header, &mut problems);
        for list in ["nodes", "edges"].into_iter().filter(|list| !lists_given.contains(list)) {
            problems.add(list, "is required; send [] when there are none");
        }
        if let Some(scan) = &scan {
            integrity::check_header(scan, now, &mut problems);
        }
        integrity::check_graph(&nodes, &edges, &mut problems);
        let Some(mut scan) = scan.filter(|_| problems.is_empty()) else { return Err(problems.into_error()) };

        let valid = |slot| if let NodeSlot::Valid(node) = slot { Some(*node) } else { None };
        scan.nodes = nodes.into_iter().filter_map(valid).collect();
        scan.edges = edges.into_iter().flatten().collect();
        scan.evidence = evidence.into_iter().flatten().collect();
        integrity::normalize(&mut scan);
        Ok(scan)
    }

    fn explain(self, error: serde_json::Error, meter: &Meter) -> ScanError {
        let path = match self.position {
            Some((field, Some(index))) => format!("{field}[{index}]"),
            Some((field, None)) => field,
            None => Place::Root.to_string(),
        };
        // The parser has a nesting limit of its own, which very deep input meets before ours is checked.
        let too_deep = error.to_string().starts_with("recursion limit").then(|| meter.too_deep());
        match meter.exceeded().or(too_deep) {
            Some(message) => ScanError::OverLimit(Problem { path, message }),
            None if error.is_io() => ScanError::Unreadable(error.into()),
            None => {
                let mut problems = Problems::default();
                problems.add(path, error);
                problems.into_error()
            }
        }
    }
}

struct Document<'a> {
    meter: &'a Meter,
    parts: &'a mut Parts,
}

impl<'de> Visitor<'de> for Document<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a scan: an object with syncId, connectorId, scannedAt, nodes and edges")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let Self { meter, parts } = self;
        while let Some(field) = map.next_key::<String>()? {
            if parts.header.contains_key(&field) || parts.lists_given.contains(&field.as_str()) {
                parts.problems.add(&field, "is given twice");
            }
            if parts.header.len() >= MAX_TOP_LEVEL_FIELDS {
                return Err(A::Error::custom("too many fields for a scan"));
            }
            meter.start_item();
            parts.position = Some((field.clone(), None));
            if let Some(name) = ["nodes", "edges", "evidence"].into_iter().find(|name| *name == field) {
                map.next_value_seed(List { name, meter, parts })?;
            } else {
                let value = map.next_value()?;
                meter.check_depth(&value, 1).map_err(A::Error::custom)?;
                parts.header.insert(field, value);
            }
            meter.start_item();
            parts.position = None;
        }
        Ok(())
    }
}

struct List<'a> {
    name: &'static str,
    meter: &'a Meter,
    parts: &'a mut Parts,
}

impl<'de> DeserializeSeed<'de> for List<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for List<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let Self { name, meter, parts } = self;
        let most = if name == "nodes" { meter.limits.nodes } else { meter.limits.edges };
        parts.lists_given.push(name);
        for index in 0.. {
            meter.start_item();
            if let Some((_, position)) = &mut parts.position {
                *position = Some(index);
            }
            let Some(value) = items.next_element::<Value>()? else { break };
            if index >= most {
                return Err(A::Error::custom(meter.refuse(format!("over the limit of {most} {name} per scan"))));
            }
            meter.check_depth(&value, 2).map_err(A::Error::custom)?;
            let (place, problems) = (Place::Item(name, index), &mut parts.problems);
            match name {
                "nodes" => parts.nodes.push(fields::node(value, place, problems)),
                "edges" => parts.edges.push(fields::edge(value, place, problems)),
                _ => parts.evidence.push(fields::evidence(value, place, problems)),
            }
        }
        Ok(())
    }
}
