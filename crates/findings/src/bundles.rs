//! Keeps the number of findings in proportion to the estate.
//!
//! Where a start reaches many targets that many others reach too, one finding stands for all of those of one severity.
//! Every other finding has a start with few targets or a target with few starts, so there are only so many.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use selvage_domain::{Digest, Hasher};

use crate::{Change, Detail, FindingId, Observation, Part, Parts};

/// What counts as few.
pub(crate) const MOST_UNBUNDLED: usize = 20;

/// One copy of each list of parts.
#[derive(Default)]
pub(crate) struct Lists(HashMap<Digest, Parts>);

pub(crate) fn may_bundle(detail: &Detail) -> bool {
    matches!(detail, Detail::Sensitive { .. } | Detail::Admin { .. } | Detail::Egress { .. })
}

/// `parts` are sorted by their details.
pub(crate) fn bundle(first: Arc<Detail>, parts: Vec<Part>) -> (Detail, Parts) {
    // Nothing in a part can fail to be written.
    let list_id = Digest::from_hash(Hasher::new("parts").part(serde_json::to_vec(&parts).unwrap_or_default()));
    (Detail::Many { first, count: parts.len() as u64, list_id }, Parts(Some(parts.into())))
}

impl Lists {
    pub(crate) fn share(&mut self, mut observation: Observation) -> Observation {
        if let Some(id) = observation.list_id() {
            observation.parts = self.0.entry(id).or_insert(observation.parts).clone();
        }
        observation
    }
}

#[doc(hidden)]
impl Observation {
    /// Set on a bundle.
    pub fn list_id(&self) -> Option<Digest> {
        if let Detail::Many { list_id, .. } = *self.detail { Some(list_id) } else { None }
    }

    /// A bundle's parts with their ids. There are none until its list has been read.
    pub fn each_part(&self) -> impl Iterator<Item = (FindingId, &Part)> {
        self.parts.0.iter().flat_map(|parts| parts.iter()).map(|part| (self.id_about(&part.detail), part))
    }

    /// One part of a bundle, with no way to show it yet.
    pub fn part(&self, part: &Part) -> Self {
        Self {
            levels: part.levels,
            coverage: part.coverage.clone(),
            exposure: self.exposure,
            entrance_id: self.entrance_id,
            party: self.party.clone(),
            people: self.people,
            is_person: self.is_person,
            cause: self.cause.clone(),
            vendor: self.vendor.clone(),
            ..Self::new(self.entity_id, self.severity, Arc::clone(&part.detail))
        }
    }

    /// The ids of the facts that it states: its parts', or else its own.
    pub fn fact_ids(&self) -> impl Iterator<Item = FindingId> {
        self.each_part().map(|(id, _)| id).chain(self.list_id().is_none().then(|| self.id()))
    }
}

/// Leaves out the findings that come or go only because they move into a bundle or out of one.
pub fn without_regrouping(mut changes: Vec<Change>) -> Vec<Change> {
    if changes.iter().flat_map(|it| it.before.iter().chain(&it.after)).all(|it| it.list_id().is_none()) {
        return changes;
    }
    let facts = |side: fn(&Change) -> &Option<Arc<Observation>>| -> HashSet<_> {
        changes.iter().flat_map(side).flat_map(|observation| observation.fact_ids()).collect()
    };
    let (before, after) = (facts(|change| &change.before), facts(|change| &change.after));
    changes.retain(|change| match (&change.before, &change.after) {
        (Some(gone), None) => !gone.fact_ids().all(|id| after.contains(&id)),
        (None, Some(new)) => !new.fact_ids().all(|id| before.contains(&id)),
        _ => true,
    });
    changes
}
