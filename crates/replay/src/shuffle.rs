//! Another order in which the same scans could have arrived.

use std::collections::{BTreeMap, VecDeque};

use selvage_domain::{ConnectorId, Hasher};
use selvage_pipeline::RecordedJob;

use crate::recording::Step;

/// Each connector's scans stay in order, and none moves past a timer or an operator's action, which saw what had come
/// by then.
pub(crate) fn shuffle(steps: &mut [Step], seed: u64) {
    let is_barrier =
        |step: &Step| !matches!(step.recorded.job, RecordedJob::Sync { .. } | RecordedJob::Stitch { force: false, .. });
    steps.split_mut(is_barrier).for_each(|stretch| interleave(stretch, seed));
}

fn interleave(steps: &mut [Step], seed: u64) {
    let mut waiting: BTreeMap<ConnectorId, VecDeque<Step>> = BTreeMap::new();
    let mut turns = Vec::new();
    for step in steps.iter() {
        let Some(connector) = connector_of(step) else { continue };
        let lot = Hasher::new("shuffle").part(seed.to_be_bytes()).part(step.recorded.revision.0.to_be_bytes());
        turns.push((lot.finish(), connector.clone()));
        waiting.entry(connector.clone()).or_default().push_back(step.clone());
    }
    turns.sort();
    let shuffled = turns.iter().filter_map(|(_, connector)| waiting.get_mut(connector)?.pop_front());
    for (slot, step) in steps.iter_mut().filter(|step| connector_of(step).is_some()).zip(shuffled) {
        *slot = step;
    }
}

fn connector_of(step: &Step) -> Option<&ConnectorId> {
    match &step.recorded.job {
        RecordedJob::Sync { connector_id, .. } => Some(connector_id),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools as _;
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn seeds_give_just_the_orders_that_keep_each_connector_in_order_and_cross_no_barrier() {
        let step = |(revision, connector): (usize, &str)| {
            let job = if connector.is_empty() { "timer" } else { "sync" };
            let at = "2026-01-01T00:00:00Z";
            from_value(json!({"revision": revision, "at": at, "job": job, "sync_id": "s", "connector_id": connector}))
        };
        let recorded: Vec<Step> = ["a", "a", "b", "", "c"].into_iter().enumerate().map(step).try_collect().unwrap();
        let order = |seed| {
            let mut steps = recorded.clone();
            shuffle(&mut steps, seed);
            steps.iter().map(|step| step.recorded.revision).join("")
        };
        assert_eq!((0..30).map(order).unique().sorted().collect_vec(), ["01234", "02134", "20134"]);
    }
}
