//! The entities that can get to some holders, and which of those holders each gets to.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools as _;
use roaring::RoaringBitmap;
use selvage_domain::Assurance;

use crate::graph::{Leg, Node};
use crate::network::Direction;
use crate::{Estate, Step};

pub(crate) struct Upstream {
    /// The holders come first. `None` is a hub, so that the steps through it are as many as its two sides.
    pub(crate) nodes: Vec<Option<Node>>,
    holders: usize,
    /// From and to, as places in `nodes`. A hub's step to a member is no step of its own.
    steps: Vec<(usize, usize, Option<Arc<Step>>)>,
}

impl Upstream {
    pub(crate) fn of(estate: &Estate, holders: Vec<Node>) -> Self {
        let (network, hubs) = (estate.network(), &estate.passages().overrides.hubs);
        let mut places: HashMap<Node, usize> = holders.iter().copied().zip(0..).collect();
        let mut upstream =
            Self { holders: holders.len(), nodes: holders.into_iter().map(Some).collect(), steps: Vec::new() };
        let (mut hub_places, mut next) = (HashMap::new(), 0);
        while let Some(&node) = upstream.nodes.get(next) {
            let (to, mut sources) = (next, Vec::new());
            next += 1;
            // Nothing gets through an entity that nobody claims.
            let Some(node) = node.filter(|&node| !estate.is_unclaimed(node)) else { continue };
            let own = network.neighbours(node, Leg::Route, Direction::Backward);
            sources.extend(own.into_iter().map(|(source, step)| (source, to, step)));
            for &hub in hubs.having(node) {
                let place = *hub_places.entry(hub).or_insert_with(|| {
                    let spokes = hubs.sources(hub).flat_map(|it| hubs.spokes(it).iter().map(move |spoke| (it, spoke)));
                    let (spokes, place) = (spokes.filter(|(_, spoke)| spoke.hub == hub), upstream.nodes.len());
                    sources.extend(spokes.map(|(source, spoke)| (source, place, Arc::clone(&spoke.step))));
                    upstream.nodes.push(None);
                    place
                });
                upstream.steps.push((place, to, None));
            }
            for (source, to, step) in sources {
                let from = *places.entry(source).or_insert(upstream.nodes.len());
                upstream.nodes.extend((from == upstream.nodes.len()).then_some(Some(source)));
                upstream.steps.push((from, to, Some(step)));
            }
        }
        upstream
    }

    pub(crate) fn has_escalation(&self) -> bool {
        self.steps.iter().flat_map(|(.., step)| step).any(|step| step.escalation().is_some())
    }

    /// The places that a listed actor, or a listed entity that nothing leads to, surely gets to. Actors are left out.
    pub(crate) fn acted_through(
        &self,
        is_listed: &dyn Fn(usize) -> bool,
        is_actor: &dyn Fn(usize) -> bool,
    ) -> Vec<usize> {
        let is_sure = |step: &Step| step.assurance() == Assurance::Configured && step.escalation().is_none();
        let sure = self.steps.iter().filter(|(from, _, step)| is_listed(*from) && step.as_deref().is_some_and(is_sure));
        let targets = sure.map(|&(from, to, _)| (from, to)).into_group_map();
        let mut is_led_to = vec![false; self.nodes.len()];
        targets.values().flatten().for_each(|&to| is_led_to[to] = true);
        let mut waiting = targets.keys().copied().filter(|&place| is_actor(place) || !is_led_to[place]).collect_vec();
        let mut found = HashSet::new();
        while let Some(place) = waiting.pop() {
            waiting.extend(targets.get(&place).into_iter().flatten().filter(|&&to| !is_actor(to) && found.insert(to)));
        }
        found.into_iter().collect()
    }

    /// For each entity, the set of the holders that it gets to by the steps that pass. `sets` starts with the empty one.
    pub(crate) fn sets(&self, passes: &dyn Fn(&Step) -> bool, sets: &mut Vec<RoaringBitmap>) -> Vec<usize> {
        let (mut targets, mut sources) = (vec![Vec::new(); self.nodes.len()], vec![Vec::new(); self.nodes.len()]);
        for &(from, to, _) in self.steps.iter().filter(|(.., step)| step.as_deref().is_none_or(passes)) {
            targets[from].push(to);
            sources[to].push(from);
        }
        let (mut own, mut known) = (vec![0; self.nodes.len()], HashMap::new());
        for cycle in components(&targets, &sources) {
            let held = cycle.iter().filter(|&&place| place < self.holders).map(|&place| place as u32).collect_vec();
            let beyond = cycle.iter().flat_map(|&place| &targets[place]).map(|&to| own[to]).filter(|&set| set != 0);
            let set = match (held.is_empty(), beyond.sorted_unstable().dedup().collect_vec()) {
                (true, beyond) if beyond.len() <= 1 => beyond.first().copied().unwrap_or_default(),
                (_, beyond) => *known.entry((held, beyond)).or_insert_with_key(|(held, beyond)| {
                    sets.push(beyond.iter().fold(held.iter().collect(), |all: RoaringBitmap, &set| all | &sets[set]));
                    sets.len() - 1
                }),
            };
            cycle.into_iter().for_each(|place| own[place] = set);
        }
        own
    }
}

/// The strongly connected components, each after all those that it leads to. This is Kosaraju's algorithm.
fn components(targets: &[Vec<usize>], sources: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let finish = |start: usize, next: &[Vec<usize>], seen: &mut [bool]| {
        let mut finished = Vec::new();
        let mut stack = Vec::from_iter((!std::mem::replace(&mut seen[start], true)).then_some((start, 0)));
        while let Some((place, done)) = stack.pop() {
            let Some(&neighbour) = next[place].get(done) else {
                finished.push(place);
                continue;
            };
            stack.push((place, done + 1));
            stack.extend((!std::mem::replace(&mut seen[neighbour], true)).then_some((neighbour, 0)));
        }
        finished
    };
    let mut seen = vec![false; targets.len()];
    let order = (0..targets.len()).flat_map(|start| finish(start, sources, &mut seen)).collect_vec();
    seen.fill(false);
    order.into_iter().rev().map(|start| finish(start, targets, &mut seen)).filter(|it| !it.is_empty()).collect()
}
