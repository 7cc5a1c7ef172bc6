//! The ways that show a finding to be true, and the observation that they make.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::Levels;
use selvage_domain::{Assurance, EntityId};
use selvage_path_materializer::{Escalated, PathId, Route, Step};

use crate::exits::Zone;
use crate::holding::{Access, Stake};
use crate::observation::LISTED;
use crate::profile::Actor;
use crate::starts::Start;
use crate::{Cause, Coverage, Detail, Edit, EditKind, Escalation, Observation, RiskId, Severity, Witness};

/// A route, and the grant at its end if it has one.
#[derive(Clone, Copy)]
pub(crate) struct Way<'a> {
    pub route: &'a Route,
    pub access: Option<&'a Access>,
    pub stake: Option<&'a Stake>,
}

/// The witness is the first of the ways.
pub(crate) fn observation<'z>(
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
            Detail::SharedIdentity { identity_ids, .. } => parting(start.origin_id, identity_ids),
            _ => zone().cause(&ways.iter().map(|way| (way.route, way.stake)).collect_vec()),
        })
    });
    let is_listed = |way: &&Way<'_>| start.actor == Actor::Workload && way.route.is_stored();
    let paths = ways.iter().filter(is_listed).filter_map(Way::path_id).unique().collect_vec();
    Observation {
        witness: ways.first().map(|way| Witness { assurance: assurance(start, ways), ..way.witness() }),
        levels: levels(detail.reached(), ways),
        coverage: coverage(detail.lent().unwrap_or(&detail), ways),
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
    let policy = stakes().flat_map(|stake| &stake.supports).find(|(it, _)| it.granter_id.is_none());
    // A wildcard gets to another account's resource only because that resource admits it.
    let crossing = stakes().next().filter(|_| stakes().all(|stake| stake.crosses));
    let admitter = policy.map(|(it, _)| it.permission_id).or_else(|| crossing?.detail.target_id());
    admitter.filter(|_| stakes().all(|stake| !stake.is_named))
}

pub(crate) fn disconnecting(start: &Start, ways: &[Way<'_>]) -> Cause {
    let connections = ways.iter().map(|way| way.route.holder_id).unique().collect_vec();
    let first = connections.first().copied().unwrap_or(start.origin_id);
    let pivot_id = if connections.len() == 1 { first } else { start.origin_id };
    let removed = if connections.len() > LISTED { vec![pivot_id] } else { connections };
    let edits = removed.into_iter().map(|id| Edit::new(EditKind::Remove, id, id)).collect();
    Cause::of(RiskId::of(first, "itself"), edits, pivot_id)
}

fn parting(agent: EntityId, identities: &[EntityId]) -> Cause {
    let edits = identities.iter().map(|&id| Edit::new(EditKind::Stop, agent, id)).collect();
    Cause::of(RiskId::of(identities.first().copied().unwrap_or(agent), "sharing"), edits, agent)
}

pub(crate) fn assurance(start: &Start, ways: &[Way<'_>]) -> Assurance {
    ways.first().map_or(start.ceiling, |best| best.assurance().min(start.ceiling))
}

pub(crate) fn levels(detail: &Detail, ways: &[Way<'_>]) -> Levels {
    accesses(detail, ways).map(|access| access.levels).collect()
}

pub(crate) fn coverage(detail: &Detail, ways: &[Way<'_>]) -> Coverage {
    Coverage::union(accesses(detail, ways).map(|access| &access.coverage))
}

/// None unless the finding is about access to one resource.
fn accesses<'a>(detail: &Detail, ways: &[Way<'a>]) -> impl Iterator<Item = &'a Access> {
    let is_about_access = matches!(detail, Detail::Sensitive { .. } | Detail::Shared { .. } | Detail::Resource { .. });
    ways.iter().filter(move |_| is_about_access).filter_map(|way| way.access)
}

impl<'a> Way<'a> {
    pub(crate) fn to(route: &'a Route, stake: &'a Stake) -> Self {
        Self { route, access: Some(&stake.access), stake: Some(stake) }
    }

    pub(crate) fn rank(&self) -> (Reverse<Assurance>, bool, usize, EntityId, Option<PathId>) {
        (
            Reverse(self.assurance()),
            self.route.escalates(),
            self.route.steps.len(),
            self.route.holder_id,
            self.path_id(),
        )
    }

    pub(crate) fn assurance(&self) -> Assurance {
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
