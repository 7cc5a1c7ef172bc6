//! What is wrong with an agent only because of who can call it: `borrowed_access` and `agent_way_out`.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Exposure, Level, Levels, Openness, People};
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::{Estate, Route};

use crate::exits::Zone;
use crate::holding::Stake;
use crate::memo::Memo;
use crate::profile::{Actor, Profile};
use crate::starts::{MANY_PEOPLE, Start};
use crate::ways::{Way, disconnecting, levels, observation};
use crate::{Assessor, Cause, Detail, Observation, RiskId, Sensitivity, Severity};

/// Each agent's routes to the holders of something sensitive.
pub(crate) type Lendings = Memo<EntityId, Vec<Route>>;

/// The most exposed of those who can call an agent.
struct Callers {
    exposure: Exposure,
    assurance: Assurance,
    /// `None` when it is only that they are many people.
    id: Option<EntityId>,
    people: u64,
}

impl Assessor {
    /// Whether it stands for people or outsiders, and no other start does so in its place.
    pub(crate) fn may_borrow(&self, start: &Start, profile: &Profile) -> bool {
        match start.actor {
            Actor::Person | Actor::Outsider => !profile.is_disabled,
            Actor::Identity if start.people > 0 || profile.people == Some(People::Everyone) => true,
            Actor::Identity => {
                (profile.people.is_some() || start.exposure >= Exposure::Broad)
                    && !self.is_told_by_others(start, profile)
            }
            Actor::Workload | Actor::Credential => false,
        }
    }

    /// The routes by which it calls an agent that reaches something sensitive, and no other agent before that.
    pub(crate) fn calls<'r>(
        &self,
        estate: &Estate,
        routes: &'r [Route],
        known: &Lendings,
    ) -> Vec<(&'r Route, Arc<Vec<Route>>)> {
        let is_call = |route: &&Route| {
            let first_agent = route.entity_ids().skip(1).find(|&id| self.roster.is_callable(id));
            first_agent == Some(route.holder_id) && !route.escalates() && route.assurance >= Assurance::Conditional
        };
        let lent = |route: &'r Route| {
            let search = || estate.routes_from(route.holder_id, |id| self.sensitive_stakes(id).next().is_some());
            (route, known.get(route.holder_id, search))
        };
        routes.iter().filter(is_call).map(lent).filter(|(_, onward)| !onward.is_empty()).collect()
    }

    pub(crate) fn borrowings<'z>(
        &self,
        estate: &Estate,
        start: &Start,
        calls: &[(&Route, Arc<Vec<Route>>)],
        zone: &dyn Fn() -> &'z Zone<'z>,
    ) -> Vec<Observation> {
        let borrowers = match start.people {
            0 => vec![start.origin_id],
            _ => self.groups.people(start.origin_id, &self.profiles).collect(),
        };
        // Members have other groups too, and a person other accounts.
        let own = borrowers.into_iter().map(|id| self.own_levels(estate, id)).collect_vec();
        let borrowed = |(call, onward): &(&Route, Arc<Vec<Route>>)| {
            let routes = onward.iter().map(|rest| joined(call, rest)).collect_vec();
            let ways = routes.iter().flat_map(|route| {
                self.sensitive_stakes(route.holder_id).map(move |stake| (stake, Way::to(route, stake)))
            });
            let mut ways = ways.filter(|(stake, _)| own.iter().any(|own| lacks(own, stake))).collect_vec();
            ways.sort_by_key(|(stake, way)| (Reverse(severity(&stake.detail).given(way.assurance())), way.rank()));
            let &(first, way) = ways.first()?;
            let lacking = own.iter().filter(|own| ways.iter().any(|(stake, _)| lacks(own, stake))).count() as u64;
            let count = ways.iter().map(|(stake, _)| &stake.detail).sorted().dedup().count() as u64;
            let detail = Detail::Borrowed { agent_id: call.holder_id, first: Arc::clone(&first.detail), count };
            let severity = severity(&first.detail).given(way.assurance().min(start.ceiling));
            let ways = ways.into_iter().map(|(_, way)| way).collect_vec();
            let is_few = start.people > 0 && lacking < MANY_PEOPLE;
            Some(Observation {
                people: start.people.min(lacking),
                exposure: if is_few { self.exposure_of(start.origin_id) } else { start.exposure },
                ..observation(start, severity, Arc::new(detail), &ways, zone)
            })
        };
        calls.iter().filter_map(borrowed).collect()
    }

    /// `None` unless the agent reads something sensitive and can call out. Then it depends on who can call the agent.
    pub(crate) fn way_out<'z>(
        &self,
        estate: &Estate,
        start: &Start,
        ways: &BTreeMap<Arc<Detail>, Vec<Way<'_>>>,
        zone: &dyn Fn() -> &'z Zone<'z>,
    ) -> Option<Option<Observation>> {
        let sureness = |ways: &[Way<'_>]| ways.first().map(Way::assurance);
        let reads = |(detail, ways): &(&Arc<Detail>, &Vec<Way<'_>>)| {
            let levels = levels(detail, ways);
            matches!(***detail, Detail::Sensitive { .. }) && (levels.is_empty() || levels.iter().contains(&Level::Read))
        };
        let (first, reading) =
            ways.iter().filter(reads).min_by_key(|(it, ways)| Reverse((sureness(ways), severity(it))))?;
        let hosts = ways.iter().filter_map(|(detail, ways)| match &**detail {
            Detail::Egress { host } => Some((host, ways)),
            _ => None,
        });
        let (host, leaving) = hosts.clone().min_by_key(|(_, ways)| Reverse(sureness(ways)))?;
        let assurance = sureness(reading).min(sureness(leaving))?;
        Some(self.callers(estate, start.origin_id).map(|callers| {
            let Callers { exposure, id: caller_id, people, .. } = callers;
            let assurance = assurance.min(callers.assurance);
            let detail = Detail::WayOut { first: Arc::clone(first), host: host.clone(), caller_id, people };
            let cause = disconnecting(start, &hosts.flat_map(|(_, ways)| ways.iter().copied()).collect_vec());
            let cause = Cause { risk_id: RiskId::of(start.origin_id, "way out"), ..cause };
            let start = Start { exposure, ceiling: assurance, cause: Some(Arc::new(cause)), ..start.clone() };
            observation(&start, severity(first).given(assurance), Arc::new(detail), reading, zone)
        }))
    }

    /// `None` unless they are outsiders or many.
    fn callers(&self, estate: &Estate, agent: EntityId) -> Option<Callers> {
        let mut routes = estate.plain_routes_to(agent);
        routes.retain(|route| route.assurance >= Assurance::Conditional);
        let passed: BTreeSet<_> = routes.iter().flat_map(|route| route.entity_ids().skip(1)).collect();
        let callers = || routes.iter().filter_map(|it| Some((it, &**self.profiles.get(&it.origin_id)?)));
        let exposed = callers().filter(|(_, profile)| !profile.is_disabled).filter_map(|(route, profile)| {
            let (id, own) = (route.origin_id, self.exposure_of(route.origin_id));
            // A role that is open to many counts as many only while nothing shows who they are.
            let is_listed = own == Exposure::Broad && profile.actor == Some(Actor::Identity) && passed.contains(&id);
            let strangers = self.strangers(id, profile).into_iter().filter(|it| it.trust.openness != Openness::Dead);
            let exposure = strangers.filter(|it| it.outsider_ids.is_empty()).map(|it| it.exposure);
            let exposure = exposure.chain((!is_listed).then_some(own)).max().filter(|&it| it >= Exposure::Broad)?;
            Some(Callers { exposure, assurance: route.assurance, id: Some(id), people: 0 })
        });
        let crowds = [Assurance::Configured, Assurance::Conditional].into_iter().filter_map(|assurance| {
            let accounts = callers().filter(|(route, profile)| route.assurance >= assurance && profile.is_counted());
            let people = accounts.unique_by(|(route, _)| self.roster.accounts.linked(route.origin_id)).count() as u64;
            (people >= MANY_PEOPLE).then_some(Callers { exposure: Exposure::Broad, assurance, id: None, people })
        });
        crowds.chain(exposed).min_by_key(|callers| Reverse((callers.exposure, callers.assurance)))
    }

    /// What any of its accounts gets to without calling an agent.
    fn own_levels(&self, estate: &Estate, id: EntityId) -> BTreeMap<&Detail, Levels> {
        let is_wanted = |id| self.sensitive_stakes(id).next().is_some();
        let around = |id| estate.routes_around(id, &|it| self.roster.is_callable(it), &is_wanted);
        let mut own = BTreeMap::<_, Levels>::new();
        for route in self.roster.accounts.linked(id).into_iter().flat_map(around) {
            for stake in self.sensitive_stakes(route.holder_id).filter(|_| route.assurance >= Assurance::Conditional) {
                let gained = if stake.access.levels.is_empty() { Levels::ALL } else { stake.access.levels };
                let levels = own.entry(&*stake.detail).or_default();
                *levels = [*levels, gained].into_iter().collect();
            }
        }
        own
    }

    fn sensitive_stakes(&self, holder: EntityId) -> impl Iterator<Item = &Stake> {
        let stakes = self.holdings.get(&holder).into_iter().flat_map(|holding| &holding.stakes);
        stakes.filter(|stake| matches!(*stake.detail, Detail::Sensitive { .. }))
    }
}

fn lacks(own: &BTreeMap<&Detail, Levels>, stake: &Stake) -> bool {
    let lent: Levels = stake.access.levels.iter().filter(|&level| level > Level::List).collect();
    own.get(&*stake.detail).is_none_or(|&own| lent.exceeds(own))
}

fn severity(sensitive: &Detail) -> Severity {
    let is_restricted = matches!(sensitive, Detail::Sensitive { sensitivity: Sensitivity::Restricted, .. });
    if is_restricted { Severity::Critical } else { Severity::High }
}

fn joined(first: &Route, rest: &Route) -> Route {
    let mut route = rest.clone();
    (route.origin_id, route.assurance) = (first.origin_id, first.assurance.min(rest.assurance));
    route.steps.splice(..0, first.steps.iter().cloned());
    route
}
