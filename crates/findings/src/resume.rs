//! What an assessor saves, so that another can go on from the same graph without observing all of it.
//!
//! Holdings are saved whole, since any start may get to them. Of an entity's observations there is only a fingerprint.
//! When they change, what they were is observed again on the graph that was resumed.

use std::borrow::Cow;
use std::iter::zip;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use selvage_domain::EntityId;
use selvage_path_materializer::{Materializer, on_all_cores};
use serde::{Deserialize, Serialize};

use crate::bundles::Lists;
use crate::conclusions::{Conclusion, Observations, Observed};
use crate::holding::Holding;
use crate::observe::{Pass, Survey};
use crate::{Assessor, Detail};

/// They hold for one graph, its settings and one release.
#[derive(Serialize, Deserialize)]
pub struct FindingIndexes<'a> {
    holdings: Cow<'a, HashMap<EntityId, Arc<Holding>>>,
    /// Every target, with how many starts reach it.
    crowds: Vec<(Arc<Detail>, usize)>,
    outlines: Vec<Outline<'a>>,
    /// The assessor's seats, borrowing and leaking.
    sets: [Cow<'a, HashSet<EntityId>>; 3],
    sensitive_paths: u64,
}

/// One entity's conclusion.
#[derive(Serialize, Deserialize)]
struct Outline<'a> {
    id: EntityId,
    fingerprint: u64,
    sensitive_paths: u64,
    /// Each is a position among the crowds.
    targets: Vec<(usize, Option<bool>)>,
    serves: Cow<'a, [EntityId]>,
}

#[doc(hidden)]
impl Assessor {
    /// As of the last settling, with nothing staged since.
    pub fn indexes(&self, paths: &Materializer) -> FindingIndexes<'_> {
        let positions: HashMap<_, _> = self.crowds.keys().zip(0..).collect();
        let outlines = self.conclusions.iter().map(|(&id, Conclusion { observed, survey })| Outline {
            id,
            fingerprint: match observed {
                Observed::These(observations) => paths.salt().fingerprint(observations),
                Observed::AsResumed(fingerprint) => *fingerprint,
            },
            sensitive_paths: survey.sensitive_paths,
            targets: survey.targets.iter().filter_map(|(it, was)| Some((*positions.get(it)?, *was))).collect(),
            serves: Cow::Borrowed(&survey.serves),
        });
        FindingIndexes {
            holdings: Cow::Borrowed(&self.holdings),
            crowds: self.crowds.clone().into_iter().collect(),
            outlines: outlines.collect(),
            sets: [&self.seats, &self.borrowing, &self.leaking].map(Cow::Borrowed),
            sensitive_paths: self.sensitive_paths,
        }
    }

    /// Stands in for the first settling, once the graph is staged and `paths` has resumed from it.
    pub fn resume(&mut self, paths: &Materializer, indexes: FindingIndexes<'_>) {
        let FindingIndexes { holdings, crowds, outlines, sets, sensitive_paths } = indexes;
        self.take_staged(paths);
        (self.holdings, self.sensitive_paths) = (holdings.into_owned(), sensitive_paths);
        [self.seats, self.borrowing, self.leaking] = sets.map(Cow::into_owned);
        let mut conclusions = HashMap::default();
        for Outline { id, fingerprint, sensitive_paths, targets, serves } in outlines {
            serves.iter().for_each(|&id| *self.served.entry(id).or_default() += 1);
            let targets = targets.into_iter().filter_map(|(at, was)| Some((Arc::clone(&crowds.get(at)?.0), was)));
            let survey =
                Survey { sensitive_paths, targets: targets.collect(), serves: serves.into(), ..<_>::default() };
            conclusions.insert(id, Conclusion { observed: Observed::AsResumed(fingerprint), survey });
        }
        self.crowds = crowds.into_iter().collect();
        self.resumed = Some(Arc::new(self.clone()));
        self.conclusions = conclusions;
    }
}

impl Assessor {
    /// What some entities' observations were and are. One whose fingerprint is as it was is left out.
    pub(crate) fn before_and_after(
        &self,
        paths: &Materializer,
        before: HashMap<EntityId, Observed>,
        lists: &mut Lists,
    ) -> Vec<[Observations; 2]> {
        let (mut pairs, mut changed) = (Vec::new(), Vec::new());
        for (id, before) in before {
            let after = match self.conclusions.get(&id).map(|it| &it.observed) {
                Some(Observed::These(observations)) => observations.clone(),
                _ => Vec::new(),
            };
            match before {
                Observed::These(before) => pairs.push([before, after]),
                Observed::AsResumed(fingerprint) if fingerprint == paths.salt().fingerprint(&after) => {}
                Observed::AsResumed(_) => changed.push((id, after)),
            }
        }
        if let Some(resumed) = &self.resumed {
            let pass = Pass::default();
            let recalled =
                on_all_cores(&changed, |&(id, _)| resumed.observe(paths.resumed_estate(), id, &pass).observations);
            pairs.extend(zip(recalled, changed).map(|(before, (_, after))| [lists.keyed(before), after]));
        }
        pairs
    }
}
