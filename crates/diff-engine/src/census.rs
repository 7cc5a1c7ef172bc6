//! The counts that a scan is judged by. All are within the scan's scope.

use std::collections::BTreeMap;

use selvage_domain::scan::ScanScope;
use selvage_domain::{Claim, Edge, EdgeType, EntityType};

use crate::diff::{Ends, covers};
use crate::{Reported, ReportedEdge};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// What the scan has. References are not nodes here.
    pub scanned: Census,
    /// The known claims with no counted absence, and their known edges.
    pub baseline: Census,
    /// The known claims that the scan lacks, out of all known claims. Those already stale are included.
    pub missing: BTreeMap<EntityType, Share>,
    /// The known edges that the scan drops, out of those whose ends are both present.
    pub dropped_edges: Share,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    pub nodes: BTreeMap<EntityType, u64>,
    pub edges: BTreeMap<EdgeType, u64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Share {
    pub part: u64,
    pub whole: u64,
}

impl Comparison {
    pub(crate) fn new(
        scope: &ScanScope,
        ends: &Ends,
        (reported, lacking): (&[Reported<'_>], &[Claim]),
        (reported_edges, unreported_edges): (&[ReportedEdge<'_>], &[Edge]),
    ) -> Self {
        let mut counts = Self::default();
        for Reported { node, .. } in
            reported.iter().filter(|it| scope.covers(&it.node.source_system, it.node.node_type))
        {
            *counts.scanned.nodes.entry(node.node_type).or_default() += 1;
        }
        for reported in reported_edges.iter().filter(|reported| ends.both_in_scope(reported.end_ids())) {
            counts.scanned.count_edge(&reported.edge.edge_type);
        }

        let seen = reported.iter().filter_map(|reported| reported.stored.as_deref()).map(|claim| (claim, false));
        for (claim, is_missing) in seen.chain(lacking.iter().map(|claim| (claim, true))) {
            if claim.known && covers(scope, claim) {
                counts.missing.entry(claim.entity_type).or_default().count(is_missing);
                if claim.counted_absences() == 0 {
                    *counts.baseline.nodes.entry(claim.entity_type).or_default() += 1;
                }
            }
        }

        let seen = reported_edges.iter().filter_map(|reported| reported.stored.as_deref()).map(|edge| (edge, false));
        for (edge, is_dropped) in seen.chain(unreported_edges.iter().map(|edge| (edge, true))) {
            if edge.known && ends.both_in_baseline(edge.ends()) {
                counts.baseline.count_edge(&edge.edge_type);
            }
            if edge.known && ends.both_present(edge.ends()) {
                counts.dropped_edges.count(is_dropped);
            }
        }
        counts
    }

    pub fn all_missing(&self) -> Share {
        let sum = |field: fn(&Share) -> u64| self.missing.values().map(field).sum();
        Share { part: sum(|share| share.part), whole: sum(|share| share.whole) }
    }
}

impl Census {
    pub fn node_count(&self) -> u64 {
        self.nodes.values().sum()
    }

    pub fn edge_count(&self) -> u64 {
        self.edges.values().sum()
    }

    fn count_edge(&mut self, edge_type: &EdgeType) {
        match self.edges.get_mut(edge_type) {
            Some(count) => *count += 1,
            None => _ = self.edges.insert(edge_type.clone(), 1),
        }
    }
}

impl Share {
    /// Zero when the whole is.
    pub fn ratio(self) -> f64 {
        if self.whole == 0 { 0.0 } else { self.part as f64 / self.whole as f64 }
    }

    fn count(&mut self, is_part: bool) {
        self.part += u64::from(is_part);
        self.whole += 1;
    }
}
