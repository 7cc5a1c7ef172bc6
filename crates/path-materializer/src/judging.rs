//! The steps of routes as their systems judge them: closed, in doubt, or there though no edge or link offers them.

use std::cmp::Reverse;
use std::sync::Arc;

use selvage_authority::{Evaluator, Passage, Via};
use selvage_domain::Assurance;

use crate::graph::{Graph, Leg, Node};
use crate::network::Steps;
use crate::step::Judgement;
use crate::{Evidence, Step};

pub(crate) fn judge_all<'a>(graph: &'a Graph, from: Node, evaluator: &dyn Evaluator<'a>) -> Steps {
    let mut steps: Steps =
        graph.targets(from, Leg::Route).filter_map(|to| judge_one(graph, (from, to), evaluator)).collect();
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

/// For a step that an edge or a link offers. `None` if the system has nothing to say about any of its evidence.
pub(crate) fn judge_one<'a>(
    graph: &'a Graph,
    (from, end): (Node, Node),
    evaluator: &dyn Evaluator<'a>,
) -> Option<(Node, Option<Arc<Step>>)> {
    let (to, step) = (graph.known(end)?, graph.step(from, Leg::Route, end)?);
    let passages = step.evidence.iter().map(|evidence| match evidence {
        Evidence::Edge { edge_type, .. } => evaluator.judge(to, Via::Edge(edge_type)),
        Evidence::Correlation(link) => evaluator.judge(to, Via::Rule(&link.rule_id)),
    });
    let passages: Vec<_> = passages.collect();
    passages.iter().any(Option::is_some).then(|| (end, revised(&step, passages)))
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
