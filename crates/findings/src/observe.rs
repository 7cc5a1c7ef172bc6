//! Everything that is wrong with one workload, identity, person or outsider.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Exposure, Level, Levels, People};
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::{Escalated, Estate, PathId, Route, Step};

use crate::bundles::{self, MOST_UNBUNDLED};
use crate::exits::{Beyond, Zone};
use crate::holding::{Access, Stake, surest};
use crate::observation::LISTED;
use crate::profile::{Actor, Profile};
use crate::starts::Start;
use crate::{
    Assessor, Cause, Coverage, Detail, Edit, EditKind, Escalation, Observation, Part, RiskId, Sensitivity, Severity,
    Witness,
};

/// What there is to say about one entity.
#[derive(Debug, Default)]
pub(crate) struct Survey {
    pub observations: Vec<Observation>,
    pub sensitive_paths: u64,
    /// The target of each finding that could be bundled, with whether its being crowded mattered and it was.
    pub targets: Vec<(Arc<Detail>, Option<bool>)>,
    /// The identities whose access its findings tell of, so that they need none of their own.
    pub serves: Vec<EntityId>,
    /// The entities whose every permission may bear on its causes.
    pub seats: Vec<EntityId>,
}

/// A route, and the grant at its end if it has one.
#[derive(Clone, Copy)]
struct Way<'a> {
    route: &'a Route,
    access: Option<&'a Access>,
    stake: Option<&'a Stake>,
}

impl Assessor {
    pub(crate) fn observe(&self, estate: &Estate, id: EntityId, beyond: &Beyond) -> Survey {
        let mut survey = Survey::default();
        let Some((profile, actor)) = self.profiles.get(&id).and_then(|it| Some((it, it.actor?))) else { return survey };
        let strangers = self.strangers(id, profile);
        survey.observations.extend(strangers.iter().map(|stranger| stranger.observation(id)));
        for start in self.starts(estate, (id, actor), &strangers) {
            self.follow(estate, &start, profile, beyond, &mut survey);
        }
        for observation in &mut survey.observations {
            observation.is_person = profile.is_member();
            observation.vendor = self.vendor_of(observation).map(Box::new);
        }
        survey
    }

    fn follow(&self, estate: &Estate, start: &Start, profile: &Profile, beyond: &Beyond, survey: &mut Survey) {
        let is_workload = start.actor == Actor::Workload;
        let neglects = self.neglects(start, profile);
        let routes = start.routes(estate, true, &|end| {
            self.holdings.get(&end).is_some_and(|holding| !holding.stakes.is_empty() || !neglects.is_empty())
                || (is_workload && self.outside_host(end).is_some())
        });
        let held = || routes.iter().filter_map(|route| Some((route, self.holdings.get(&route.holder_id)?)));

        // Calling a function does not make its caller an administrator, but there may be another way to the holder.
        let is_by_code = |route: &Route| route.steps.iter().any(|step| step.is_by_code());
        let in_doubt = held().filter(|(route, holding)| is_by_code(route) && holding.admin().is_some());
        let in_doubt: BTreeSet<_> = in_doubt.map(|(route, _)| route.holder_id).collect();
        let own_routes =
            if in_doubt.is_empty() { Vec::new() } else { start.routes(estate, false, &|end| in_doubt.contains(&end)) };
        let own = |route| match is_by_code(route) {
            true => own_routes.iter().find(|own| own.holder_id == route.holder_id),
            false => Some(route),
        };

        let mut ways: BTreeMap<Arc<Detail>, Vec<Way<'_>>> = BTreeMap::new();
        let mut add = |detail, way| ways.entry(detail).or_default().push(way);
        for (route, holding) in held() {
            for stake in holding.stakes.iter().filter(|stake| self.is_told(start, profile, route, stake)) {
                if let Some(route) = if stake.is_admin() { own(route) } else { Some(route) } {
                    add(Arc::clone(&stake.detail), Way { route, access: Some(&stake.access), stake: Some(stake) });
                }
            }
        }
        for route in routes.iter().filter(|_| is_workload) {
            if let Some(host) = self.outside_host(route.holder_id) {
                add(Arc::new(Detail::Egress { host: host.to_owned() }), Way { route, access: None, stake: None });
            }
        }
        let any = held().map(|(route, holding)| Way { route, access: Some(&holding.any), stake: None });
        if let Some(way) = surest(any, Way::assurance) {
            neglects.into_iter().for_each(|detail| add(Arc::new(detail), way));
        }

        let zone = LazyCell::new(|| Zone::of(self, estate, start, beyond));
        if held().any(|(_, holding)| !holding.stakes.is_empty()) {
            survey.seats.extend(zone.seats());
            if is_workload {
                let stored = held().filter(|(route, _)| route.is_stored());
                survey.sensitive_paths +=
                    stored.map(|(it, held)| held.exposed(own(it).is_none()).count() as u64).sum::<u64>();
                survey.serves.extend(zone.reached());
            } else if start.actor == Actor::Person || start.people > 0 {
                survey.serves.extend(zone.members.iter().filter(|&&id| id != start.origin_id));
            }
        }

        let kinds = ways.keys().counts_by(|detail| detail.finding_type());
        let mut bundled = BTreeMap::<_, Vec<_>>::new();
        for (detail, mut ways) in ways {
            ways.sort_by_key(Way::rank);
            let severity = self.severity(start, profile, &detail, &ways);
            let may_bundle = bundles::may_bundle(&detail);
            let is_crowded =
                (may_bundle && kinds[&detail.finding_type()] > MOST_UNBUNDLED).then(|| self.is_crowded(&detail));
            survey.targets.extend(may_bundle.then(|| (Arc::clone(&detail), is_crowded)));
            match is_crowded {
                Some(true) => bundled.entry((detail.finding_type(), severity)).or_default().push((detail, ways)),
                _ => survey.observations.push(observation(start, severity, detail, &ways, &|| &zone)),
            }
        }
        for ((_, severity), mut parts) in bundled {
            let list = parts.iter().map(|(detail, ways)| Part {
                detail: Arc::clone(detail),
                levels: levels(detail, ways),
                coverage: coverage(detail, ways),
            });
            let list = list.collect_vec();
            parts.sort_by_key(|(_, ways)| ways.first().map(Way::rank));
            let (detail, list) = bundles::bundle(Arc::clone(&parts[0].0), list);
            let ways = parts.into_iter().flat_map(|(_, ways)| ways).collect_vec();
            let mut bundle = observation(start, severity, Arc::new(detail), &ways, &|| &zone);
            bundle.destination_ids.truncate(LISTED);
            survey.observations.push(Observation { parts: list, ..bundle });
        }
    }

    /// Whether a stake makes a finding for this start, and is not left to another's.
    fn is_told(&self, start: &Start, profile: &Profile, route: &Route, stake: &Stake) -> bool {
        let id = start.origin_id;
        if stake.is_shared() {
            return route.steps.is_empty() && start.exposure >= Exposure::External;
        }
        // Where a member holds its groups' grants itself, the group is among its roles.
        let group = stake.access.chain.first().filter(|_| route.steps.is_empty());
        let is_groups = group.is_some_and(|&group| {
            let mut stakes = self.holdings.get(&group).into_iter().flat_map(|holding| &holding.stakes);
            self.speaks_for(group, id) && stakes.any(|it| it.detail == stake.detail)
        });
        match start.actor {
            Actor::Workload | Actor::Outsider => true,
            Actor::Person => !is_groups,
            Actor::Identity if stake.is_admin() || start.people > 0 || profile.people == Some(People::Everyone) => true,
            Actor::Identity => {
                let is_left_to_members = profile.people.is_some() && self.groups.heads(id).is_known;
                // Its publisher can use another tenant's application, whoever else does.
                let is_served = self.served.contains_key(&id) && start.exposure < Exposure::External;
                !(is_groups || is_left_to_members || is_served)
            }
            Actor::Credential => false,
        }
    }

    fn severity(&self, start: &Start, profile: &Profile, detail: &Detail, ways: &[Way<'_>]) -> Severity {
        let level = levels(detail, ways).highest();
        let severity = match detail {
            Detail::Sensitive { sensitivity: Sensitivity::Restricted, .. } => Severity::Critical,
            Detail::Admin { .. } if matches!(start.actor, Actor::Workload | Actor::Outsider) => Severity::Critical,
            Detail::Sensitive { .. } | Detail::Admin { .. } => Severity::High,
            Detail::Shared { is_public: true, .. } if level >= Some(Level::Write) => Severity::Critical,
            Detail::Shared { is_public: true, .. } if level != Some(Level::List) => Severity::High,
            Detail::Shared { .. } if level == Some(Level::Manage) => Severity::High,
            _ => Severity::Medium,
        };
        // A group with no known member may have none.
        let is_in_doubt = matches!(detail, Detail::Sensitive { .. })
            && profile.people == Some(People::Group)
            && !self.groups.heads(start.origin_id).is_known;
        let severity = if is_in_doubt { severity.lower() } else { severity };
        severity.given(assurance(start, ways))
    }

    /// What is wrong with an entity provided that it has any access. Whether it is really dormant is for evidence
    /// and the clock to say.
    fn neglects(&self, start: &Start, profile: &Profile) -> Vec<Detail> {
        if matches!(start.actor, Actor::Person | Actor::Outsider) {
            return Vec::new();
        }
        let owners = self.ownership.lost_owners(start.origin_id, profile.owners_reported);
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

/// The witness is the first of the ways.
fn observation<'z>(
    start: &Start,
    severity: Severity,
    detail: Arc<Detail>,
    ways: &[Way<'_>],
    zone: &dyn Fn() -> &'z Zone<'z>,
) -> Observation {
    let cause = start.cause.clone().unwrap_or_else(|| {
        Arc::new(match detail.first() {
            Detail::Egress { .. } => disconnecting(start, ways),
            Detail::Orphaned { .. } | Detail::Dormant { .. } => Cause::removing(start.origin_id),
            _ => zone().cause(&ways.iter().filter_map(|way| Some((way.route, way.stake?))).collect_vec()),
        })
    });
    let is_listed = |way: &&Way<'_>| start.actor == Actor::Workload && way.route.is_stored();
    let paths = ways.iter().filter(is_listed).filter_map(Way::path_id).unique().collect_vec();
    Observation {
        witness: ways.first().map(|way| Witness { assurance: assurance(start, ways), ..way.witness() }),
        levels: levels(detail.first(), ways),
        coverage: coverage(&detail, ways),
        path_count: paths.len() as u64,
        path_ids: paths.into_iter().take(LISTED).collect(),
        destination_ids: ways.iter().filter_map(|way| Some(way.access?.destination_id)).sorted().dedup().collect(),
        exposure: start.exposure,
        entrance_id: start.entrance_id,
        party: start.party.clone(),
        people: start.people,
        admitted_by: admitting(ways),
        cause: Some(cause),
        ..Observation::new(start.origin_id, severity, detail)
    }
}

fn admitting(ways: &[Way<'_>]) -> Option<EntityId> {
    let stakes = || ways.iter().filter_map(|way| way.stake);
    let (policy, _) = stakes().flat_map(|stake| &stake.supports).find(|(it, _)| it.granter_id.is_none())?;
    stakes().all(|stake| !stake.is_named).then_some(policy.permission_id)
}

fn disconnecting(start: &Start, ways: &[Way<'_>]) -> Cause {
    let connections = ways.iter().map(|way| way.route.holder_id).unique().collect_vec();
    let first = connections.first().copied().unwrap_or(start.origin_id);
    let pivot_id = if connections.len() == 1 { first } else { start.origin_id };
    let removed = if connections.len() > LISTED { vec![pivot_id] } else { connections };
    let edits = removed.into_iter().map(|id| Edit::new(EditKind::Remove, id, id)).collect();
    Cause::of(RiskId::of(first, "itself"), edits, pivot_id)
}

fn assurance(start: &Start, ways: &[Way<'_>]) -> Assurance {
    ways.first().map_or(start.ceiling, |best| best.assurance().min(start.ceiling))
}

fn levels(detail: &Detail, ways: &[Way<'_>]) -> Levels {
    accesses(detail, ways).map(|access| access.levels).collect()
}

fn coverage(detail: &Detail, ways: &[Way<'_>]) -> Coverage {
    Coverage::union(accesses(detail, ways).map(|access| &access.coverage))
}

/// None unless the finding is about access to one resource.
fn accesses<'a>(detail: &Detail, ways: &[Way<'a>]) -> impl Iterator<Item = &'a Access> {
    let is_about_access = matches!(detail, Detail::Sensitive { .. } | Detail::Shared { .. });
    ways.iter().filter(move |_| is_about_access).filter_map(|way| way.access)
}

impl Way<'_> {
    fn rank(&self) -> (Reverse<Assurance>, bool, usize, EntityId, Option<PathId>) {
        (
            Reverse(self.assurance()),
            self.route.escalates(),
            self.route.steps.len(),
            self.route.holder_id,
            self.path_id(),
        )
    }

    fn assurance(&self) -> Assurance {
        self.access.map_or(self.route.assurance, |access| access.assurance.min(self.route.assurance))
    }

    fn path_id(&self) -> Option<PathId> {
        let Route { origin_id, holder_id, .. } = *self.route;
        Some(PathId { workload_id: origin_id, holder_id, destination_id: self.access?.destination_id })
    }

    fn witness(&self) -> Witness {
        let escalation = |(from_id, step): (EntityId, &Arc<Step>)| {
            let Escalated { technique, rights, .. } = step.escalation()?.clone();
            Some(Escalation { from_id, to_id: step.to_id, technique, rights })
        };
        Witness {
            escalations: self.route.entity_ids().zip(&self.route.steps).filter_map(escalation).collect(),
            route: self.route.entity_ids().collect(),
            chain: self.access.map(|access| access.chain.clone()).unwrap_or_default(),
            actions: self.access.map(|access| Arc::clone(&access.actions)).unwrap_or_default(),
            assurance: self.assurance(),
        }
    }
}
