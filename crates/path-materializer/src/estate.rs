//! Takes in entities, edges and links, and notes where they touch the graph.

use crate::lookups::{Around, Needs};
use crate::passages::Passages;
use selvage_authority::Permit;
use std::collections::HashSet;
use std::sync::{Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use selvage_domain::{Edge, EdgeType, Entity, EntityId, Link};

use crate::facts::{Facts, Interner};
use crate::graph::{Graph, Leg, Node, Presence};
use crate::network::Network;
use crate::{CorrelationEvidence, Evidence};

/// A tenant's graph, or the part of it that one question needs. The order of staging makes no difference, except that
/// a later version of one entity, edge or link replaces an earlier one.
#[derive(Debug, Default)]
pub struct Estate {
    pub(crate) graph: Graph,
    pub(crate) touched: Touched,
    pub(crate) needs: Needs,
    interner: Interner,
    /// Brought up to date by the first question after a change. Until then they wait in `outdated`.
    passages: OnceLock<Passages>,
    outdated: Mutex<Passages>,
}

/// The entities from which a route, or a chain, may now go on differently.
#[derive(Debug, Clone, Default)]
pub(crate) struct Touched {
    pub routes: HashSet<Node>,
    pub grants: HashSet<Node>,
    /// The keys of the entities that came, went or changed.
    pub keys: HashSet<String>,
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
        self.set_edge(edge, edge.is_live() && !edge.is_inert());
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
        let keys = self.graph.set_presence(node, presence);
        let passages = self.passages_mut();
        passages.touched.insert(node);
        passages.touched_keys.extend(keys.iter().cloned());
        self.touched.keys.extend(keys);
        // Whoever has a step to it may now be judged differently.
        let sources = self.graph.sources(node, Leg::Route).filter(|&it| self.graph.reading(it).is_some()).collect_vec();
        self.passages_mut().touched_steps.extend(sources.into_iter().map(|from| (from, node)));
        self.touched.routes.insert(node);
        self.touched.grants.insert(node);
        if self.membership_leg(node) != old_leg {
            self.move_memberships(node, old_leg);
        }
    }

    /// A member whose limits bear on what its groups give it has its groups as it has roles.
    fn membership_leg(&self, member: Node) -> Leg {
        if self.graph.reading(member).is_some_and(|reading| reading.holds_for_groups) { Leg::Role } else { Leg::Route }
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
            if leg == Leg::Route {
                self.touched.routes.insert(from);
                self.passages_mut().touched_steps.push((from, to));
            } else {
                self.touched.grants.insert(from);
                self.passages_mut().touched.insert(from);
            }
            if could_hold != self.graph.can_hold(to) {
                self.touched.grants.insert(to);
            }
        }
    }

    /// Takes away on paper, or gives back, a step that need not have an edge or a link.
    #[doc(hidden)]
    pub fn bar_step(&mut self, from: EntityId, to: EntityId, is_barred: bool) {
        let step = (self.graph.node(from), self.graph.node(to));
        let passages = self.passages_mut();
        _ = if is_barred { passages.barred.insert(step) } else { passages.barred.remove(&step) };
        passages.touched.insert(step.0);
    }

    pub(crate) fn around(&self) -> Around<'_> {
        Around::new(&self.graph, &self.needs)
    }

    pub(crate) fn network(&self) -> Network<'_> {
        Network { overrides: Some(&self.passages().overrides), ..Network::of(&self.graph) }
    }

    pub(crate) fn passages(&self) -> &Passages {
        self.passages.get_or_init(|| {
            let mut passages = std::mem::take(&mut *self.outdated.lock().unwrap_or_else(PoisonError::into_inner));
            passages.update(&self.graph, &self.needs);
            passages
        })
    }

    pub(crate) fn passages_mut(&mut self) -> &mut Passages {
        let outdated = self.outdated.get_mut().unwrap_or_else(PoisonError::into_inner);
        if let Some(current) = self.passages.take() {
            *outdated = current;
        }
        outdated
    }

    pub(crate) fn live_node(&self, id: EntityId) -> Option<Node> {
        self.graph.find(id).filter(|&node| self.graph.facts(node).is_some())
    }
}

impl Clone for Estate {
    fn clone(&self) -> Self {
        self.network();
        let Self { graph, touched, needs, interner, passages, outdated: _ } = self;
        let (graph, touched, needs, interner) = (graph.clone(), touched.clone(), needs.clone(), interner.clone());
        Self { graph, touched, needs, interner, passages: passages.clone(), outdated: Mutex::default() }
    }
}
