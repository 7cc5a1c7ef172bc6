//! Paths by listing every walk, straight from their definition.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use selvage_domain::{Assurance, Edge, EdgeType, Entity, EntityId, EntityStatus, EntityType, Link};

#[derive(Debug, Clone, Default)]
pub(crate) struct World {
    pub entities: BTreeMap<EntityId, Entity>,
    pub edges: Vec<Edge>,
    pub links: Vec<Link>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Walk {
    pub assurance: Assurance,
    pub ids: Vec<EntityId>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct NaivePath {
    pub route: Walk,
    pub chain: Walk,
    pub actions: BTreeSet<String>,
    pub stale: bool,
}

impl World {
    /// By origin, holder and destination, from every live entity.
    pub(crate) fn paths(&self) -> BTreeMap<[EntityId; 3], NaivePath> {
        let mut paths = BTreeMap::new();
        for &origin in self.entities.keys().filter(|id| self.is_live(id)) {
            for (holder, routes) in by_end(self.walks(origin, EdgeType::FORWARDING)) {
                let roles = self.walks(holder, &[EdgeType::HAS_ROLE]);
                let chains = self.extend(&self.extend(&roles, &[EdgeType::GRANTS]), &[EdgeType::APPLIES_TO]);
                for (destination, chains) in by_end(chains) {
                    let route = best(&routes);
                    let stale = self.is_stale(&route) || chains.iter().all(|chain| self.is_stale(chain));
                    let actions =
                        chains.iter().filter_map(|chain| self.action(chain.ids[chain.ids.len() - 2])).collect();
                    paths.insert(
                        [origin, holder, destination],
                        NaivePath { route, chain: best(&chains), actions, stale },
                    );
                }
            }
        }
        paths
    }

    pub(crate) fn is_a(&self, id: EntityId, entity_type: EntityType) -> bool {
        self.entities[&id].entity_type == entity_type
    }

    fn walks(&self, start: EntityId, types: &[EdgeType]) -> Vec<Walk> {
        let first = vec![Walk { assurance: Assurance::Configured, ids: vec![start] }];
        let longer = |walks: &Vec<Walk>| {
            let simple = self.extend(walks, types).into_iter().filter(|walk| walk.ids.iter().all_unique());
            Some(simple.collect_vec()).filter(|walks| !walks.is_empty())
        };
        std::iter::successors(Some(first), longer).concat()
    }

    fn extend(&self, walks: &[Walk], types: &[EdgeType]) -> Vec<Walk> {
        let edges = self.edges.iter().filter(|edge| types.contains(&edge.edge_type)).map(|edge| {
            (
                edge.from_id,
                edge.to_id,
                if edge.is_conditional() { Assurance::Conditional } else { Assurance::Configured },
            )
        });
        let links = self.links.iter().filter(|_| types == EdgeType::FORWARDING).flat_map(|link| &link.hops);
        let hops = edges.chain(links.map(|hop| (hop.from_id, hop.to_id, hop.assurance))).collect_vec();
        let fitting = walks.iter().cartesian_product(hops);
        let fitting = fitting.filter(|(walk, (from, to, _))| walk.ids.last() == Some(from) && self.is_live(to));
        let step = |(walk, (from, to, assurance)): (&Walk, (EntityId, EntityId, Assurance))| {
            let is_disabled = self.entities[&from].properties.flag("enabled") == Some(false);
            let cap = if is_disabled { Assurance::Conditional } else { Assurance::Configured };
            Walk { assurance: walk.assurance.min(assurance).min(cap), ids: [&walk.ids[..], &[to]].concat() }
        };
        fitting.map(step).collect()
    }

    fn action(&self, permission: EntityId) -> Option<String> {
        self.entities[&permission].properties.text("actions").filter(|_| self.is_a(permission, EntityType::Permission))
    }

    fn is_live(&self, id: &EntityId) -> bool {
        self.entities.get(id).is_some_and(Entity::is_live)
    }

    fn is_stale(&self, walk: &Walk) -> bool {
        walk.ids.iter().any(|id| self.entities[id].status == EntityStatus::Stale)
    }
}

fn by_end(walks: Vec<Walk>) -> impl Iterator<Item = (EntityId, Vec<Walk>)> {
    walks.into_iter().into_group_map_by(|walk| walk.ids[walk.ids.len() - 1]).into_iter()
}

fn best(walks: &[Walk]) -> Walk {
    walks.iter().sorted_by_key(|walk| (Reverse(walk.assurance), walk.ids.len(), &walk.ids)).collect_vec()[0].clone()
}
