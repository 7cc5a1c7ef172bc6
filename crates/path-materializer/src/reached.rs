//! The grants that searches have found at each holder. Many searches meet the same holders.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;
use selvage_authority::{Level, Question};

use crate::Grant;
use crate::graph::Node;
use crate::lookups::{Around, Readers};
use crate::offers::Offers;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Breadth {
    AsWritten,
    /// At a level or above, and with the real resources that patterns cover.
    WithResources(Option<Level>),
}

/// Sorted by destination.
type Grants = Arc<[Arc<Grant>]>;

#[derive(Debug, Default)]
pub(crate) struct Reached(Mutex<Known>);

#[derive(Debug, Default)]
struct Known {
    /// Only for the breadth that was asked last.
    grants: HashMap<Node, (Breadth, Grants)>,
    readers: Readers<Node>,
}

impl Reached {
    pub(crate) fn grants(&self, around: &Around<'_>, holder: Node, breadth: Breadth) -> Grants {
        if let Some((_, grants)) = self.lock().grants.get(&holder).filter(|(asked, _)| *asked == breadth) {
            return Arc::clone(grants);
        }
        let offers = Offers::of(around.graph, holder);
        let grants = match breadth {
            Breadth::AsWritten => offers.grants(&Question::default(), around, |_| true),
            Breadth::WithResources(level) => with_resources(&offers, around, Question { level, ..Question::default() }),
        };
        let (grants, mut known) = (grants.into_iter().map(Arc::new).collect(), self.lock());
        known.readers.note(&holder, around.take_keys());
        known.grants.insert(holder, (breadth, Arc::clone(&grants)));
        grants
    }

    /// For when the chains of some holders, and what is under some keys, have changed.
    pub(crate) fn forget(&self, holders: &HashSet<Node>, keys: &HashSet<String>) {
        let Known { grants, readers } = &mut *self.lock();
        holders.iter().chain(&readers.take(keys)).for_each(|holder| _ = grants.remove(holder));
    }

    fn lock(&self) -> MutexGuard<'_, Known> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Reached {
    fn clone(&self) -> Self {
        Self::default()
    }
}

fn with_resources(offers: &Offers<'_>, around: &Around<'_>, question: Question<'_>) -> Vec<Grant> {
    let mut grants = BTreeMap::new();
    for system in offers.systems() {
        let hearing = offers.hearing(system, around, |_| true);
        let real = hearing.evaluator.resources().into_iter().flat_map(|known| {
            hearing.grants(&Question { address: known.reading.address.as_ref(), merged: true, ..question })
        });
        grants.extend(hearing.grants(&question).into_iter().chain(real).map(|it| (it.destination_id, it)));
    }
    grants.into_values().collect()
}
