//! The steps of routes as their systems judge them: closed, in doubt, or there though no edge or link offers them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use selvage_authority::{Evaluator, Known, Passage, Via};
use selvage_domain::{Assurance, EntityType};

use crate::graph::{Graph, Leg, Node};
use crate::lookups::{Around, Needs, Readers};
use crate::offers::{Chain, Offers};
use crate::search::Overrides;
use crate::step::Judgement;
use crate::{Evidence, Step};

#[derive(Debug, Clone, Default)]
pub(crate) struct Passages {
    pub(crate) overrides: Overrides,
    /// Steps that are taken away on paper.
    pub(crate) barred: BTreeSet<(Node, Node)>,
    /// What has changed since the last update.
    pub(crate) touched: HashSet<Node>,
    pub(crate) touched_keys: HashSet<String>,
    /// The entities whose steps differ since this was last taken.
    pub(crate) changed: HashSet<Node>,
    readers: Readers<Node>,
}

impl Passages {
    pub(crate) fn update(&mut self, graph: &Graph, needs: &Needs) {
        let mut nodes = graph.holders_above(std::mem::take(&mut self.touched));
        nodes.extend(self.readers.take(&std::mem::take(&mut self.touched_keys)));
        for from in nodes {
            let around = Around::new(graph, needs);
            let mut steps = judge_all(graph, from, &around, &|_| true);
            steps.extend(self.barred.range((from, Node::MIN)..=(from, Node::MAX)).map(|&(_, to)| (to, None)));
            self.readers.note(&from, around.into_keys());
            self.changed.extend(self.overrides.replace(from, steps).then_some(from));
        }
    }
}

/// `None` stands for a step that is closed.
pub(crate) fn judge_all(
    graph: &Graph,
    from: Node,
    around: &Around<'_>,
    is_chosen: &dyn Fn(&Chain<'_>) -> bool,
) -> BTreeMap<Node, Option<Arc<Step>>> {
    let can_act =
        |it: &&selvage_authority::Reading| !matches!(it.entity_type, EntityType::Resource | EntityType::Permission);
    let Some(reading) = graph.reading(from).filter(can_act) else { return BTreeMap::new() };
    let offers = Offers::of(graph, from);
    let (evaluator, _) = offers.evaluator(reading.system, around, is_chosen);
    let mut steps = BTreeMap::new();
    for (to, step) in graph.steps(from, Leg::Route) {
        steps.extend(graph.known(to).and_then(|known| judge(&*evaluator, known, &step)).map(|step| (to, step)));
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
                step.judgement = (by_code || !rests_on.is_empty()).then(|| Arc::new(Judgement { by_code, rests_on }));
            }
        }
        step.evidence.push(evidence);
    }
    step.evidence.sort_by_key(|evidence| Reverse(evidence.assurance()));
    (!step.evidence.is_empty()).then(|| caveat.map_or_else(|| Arc::new(step.clone()), |doubt| step.with_caveat(&doubt)))
}
