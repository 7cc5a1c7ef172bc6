//! Keeps what systems say of the steps of routes up to date with the graph.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::iter::zip;
use std::mem::take;

use itertools::Itertools;
use selvage_authority::Reading;
use selvage_domain::EntityType;
use serde::{Deserialize, Serialize};

use crate::cores::{BATCH, on_all_cores};
use crate::graph::{Graph, Leg, Node};
use crate::judging::{judge_all, judge_one};
use crate::lookups::{Around, Needs, Readers};
use crate::network::{Overrides, Steps};
use crate::offers::{Chain, Offers};
use crate::reached::Reached;
use crate::spokes::{Fan, KnownHubs, Spoking, leaves};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Passages {
    pub(crate) overrides: Overrides,
    pub(crate) ignores_escalation: bool,
    /// Steps that are taken away on paper.
    pub(crate) barred: BTreeSet<(Node, Node)>,
    /// What has changed since the last update.
    pub(crate) touched: HashSet<Node>,
    pub(crate) touched_keys: HashSet<String>,
    /// Steps of routes whose evidence, or whose end, has changed.
    pub(crate) touched_steps: Vec<(Node, Node)>,
    /// The entities whose steps differ since this was last taken.
    pub(crate) changed: HashSet<Node>,
    /// The resources and scopes that somebody can take control of.
    pub(crate) controlled: foldhash::HashSet<Node>,
    /// Those that have joined or left them since this was last taken.
    pub(crate) recontrolled: HashSet<Node>,
    leaving: HashSet<Node>,
    /// The fans of those that have one to only the entities that [leave](leaves).
    leaving_fans: HashMap<Node, Vec<Fan>>,
    readers: Readers<Node>,
    #[serde(skip)]
    pub(crate) reached: Reached,
}

/// One entity's steps.
#[derive(Default)]
pub(crate) struct Judged {
    pub(crate) steps: Steps,
    pub(crate) fans: Vec<Fan>,
}

impl Passages {
    pub(crate) fn update(&mut self, graph: &Graph, needs: &Needs) {
        let (touched, keys, mut steps) =
            (take(&mut self.touched), take(&mut self.touched_keys), take(&mut self.touched_steps));
        let mut has_leaving_changed = false;
        for node in touched.iter().copied().chain(steps.iter().map(|&(from, _)| from)).unique() {
            has_leaving_changed |=
                if leaves(graph, node) { self.leaving.insert(node) } else { self.leaving.remove(&node) };
        }
        let mut nodes = graph.holders_above(touched);
        self.reached.forget(&nodes, &keys);
        nodes.extend(self.readers.take(&keys));
        // An evaluator may offer the step that an edge no longer does.
        nodes.extend(steps.iter().filter(|&&(from, to)| graph.step(from, Leg::Route, to).is_none()).map(|it| it.0));
        steps.retain(|(from, _)| !nodes.contains(from));
        self.rejudge_steps(graph, needs, steps);

        let mut hubs = HashMap::new();
        let unsure = self.leaving_fans.iter().filter(|(from, _)| has_leaving_changed && !nodes.contains(from));
        for (from, fans) in unsure.map(|(&from, fans)| (from, fans.clone())).collect_vec() {
            self.keep_fans(&Around::new(graph, needs), from, fans, &mut hubs);
        }
        // What is taken control of has steps of its own, which may lead to more.
        while !nodes.is_empty() || take(&mut has_leaving_changed) {
            for batch in nodes.drain().collect_vec().chunks(BATCH) {
                let judged = on_all_cores(batch, |&from| {
                    let around = Around::new(graph, needs);
                    (self.judge(&around, from, |_| true), around)
                });
                for (&from, (Judged { steps, fans }, around)) in zip(batch, judged) {
                    self.keep_steps(from, steps);
                    self.keep_fans(&around, from, fans, &mut hubs);
                }
            }
            let controlled = self.overrides.hubs.controlled(graph);
            nodes.extend(controlled.symmetric_difference(&self.controlled));
            self.recontrolled.extend(&nodes);
            self.controlled = controlled;
        }
        self.overrides.hubs.sweep();
        self.overrides.remembered = Default::default();
    }

    /// What an entity's system says of its steps, given some of its chains.
    pub(crate) fn judge(&self, around: &Around<'_>, from: Node, is_kept: impl Fn(&Chain<'_>) -> bool) -> Judged {
        let Some(reading) = self.acting(around.graph, from) else { return Judged::default() };
        let offers = Offers::of(around.graph, from);
        let (evaluator, chains) = offers.evaluator(reading.system, around, is_kept);
        let fans = offers.fans(&*evaluator, &chains, !self.ignores_escalation);
        Judged { steps: judge_all(around.graph, from, &*evaluator), fans }
    }

    /// `None` for an entity whose system has no say in its steps.
    pub(crate) fn acting<'g>(&self, graph: &'g Graph, node: Node) -> Option<&'g Reading> {
        let is_passive = |entity_type| matches!(entity_type, EntityType::Resource | EntityType::Permission);
        graph.reading(node).filter(|it| !is_passive(it.entity_type) || self.controlled.contains(&node))
    }

    /// The other steps of the entities that these leave stay as they are.
    fn rejudge_steps(&mut self, graph: &Graph, needs: &Needs, steps: Vec<(Node, Node)>) {
        let by_start = steps.into_iter().unique().into_group_map().into_iter().collect_vec();
        let judged = on_all_cores(&by_start, |(from, ends)| {
            let (system, around) = (self.acting(graph, *from)?.system, Around::new(graph, needs));
            let (offers, mut steps) = (Offers::of(graph, *from), self.overrides.steps_from(*from));
            let (evaluator, _) = offers.evaluator(system, &around, |_| true);
            for to in ends {
                steps.remove(to);
                steps.extend(judge_one(graph, (*from, *to), &*evaluator));
            }
            Some((*from, steps, around.take_keys()))
        });
        for (from, steps, keys) in judged.into_iter().flatten() {
            self.readers.note(&from, keys);
            self.keep_steps(from, steps);
        }
    }

    fn keep_steps(&mut self, from: Node, mut steps: Steps) {
        steps.extend(self.barred_from(from).into_iter().map(|to| (to, None)));
        self.changed.extend(self.overrides.replace(from, steps).then_some(from));
    }

    /// `around` has the keys that the fans rest on.
    fn keep_fans(&mut self, around: &Around<'_>, from: Node, fans: Vec<Fan>, known: &mut KnownHubs) {
        self.leaving_fans.remove(&from);
        self.leaving_fans.extend(fans.iter().any(|fan| fan.is_leaving).then(|| (from, fans.clone())));
        let barred = &self.barred_from(from);
        let spokes = Spoking { from, around, barred, hubs: &mut self.overrides.hubs, known }.spokes(fans);
        self.readers.note(&from, around.take_keys());
        self.changed.extend(self.overrides.hubs.replace(from, spokes).then_some(from));
    }

    fn barred_from(&self, from: Node) -> Vec<Node> {
        self.barred.range((from, Node::MIN)..=(from, Node::MAX)).map(|&(_, to)| to).collect()
    }
}
