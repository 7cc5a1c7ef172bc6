//! `assertion_violated`: one finding for each assertion that a start breaks, with all that it reaches against it.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::{Estate, Route};

use super::assertion::{picks, picks_target};
use super::{Exception, Guard};
use crate::exits::{Beyond, Zone};
use crate::holding::Stake;
use crate::observation::{Excuse, LISTED};
use crate::observe::Survey;
use crate::profile::Actor;
use crate::starts::{FirstSteps, Start, is_hop};
use crate::ways::{Way, observation};
use crate::{Assessor, Detail, Level, Selector, Traits};

/// One start under one assertion.
struct Trial<'a> {
    assessor: &'a Assessor,
    estate: &'a Estate,
    index: usize,
    guard: &'a Guard,
    start: &'a Start,
}

/// The routes to what an assertion protects: by any steps, and to administrators by those that call no code.
struct Routes(Vec<Route>, Vec<Route>);

impl Assessor {
    pub(crate) fn breaches(&self, estate: &Estate, start: &Start, beyond: &Beyond, survey: &mut Survey) {
        let Some(traits) = self.traits_of_start(start).filter(|_| start.actor != Actor::Credential) else { return };
        for (index, guard) in self.rulebook.guards.iter().enumerate() {
            let (from, allow) = (&guard.assertion.from, &guard.assertion.allow);
            if !picks(from.iter(), &traits) || allow.iter().any(|selector| selector.matches(&traits)) {
                continue;
            }
            // A group or a linked account tells of its own access only if the assertion is about it too.
            let mut start = start.clone();
            if let FirstSteps::Without(told) = &mut start.first_steps {
                told.retain(|&id| self.traits_of(id).is_some_and(|it| picks(from.iter(), &it)));
            }
            Trial { assessor: self, estate, index, guard, start: &start }.judge(&traits, beyond, survey);
        }
    }

    pub(super) fn traits_of(&self, id: EntityId) -> Option<Traits> {
        Some(Traits { exposure: Some(self.own_exposure(id)), ..self.rulebook.known.get(&id)?.traits.clone() })
    }

    fn traits_of_start(&self, start: &Start) -> Option<Traits> {
        match &start.party {
            _ if self.rulebook.guards.is_empty() => None,
            // No entity stands for these strangers, and they are not in the account whose role trusts them.
            Some(party) if !self.is(start.origin_id, Actor::Outsider) => Some(Traits {
                types: vec!["outsider".to_owned()],
                exposure: Some(start.exposure),
                addresses: vec![party.any_member()],
                ..Traits::default()
            }),
            _ => self.traits_of(start.origin_id),
        }
    }
}

impl Trial<'_> {
    fn judge(&self, traits: &Traits, beyond: &Beyond, survey: &mut Survey) {
        let (start, assertion) = (self.start, &self.guard.assertion);
        let zone = LazyCell::new(|| Zone::of(self.assessor, self.estate, start, beyond));
        let among_members = |is_picked: &dyn Fn(&Traits) -> bool| -> BTreeSet<_> {
            let others = zone.members.iter().copied().filter(|&id| id != start.origin_id);
            others.filter(|&id| self.assessor.traits_of(id).is_some_and(|it| is_picked(&it))).collect()
        };
        let mut routes = self.routes(&BTreeSet::new());
        if self.ways(&routes).is_empty() {
            return;
        }
        survey.seats.extend(zone.seats());
        let allowed = among_members(&|it| assertion.allow.iter().any(|selector| selector.matches(it)));
        if !allowed.is_empty() {
            routes = self.routes(&allowed);
        }
        let mut ways = self.ways(&routes);

        // For each target, the exception that covers it longest.
        let mut excused = BTreeMap::<Arc<Detail>, &Exception>::new();
        for exception in assertion.exceptions.iter().sorted_by_key(|it| (it.until, &it.reason)) {
            let is_picked = |it: &Traits| picks(exception.from.iter(), it);
            let left = match among_members(&is_picked) {
                _ if is_picked(traits) => BTreeSet::new(),
                members if members.is_empty() => continue,
                members => self.ways(&self.routes(&(&members | &allowed))).into_iter().map(|it| it.0).collect(),
            };
            let targets =
                ways.iter().map(|it| &it.0).filter(|it| !left.contains(*it) && self.is_among(&exception.to, it));
            excused.extend(targets.map(|target| (Arc::clone(target), exception)));
        }
        let is_excused = ways.iter().all(|(target, _)| excused.contains_key(target));
        ways.retain(|(target, _)| is_excused || !excused.contains_key(target));
        let exception = excused.values().filter(|_| is_excused).min_by_key(|it| it.until);

        ways.sort_by_key(|(target, way)| (Reverse((way.assurance(), gravity(target))), way.rank(), Arc::clone(target)));
        let Some((first, best)) = ways.first() else { return };
        let targets: BTreeSet<_> = ways.iter().map(|(target, _)| target.target_name()).collect();
        let detail = Detail::Breach {
            assertion: assertion.name.clone(),
            first: Arc::clone(first),
            count: targets.len() as u64,
            targets: targets.into_iter().take(LISTED).collect(),
            exception: exception.map(|it| Excuse { reason: it.reason.clone(), until: it.until }),
        };
        // A company's rule is as grave when a condition may hold. An inferred way may be no way at all.
        let severity = match best.assurance() {
            Assurance::Inferred => assertion.severity.given(Assurance::Inferred),
            _ => assertion.severity,
        };
        let ways = ways.iter().map(|(_, way)| *way).collect_vec();
        let mut found = observation(start, severity, Arc::new(detail), &ways, &|| &zone);
        found.destination_ids.truncate(LISTED);
        survey.observations.push(found);
    }

    fn routes(&self, avoided: &BTreeSet<EntityId>) -> Routes {
        let search = |follows_code, wanted: &dyn Fn(EntityId) -> bool| match &self.start.first_steps {
            FirstSteps::Without(told) if !avoided.is_empty() => {
                let origin = (self.start.origin_id, told.as_slice());
                self.estate.routes_without(origin, &|id| avoided.contains(&id), follows_code, wanted)
            }
            _ => self.start.routes(self.estate, follows_code, wanted),
        };
        let is_end = |id| self.guard.actors.contains(&id) || self.stakes(id).next().is_some();
        let to_admins = || search(false, &|id| self.admin_stakes(id).next().is_some());
        Routes(search(true, &is_end), self.guard.assertion.guards_administration().then(to_admins).unwrap_or_default())
    }

    fn ways<'r>(&'r self, Routes(any, to_admins): &'r Routes) -> Vec<(Arc<Detail>, Way<'r>)> {
        let by_grant = |route, stake: &'r Stake| (Arc::clone(&stake.detail), Way::to(route, stake));
        let mut ways = Vec::new();
        for route in any {
            let id = route.holder_id;
            ways.extend(self.stakes(id).map(|stake| by_grant(route, stake)));
            let is_only_called = route.steps.iter().any(|step| step.is_by_code());
            let counts = !(is_only_called && self.guard.assertion.level == Level::Manage);
            if counts && self.guard.actors.contains(&id) && route.steps.iter().any(|step| is_hop(step)) {
                let target = Detail::Resource { resource: id.to_string(), resource_id: Some(id) };
                ways.push((Arc::new(target), Way { route, access: None, stake: None }));
            }
        }
        for route in to_admins {
            ways.extend(self.admin_stakes(route.holder_id).map(|stake| by_grant(route, stake)));
        }
        ways
    }

    fn stakes(&self, holder: EntityId) -> impl Iterator<Item = &Stake> {
        let guarded = self.assessor.holdings.get(&holder).into_iter().flat_map(|holding| &holding.guarded);
        guarded.filter(|(index, _)| *index == self.index).map(|(_, stake)| stake)
    }

    fn admin_stakes(&self, holder: EntityId) -> impl Iterator<Item = &Stake> {
        let stakes = self.assessor.holdings.get(&holder).into_iter().flat_map(|holding| &holding.stakes);
        stakes.filter(|stake| stake.is_admin() && self.is_among(&self.guard.assertion.to, &stake.detail))
    }

    fn is_among(&self, selectors: &[Selector], target: &Detail) -> bool {
        let known = target.target_id().and_then(|id| self.assessor.rulebook.known.get(&id));
        let mut traits = known.map(|known| known.traits.clone()).unwrap_or_default();
        traits.addresses.push(target.target_name());
        traits.is_admin = matches!(target, Detail::Admin { .. });
        if let Detail::Sensitive { sensitivity, .. } = target {
            traits.sensitivity = Some(*sensitivity);
        }
        picks_target(selectors, &traits)
    }
}

fn gravity(target: &Detail) -> u8 {
    match target {
        Detail::Admin { .. } => 3,
        Detail::Sensitive { sensitivity, .. } => 1 + *sensitivity as u8,
        _ => 0,
    }
}
