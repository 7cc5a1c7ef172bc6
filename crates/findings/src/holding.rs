//! What one holder's grants expose. It is worked out once, however many workloads get to the holder.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use itertools::Itertools;
use selvage_authority::{Editing, Exposure, Level, Levels, Question};
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::{Estate, Grant, Probe, Support};
use selvage_wildcards::glob_covers;
use serde::{Deserialize, Serialize};

use crate::assertions::Guard;
use crate::assets::{Asset, Assets};
use crate::observation::LISTED;
use crate::profile::Profiles;
use crate::{Coverage, Detail};

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Holding {
    /// Its surest grant, to show that it has access at all.
    pub any: Access,
    /// By destination, and at most one for each destination and detail.
    pub stakes: Vec<Stake>,
    /// The same for the resources that assertions protect, each with its assertion's place.
    pub guarded: Vec<(usize, Stake)>,
}

/// A grant that makes its holder an administrator, leads to something sensitive, or is an outsider's.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stake {
    pub detail: Arc<Detail>,
    pub access: Access,
    /// All that gives it, sorted, each with whether its granter can be changed.
    pub supports: Vec<(Support, Editing)>,
    /// A policy of the holder's names the resource, and does not just cover it by a wildcard.
    pub is_named: bool,
    /// The grant is written in one account, and the resource is in another.
    pub crosses: bool,
}

/// What a finding keeps of a grant.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Access {
    pub destination_id: EntityId,
    pub chain: Vec<EntityId>,
    pub actions: Arc<[String]>,
    pub levels: Levels,
    pub coverage: Coverage,
    pub assurance: Assurance,
}

impl Holding {
    /// `None` for an entity with no grant.
    pub(crate) fn of(
        grants: &[Arc<Grant>],
        estate: &Estate,
        (assets, guards): (&Assets, &[Guard]),
        profiles: &Profiles,
    ) -> Option<Self> {
        let surest = surest(grants.iter().map(Arc::as_ref), |grant| grant.assurance)?;
        let (holder, any) = (surest.holder_id, Access::of(surest));
        let outsider = profiles.get(&holder).filter(|profile| profile.outsider.is_some());
        let marked_admin = estate.probe(holder, Probe::Admin);
        let all_assets = [assets].into_iter().chain(guards.iter().map(|guard| &guard.assets));
        let addressed = all_assets.flat_map(|assets| worth_probing(holder, grants, estate, assets)).collect_vec();
        let narrowed = estate.probe_each(holder, &addressed.iter().flat_map(|asset| &asset.target).collect_vec());
        let narrowed: HashMap<_, _> = addressed.into_iter().map(Arc::as_ptr).zip(narrowed).collect();

        let (mut found, mut guarded) = (Vec::new(), Vec::new());
        for grant in grants {
            found.extend(admin(estate, grant, &marked_admin));
            found.extend(on_assets(grant, assets, Level::Read, &narrowed));
            for (index, guard) in guards.iter().enumerate() {
                guarded.extend(on_assets(grant, &guard.assets, guard.assertion.level, &narrowed).map(|it| (index, it)));
            }
            if let Some(outsider) = outsider {
                let is_public = outsider.exposure == Exposure::Public;
                let detail = Detail::Shared { resource_id: grant.destination_id, is_public };
                found.push((Arc::new(detail), Access::of(grant), vec![WHOLE]));
            }
        }

        let all = found.iter().chain(guarded.iter().map(|(_, it)| it));
        let questions = all.flat_map(|(.., questions)| questions).unique_by(|it| key(it)).copied().collect_vec();
        let answers: HashMap<_, _> = questions.iter().map(key).zip(estate.supports(holder, &questions)).collect();
        let marked = if marked_admin.is_empty() { Vec::new() } else { estate.supports_among(holder, &|_, it| it) };
        let stake = |(detail, access, questions): Unsupported<'_>| {
            let asked = questions.iter().filter_map(|it| answers.get(&key(it))).flatten();
            let asked = asked.filter(|(id, _)| *id == access.destination_id).map(|(_, support)| support);
            let is_admin = matches!(*detail, Detail::Admin { .. });
            let marked = marked.iter().filter(|it| is_admin && it.destination_id == access.destination_id);
            let supports = asked.chain(marked).sorted().dedup().collect_vec();
            let is_named = supports.iter().any(|it| it.granter_id.is_some() && !is_wide(estate, it.destination_id));
            let supports = supports.into_iter().map(|it| (it.clone(), editing(it, profiles))).collect();
            let realm = |id| estate.reading(id)?.address.as_ref()?.realm.as_ref();
            let realms = realm(access.destination_id).zip(detail.target_id().and_then(realm));
            let crosses = realms.is_some_and(|(written_in, resource_in)| written_in != resource_in);
            Stake { detail, access, supports, is_named, crosses }
        };
        let guarded = guarded.into_iter().map(|(index, it)| (index, stake(it))).collect();
        Some(Self { any, stakes: found.into_iter().map(stake).collect(), guarded })
    }

    /// One access for each destination that exposes anything. Each is one sensitive path for each route here.
    pub(crate) fn exposed(&self, by_code: bool) -> impl Iterator<Item = &Access> {
        let counts = move |stake: &&Stake| !(stake.is_shared() || (by_code && stake.is_admin()));
        self.stakes
            .iter()
            .filter(counts)
            .map(|stake| &stake.access)
            .dedup_by(|a, b| a.destination_id == b.destination_id)
    }

    pub(crate) fn admin(&self) -> Option<&Stake> {
        self.stakes.iter().find(|stake| stake.is_admin())
    }
}

/// A stake, with the questions whose answers will support it.
type Unsupported<'a> = (Arc<Detail>, Access, Vec<Question<'a>>);

/// What a grant gives at a level or above. `narrowed` has the holder's grants on each asset that has an address.
fn on_assets<'a>(
    grant: &Grant,
    assets: &'a Assets,
    level: Level,
    narrowed: &HashMap<*const Asset, Vec<Grant>>,
) -> impl Iterator<Item = Unsupported<'a>> {
    assets.at(grant.destination_id).filter_map(move |asset| {
        let on_asset = match narrowed.get(&Arc::as_ptr(asset)) {
            Some(narrowed) => narrowed.iter().find(|it| it.destination_id == grant.destination_id),
            None => asset.target.is_none().then_some(grant),
        };
        let access = Access::at(on_asset?, level)?;
        let address = asset.target.as_ref().map(|target| target.address());
        let level = (!access.levels.is_empty()).then_some(level);
        Some((Arc::clone(&asset.detail), access, vec![Question { address, level, ..WHOLE }]))
    })
}

/// The assets with addresses that the grants may give something on. A wildcard for other services' actions gives nothing.
fn worth_probing<'a>(
    holder: EntityId,
    grants: &[Arc<Grant>],
    estate: &Estate,
    assets: &'a Assets,
) -> Vec<&'a Arc<Asset>> {
    let (permissions, mut known) = (LazyCell::new(|| estate.supports_among(holder, &|_, _| true)), HashMap::default());
    let mut found = Vec::new();
    for destination in grants.iter().map(|grant| grant.destination_id) {
        for (asset, target) in assets.at(destination).filter_map(|asset| Some((asset, asset.target.as_ref()?))) {
            let may_give = || {
                let mut applying = permissions.iter().filter(|it| it.destination_id == destination);
                applying.any(|it| estate.may_give(it.permission_id, target, &asset.fitting))
            };
            let is_wide = target.address().system.is_wide(target.address());
            if is_wide
                || asset.includes(destination)
                || *known.entry((destination, &asset.fitting)).or_insert_with(may_give)
            {
                found.push(asset);
            }
        }
    }
    found.into_iter().unique_by(|&asset| Arc::as_ptr(asset)).collect()
}

const WHOLE: Question<'static> =
    Question { address: None, action: None, level: None, context: &[], merged: false, without_entry: false };

/// Tells apart the questions of one holder. Each asset has one address, so where that lies will do.
fn key(question: &Question<'_>) -> (Option<usize>, Option<String>, Option<Level>) {
    let address = question.address.map(|address| std::ptr::from_ref(address).addr());
    (address, question.action.map(str::to_owned), question.level)
}

fn is_wide(estate: &Estate, id: EntityId) -> bool {
    estate.reading(id).and_then(|reading| reading.address.as_ref()).is_some_and(|it| it.system.is_wide(it))
}

pub(crate) fn editing(support: &Support, profiles: &Profiles) -> Editing {
    support.granter_id.and_then(|id| profiles.get(&id)).map(|profile| profile.editing).unwrap_or_default()
}

impl Stake {
    pub(crate) fn is_admin(&self) -> bool {
        matches!(*self.detail, Detail::Admin { .. })
    }

    pub(crate) fn is_shared(&self) -> bool {
        matches!(*self.detail, Detail::Shared { .. })
    }
}

fn admin(estate: &Estate, grant: &Grant, marked: &[Grant]) -> Option<Unsupported<'static>> {
    let scope_id = grant.destination_id;
    let address = estate.reading(scope_id).and_then(|reading| reading.address.as_ref());
    let scope = address.and_then(|address| address.system.scope(address));
    // Each of those actions changes something, so most grants need no second look.
    let actions =
        scope.iter().filter(|_| grant.terms.levels.reaches(Level::Write)).flat_map(|scope| scope.admin_actions);
    let is_listed =
        |action: &&str| grant.actions.iter().any(|it| glob_covers(&it.to_lowercase(), &action.to_lowercase()));
    let actions = actions.copied().filter(is_listed).collect_vec();
    let by_action =
        actions.iter().flat_map(|action| estate.probe(grant.holder_id, Probe::Action(scope_id, action))).collect_vec();
    let by_mark = marked.binary_search_by_key(&scope_id, |it| it.destination_id).ok().map(|index| &marked[index]);
    let access = Access::of(surest(by_mark.into_iter().chain(&by_action), |grant| grant.assurance)?);
    let detail = Detail::Admin { scope_id, aws_account_id: scope.and_then(|scope| scope.account_id) };
    Some((Arc::new(detail), access, actions.into_iter().map(|it| Question { action: Some(it), ..WHOLE }).collect()))
}

/// How surely a grant makes its holder an administrator. `marked` is the holder's answer to [`Probe::Admin`].
#[doc(hidden)]
pub fn administration(estate: &Estate, grant: &Grant, marked: &[Grant]) -> Option<Assurance> {
    admin(estate, grant, marked).map(|(_, access, _)| access.assurance)
}

/// The first of those with the best assurance.
pub(crate) fn surest<T>(items: impl Iterator<Item = T>, assurance: impl Fn(&T) -> Assurance) -> Option<T> {
    items.min_by_key(|item| Reverse(assurance(item)))
}

impl Access {
    fn of(grant: &Grant) -> Self {
        Self {
            destination_id: grant.destination_id,
            chain: grant.chain.iter().map(|step| step.to_id).collect(),
            actions: grant.actions.get(..LISTED).map_or_else(|| Arc::clone(&grant.actions), Arc::from),
            levels: grant.terms.levels,
            coverage: Coverage::of(grant),
            assurance: grant.assurance,
        }
    }

    /// `None` for a grant below the level. One whose actions are not stated may do anything, and a call changes nothing.
    fn at(grant: &Grant, level: Level) -> Option<Self> {
        let only_uses = || grant.actions.iter().map(|it| selvage_systems::only_uses(it)).all_equal_value() == Ok(true);
        (level <= Level::Read || !only_uses()).then_some(())?;
        let (mut access, terms) = (Self::of(grant), &grant.terms);
        if !terms.levels.is_empty() && !terms.sure_levels.reaches(level) {
            access.assurance = access.assurance.min(Assurance::Conditional);
        }
        (terms.levels.is_empty() || terms.levels.reaches(level)).then_some(access)
    }
}
