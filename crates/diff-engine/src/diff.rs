use std::collections::{BTreeMap, HashMap};

use selvage_domain::scan::{Node, ScanEdge, ScanMode, ScanScope, ValidScan};
use selvage_domain::{Claim, Edge, EdgeType, EntityId, Reference, Sighting, TenantId};

use crate::Comparison;

/// Compares `scan` with its connector's holdings. Removed claims and edges among them count as not held.
pub fn diff<'scan>(tenant: &TenantId, holdings: Holdings, scan: &'scan ValidScan) -> Plan<'scan> {
    let ids: HashMap<&str, (EntityId, &Node)> = (scan.nodes.iter())
        .map(|node| (node.node_id.as_str(), (EntityId::new(tenant, &node.source_system, &node.source_id), node)))
        .collect();
    let mut claims: BTreeMap<_, _> =
        holdings.claims.into_iter().filter(Claim::is_live).map(|claim| (claim.entity_id, Box::new(claim))).collect();
    let mut edges: BTreeMap<_, _> =
        holdings.edges.into_iter().filter(Edge::is_live).map(|edge| (identity(&edge), Box::new(edge))).collect();

    let mut reported: Vec<_> = (ids.values().filter(|(_, node)| !node.reference))
        .map(|&(id, node)| Reported { id, node, stored: claims.remove(&id) })
        .collect();
    reported.sort_unstable_by_key(|reported| reported.id);
    let reported_edges: Vec<_> = (scan.edges.iter())
        .filter_map(|edge| {
            let (from, to) = (*ids.get(edge.source_node_id.as_str())?, *ids.get(edge.target_node_id.as_str())?);
            let stored = edges.remove(&(from.0, to.0, edge.edge_type.clone()));
            Some(ReportedEdge { edge, ends: [from, to], stored })
        })
        .collect();

    let ends = Ends::new(&scan.scan_scope, &reported, &claims);
    let lacking: Vec<_> =
        claims.into_values().map(|claim| *claim).filter(|claim| covers(&scan.scan_scope, claim)).collect();
    let unreported: Vec<_> = edges.into_values().map(|edge| *edge).collect();
    let comparison = Comparison::new(&scan.scan_scope, &ends, (&reported, &lacking), (&reported_edges, &unreported));
    let (dropped_edges, other_edges) = unreported.into_iter().partition(|edge| ends.both_present(edge.ends()));
    Plan { scan, reported, reported_edges, lacking, dropped_edges, other_edges, comparison }
}

/// What one connector holds. For an incremental scan, the rows that the scan names are enough.
#[derive(Debug, Clone, Default)]
pub struct Holdings {
    pub claims: Vec<Claim>,
    pub edges: Vec<Edge>,
}

/// How a scan differs from its connector's holdings.
#[derive(Debug)]
#[non_exhaustive]
pub struct Plan<'scan> {
    pub scan: &'scan ValidScan,
    /// The nodes that the scan claims, by id.
    pub reported: Vec<Reported<'scan>>,
    pub reported_edges: Vec<ReportedEdge<'scan>>,
    /// The live claims within the scan's scope that it does not have, by id.
    pub lacking: Vec<Claim>,
    /// The live edges that the scan does not have, though both their ends are present and within its scope.
    pub dropped_edges: Vec<Edge>,
    /// The other live edges that the scan does not have: an end is lacking, or outside its scope.
    pub other_edges: Vec<Edge>,
    pub comparison: Comparison,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Reported<'scan> {
    pub id: EntityId,
    pub node: &'scan Node,
    pub stored: Option<Box<Claim>>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct ReportedEdge<'scan> {
    pub edge: &'scan ScanEdge,
    pub ends: [(EntityId, &'scan Node); 2],
    pub stored: Option<Box<Edge>>,
}

impl Plan<'_> {
    pub fn sighting(&self) -> Sighting {
        Sighting { sync_id: self.scan.sync_id.clone(), scanned_at: self.scan.scanned_at }
    }
}

impl ReportedEdge<'_> {
    pub(crate) fn end_ids(&self) -> [EntityId; 2] {
        self.ends.map(|(id, _)| id)
    }

    /// The ends that the scan points at without claiming.
    pub fn references(&self) -> Vec<Reference> {
        let describe = |&(id, node): &(EntityId, &Node)| Reference {
            id,
            entity_type: node.node_type,
            source_system: node.source_system.clone(),
            source_id: node.source_id.clone(),
            display_name: node.display_name.clone(),
        };
        self.ends.iter().filter(|(_, node)| node.reference).map(describe).collect()
    }
}

fn identity(edge: &Edge) -> (EntityId, EntityId, EdgeType) {
    (edge.from_id, edge.to_id, edge.edge_type.clone())
}

pub(crate) fn covers(scope: &ScanScope, claim: &Claim) -> bool {
    scope.covers(&claim.source_system, claim.entity_type)
}

/// Where each entity that the connector claims, or is about to, stands with respect to the scan.
pub(crate) struct Ends {
    claimed: HashMap<EntityId, End>,
    can_drop: bool,
}

#[derive(Clone, Copy)]
struct End {
    in_scope: bool,
    present: bool,
    in_baseline: bool,
}

impl Ends {
    fn new(scope: &ScanScope, reported: &[Reported<'_>], unreported: &BTreeMap<EntityId, Box<Claim>>) -> Self {
        let in_baseline = |claim: &Claim| covers(scope, claim) && claim.known && claim.counted_absences() == 0;
        let present = reported.iter().map(|Reported { id, node, stored }| {
            let in_scope = scope.covers(&node.source_system, node.node_type);
            (*id, End { in_scope, present: true, in_baseline: stored.as_deref().is_some_and(in_baseline) })
        });
        let absent = unreported.iter().map(|(id, claim)| {
            (*id, End { in_scope: covers(scope, claim), present: false, in_baseline: in_baseline(claim) })
        });
        Self { claimed: present.chain(absent).collect(), can_drop: scope.mode != ScanMode::Incremental }
    }

    pub(crate) fn both_in_scope(&self, ids: [EntityId; 2]) -> bool {
        self.both(ids, |end| end.in_scope)
    }

    pub(crate) fn both_present(&self, ids: [EntityId; 2]) -> bool {
        self.both(ids, |end| end.in_scope && end.present)
    }

    pub(crate) fn both_in_baseline(&self, ids: [EntityId; 2]) -> bool {
        self.both(ids, |end| end.in_baseline)
    }

    /// An end that the connector does not claim passes every test.
    fn both(&self, ids: [EntityId; 2], test: impl Fn(&End) -> bool) -> bool {
        self.can_drop && ids.iter().all(|id| self.claimed.get(id).is_none_or(&test))
    }
}
