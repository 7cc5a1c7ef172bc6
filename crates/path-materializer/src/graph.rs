//! The entities and the steps between them, indexed in both directions.

use foldhash::HashMap as FastMap;
use selvage_authority::{Known, Permit, Reading};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use selvage_domain::{EdgeType, EntityId, EntityType};

use crate::facts::Facts;
use crate::{Evidence, Salt, Step};

/// An entity's place in the graph. It depends on the order of staging, so no result may.
pub(crate) type Node = u32;

/// The part of a path in which an edge can stand, in the order in which a path passes through them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Leg {
    /// From a workload towards a holder.
    Route,
    /// From a holder or a role to a role.
    Role,
    /// To a permission.
    Permission,
    /// From a permission to what it applies to.
    Destination,
    /// Aside from the path: from a permission that states no actions to the role definition that has them.
    Definition,
}

/// Ordered maps rather than a list per node, so that one member leaves a huge group in logarithmic time.
#[derive(Debug, Clone, Default)]
pub(crate) struct Graph {
    index: FastMap<EntityId, Node>,
    nodes: Vec<(EntityId, Presence)>,
    outgoing: BTreeMap<(Node, Leg, Node), Arc<Step>>,
    incoming: BTreeSet<(Node, Leg, Node)>,
    /// The live entities under each of their systems' keys.
    filed: FastMap<Box<str>, BTreeMap<EntityId, Node>>,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Presence {
    /// Only edges have named it.
    Unclaimed,
    Live(Facts),
    Removed,
}

impl Leg {
    pub const ALL: &[Self] = &[Self::Route, Self::Role, Self::Permission, Self::Destination, Self::Definition];

    /// `None` for an edge that no path follows.
    pub fn of(edge_type: &EdgeType) -> Option<Self> {
        Self::ALL.iter().copied().find(|leg| leg.edge_types().contains(edge_type))
    }

    pub fn edge_types(self) -> &'static [EdgeType] {
        match self {
            Self::Route => EdgeType::FORWARDING,
            Self::Role => const { &[EdgeType::HAS_ROLE] },
            Self::Permission => const { &[EdgeType::GRANTS] },
            Self::Destination => const { &[EdgeType::APPLIES_TO] },
            Self::Definition => const { &[EdgeType::DEFINED_BY] },
        }
    }
}

impl Graph {
    pub(crate) fn node(&mut self, id: EntityId) -> Node {
        *self.index.entry(id).or_insert_with(|| {
            self.nodes.push((id, Presence::Unclaimed));
            (self.nodes.len() - 1) as Node
        })
    }

    pub(crate) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn find(&self, id: EntityId) -> Option<Node> {
        self.index.get(&id).copied()
    }

    pub(crate) fn id(&self, node: Node) -> EntityId {
        self.nodes[node as usize].0
    }

    pub(crate) fn presence(&self, node: Node) -> &Presence {
        &self.nodes[node as usize].1
    }

    /// Gives the keys that it was or is filed under.
    pub(crate) fn set_presence(&mut self, node: Node, presence: Presence) -> Vec<String> {
        let keys = |graph: &Self| graph.reading(node).map(|reading| reading.keys.clone()).unwrap_or_default();
        let (id, old) = (self.id(node), keys(self));
        self.nodes[node as usize].1 = presence;
        let new = keys(self);
        old.iter().for_each(|key| _ = self.filed.get_mut(key.as_str()).map(|ids| ids.remove(&id)));
        new.iter().for_each(|key| _ = self.filed.entry(key.as_str().into()).or_default().insert(id, node));
        [old, new].concat()
    }

    pub(crate) fn under(&self, key: &str) -> impl Iterator<Item = Node> + use<'_> {
        self.filed.get(key).into_iter().flat_map(BTreeMap::values).copied()
    }

    /// A fingerprint of what is under each key.
    pub(crate) fn filing(&self, salt: Salt) -> u64 {
        self.filed.iter().filter(|(_, filed)| !filed.is_empty()).fold(0, |all, entry| all ^ salt.fingerprint(&entry))
    }

    pub(crate) fn reading(&self, node: Node) -> Option<&Reading> {
        self.facts(node)?.reading()
    }

    pub(crate) fn known(&self, node: Node) -> Option<Known<'_>> {
        Some(Known { id: self.id(node), reading: self.reading(node)?, stale: self.is_stale(node) })
    }

    /// What whoever takes control of a resource or scope may do to it.
    pub(crate) fn control(&self, node: Node) -> Option<&'static Permit> {
        let reading = self.reading(node).filter(|reading| reading.entity_type == EntityType::Resource)?;
        reading.system.control(reading)
    }

    /// `None` unless the entity is live.
    pub(crate) fn facts(&self, node: Node) -> Option<&Facts> {
        match self.presence(node) {
            Presence::Live(facts) => Some(facts),
            Presence::Unclaimed | Presence::Removed => None,
        }
    }

    pub(crate) fn is_stale(&self, node: Node) -> bool {
        self.facts(node).is_some_and(|facts| facts.stale)
    }

    /// A role that nothing can become is a bundle of permissions. Whoever has it is the holder.
    pub(crate) fn can_hold(&self, node: Node) -> bool {
        self.facts(node).is_some_and(|facts| {
            facts.entity_type != EntityType::Role || facts.assumable || self.sources(node, Leg::Route).next().is_some()
        })
    }

    /// The steps that lead from `from` to a live entity.
    pub(crate) fn steps(&self, from: Node, leg: Leg) -> impl Iterator<Item = (Node, Arc<Step>)> {
        let live = self.outgoing.range(around(from, leg)).filter(|((.., to), _)| self.facts(*to).is_some());
        live.map(move |(&(.., to), step)| (to, self.leaving(from, step)))
    }

    pub(crate) fn step(&self, from: Node, leg: Leg, to: Node) -> Option<Arc<Step>> {
        self.outgoing.get(&(from, leg, to)).map(|step| self.leaving(from, step))
    }

    pub(crate) fn leaving(&self, from: Node, step: &Arc<Step>) -> Arc<Step> {
        let disabled = self.facts(from).is_some_and(|facts| facts.disabled);
        if disabled { step.with_caveat("the entity that it leaves is disabled") } else { Arc::clone(step) }
    }

    /// Where the steps from `from` lead, live or not.
    pub(crate) fn targets(&self, from: Node, leg: Leg) -> impl Iterator<Item = Node> {
        self.outgoing.range(around(from, leg)).map(|(&(.., to), _)| to)
    }

    /// Where the steps to `to` come from, live or not.
    pub(crate) fn sources(&self, to: Node, leg: Leg) -> impl Iterator<Item = Node> {
        self.incoming.range(around(to, leg)).map(|&(.., from)| from)
    }

    /// Changes the evidence for one step, which exists while it has any. Returns whether anything changed.
    pub(crate) fn edit(&mut self, from: Node, leg: Leg, to: Node, edit: impl FnOnce(&mut Vec<Evidence>)) -> bool {
        let before = self.outgoing.get(&(from, leg, to)).map_or(&[][..], |step| &step.evidence);
        let mut evidence = Vec::with_capacity(before.len() + 1);
        evidence.extend_from_slice(before);
        edit(&mut evidence);
        evidence.sort_by(|a, b| (Reverse(a.assurance()), a).cmp(&(Reverse(b.assurance()), b)));
        if evidence == before {
            return false;
        }
        if evidence.is_empty() {
            self.outgoing.remove(&(from, leg, to));
            self.incoming.remove(&(to, leg, from));
        } else {
            self.outgoing.insert((from, leg, to), Arc::new(Step::new(self.id(to), evidence)));
            self.incoming.insert((to, leg, from));
        }
        true
    }
}

fn around(node: Node, leg: Leg) -> RangeInclusive<(Node, Leg, Node)> {
    (node, leg, Node::MIN)..=(node, leg, Node::MAX)
}
