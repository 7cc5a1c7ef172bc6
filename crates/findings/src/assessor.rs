//! Keeps a tenant's observations in step with its graph.

use std::collections::BTreeMap;
use std::iter::zip;
use std::mem::take;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use selvage_authority::linking::Record;
use selvage_domain::{Edge, EdgeType, Entity, EntityId, EntityType, Link};
use selvage_path_materializer::{Estate, Materializer, on_all_cores};

use crate::assertions::Rulebook;
use crate::assets::Assets;
use crate::bundles::{Lists, MOST_UNBUNDLED};
use crate::conclusions::{Conclusion, differences};
use crate::groups::Groups;
use crate::holding::Holding;
use crate::joins::Joins;
use crate::marks::Marker;
use crate::observe::{Pass, Survey};
use crate::profile::{Actor, Profile, Profiles};
use crate::roster::Roster;
use crate::territory::Territory;
use crate::{Detail, FindingId, FindingSettings, Observation};

/// Those of one batch do not know which targets the others crowd, so a large one would be observed twice.
const OBSERVED_TOGETHER: usize = 256;

/// Stage on it what is staged on a [`Materializer`], and settle it after each time that the materializer settles.
/// What it concludes never depends on the order or the batches in which changes came. Other settings need a new one.
#[derive(Debug, Clone)]
pub struct Assessor {
    pub(crate) profiles: Profiles,
    pub(crate) holdings: HashMap<EntityId, Arc<Holding>>,
    pub(crate) roster: Roster,
    pub(crate) rulebook: Rulebook,
    pub(crate) territory: Territory,
    pub(crate) groups: Groups,
    /// The edges by which a role admits a caller, and those of them that are taken away on paper.
    pub(crate) admissions: Joins,
    pub(crate) barred: HashSet<(EntityId, EntityId)>,
    /// For each identity, how many others' findings tell of its access.
    pub(crate) served: HashMap<EntityId, usize>,
    /// For each target, how many starts reach it.
    pub(crate) crowds: BTreeMap<Arc<Detail>, usize>,
    /// The entities whose every permission may bear on a cause. It forgets none.
    pub(crate) seats: HashSet<EntityId>,
    /// The groups whose findings depend on what each member reaches, and the agents whose findings depend on all callers.
    pub(crate) borrowing: HashSet<EntityId>,
    pub(crate) leaking: HashSet<EntityId>,
    marker: Marker,
    assets: Assets,
    reprofiled: HashSet<EntityId>,
    /// Roles whose admissions have changed.
    readmitting: Vec<EntityId>,
    pub(crate) conclusions: HashMap<EntityId, Conclusion>,
    pub(crate) sensitive_paths: u64,
    observed: usize,
    /// Itself as it was when it resumed, but for its conclusions.
    pub(crate) resumed: Option<Arc<Self>>,
}

/// What the staged changes bear on.
pub(crate) struct Staged {
    reprofiled: HashSet<EntityId>,
    /// To be observed again.
    subjects: HashSet<EntityId>,
    /// So is all that leads to one of these.
    ends: Vec<EntityId>,
    /// Those that have become agents or ceased to be.
    turned: Vec<EntityId>,
    /// Their grants may expose other things than before.
    destinations: Vec<EntityId>,
}

/// One observation that came, went or differs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    pub id: FindingId,
    pub before: Option<Arc<Observation>>,
    pub after: Option<Arc<Observation>>,
}

impl Assessor {
    pub fn new(settings: &FindingSettings) -> Self {
        Self::preferring(settings, &[])
    }

    /// `directories` are the source systems that the tenant prefers as people's homes.
    #[doc(hidden)]
    pub fn preferring(settings: &FindingSettings, directories: &[String]) -> Self {
        let marker = Marker::new(settings);
        Self {
            profiles: HashMap::default(),
            holdings: HashMap::default(),
            roster: Roster::new(settings, directories),
            borrowing: HashSet::default(),
            leaking: HashSet::default(),
            territory: Territory::new(settings.domains()),
            rulebook: Rulebook::new(&settings.assertions, &marker),
            assets: Assets::new(marker.spelt_out()),
            marker,
            reprofiled: HashSet::default(),
            groups: Groups::default(),
            admissions: Joins::default(),
            barred: HashSet::default(),
            served: HashMap::default(),
            crowds: BTreeMap::new(),
            seats: HashSet::default(),
            readmitting: Vec::new(),
            conclusions: HashMap::default(),
            sensitive_paths: 0,
            observed: 0,
            resumed: None,
        }
    }

    pub fn stage_entity(&mut self, entity: &Entity) {
        self.assets.stage(entity.id, self.marker.mark_of(entity));
        self.rulebook.stage(entity, &self.marker);
        // A permission is most of a graph, and says nothing that its grants do not.
        let (record, is_permission) = (Record::new(entity), entity.entity_type == EntityType::Permission);
        let said = (!is_permission).then(|| selvage_systems::profile(&record));
        self.roster.stage(&record, said.as_ref().unwrap_or(&Default::default()));
        self.set_profile(entity.id, said.and_then(|said| Profile::of(&record, said)));
    }

    /// Without the links, each account is taken for a person of its own.
    pub fn stage_link(&mut self, link: &Link, is_live: bool) {
        self.roster.stage_link(link, is_live);
    }

    pub fn stage_edge(&mut self, edge: &Edge) {
        self.roster.stage_edge(edge);
        if [EdgeType::TRUSTED_BY, EdgeType::AUTHENTICATES_TO].contains(&edge.edge_type) {
            // An edge that is taken away on paper stays here, to show that its trust goes with it.
            let is_on_paper = self.barred.contains(&(edge.from_id, edge.to_id));
            self.readmitting.extend((!is_on_paper && self.admissions.stage(edge)).then_some(edge.to_id));
        }
        self.groups.stage_edge(edge);
    }

    /// Takes away on paper, or gives back, the trust that an edge stands for. Call it before staging the edge.
    #[doc(hidden)]
    pub fn bar_trust(&mut self, edge: &Edge, is_barred: bool) {
        let step = (edge.from_id, edge.to_id);
        _ = if is_barred { self.barred.insert(step) } else { self.barred.remove(&step) };
        self.readmitting.push(edge.to_id);
    }

    /// Looks again only at the entities that lead to something that changed. The changes are sorted by id.
    pub fn settle(&mut self, paths: &Materializer) -> Vec<Change> {
        let (estate, staged) = (paths.estate(), self.take_staged(paths));
        let Staged { reprofiled, mut subjects, mut ends, turned, destinations } = staged;
        ends.extend(self.resurvey(paths, reprofiled, destinations));
        ends.extend(paths.revisited().holders.iter().filter(|id| self.seats.contains(id)));
        // A member that holds its group's grants itself has no route to it.
        subjects.extend(ends.iter().flat_map(|&id| self.groups.members(id)));
        subjects.extend(estate.upstream_of(ends.into_iter().chain(turned)));
        subjects.extend(&paths.revisited().origins);
        let groups = subjects.iter().flat_map(|&id| self.groups.joined_by(id)).filter(|id| self.borrowing.contains(id));
        subjects.extend(groups.chain(self.leaking.iter().copied()).collect_vec());

        self.observed += subjects.len();
        let (mut before, pass, mut lists) = (HashMap::default(), Pass::default(), Lists::default());
        // What one entity concludes may change whether another is served, or a target crowded. Neither goes on for long.
        while !subjects.is_empty() {
            let mut has_crossed = false;
            let (identities, others): (Vec<_>, Vec<_>) =
                subjects.iter().copied().partition(|&id| self.is(id, Actor::Identity));
            for batch in others.chunks(OBSERVED_TOGETHER).chain(identities.chunks(OBSERVED_TOGETHER)) {
                batch.iter().for_each(|id| _ = subjects.remove(id));
                for (&id, survey) in zip(batch, on_all_cores(batch, |&id| self.observe(estate, id, &pass))) {
                    let (old, after) = (self.conclusions.remove(&id).unwrap_or_default(), lists.conclude(survey));
                    has_crossed |= self.recount(&old.survey, &after.survey, &mut subjects);
                    if !(old.observed.is_empty() && after.observed.is_empty()) {
                        before.entry(id).or_insert(old.observed);
                    }
                    self.keep(id, after);
                }
            }
            let is_outdated =
                |(target, was): &(Arc<Detail>, Option<bool>)| was.is_some_and(|it| it != self.is_crowded(target));
            let all = self.conclusions.iter().take_while(|_| has_crossed);
            subjects.extend(all.filter(|(_, it)| it.survey.targets.iter().any(is_outdated)).map(|(id, _)| *id));
        }
        let pairs = self.before_and_after(paths, before, &mut lists).into_iter();
        pairs.flat_map(|[before, after]| differences(before, after)).sorted_unstable_by_key(|it| it.id).collect()
    }

    /// Brings up to date all that observing reads, but for the holdings and what other entities have concluded.
    pub(crate) fn take_staged(&mut self, paths: &Materializer) -> Staged {
        let reprofiled = take(&mut self.reprofiled);
        let mut subjects: HashSet<_> = self.groups.settle(&self.profiles, &reprofiled).into_iter().collect();
        let [retold, turned] = self.roster.settle();
        let repicked = self.rulebook.settle(&self.roster, &turned);
        let assets = self.rulebook.guards.iter_mut().map(|guard| &mut guard.assets).chain([&mut self.assets]);
        let destinations = assets.flat_map(|assets| assets.settle(paths.estate(), &paths.revisited().keys)).collect();
        // What a scope's administrators break depends on where the scope is.
        let mut ends = repicked.iter().flat_map(|&id| paths.holders_on(id)).collect_vec();
        ends.extend(repicked.iter().filter(|id| self.profiles.contains_key(id)));
        for id in self.territory.take_affected().into_iter().chain(reprofiled.iter().copied()) {
            ends.push(id);
            subjects.extend(self.admissions.targets(id).chain([id]));
        }
        subjects.extend(take(&mut self.readmitting).into_iter().chain(retold));
        Staged { reprofiled, subjects, ends, turned, destinations }
    }

    /// Observes a few entities with nothing bundled, on an estate that need hold only what they reach. It finds what is
    /// sensitive among the entities that were staged.
    #[doc(hidden)]
    pub fn observe_apart(mut self, estate: &Estate, ids: &[EntityId]) -> Vec<Observation> {
        self.assets.settle(estate, &[]);
        let routes = ids.iter().flat_map(|&id| estate.routes_from(id, |_| true));
        for holder in routes.map(|route| route.holder_id).unique() {
            let grants = estate.own_grants(holder).into_iter().map(Arc::new).collect_vec();
            let holding = Holding::of(&grants, estate, (&self.assets, &[]), &self.profiles);
            self.holdings.extend(holding.map(|it| (holder, Arc::new(it))));
        }
        let pass = Pass::default();
        ids.iter().flat_map(|&id| self.observe(estate, id, &pass).observations).collect()
    }

    pub(crate) fn is_crowded(&self, target: &Detail) -> bool {
        self.crowds.get(target).is_some_and(|&starts| starts > MOST_UNBUNDLED)
    }

    #[doc(hidden)]
    pub fn has_sensitive_resources(&self) -> bool {
        !self.assets.is_empty()
    }

    /// How many paths lead to something sensitive, or make their workload an administrator.
    pub fn sensitive_paths(&self) -> u64 {
        self.sensitive_paths
    }

    /// How many entities it has had to look at, over all the times that it has settled.
    #[doc(hidden)]
    pub fn observed(&self) -> usize {
        self.observed
    }

    /// For each step from one entity to the next, how many sensitive paths are shown through it or escalate by it. Taking
    /// a step away closes no more than that, and fewer where there is another way.
    pub fn traffic(&self, paths: &Materializer) -> BTreeMap<(EntityId, EntityId), u64> {
        let mut traffic = BTreeMap::new();
        for (&holder, holding) in self.holdings.iter().filter(|(_, holding)| !holding.stakes.is_empty()) {
            let (routes, destinations) = (paths.routes_to(holder), holding.exposed(false).count());
            let mut add = |step, paths: usize| *traffic.entry(step).or_default() += paths as u64;
            for route in &routes {
                let grants = route.entity_ids().zip(&route.steps).flat_map(|(from, step)| step.grant_edges(from));
                route.entity_ids().tuple_windows().chain(grants).unique().for_each(|step| add(step, destinations));
            }
            for access in holding.exposed(false).filter(|_| !routes.is_empty()) {
                let ids = [holder].into_iter().chain(access.chain.iter().copied());
                ids.tuple_windows().for_each(|step| add(step, routes.len()));
            }
        }
        traffic
    }

    fn set_profile(&mut self, id: EntityId, profile: Option<Profile>) {
        if self.profiles.get(&id).map(Arc::as_ref) == profile.as_ref() {
            return;
        }
        let before = self.profiles.remove(&id);
        if let Some(before) = before {
            before.places.iter().for_each(|place| self.territory.vacate(place));
            before.dependencies().for_each(|place| self.territory.release(id, &place));
        }
        if let Some(profile) = profile {
            profile.places.iter().for_each(|place| self.territory.occupy(place));
            profile.dependencies().for_each(|place| self.territory.depend(id, place));
            self.profiles.insert(id, Arc::new(profile));
        }
        self.reprofiled.insert(id);
    }

    /// Gives the holders whose holdings differ.
    fn resurvey(
        &mut self,
        paths: &Materializer,
        reprofiled: HashSet<EntityId>,
        destinations: Vec<EntityId>,
    ) -> Vec<EntityId> {
        let mut holders: HashSet<_> = destinations.into_iter().flat_map(|id| paths.holders_on(id)).collect();
        holders.extend(&paths.revisited().holders);
        let is_held = |id: &EntityId| self.holdings.contains_key(id);
        holders.extend(paths.estate().holders_of(reprofiled).into_iter().filter(is_held));

        let (holders, protected) = (Vec::from_iter(holders), (&self.assets, self.rulebook.guards.as_slice()));
        let holding =
            |&id: &EntityId| Holding::of(&paths.grants_of(id), paths.estate(), protected, &self.profiles).map(Arc::new);
        let mut changed = Vec::new();
        for (&holder, holding) in zip(&holders, on_all_cores(&holders, holding)) {
            if self.holdings.remove(&holder) != holding {
                changed.push(holder);
            }
            self.holdings.extend(holding.map(|holding| (holder, holding)));
        }
        changed
    }

    fn keep(&mut self, id: EntityId, conclusion: Conclusion) {
        let Conclusion { observed, survey } = &conclusion;
        let sets = [(&mut self.borrowing, survey.depends_on_members), (&mut self.leaking, survey.depends_on_callers)];
        for (set, is_in) in sets {
            _ = if is_in { set.insert(id) } else { set.remove(&id) };
        }
        if !(observed.is_empty() && survey.serves.is_empty()) {
            self.conclusions.insert(id, conclusion);
        }
    }

    /// Adds to `subjects` the identities that have become served or ceased to be. Returns whether a target has become
    /// crowded or ceased to be.
    fn recount(&mut self, before: &Survey, after: &Survey, subjects: &mut HashSet<EntityId>) -> bool {
        self.sensitive_paths = self.sensitive_paths + after.sensitive_paths - before.sensitive_paths;
        self.seats.extend(&after.seats);
        let mut has_crossed = false;
        if !before.targets.iter().map(|it| &it.0).eq(after.targets.iter().map(|it| &it.0)) {
            for (target, _) in &after.targets {
                let count = self.crowds.entry(Arc::clone(target)).or_default();
                *count += 1;
                has_crossed |= *count == MOST_UNBUNDLED + 1;
            }
            for (target, _) in &before.targets {
                has_crossed |= self.crowds.get(target) == Some(&(MOST_UNBUNDLED + 1));
                if self.crowds.get_mut(target).is_some_and(lower) {
                    self.crowds.remove(target);
                }
            }
        }
        for &id in &after.serves {
            subjects.extend((*self.served.entry(id).and_modify(|count| *count += 1).or_insert(1) == 1).then_some(id));
        }
        for id in &before.serves {
            if self.served.get_mut(id).is_some_and(lower) {
                self.served.remove(id);
                subjects.insert(*id);
            }
        }
        has_crossed
    }
}

/// Returns whether nothing is left.
fn lower(count: &mut usize) -> bool {
    *count -= 1;
    *count == 0
}
