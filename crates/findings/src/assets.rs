//! The sensitive resources, or those that an assertion protects, and the destinations that lead to each: itself, its
//! parts, and what covers it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use selvage_authority::Relation;
use selvage_domain::EntityId;
use selvage_path_materializer::{Estate, Readers, Target};

use crate::marks::Mark;
use crate::{Detail, Sensitivity};

#[derive(Debug, Clone)]
pub(crate) struct Assets {
    /// By the name of the asset, as `assets` is, and then by entity. A mark from the settings alone has none.
    marks: BTreeMap<String, BTreeMap<Option<EntityId>, Mark>>,
    /// The asset that each entity marks.
    names: HashMap<EntityId, String>,
    assets: HashMap<String, Arc<Asset>>,
    leads: HashMap<EntityId, BTreeSet<String>>,
    /// The assets whose destinations rest on what is under each key.
    readers: Readers<String>,
    remarked: BTreeSet<String>,
}

/// One thing to protect.
#[derive(Debug)]
pub(crate) struct Asset {
    pub detail: Arc<Detail>,
    /// `None` for an entity with no address, which only a grant on itself leads to.
    pub target: Option<Target>,
    /// Patterns for the actions that make sense on it. Empty when any may.
    pub fitting: Vec<String>,
    sensitivity: Option<Sensitivity>,
    /// Each with whether it is the asset or a part of it.
    destinations: BTreeMap<EntityId, bool>,
}

impl Assets {
    /// `spelt_out` count though no entity has them.
    pub(crate) fn new(spelt_out: impl IntoIterator<Item = Mark>) -> Self {
        let (marks, names, assets, leads, readers, remarked) = Default::default();
        let mut assets = Self { marks, names, assets, leads, readers, remarked };
        spelt_out.into_iter().for_each(|mark| assets.mark(None, mark));
        assets
    }

    pub(crate) fn stage(&mut self, id: EntityId, mark: Option<Mark>) {
        if let Some(name) = self.names.remove(&id) {
            self.marks.entry(name.clone()).or_default().remove(&Some(id));
            self.remarked.insert(name);
        }
        if let Some(mark) = mark {
            self.names.insert(id, mark.name.clone());
            self.mark(Some(id), mark);
        }
    }

    /// `keys` are those under which something has changed. Gives the destinations whose grants may now expose other
    /// things than before.
    pub(crate) fn settle(&mut self, estate: &Estate, keys: &[String]) -> HashSet<EntityId> {
        self.remarked.extend(self.readers.take(keys));
        let mut affected = HashSet::default();
        for name in take(&mut self.remarked) {
            for destination in self.assets.remove(&name).iter().flat_map(|asset| asset.destinations.keys()) {
                self.leads.entry(*destination).or_default().remove(&name);
                affected.insert(*destination);
            }
            let Some(asset) = self.survey(&name, estate) else {
                self.marks.remove(&name);
                continue;
            };
            for &destination in asset.destinations.keys() {
                self.leads.entry(destination).or_default().insert(name.clone());
                affected.insert(destination);
            }
            self.assets.insert(name, Arc::new(asset));
        }
        affected
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.assets.is_empty()
    }

    /// The assets that a grant on this destination can lead to.
    pub(crate) fn at(&self, destination: EntityId) -> impl Iterator<Item = &Arc<Asset>> {
        let own = self.names.get(&destination).and_then(|name| self.assets.get(name));
        // A part that is as sensitive as its whole is reported as itself, and once.
        let is_told = move |asset: &Arc<Asset>| {
            own.is_some_and(|own| {
                !Arc::ptr_eq(own, asset) && own.sensitivity >= asset.sensitivity && own.is_within(asset)
            })
        };
        let names = self.leads.get(&destination).into_iter().flatten();
        names.filter_map(|name| self.assets.get(name)).filter(move |asset| !is_told(asset))
    }

    fn mark(&mut self, by: Option<EntityId>, mark: Mark) {
        self.remarked.insert(mark.name.clone());
        let marks = self.marks.entry(mark.name.clone()).or_default();
        if marks.get(&by).is_none_or(|other| other.sensitivity < mark.sensitivity) {
            marks.insert(by, mark);
        }
    }

    /// `None` when nothing marks it.
    fn survey(&mut self, name: &String, estate: &Estate) -> Option<Asset> {
        let marks = self.marks.get(name)?;
        let sensitivity = marks.values().map(|mark| mark.sensitivity).max()?;
        let entities = || marks.iter().filter_map(|(id, mark)| Some(((*id)?, mark)));
        let speaker = entities().min_by_key(|&(id, mark)| (Reverse(mark.is_tagged), Reverse(mark.is_whole()), id));
        let targets = marks.values().filter_map(|mark| mark.target.as_ref());
        let target = targets.max_by_key(|target| (target.address().text.len(), &target.address().realm)).cloned();
        let (bearing, keys) = target.as_ref().map(|target| estate.bearing_on(target)).unwrap_or_default();
        self.readers.note(name, keys);
        let bearing = bearing.into_iter().map(|(id, relation)| (id, relation == Relation::Inside));
        let destinations = bearing.chain(entities().map(|(id, _)| (id, true))).collect_vec();
        let (resource, resource_id) = (name.clone(), speaker.map(|(id, _)| id));
        let detail = match sensitivity {
            Some(sensitivity) => Detail::Sensitive { resource, resource_id, sensitivity },
            None => Detail::Resource { resource, resource_id },
        };
        let fitting = target.as_ref().map(|it| it.address().system.fitting(it.address())).unwrap_or_default();
        let destinations = destinations.into_iter().collect();
        Some(Asset { detail: Arc::new(detail), target, fitting, sensitivity, destinations })
    }
}

impl Asset {
    /// Whether a destination is itself or a part of it, and not a pattern or scope around it.
    pub(crate) fn includes(&self, destination: EntityId) -> bool {
        self.destinations.get(&destination) == Some(&true)
    }

    fn is_within(&self, other: &Self) -> bool {
        let name = |asset: &Self| asset.target.as_ref().map(|it| it.address().system.whole(it.address()));
        name(self).zip(name(other)).is_some_and(|(inner, outer)| inner.starts_with(&format!("{outer}/")))
    }
}
