//! The ways that a holder's Azure roles open, less what deny assignments close.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use selvage_authority::{Address, Escalation, Plain, Relation, Targets};

use super::azure_targets::{in_tenant, tops, within};
use super::azure_ways::{Also, OWN_SCOPE, WAYS, Way};
use crate::facts::{UNNAMED, facts};
use crate::rights::{Grounds, allows, best};
use crate::{denials, directory, planes, scopes};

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
        let mut grounds = best(self.plain, [self.offer].into_iter(), self.way.actions, Some(place))?;
        let second = match self.way.also {
            Also::Nothing => Grounds::default(),
            Also::OnTarget(actions) => best(self.plain, all(), actions, Some(place))?,
            Also::Anywhere(actions) => best(self.plain, all(), actions, None)?,
        };
        grounds.doubts.extend(second.doubts.into_iter().chain(self.way.doubt.map(str::to_owned)));
        grounds.rights.extend(second.rights);
        grounds.offers.extend(second.offers);
        grounds.limits.extend(second.limits);
        Some(grounds)
    }

    fn escalation(&self, targets: Targets, grounds: Grounds) -> Escalation {
        let (doubt, Grounds { rights, offers, limits, .. }) = (grounds.doubt(), grounds);
        Escalation {
            rights: rights.into_iter().map(str::to_owned).collect(),
            offers,
            rests_on: limits.into_iter().unique().collect(),
            doubt,
            ..Escalation::new(self.way.technique, targets)
        }
    }
}
