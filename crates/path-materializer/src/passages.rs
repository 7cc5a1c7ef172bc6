//! The steps of routes as their systems judge them: closed, in doubt, or there though no edge or link offers them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Evaluator, Known, Passage, Reading, Via};
use selvage_domain::{Assurance, EntityType};

use crate::graph::{Graph, Leg, Node};
use crate::hubs::HubId;
use crate::lookups::{Around, Needs, Readers};
use crate::network::Overrides;
use crate::offers::Offers;
use crate::spokes::{LEAVING, Spoking, leaves};
use crate::step::Judgement;
use crate::{Evidence, Step};

#[derive(Debug, Clone, Default)]
pub(crate) struct Passages {
    pub(crate) overrides: Overrides,
    pub(crate) ignores_escalation: bool,
    /// Steps that are taken away on paper.
    pub(crate) barred: BTreeSet<(Node, Node)>,
    /// What has changed since the last update.
    pub(crate) touched: HashSet<Node>,
    pub(crate) touched_keys: HashSet<String>,
    /// The entities whose steps differ since this was last taken.
    pub(crate) changed: HashSet<Node>,
    /// The resources and scopes that somebody can take control of.
    pub(crate) controlled: foldhash::HashSet<Node>,
    /// Those that have joined or left them since this was last taken.
    pub(crate) recontrolled: HashSet<Node>,
    leaving: HashSet<Node>,
    readers: Readers<Node>,
}

impl Passages {
    pub(crate) fn update(&mut self, graph: &Graph, needs: &Needs) {
        for &node in &self.touched {
            if if leaves(graph, node) { self.leaving.insert(node) } else { self.leaving.remove(&node) } {
                self.touched_keys.insert(LEAVING.to_owned());
            }
        }
        let mut nodes = graph.holders_above(take(&mut self.touched));
        nodes.extend(self.readers.take(&take(&mut self.touched_keys)));
        let mut hubs = HashMap::new();
        // What is taken control of has steps of its own, which may lead to more.
        while !nodes.is_empty() {
            nodes.drain().for_each(|from| self.rejudge(graph, needs, from, &mut hubs));
            let controlled = self.overrides.hubs.controlled(graph);
            nodes.extend(controlled.symmetric_difference(&self.controlled));
            self.recontrolled.extend(&nodes);
            self.controlled = controlled;
        }
        self.overrides.hubs.sweep();
        self.overrides.remembered = Default::default();
    }

    /// `None` for an entity whose system has no say in its steps.
    pub(crate) fn acting<'g>(&self, graph: &'g Graph, node: Node) -> Option<&'g Reading> {
        let is_passive = |entity_type| matches!(entity_type, EntityType::Resource | EntityType::Permission);
        graph.reading(node).filter(|it| !is_passive(it.entity_type) || self.controlled.contains(&node))
    }

    fn rejudge(&mut self, graph: &Graph, needs: &Needs, from: Node, known: &mut HashMap<(String, bool), HubId>) {
        let around = &Around::new(graph, needs);
        let barred = &self.barred.range((from, Node::MIN)..=(from, Node::MAX)).map(|&(_, to)| to).collect_vec();
        let (mut steps, mut spokes) = (BTreeMap::new(), Vec::new());
        if let Some(reading) = self.acting(graph, from) {
            let offers = &Offers::of(graph, from);
            let (evaluator, chains) = offers.evaluator(reading.system, around, |_| true);
            steps = judge_all(graph, from, &*evaluator);
            let mut spoking = Spoking { offers, around, barred, hubs: &mut self.overrides.hubs, known };
            spokes = spoking.spokes(&*evaluator, &chains, !self.ignores_escalation);
        }
        steps.extend(barred.iter().map(|&to| (to, None)));
        self.readers.note(&from, around.take_keys());
        let has_changed = self.overrides.replace(from, steps) | self.overrides.hubs.replace(from, spokes);
        self.changed.extend(has_changed.then_some(from));
    }
}

/// `None` stands for a step that is closed.
pub(crate) fn judge_all<'a>(
    graph: &'a Graph,
    from: Node,
    evaluator: &dyn Evaluator<'a>,
) -> BTreeMap<Node, Option<Arc<Step>>> {
    let mut steps = BTreeMap::new();
    for (to, step) in graph.steps(from, Leg::Route) {
        steps.extend(graph.known(to).and_then(|known| judge(evaluator, known, &step)).map(|step| (to, step)));
    }
    for (to_id, edge_type, passage) in evaluator.passages() {
        let Some(to) = graph.find(to_id).filter(|&to| to != from && graph.step(from, Leg::Route, to).is_none()) else {
            continue;
        };
        let Some(reporter) = graph.facts(to).and_then(|facts| facts.reporter()) else { continue };
        let step = graph.leaving(from, &Arc::new(Step::derived(to_id, edge_type, reporter)));
        steps.insert(to, revised(&step, [Some(passage)]));
    }
    steps
}

/// `None` if the system has nothing to say about any of the step's evidence.
fn judge<'a>(evaluator: &dyn Evaluator<'a>, to: Known<'a>, step: &Step) -> Option<Option<Arc<Step>>> {
    let passages = step.evidence.iter().map(|evidence| match evidence {
        Evidence::Edge { edge_type, .. } => evaluator.judge(to, Via::Edge(edge_type)),
        Evidence::Correlation(link) => evaluator.judge(to, Via::Rule(&link.rule_id)),
    });
    let passages: Vec<_> = passages.collect();
    passages.iter().any(Option::is_some).then(|| revised(step, passages))
}

/// There is one passage for each piece of evidence.
fn revised(old: &Step, passages: impl IntoIterator<Item = Option<Passage>>) -> Option<Arc<Step>> {
    let (mut step, mut caveat) = (Step { evidence: Vec::new(), ..old.clone() }, None);
    for (mut evidence, passage) in old.evidence.iter().cloned().zip(passages) {
        match passage {
            None => {}
            Some(Passage::Closed) => continue,
            Some(Passage::Open { doubt, is_final, by_code, rests_on }) => {
                match (&mut evidence, doubt) {
                    (Evidence::Edge { condition, .. }, doubt) => {
                        condition.take_if(|_| is_final);
                        caveat = doubt;
                    }
                    (Evidence::Correlation(link), Some(doubt)) => {
                        link.assurance = link.assurance.min(Assurance::Conditional);
                        link.reason = if is_final { doubt } else { format!("{}; {doubt}", link.reason) };
                    }
                    (Evidence::Correlation(link), None) if is_final && link.assurance == Assurance::Conditional => {
                        link.assurance = Assurance::Configured;
                        link.reason = "the policies on both sides allow it, and their conditions hold".to_owned();
                    }
                    (Evidence::Correlation(_), None) => {}
                }
                let judgement = Judgement { by_code, rests_on, ..Judgement::default() };
                step.judgement = (judgement != Judgement::default()).then(|| Arc::new(judgement));
            }
        }
        step.evidence.push(evidence);
    }
    step.evidence.sort_by_key(|evidence| Reverse(evidence.assurance()));
    (!step.evidence.is_empty()).then(|| caveat.map_or_else(|| Arc::new(step.clone()), |doubt| step.with_caveat(&doubt)))
}
