//! Everything that is wrong with one workload, identity, person or outsider.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Exposure, Level, People};
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::{Estate, Route};

use crate::agents::Lendings;
use crate::bundles::{self, MOST_UNBUNDLED};
use crate::exits::{Beyond, Zone};
use crate::holding::{Stake, surest};
use crate::observation::LISTED;
use crate::profile::{Actor, Profile};
use crate::roster::{AccountState, Leaver};
use crate::starts::Start;
use crate::ways::{Way, assurance, coverage, levels, observation};
use crate::{Assessor, Cause, Detail, Observation, Part, RiskId, Sensitivity, Severity};

/// What is worked out once in a pass over an unchanging estate.
#[derive(Default)]
pub(crate) struct Pass {
    beyond: Beyond,
    lendings: Lendings,
}

/// What there is to say about one entity.
#[derive(Debug, Clone, Default)]
pub(crate) struct Survey {
    pub observations: Vec<Observation>,
    pub sensitive_paths: u64,
    /// The target of each finding that could be bundled, with whether its being crowded mattered and it was.
    pub targets: Vec<(Arc<Detail>, Option<bool>)>,
    /// The identities whose access its findings tell of, so that they need none of their own.
    pub serves: Vec<EntityId>,
    /// The entities whose every permission may bear on its causes.
    pub seats: Vec<EntityId>,
    /// It is a group that can call an agent, so what its members reach bears on its findings.
    pub depends_on_members: bool,
    /// It is an agent with a way out, so who can call it bears on its findings.
    pub depends_on_callers: bool,
}

impl Assessor {
    pub(crate) fn observe(&self, estate: &Estate, id: EntityId, pass: &Pass) -> Survey {
        let mut survey = Survey::default();
        let Some((profile, actor)) = self.profiles.get(&id).and_then(|it| Some((it, it.actor?))) else { return survey };
        let strangers = self.strangers(id, profile);
        survey.observations.extend(strangers.iter().map(|stranger| stranger.observation(id)));
        for start in self.starts(estate, (id, actor), &strangers) {
            self.follow(estate, &start, profile, pass, &mut survey);
            self.breaches(estate, &start, &pass.beyond, &mut survey);
        }
        survey.observations.extend(self.roster.leaver(id).map(|leaver| self.left_behind(estate, id, leaver)));
        for observation in &mut survey.observations {
            observation.is_person = profile.is_member();
            observation.vendor = self.vendor_of(observation).map(Box::new);
        }
        survey
    }

    fn follow(&self, estate: &Estate, start: &Start, profile: &Profile, pass: &Pass, survey: &mut Survey) {
        let (is_workload, may_borrow) = (start.actor == Actor::Workload, self.may_borrow(start, profile));
        let neglects = self.neglects(start, profile);
        let routes = start.routes(estate, true, &|end| {
            self.holdings.get(&end).is_some_and(|holding| !holding.stakes.is_empty() || !neglects.is_empty())
                || (is_workload && self.outside_host(end).is_some())
                || (may_borrow && self.roster.is_callable(end))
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
                    add(Arc::clone(&stake.detail), Way::to(route, stake));
                }
            }
        }
        for route in routes.iter().filter(|_| is_workload) {
            if let Some(host) = self.outside_host(route.holder_id) {
                add(Arc::new(Detail::Egress { host: host.to_owned() }), Way { route, access: None, stake: None });
            }
        }
        let any = held().map(|(route, holding)| Way { route, access: Some(&holding.any), stake: None });
        let (any, is_agent) = (surest(any, Way::assurance), self.roster.agents().contains_key(&start.origin_id));
        // An agent needs an owner though the scans show no access.
        let stands = |detail: &Detail| any.is_some() || (is_agent && matches!(detail, Detail::Orphaned { .. }));
        ways.extend(neglects.into_iter().filter(stands).map(|detail| (Arc::new(detail), Vec::from_iter(any))));
        ways.values_mut().for_each(|ways| ways.sort_by_key(Way::rank));

        let zone = LazyCell::new(|| Zone::of(self, estate, start, &pass.beyond));
        let calls = if may_borrow { self.calls(estate, &routes, &pass.lendings) } else { Vec::new() };
        if !calls.is_empty() {
            survey.depends_on_members |= start.people > 0;
            survey.observations.extend(self.borrowings(estate, start, &calls, &|| &zone));
        }
        if let Some(way_out) =
            (is_agent && is_workload).then(|| self.way_out(estate, start, &ways, &|| &zone)).flatten()
        {
            survey.depends_on_callers = true;
            survey.observations.extend(way_out);
        }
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
        for (detail, ways) in ways {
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
            Actor::Identity => !is_groups && !self.is_told_by_others(start, profile),
            Actor::Credential => false,
        }
    }

    /// Whether an identity's members, or those who act as it, have the findings about its access.
    pub(crate) fn is_told_by_others(&self, start: &Start, profile: &Profile) -> bool {
        let is_left_to_members = profile.people.is_some() && self.groups.heads(start.origin_id).is_known;
        // Its publisher can use another tenant's application, whoever else does.
        is_left_to_members || (self.served.contains_key(&start.origin_id) && start.exposure < Exposure::External)
    }

    /// A person's accounts are one risk.
    fn left_behind(&self, estate: &Estate, id: EntityId, Leaver { home_id, home_state, state }: Leaver) -> Observation {
        let routes = estate.routes_from(id, |holder| self.holdings.contains_key(&holder));
        let has_access = routes.iter().any(|route| route.assurance >= Assurance::Conditional);
        let severity = if has_access && state == AccountState::Enabled { Severity::High } else { Severity::Medium };
        let cause = Cause { risk_id: RiskId::of(home_id, "leaving"), ..Cause::removing(id) };
        let detail = Detail::Leaver { home_id, home_state, state };
        Observation { cause: Some(Arc::new(cause)), ..Observation::new(id, severity, detail) }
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
        let owners = self.roster.lost_owners(start.origin_id, profile.owners_reported);
        let orphaned = owners.map(|owners| Detail::Orphaned { owner_ids: owners.into_iter().take(LISTED).collect() });
        let dormant = (!profile.watchers.is_empty()).then(|| Detail::Dormant {
            watchers: profile.watchers.clone(),
            created_at: profile.created_at,
            last_used_at: None,
        });
        let agent = self.roster.agents().get(&start.origin_id).filter(|agent| !agent.shared.is_empty());
        let shared = agent.map(|agent| {
            let others = || agent.sharers().filter(|&id| id != start.origin_id);
            Detail::SharedIdentity {
                identity_ids: agent.shared.iter().map(|(id, _)| *id).collect(),
                workload_ids: others().take(LISTED).collect(),
                count: others().count() as u64,
            }
        });
        orphaned.into_iter().chain(dormant).chain(shared).collect()
    }

    fn outside_host(&self, id: EntityId) -> Option<&str> {
        let endpoint = self.profiles.get(&id)?.endpoint.as_ref()?;
        self.territory.is_outside(endpoint).then_some(&endpoint.host)
    }
}
