//! What was last concluded about each entity, and how a later conclusion differs.

use std::mem::take;
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};

use crate::bundles::Lists;
use crate::observe::Survey;
use crate::{Change, FindingId, Observation};

/// One entity's, sorted by id.
pub(crate) type Observations = Vec<(FindingId, Arc<Observation>)>;

#[derive(Debug, Clone, Default)]
pub(crate) struct Conclusion {
    pub(crate) observed: Observed,
    /// With its observations taken out.
    pub(crate) survey: Survey,
}

#[derive(Debug, Clone)]
pub(crate) enum Observed {
    These(Observations),
    /// They are as they were when the assessor resumed, and have this fingerprint.
    AsResumed(u64),
}

impl Lists {
    pub(crate) fn conclude(&mut self, mut survey: Survey) -> Conclusion {
        Conclusion { observed: Observed::These(self.keyed(take(&mut survey.observations))), survey }
    }

    pub(crate) fn keyed(&mut self, observations: Vec<Observation>) -> Observations {
        observations.into_iter().map(|it| (it.id(), Arc::new(self.share(it)))).sorted_by_key(|(id, _)| *id).collect()
    }
}

impl Observed {
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::These(observations) if observations.is_empty())
    }
}

impl Default for Observed {
    fn default() -> Self {
        Self::These(Vec::new())
    }
}

pub(crate) fn differences(before: Observations, after: Observations) -> impl Iterator<Item = Change> {
    before.into_iter().merge_join_by(after, |a, b| a.0.cmp(&b.0)).filter_map(|pair| match pair {
        EitherOrBoth::Both((id, a), (_, b)) => (a != b).then_some(Change { id, before: Some(a), after: Some(b) }),
        EitherOrBoth::Left((id, before)) => Some(Change { id, before: Some(before), after: None }),
        EitherOrBoth::Right((id, after)) => Some(Change { id, before: None, after: Some(after) }),
    })
}
