//! The checks that look at more than one field, and the collapsing of repeats.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::fields::{NodeSlot, Place};
use super::problem::Problems;
use super::{Node, Scan, ScanEdge, ScanMode};
use crate::{Properties, Time};

const MAX_CLOCK_LEAD: Duration = Duration::from_secs(5 * 60);
/// `run` is copied into a manifest, which is one row.
const MAX_RUN_MIB: usize = 4;
const MAX_RUN_WINDOWS: usize = 1000;

pub(super) fn check_header(scan: &Scan, now: Time, problems: &mut Problems) {
    if let Some(version) = scan.schema_version.filter(|&version| version != 1) {
        problems.add("schemaVersion", format_args!("version {version} is not supported, only 1"));
    }
    if scan.connector_id.as_str() == "stitcher" {
        problems.add("connectorId", "`stitcher` is reserved for the links that Selvage derives");
    }
    if scan.scanned_at > now.plus(MAX_CLOCK_LEAD) {
        let message = format_args!("is over five minutes ahead of this clock ({now}); check the connector's time zone");
        problems.add("scannedAt", message);
    }

    let scope = &scan.scan_scope;
    let lists = [
        ("scanScope.sourceSystems", scope.source_systems.as_ref().map(|systems| systems.len())),
        ("scanScope.scannedEntityTypes", scope.scanned_entity_types.as_ref().map(|types| types.len())),
    ];
    if scope.mode == ScanMode::Targeted && lists.iter().all(|(_, length)| length.is_none()) {
        problems.add("scanScope", "a targeted scan needs sourceSystems, scannedEntityTypes or both");
    }
    for (path, _) in lists.iter().filter(|(_, length)| *length == Some(0) && scope.mode != ScanMode::Incremental) {
        problems.add(path, "an empty list could mean nothing or everything; leave it out to cover everything");
    }

    if scan.run.iter().flat_map(|run| &run.windows).any(|windows| windows.len() > MAX_RUN_WINDOWS) {
        problems.add("run.windows", format_args!("has over {MAX_RUN_WINDOWS} windows"));
    }
    if scan.run.iter().flat_map(serde_json::to_vec).any(|run| run.len() > MAX_RUN_MIB << 20) {
        problems.add("run", format_args!("is over {MAX_RUN_MIB} MiB"));
    }
    for (index, window) in scan.run.iter().flat_map(|run| run.windows.iter().flatten()).enumerate() {
        if window.window_end < window.window_start {
            problems.add(format_args!("run.windows[{index}].windowEnd"), "is before windowStart");
        }
    }
}

pub(super) fn check_graph(nodes: &[NodeSlot], edges: &[Option<ScanEdge>], problems: &mut Problems) {
    let mut by_id = HashMap::with_capacity(nodes.len());
    let mut by_source = HashMap::with_capacity(nodes.len());
    let mut invalid_ids = HashSet::new();
    for (index, slot) in nodes.iter().enumerate() {
        let node: &Node = match slot {
            NodeSlot::Valid(node) => node,
            NodeSlot::Invalid { node_id } => {
                invalid_ids.extend(node_id.as_deref());
                continue;
            }
        };
        let place = Place::Item("nodes", index);
        match by_id.entry(node.node_id.as_str()) {
            Entry::Vacant(vacant) => {
                vacant.insert((index, node));
                if let Some(first) = by_source.insert((&node.source_system, &node.source_id), index) {
                    let (system, id) = (&node.source_system, &node.source_id);
                    let message = format_args!("nodes[{first}] is already `{id}` in `{system}`");
                    problems.add(place.field("sourceId"), message);
                }
            }
            Entry::Occupied(taken) if taken.get().1 != node => {
                let message =
                    format_args!("nodes[{}] is a different node with the id `{}`", taken.get().0, node.node_id);
                problems.add(place.field("nodeId"), message);
            }
            Entry::Occupied(_) => {}
        }
    }

    for (index, edge) in edges.iter().enumerate().filter_map(|(index, edge)| Some((index, edge.as_ref()?))) {
        for (field, node_id) in [("sourceNodeId", &edge.source_node_id), ("targetNodeId", &edge.target_node_id)] {
            if !by_id.contains_key(node_id.as_str()) && !invalid_ids.contains(node_id.as_str()) {
                problems
                    .add(Place::Item("edges", index).field(field), format_args!("no node `{node_id}` in this scan"));
            }
        }
    }
}

/// Sorts the scan and collapses its repeats, so that nothing later depends on the order in which it was written.
pub(super) fn normalize(scan: &mut Scan) {
    scan.nodes.sort_unstable_by(|a, b| a.node_id.cmp(&b.node_id));
    scan.nodes.dedup();

    scan.edges.sort_unstable_by(|a, b| (ends(a), a.properties.as_json()).cmp(&(ends(b), b.properties.as_json())));
    scan.edges.dedup_by(|repeat, kept| {
        let same_relationship = ends(repeat) == ends(kept);
        if same_relationship && repeat.properties != kept.properties {
            kept.properties = merge(&kept.properties, &repeat.properties);
        }
        same_relationship
    });

    scan.evidence.sort_by_cached_key(|record| serde_json::to_string(record).unwrap_or_default());
    scan.evidence.dedup();
}

fn ends(edge: &ScanEdge) -> (&str, &str, &str) {
    (&edge.source_node_id, edge.edge_type.as_str(), &edge.target_node_id)
}

/// One relationship that is reported twice holds for either reason, so it is conditional only if both reports are.
fn merge(first: &Properties, second: &Properties) -> Properties {
    let mut merged = second.to_map();
    merged.extend(first.to_map());
    if [first, second].iter().any(|report| report.flag("conditional") != Some(true)) {
        merged.remove("conditional");
    }
    merged.into()
}
