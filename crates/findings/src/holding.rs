//! What one holder's grants expose. It is worked out once, however many workloads get to the holder.

use foldhash::HashMap;
use selvage_authority::Level;
use selvage_authority::Levels;
use selvage_wildcards::glob_covers;
use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::{Estate, Grant, Materializer, Probe};

use crate::Detail;
use crate::assets::Assets;
use crate::observation::LISTED;

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Holding {
    /// Its surest grant, to show that it has access at all.
    pub any: Access,
    /// By destination, and at most one for each destination and detail.
    pub exposures: Vec<Exposure>,
}

/// A grant that makes its holder an administrator, or leads to something sensitive.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Exposure {
    pub detail: Arc<Detail>,
    pub access: Access,
}

/// What a finding keeps of a grant.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Access {
    pub destination_id: EntityId,
    pub chain: Vec<EntityId>,
    pub actions: Arc<[String]>,
    pub levels: Levels,
    pub assurance: Assurance,
}

impl Holding {
    /// `None` for an entity with no grant.
    pub(crate) fn of(holder: EntityId, paths: &Materializer, assets: &Assets) -> Option<Self> {
        let (estate, grants) = (paths.estate(), paths.grants_of(holder));
        let any = Access::of(surest(grants.iter().map(Arc::as_ref), |grant| grant.assurance)?);
        let marked_admin = estate.probe(holder, Probe::Admin);
        let leads = || grants.iter().flat_map(|grant| assets.at(grant.destination_id));
        let addressed =
            leads().filter(|asset| asset.target.is_some()).unique_by(|&asset| Arc::as_ptr(asset)).collect_vec();
        let narrowed = estate.probe_each(holder, &addressed.iter().flat_map(|asset| &asset.target).collect_vec());
        let narrowed: HashMap<_, _> = addressed.into_iter().map(Arc::as_ptr).zip(narrowed).collect();

        let mut exposures = Vec::new();
        for grant in &grants {
            exposures.extend(admin(estate, grant, &marked_admin));
            for asset in assets.at(grant.destination_id) {
                let on_asset = match narrowed.get(&Arc::as_ptr(asset)) {
                    Some(narrowed) => narrowed.iter().find(|it| it.destination_id == grant.destination_id),
                    None => Some(&**grant),
                };
                exposures
                    .extend(on_asset.map(|it| Exposure { detail: Arc::clone(&asset.detail), access: Access::of(it) }));
            }
        }
        Some(Self { any, exposures })
    }

    /// One access for each destination that exposes anything. Each is one sensitive path for each route here.
    pub(crate) fn exposed(&self, by_code: bool) -> impl Iterator<Item = &Access> {
        let counting = self.exposures.iter().filter(move |exposure| !(by_code && exposure.is_admin()));
        counting.map(|exposure| &exposure.access).dedup_by(|a, b| a.destination_id == b.destination_id)
    }
}

impl Exposure {
    pub(crate) fn is_admin(&self) -> bool {
        matches!(*self.detail, Detail::Admin { .. })
    }
}

fn admin(estate: &Estate, grant: &Grant, marked: &[Grant]) -> Option<Exposure> {
    let scope_id = grant.destination_id;
    let address = estate.reading(scope_id).and_then(|reading| reading.address.as_ref());
    let scope = address.and_then(|address| address.system.scope(address));
    // Each of those actions changes something, so most grants need no second look.
    let actions =
        scope.iter().filter(|_| grant.terms.levels.reaches(Level::Write)).flat_map(|scope| scope.admin_actions);
    let is_listed =
        |action: &&&str| grant.actions.iter().any(|it| glob_covers(&it.to_lowercase(), &action.to_lowercase()));
    let by_action = actions
        .filter(is_listed)
        .flat_map(|action| estate.probe(grant.holder_id, Probe::Action(scope_id, action)))
        .collect_vec();
    let by_mark = marked.binary_search_by_key(&scope_id, |it| it.destination_id).ok().map(|index| &marked[index]);
    let access = Access::of(surest(by_mark.into_iter().chain(&by_action), |grant| grant.assurance)?);
    let detail = Detail::Admin { scope_id, aws_account_id: scope.and_then(|scope| scope.account_id) };
    Some(Exposure { detail: Arc::new(detail), access })
}

/// How surely a grant makes its holder an administrator. `marked` is the holder's answer to [`Probe::Admin`].
#[doc(hidden)]
pub fn administration(estate: &Estate, grant: &Grant, marked: &[Grant]) -> Option<Assurance> {
    admin(estate, grant, marked).map(|exposure| exposure.access.assurance)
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
            assurance: grant.assurance,
        }
    }
}
