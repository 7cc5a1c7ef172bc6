//! Takes in entities, edges and links, and notes where they touch the graph.

use std::collections::HashSet;

use itertools::Itertools;
use selvage_domain::{Edge, EdgeType, Entity, EntityId, Link};

use crate::facts::{Facts, Interner};
use crate::graph::{Graph, Leg, Node, Presence};
use crate::rights::Permit;
use crate::search::closure;
use crate::{CorrelationEvidence, Evidence};

/// A tenant's graph, or the part of it that one question needs. The order of staging makes no difference, except that
/// a later version of one entity, edge or link replaces an earlier one.
#[derive(Debug, Clone, Default)]
pub struct Estate {
    pub(crate) graph: Graph,
    pub(crate) touched: Touched,
    interner: Interner,
}

/// The entities from which a route, or a chain, may now go on differently.
#[derive(Debug, Clone, Default)]
pub(crate) struct Touched {
    pub routes: HashSet<Node>,
    pub grants: HashSet<Node>,
}

impl Estate {
    /// Adds, changes or removes an entity, by its status.
    pub fn stage_entity(&mut self, entity: &Entity) {
        let facts = entity.is_live().then(|| Facts::of(entity, &mut self.interner));
        let node = self.graph.node(entity.id);
        self.set_presence(node, facts.map_or(Presence::Removed, Presence::Live));
    }

    /// Takes away an entity that was purged, or is removed on paper. Its edges stay, and lead nowhere.
    pub fn withdraw_entity(&mut self, id: EntityId) {
        if let Some(node) = self.graph.find(id) {
            self.set_presence(node, Presence::Removed);
        }
    }

    /// Adds, changes or removes one connector's edge, by whether it is live.
    pub fn stage_edge(&mut self, edge: &Edge) {
        self.set_edge(edge, edge.is_live());
    }

    /// Takes away one connector's edge that was purged, or is removed on paper.
    pub fn withdraw_edge(&mut self, edge: &Edge) {
        self.set_edge(edge, false);
    }

    /// Adds or changes a link.
    pub fn stage_link(&mut self, link: &Link) {
        self.set_link(link, true);
    }

    pub fn withdraw_link(&mut self, link: &Link) {
        self.set_link(link, false);
    }

    /// Whether the entity is a live permission whose actions only its `DEFINED_BY` edges can give.
    pub fn needs_definition(&self, id: EntityId) -> bool {
        let facts = self.graph.find(id).and_then(|node| self.graph.facts(node));
        facts.is_some_and(|facts| facts.own_permit().is_some_and(Permit::is_unstated))
    }

    fn set_presence(&mut self, node: Node, presence: Presence) {
        if *self.graph.presence(node) == presence {
            return;
        }
        let old_leg = self.membership_leg(node);
        self.graph.set_presence(node, presence);
        self.touched.routes.insert(node);
        self.touched.grants.insert(node);
        if self.membership_leg(node) != old_leg {
            self.move_memberships(node, old_leg);
        }
    }

    /// A member's Deny statements and boundary also limit what its groups give it. So such a member has its groups as
    /// it has roles, and holds their grants itself.
    fn membership_leg(&self, member: Node) -> Leg {
        if self.graph.facts(member).is_some_and(|facts| facts.limits.is_some()) { Leg::Role } else { Leg::Route }
    }

    fn move_memberships(&mut self, member: Node, old_leg: Leg) {
        for group in self.graph.targets(member, old_leg).collect_vec() {
            let mut moved = Vec::new();
            self.edit(member, old_leg, group, |all| {
                moved.extend(all.extract_if(.., |evidence| evidence.is_edge(&EdgeType::MEMBER_OF)));
            });
            self.edit(member, self.membership_leg(member), group, |all| all.extend(moved));
        }
    }

    fn set_edge(&mut self, edge: &Edge, is_live: bool) {
        // The constant stands in for the edge's own text, which would be one allocation for each edge.
        let mut known = Leg::ALL.iter().flat_map(|&leg| leg.edge_types().iter().map(move |known| (leg, known)));
        let Some((leg, edge_type)) = known.find(|(_, known)| **known == edge.edge_type) else { return };
        let [from, to] = edge.ends().map(|id| self.graph.node(id));
        let leg = if *edge_type == EdgeType::MEMBER_OF { self.membership_leg(from) } else { leg };
        let reporter = self.interner.connector(&edge.connector_id);
        let condition = edge.is_conditional().then(|| {
            edge.properties
                .text("condition")
                .as_deref()
                .unwrap_or("something that its connector could not check")
                .into()
        });
        self.edit(from, leg, to, |all| {
            all.retain(|old| !(old.is_edge(edge_type) && old.connector_id() == Some(&reporter)));
            all.extend(is_live.then(|| Evidence::Edge {
                edge_type: edge_type.clone(),
                connector_id: reporter,
                condition,
            }));
        });
    }

    fn set_link(&mut self, link: &Link, is_live: bool) {
        let [a, b] = link.entity_ids;
        for (from_id, to_id) in [(a, b), (b, a)] {
            let hops = link.hops.iter().filter(|hop| is_live && (hop.from_id, hop.to_id) == (from_id, to_id));
            let evidence = hops.map(|hop| {
                Evidence::Correlation(Box::new(CorrelationEvidence {
                    correlation_id: link.id,
                    rule_id: link.rule_id.clone(),
                    match_key_value: link.match_key_value.clone(),
                    edge_type: hop.edge_type.clone(),
                    assurance: hop.assurance,
                    reason: hop.reason.clone(),
                }))
            });
            let (from, to) = (self.graph.node(from_id), self.graph.node(to_id));
            self.edit(from, Leg::Route, to, |all| {
                all.retain(|old| old.correlation_id() != Some(link.id));
                all.extend(evidence);
            });
        }
    }

    fn edit(&mut self, from: Node, leg: Leg, to: Node, edit: impl FnOnce(&mut Vec<Evidence>)) {
        let could_hold = self.graph.can_hold(to);
        if self.graph.edit(from, leg, to, edit) {
            if leg == Leg::Route { &mut self.touched.routes } else { &mut self.touched.grants }.insert(from);
            if could_hold != self.graph.can_hold(to) {
                self.touched.grants.insert(to);
            }
        }
    }

    /// The entities themselves, and whatever has a chain that runs through or to one of them.
    pub(crate) fn holders_above(&self, mut nodes: HashSet<Node>) -> HashSet<Node> {
        for leg in [Leg::Definition, Leg::Destination, Leg::Permission] {
            let sources = nodes.iter().flat_map(|&node| self.graph.sources(node, leg)).collect_vec();
            nodes.extend(sources);
        }
        closure(nodes, |node| self.graph.sources(node, Leg::Role))
    }
}
