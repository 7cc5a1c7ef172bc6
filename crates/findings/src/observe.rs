//! Everything that is wrong with one workload or identity.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::{Estate, PathId, Route};

use crate::holding::{Access, surest};
use crate::observation::LISTED;
use crate::profile::{Actor, Profile};
use crate::{Assessor, Detail, Observation, Sensitivity, Severity, Witness, trusts};

/// A route, and the grant at its end if it has one.
#[derive(Clone, Copy)]
struct Way<'a> {
    route: &'a Route,
    access: Option<&'a Access>,
}

impl Assessor {
    /// The entity's observations, and how many sensitive paths it has.
    pub(crate) fn observe(&self, estate: &Estate, id: EntityId) -> (Vec<Observation>, u64) {
        let Some((profile, actor)) = self.profiles.get(&id).and_then(|it| Some((it, it.actor?))) else {
            return (Vec::new(), 0);
        };
        let neglects = self.neglects(id, profile);
        let routes = estate.routes_from(id, |end| {
            self.holdings.get(&end).is_some_and(|holding| !holding.exposures.is_empty() || !neglects.is_empty())
                || (actor == Actor::Workload && self.outside_host(end).is_some())
        });
        let held = || routes.iter().filter_map(|route| Some((route, self.holdings.get(&route.holder_id)?)));

        let mut ways: BTreeMap<Arc<Detail>, Vec<Way<'_>>> = BTreeMap::new();
        let mut add = |detail, route, access| ways.entry(detail).or_default().push(Way { route, access });
        for (route, holding) in held() {
            let concerns = |detail: &Detail| actor == Actor::Workload || matches!(detail, Detail::Admin { .. });
            for exposure in holding.exposures.iter().filter(|exposure| concerns(&exposure.detail)) {
                add(Arc::clone(&exposure.detail), route, Some(&exposure.access));
            }
        }
        for route in routes.iter().filter(|_| actor == Actor::Workload) {
            if let Some(host) = self.outside_host(route.holder_id) {
                add(Arc::new(Detail::Egress { host: host.to_owned() }), route, None);
            }
        }
        if let Some(way) = surest(held().map(|(route, it)| Way { route, access: Some(&it.any) }), Way::assurance) {
            neglects.into_iter().for_each(|detail| add(Arc::new(detail), way.route, way.access));
        }

        let mut found = trusts::observe(id, &profile.trusts, &self.territory);
        found.extend(ways.into_iter().filter_map(|(detail, ways)| observation(actor, detail, ways)));
        let paths = held().filter(|_| actor == Actor::Workload).map(|(_, holding)| holding.exposed().count() as u64);
        (found, paths.sum())
    }

    /// What is wrong with an entity provided that it has any access. Whether it is really dormant is for evidence
    /// and the clock to say.
    fn neglects(&self, id: EntityId, profile: &Profile) -> Vec<Detail> {
        let owners = self.ownership.lost_owners(id, profile.owners_reported);
        let orphaned = owners.map(|owners| Detail::Orphaned { owner_ids: owners.into_iter().take(LISTED).collect() });
        let dormant = (!profile.watchers.is_empty()).then(|| Detail::Dormant {
            watchers: profile.watchers.clone(),
            created_at: profile.created_at,
            last_used_at: None,
        });
        orphaned.into_iter().chain(dormant).collect()
    }

    fn outside_host(&self, id: EntityId) -> Option<&str> {
        let endpoint = self.profiles.get(&id)?.endpoint.as_ref()?;
        self.territory.is_outside(endpoint).then_some(&endpoint.host)
    }
}

fn observation(actor: Actor, detail: Arc<Detail>, mut ways: Vec<Way<'_>>) -> Option<Observation> {
    ways.sort_by_key(|way| (Reverse(way.assurance()), way.route.steps.len(), way.route.holder_id, way.path_id()));
    let best = *ways.first()?;
    let severity = match (&*detail, actor) {
        (Detail::Sensitive { sensitivity: Sensitivity::Restricted, .. }, _) => Severity::Critical,
        (Detail::Admin { .. }, Actor::Workload) => Severity::Critical,
        (Detail::Sensitive { .. } | Detail::Admin { .. }, _) => Severity::High,
        _ => Severity::Medium,
    };
    let paths = || ways.iter().filter_map(Way::path_id);
    let stored = || paths().filter(|_| actor == Actor::Workload);
    Some(Observation {
        witness: Some(best.witness()),
        path_ids: stored().take(LISTED).collect(),
        path_count: stored().count() as u64,
        destination_ids: paths().map(|path| path.destination_id).sorted().dedup().collect(),
        ..Observation::new(best.route.origin_id, severity.given(best.assurance()), detail)
    })
}

impl Way<'_> {
    fn assurance(&self) -> Assurance {
        self.access.map_or(self.route.assurance, |access| access.assurance.min(self.route.assurance))
    }

    fn path_id(&self) -> Option<PathId> {
        let Route { origin_id, holder_id, .. } = *self.route;
        Some(PathId { workload_id: origin_id, holder_id, destination_id: self.access?.destination_id })
    }

    fn witness(&self) -> Witness {
        Witness {
            route: self.route.entity_ids().collect(),
            chain: self.access.map(|access| access.chain.clone()).unwrap_or_default(),
            actions: self.access.map(|access| Arc::clone(&access.actions)).unwrap_or_default(),
            assurance: self.assurance(),
        }
    }
}
