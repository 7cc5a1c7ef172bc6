//! The ways that a holder's Azure roles open, less what deny assignments close.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use selvage_authority::{Address, Escalation, Permit, Plain, Question, Relation, Targets};
use selvage_domain::EntityId;
use selvage_wildcards::has_wildcard;

use super::azure_targets::{in_tenant, tops, within};
use super::azure_ways::{Also, OWN_SCOPE, WAYS, Way};
use crate::facts::{UNNAMED, facts};
use crate::patterns::covers;
use crate::planes::{self, Plane};
use crate::rbac::{self, Request};
use crate::{denials, directory, scopes};

/// What a way rests on at one place.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Grounds {
    doubts: Vec<String>,
    rights: Vec<&'static str>,
    offers: Vec<usize>,
    limits: Vec<EntityId>,
}

/// One way through one offer.
struct Attempt<'a> {
    plain: &'a Plain<'a>,
    offers: &'a [usize],
    offer: usize,
    way: &'static Way,
}

pub(super) fn escalations(plain: &Plain<'_>, offers: &[usize]) -> Vec<Escalation> {
    let mut found = Vec::new();
    for &offer in offers {
        let made = &plain.holder.offers[offer];
        let Some(granted) = made.address.filter(|address| !directory::has(address)) else { continue };
        let open = || WAYS.iter().positions(|way| way.actions.iter().any(|it| allows(made.permit, it))).collect();
        for way in planes::ways(made.permit, open).iter().map(|&way| &WAYS[way]) {
            let attempt = Attempt { plain, offers, offer, way };
            if way.kind != OWN_SCOPE {
                found.extend(attempt.below(granted));
            } else if made.destination_id != plain.holder.id && !scopes::is_logic_app(&granted.text) {
                let target = Targets::These(vec![made.destination_id]);
                found.extend(attempt.grounds(granted).map(|grounds| attempt.escalation(target, grounds)));
            }
        }
    }
    found
}

impl Attempt<'_> {
    /// A management group's id is no part of the ids below it, so its subscriptions are taken one by one.
    fn below(&self, granted: &Address) -> Vec<Escalation> {
        if let Some(key) = within(&granted.text, self.way.kind) {
            return self.under(key, granted, None);
        }
        let (around, tenant) = (self.plain.around, granted.realm.as_deref().unwrap_or(UNNAMED));
        let everywhere = |doubt| self.under(in_tenant(tenant, self.way.kind), granted, doubt);
        if scopes::is_whole_tenant(granted) {
            return everywhere(None);
        } else if !scopes::is_top(&granted.text) {
            return Vec::new();
        }
        let known = around.under(&tops(tenant)).into_iter().filter_map(|known| known.reading.address.as_ref());
        let keyed = known.filter_map(|place| Some((within(&place.text, self.way.kind)?, place))).collect_vec();
        match keyed
            .iter()
            .all(|(_, place)| matches!(scopes::relate(granted, &place.text, around), Relation::Perhaps(_)))
        {
            true => everywhere(Some(scopes::UNPLACED)),
            false => keyed.into_iter().flat_map(|(key, place)| self.under(key, place, None)).collect(),
        }
    }

    /// Only the targets inside a deny assignment's scope are judged one by one.
    fn under(&self, key: String, place: &Address, doubt: Option<&str>) -> Vec<Escalation> {
        let around = self.plain.around;
        let Some(mut grounds) = self.grounds(place) else { return Vec::new() };
        grounds.doubts.extend(doubt.map(str::to_owned));
        let inner = denials::scopes_inside(&self.plain.holder, &place.text, around).into_iter();
        let keys = inner.map(|scope| within(scope, self.way.kind).unwrap_or_else(|| key.clone())).unique();
        let denied: HashSet<_> = keys.flat_map(|key| around.under(&key)).map(|known| known.id).collect();
        if denied.is_empty() {
            return vec![self.escalation(Targets::Under(key), grounds)];
        }
        let mut by_grounds = BTreeMap::<_, Vec<_>>::new();
        for target in around.under(&key) {
            let own = facts(target.reading).and_then(|it| it.scope.clone()).filter(|_| denied.contains(&target.id));
            let grounds = own.map_or(Some(grounds.clone()), |text| self.grounds(&Address { text, ..place.clone() }));
            grounds.into_iter().for_each(|grounds| by_grounds.entry(grounds).or_default().push(target.id));
        }
        by_grounds.into_iter().map(|(grounds, ids)| self.escalation(Targets::These(ids), grounds)).collect()
    }

    fn grounds(&self, place: &Address) -> Option<Grounds> {
        let all = || [self.offer].into_iter().chain(self.offers.iter().copied());
        let mut grounds = self.best([self.offer].into_iter(), self.way.actions, Some(place))?;
        let second = match self.way.also {
            Also::Nothing => Grounds::default(),
            Also::OnTarget(actions) => self.best(all(), actions, Some(place))?,
            Also::Anywhere(actions) => self.best(all(), actions, None)?,
        };
        grounds.doubts.extend(second.doubts.into_iter().chain(self.way.doubt.map(str::to_owned)));
        grounds.rights.extend(second.rights);
        grounds.offers.extend(second.offers);
        grounds.limits.extend(second.limits);
        Some(grounds)
    }

    /// The first action that is sure, or else the first that is conditional. With no place, on any offer's own scope.
    fn best(
        &self,
        offers: impl Iterator<Item = usize>,
        actions: &'static [&'static str],
        place: Option<&Address>,
    ) -> Option<Grounds> {
        let mut conditional = None;
        for grounds in offers.cartesian_product(actions).filter_map(|(offer, action)| self.right(offer, action, place))
        {
            if grounds.doubts.is_empty() {
                return Some(grounds);
            }
            conditional.get_or_insert(grounds);
        }
        conditional
    }

    fn right(&self, offer: usize, action: &'static str, place: Option<&Address>) -> Option<Grounds> {
        let made = &self.plain.holder.offers[offer];
        let granted = made.address.filter(|address| !directory::has(address) && allows(made.permit, action))?;
        let question = &Question { address: place, action: Some(action), ..Question::default() };
        let offered = self.plain.offered(offer, question).filter(|offered| offered.part.is_none())?;
        let plane = (!has_wildcard(action)).then(|| plane_of(action));
        let left = rbac::rule(self.plain, &offered, granted, &Request { question, plane }).left;
        let share = left.into_iter().min_by_key(|share| share.doubt.is_some())?;
        let limits = share.limits.iter().filter(|limit| limit.parts.is_empty()).map(|limit| limit.entity_id).collect();
        Some(Grounds { doubts: Vec::from_iter(share.doubt), rights: vec![action], offers: vec![offer], limits })
    }

    fn escalation(&self, targets: Targets, Grounds { doubts, rights, offers, limits }: Grounds) -> Escalation {
        Escalation {
            rights: rights.into_iter().map(str::to_owned).collect(),
            offers,
            rests_on: limits.into_iter().unique().collect(),
            doubt: Some(doubts.iter().unique().join("; ")).filter(|doubt| !doubt.is_empty()),
            ..Escalation::new(self.way.technique, targets)
        }
    }
}

/// Before any limit.
fn allows(permit: &Permit, action: &str) -> bool {
    let has = |patterns: &[String]| patterns.iter().any(|pattern| covers(pattern, action));
    let is_on_data = plane_of(action) == Plane::Data;
    let mut halves = planes::halves(permit).iter().filter(|half| half.is_on_data == is_on_data);
    halves.any(|half| has(&half.list.actions) && !has(&half.list.not_actions))
}

/// Every data action of a way is among the listed ones.
fn plane_of(action: &str) -> Plane {
    if planes::of_pattern(action) == Plane::Data { Plane::Data } else { Plane::Control }
}
