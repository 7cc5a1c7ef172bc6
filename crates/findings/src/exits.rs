//! Finds the edits that close a finding.
//!
//! A start's *zone* is all that it is or runs as. Every way to a target leaves the zone by an *exit*: a grant that is
//! held there, or a hop to another identity. So cutting each exit that leads to the target closes the finding, and
//! leaves alone whoever else has a right to what lies beyond.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Editing, Exposure, Reading, SetupRights};
use selvage_domain::{EntityId, EntityType};
use selvage_path_materializer::{Estate, Route, Step, Support};

use crate::grounds::{Grounds, Remaining};
use crate::holding::{Stake, editing};
use crate::memo::Memo;
use crate::profile::Actor;
use crate::starts::{Start, is_hop, is_trust};
use crate::{Assessor, Cause, Edit, EditKind, RiskId, trusts};

/// With more edits than this, a coarser one takes their place.
const MOST_EDITS: usize = 20;
/// With more hops than this, all are cut, and none is searched for where it leads.
const MOST_SEARCHED: usize = 30;
/// With more trusts than this to narrow, the caller's right to assume roles is the cause.
const MOST_TRUSTS: usize = 3;

pub(crate) struct Zone<'a> {
    assessor: &'a Assessor,
    estate: &'a Estate,
    start: &'a Start,
    pub(crate) members: BTreeSet<EntityId>,
    /// The steps within it.
    inner: Vec<(EntityId, EntityId)>,
    hops: Vec<(EntityId, Arc<Step>)>,
    beyond: &'a Beyond,
    known: RefCell<BTreeMap<Cutting, Rc<[Exit]>>>,
}

/// The positions of some hops, and the members that are to be administrators no longer.
type Cutting = (Vec<usize>, Vec<EntityId>);

/// The holders of stakes that lie beyond each hop's end. It is kept for one pass over an unchanging estate.
#[derive(Default)]
pub(crate) struct Beyond(Memo<EntityId, BTreeSet<EntityId>>, Remaining);

#[derive(Clone)]
struct Exit {
    /// Where it leaves the zone, and for hops where those lead.
    seat: EntityId,
    ends: Rc<BTreeSet<EntityId>>,
    edits: Vec<Edit>,
    /// Fewer edits that take away more.
    coarse: Vec<Edit>,
    risk_id: RiskId,
    pivot_id: EntityId,
}

impl<'a> Zone<'a> {
    pub(crate) fn of(assessor: &'a Assessor, estate: &'a Estate, start: &'a Start, beyond: &'a Beyond) -> Self {
        let (members, inner, hops, known) = (BTreeSet::from([start.origin_id]), Vec::new(), Vec::new(), <_>::default());
        let mut zone = Self { assessor, estate, start, members, inner, hops, beyond, known };
        let mut waiting = vec![start.origin_id];
        while let Some(from) = waiting.pop() {
            for step in start.steps_from(estate, from) {
                if is_hop(&step) || (zone.is_gate(from) && !zone.is_gate(step.to_id)) {
                    zone.hops.push((from, step));
                } else {
                    zone.inner.push((from, step.to_id));
                    waiting.extend(zone.members.insert(step.to_id).then_some(step.to_id));
                }
            }
        }
        zone.inner.sort_unstable();
        zone.hops.sort_by_key(|(from, step)| (*from, step.to_id));
        zone
    }

    /// `ways` are all the routes and stakes that show one finding, with its witness first. A route with no stake leads
    /// to an identity that an assertion protects.
    pub(crate) fn cause(&self, ways: &[(&Route, Option<&Stake>)]) -> Cause {
        let origin = self.start.origin_id;
        let Some(&(witness, first)) = ways.first() else { return Cause::removing(origin) };
        let (own, others): (Vec<_>, Vec<_>) = ways.iter().partition(|(it, _)| self.members.contains(&it.holder_id));
        let (mut exits, mut administrators) = (Vec::new(), BTreeSet::new());
        for &(route, stake) in own {
            let Some(stake) = stake.filter(|stake| !stake.supports.is_empty()) else { return Cause::removing(origin) };
            let admin = self.admin_stake(route.holder_id);
            administrators.extend(admin.map(|_| route.holder_id));
            for (support, editing) in &stake.supports {
                let mut making = admin.iter().flat_map(|stake| &stake.supports);
                let makes_admin = making.any(|(it, _)| it.permission_id == support.permission_id);
                let kind = if makes_admin { EditKind::Detach } else { EditKind::Narrow };
                exits.push(self.by_support(route.holder_id, support, *editing, kind));
            }
        }
        let holders: BTreeSet<_> = others.iter().map(|(route, _)| route.holder_id).collect();
        let hops = self.leading_to(&holders, !first.is_some_and(Stake::is_admin));
        exits.extend(self.by_hops(hops, administrators.into_iter().collect()).iter().cloned());

        // A stranger's way in is a risk of its own, whose fix must not grow by the other ways of those who can use it too.
        let is_witnessed = |exit: &Exit| match exit.ends.is_empty() {
            true => exit.seat == witness.holder_id,
            false => {
                witness.entity_ids().tuple_windows().any(|(from, to)| from == exit.seat && exit.ends.contains(&to))
            }
        };
        let has = |exit: &Exit, kind| exit.edits.iter().any(|edit| edit.kind == kind);
        exits.sort_by_key(|exit| (self.is_gate(exit.seat) || has(exit, EditKind::Exclude), !is_witnessed(exit)));
        // Whoever loses an assignment has nothing left of the role.
        let lost: BTreeSet<_> = exits.iter().filter(|it| has(it, EditKind::Unassign)).map(|it| it.seat).collect();
        exits.retain(|exit| !lost.contains(&exit.seat) || has(exit, EditKind::Unassign));
        let Some(lead) = exits.first() else { return Cause::removing(origin) };
        let shared = |of: fn(&Exit) -> EntityId| exits.iter().map(of).all_equal_value().ok();
        let pivot_id = shared(|exit| exit.pivot_id).or(shared(|exit| exit.seat)).unwrap_or(origin);
        let few = |of: fn(&Exit) -> &Vec<Edit>| {
            Some(exits.iter().flat_map(of).copied().unique().collect_vec()).filter(|edits| edits.len() <= MOST_EDITS)
        };
        let edits = few(|exit| &exit.edits).or_else(|| few(|exit| &exit.coarse));
        let edits = edits.unwrap_or_else(|| vec![Edit::new(EditKind::Remove, pivot_id, pivot_id)]);
        let setup = self.assessor.profiles.get(&lead.seat).and_then(|profile| profile.setup.as_ref());
        let is_undone = |edit: &Edit| !matches!(edit.kind, EditKind::Unassign | EditKind::Distrust | EditKind::Exclude);
        let provisioner = setup.filter(|it| it.rights == SetupRights::Chosen && edits.iter().any(is_undone));
        let risk_id = self.as_administrator(lead.seat).unwrap_or(lead.risk_id);
        Cause { provisioner: provisioner.map(|it| it.name.to_owned()), ..Cause::of(risk_id, edits, pivot_id) }
    }

    /// The members that have a hop.
    pub(crate) fn seats(&self) -> impl Iterator<Item = EntityId> {
        self.hops.iter().map(|(seat, _)| *seat).dedup()
    }

    /// The identities that the start is, or is meant to get to. One that has a great many hops is not meant to take each.
    pub(crate) fn reached(&self) -> Vec<EntityId> {
        let mut found = self.members.clone();
        let mut waiting = self.members.iter().copied().collect_vec();
        while let Some(from) = waiting.pop() {
            let mut steps = self.estate.steps_from(from);
            steps.retain(|step| step.escalation().is_none());
            let takes_hops =
                self.admin_stake(from).is_none() && steps.iter().filter(|it| is_hop(it)).count() <= MOST_SEARCHED;
            let onward = steps.iter().filter(|step| takes_hops || !is_hop(step));
            waiting.extend(
                onward.map(|step| step.to_id).filter(|&id| !self.assessor.is(id, Actor::Outsider) && found.insert(id)),
            );
        }
        found.into_iter().filter(|&id| self.assessor.is(id, Actor::Identity)).collect()
    }

    /// Whether it stands for many callers, so that what it may sign in to is a trust to narrow.
    fn is_gate(&self, id: EntityId) -> bool {
        self.assessor.profiles.get(&id).is_some_and(|it| {
            it.outsider.is_some() || (it.actor == Some(Actor::Workload) && it.exposure == Exposure::Broad)
        })
    }

    fn admin_stake(&self, seat: EntityId) -> Option<&'a Stake> {
        self.assessor.holdings.get(&seat)?.admin()
    }

    /// All that an administrator gets to comes from its being one.
    fn as_administrator(&self, seat: EntityId) -> Option<RiskId> {
        let (support, editing) = self.admin_stake(seat)?.supports.first()?;
        Some(self.by_support(seat, support, *editing, EditKind::Detach).risk_id)
    }

    /// The positions of the hops that lead to any of the holders.
    fn leading_to(&self, holders: &BTreeSet<EntityId>, follows_code: bool) -> Vec<usize> {
        let has_stakes = |id| {
            let holding = self.assessor.holdings.get(&id);
            holding.is_some_and(|it| !it.stakes.is_empty() || !it.guarded.is_empty())
                || self.assessor.rulebook.guards_actor(id)
        };
        let leads = |end: EntityId| {
            let search = || self.estate.downstream_of(end).into_iter().filter(|&id| has_stakes(id)).collect();
            !(2..=MOST_SEARCHED).contains(&self.hops.len()) || !self.beyond.0.get(end, search).is_disjoint(holders)
        };
        let counts = |step: &Step| !holders.is_empty() && (follows_code || !step.is_by_code());
        self.hops.iter().positions(|(_, step)| counts(step) && leads(step.to_id)).collect()
    }

    /// The exits by some hops, and by what would take the place of some members' being administrators.
    fn by_hops(&self, positions: Vec<usize>, administrators: Vec<EntityId>) -> Rc<[Exit]> {
        let mut known = self.known.borrow_mut();
        let exits = known.entry((positions, administrators)).or_insert_with_key(|(positions, administrators)| {
            let mut by_seat: BTreeMap<_, _> = administrators.iter().map(|&seat| (seat, Vec::new())).collect();
            for (seat, step) in positions.iter().map(|&index| &self.hops[index]) {
                by_seat.entry(*seat).or_default().push(&**step);
            }
            by_seat.into_iter().flat_map(|(seat, steps)| self.leaving(seat, steps)).collect()
        });
        Rc::clone(exits)
    }

    fn leaving(&self, seat: EntityId, steps: Vec<&Step>) -> Vec<Exit> {
        if self.is_gate(seat) {
            return steps.into_iter().map(|step| self.through_gate(seat, step)).collect();
        }
        let admin = self.admin_stake(seat);
        let trusts = steps.iter().filter(|step| is_trust(step)).map(|step| step.to_id).collect_vec();
        let names_trusts = admin.is_none() && trusts.len() <= MOST_TRUSTS;
        // An escalation to a role that it can also assume must go as well as the trust.
        let escalates_there = steps.iter().any(|step| !is_trust(step) && trusts.contains(&step.to_id));
        let (by_trust, by_right): (Vec<_>, Vec<_>) =
            steps.into_iter().partition(|step| names_trusts && !escalates_there && is_trust(step));

        let taken = admin.iter().flat_map(|stake| &stake.supports).map(|(support, _)| support.permission_id);
        let Grounds { permissions, surviving } =
            Grounds::of((self.estate, &self.beyond.1), seat, &by_right, taken.collect());
        let supports = match permissions.is_empty() {
            true => Vec::new(),
            false => self.estate.supports_among(seat, &|id, _| permissions.contains_key(&id)),
        };
        let by_support = |support: &Support| {
            let kind = if admin.is_some() { EditKind::Detach } else { EditKind::Revoke };
            let exit = self.by_support(seat, support, editing(support, &self.assessor.profiles), kind);
            Exit { ends: Rc::new(permissions[&support.permission_id].clone()), ..exit }
        };
        let survivor = |step: &Step| match self.own_policy(step, surviving.get(&step.to_id)?) {
            Some(policy) => Some(self.by_policy(seat, policy).to(step.to_id)),
            None => Some(self.by_step(seat, step)),
        };
        let supports = supports.iter().unique_by(|support| (support.permission_id, support.granter_id));
        let by_trust = by_trust.into_iter().map(|step| self.by_step(seat, step));
        supports.map(by_support).chain(by_right.into_iter().filter_map(survivor)).chain(by_trust).collect()
    }

    fn by_step(&self, seat: EntityId, step: &Step) -> Exit {
        let end = step.to_id;
        match is_trust(step) {
            true => {
                let risk_id = RiskId::of(end, &format!("{} callers", self.start.exposure));
                Exit::of(seat, vec![Edit::new(EditKind::Distrust, seat, end)], risk_id, end).to(end)
            }
            false => Exit::of(seat, vec![Edit::new(EditKind::Stop, seat, end)], RiskId::of(seat, "hops"), seat).to(end),
        }
    }

    fn through_gate(&self, gate: EntityId, step: &Step) -> Exit {
        let end = step.to_id;
        if let Some(policy) = self.own_policy(step, &step.rests_on().collect_vec()) {
            return self.by_policy(gate, policy).to(end);
        }
        let kind = if is_hop(step) && !is_trust(step) { EditKind::Stop } else { EditKind::Distrust };
        let party = self.assessor.party_of(gate);
        let risk_id = party.map_or_else(|| RiskId::of(end, &gate.to_string()), |party| trusts::risk_id(end, party));
        Exit::of(gate, vec![Edit::new(kind, gate, end)], risk_id, end).to(end)
    }

    /// The one among a hop's grounds that is the own policy of where it leads.
    fn own_policy(&self, step: &Step, grounds: &[EntityId]) -> Option<EntityId> {
        let address = self.estate.reading(step.to_id).filter(|_| is_hop(step) && !is_trust(step))?.address.as_ref()?;
        let keys = address.system.enclosing(address);
        let is_its =
            |it: &Reading| it.entity_type == EntityType::Permission && it.keys.iter().any(|it| keys.contains(it));
        grounds.iter().copied().find(|&id| self.estate.reading(id).is_some_and(is_its))
    }

    /// A policy that admits anyone admits the estate's own principals too, and that is one risk.
    fn by_policy(&self, caller: EntityId, policy: EntityId) -> Exit {
        let is_stranger = self.is_gate(caller) && self.assessor.exposure_of(caller) == Exposure::External;
        let risk_id = RiskId::of(policy, &if is_stranger { caller.to_string() } else { String::new() });
        Exit::of(caller, vec![Edit::new(EditKind::Exclude, caller, policy)], risk_id, policy)
    }

    /// `wish` is the edit to make where the granter can be changed.
    fn by_support(&self, seat: EntityId, support: &Support, editing: Editing, wish: EditKind) -> Exit {
        let Support { permission_id, destination_id, granter_id, ref parent_ids } = *support;
        let aspect = if wish == EditKind::Revoke { "hops" } else { "grants" };
        let exit = |edits, object, pivot_id| Exit::of(seat, edits, RiskId::of(object, aspect), pivot_id);
        let setup = self.assessor.profiles.get(&seat).and_then(|profile| profile.setup.as_ref());
        if setup.is_some_and(|setup| setup.rights == SetupRights::Sealed) {
            return exit(vec![Edit::new(EditKind::Remove, seat, seat)], seat, seat);
        }
        let Some(granter) = granter_id else { return self.by_policy(seat, permission_id) };
        let owner = parent_ids.first().copied().unwrap_or(seat);
        let detaches = editing == Editing::Fixed || (editing == Editing::Own && wish == EditKind::Detach);
        if detaches && !parent_ids.is_empty() {
            let assignments = self.assignments_to(seat);
            if let Some(assignee) = assignments.first().map(|edit| edit.from_id) {
                return exit(assignments, assignee, seat);
            }
            let edits = parent_ids.iter().map(|&parent| Edit::new(EditKind::Detach, parent, granter)).collect();
            // Who has a role among people is one list, kept with the role.
            let object = if self.assessor.is(owner, Actor::Person) { granter } else { owner };
            return exit(edits, object, if object == granter { granter } else { seat });
        }
        let owner_id = (editing != Editing::Shared).then_some(owner);
        let coarse = vec![Edit { owner_id, ..Edit::new(EditKind::Revoke, granter, permission_id) }];
        let edits = match wish {
            EditKind::Narrow => vec![Edit { owner_id, ..Edit::new(wish, permission_id, destination_id) }],
            _ => coarse.clone(),
        };
        let exit = if editing == Editing::Shared { exit(edits, granter, granter) } else { exit(edits, owner, seat) };
        Exit { coarse, ..exit }
    }

    /// Empty unless permission sets are all that leads to a role, and the start is not one of them.
    fn assignments_to(&self, role: EntityId) -> Vec<Edit> {
        let sources = |to: EntityId| self.inner.iter().filter(move |step| step.1 == to).map(|step| step.0);
        let is_assigned = |set: EntityId| set != self.start.origin_id && self.assessor.is_permission_set(set);
        if role == self.start.origin_id || !sources(role).all(is_assigned) {
            return Vec::new();
        }
        sources(role).flat_map(|set| sources(set).map(move |it| Edit::new(EditKind::Unassign, it, set))).collect()
    }
}

impl Exit {
    fn of(seat: EntityId, edits: Vec<Edit>, risk_id: RiskId, pivot_id: EntityId) -> Self {
        Self { seat, ends: Rc::default(), coarse: edits.clone(), edits, risk_id, pivot_id }
    }

    fn to(self, end: EntityId) -> Self {
        Self { ends: Rc::new([end].into()), ..self }
    }
}
