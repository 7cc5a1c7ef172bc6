//! Whether a holder has one of some Azure actions at a place, once deny assignments have had their say.

use itertools::Itertools;
use selvage_authority::{Address, Permit, Plain, Question};
use selvage_domain::EntityId;
use selvage_wildcards::has_wildcard;

use crate::directory;
use crate::patterns::covers;
use crate::planes::{self, Plane};
use crate::rbac::{self, Request};

/// What some rights rest on at one place.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Grounds {
    pub(crate) doubts: Vec<String>,
    pub(crate) rights: Vec<&'static str>,
    pub(crate) offers: Vec<usize>,
    pub(crate) limits: Vec<EntityId>,
}

/// The first action that is sure, or else the first that is conditional. With no place, on any offer's own scope.
pub(crate) fn best(
    plain: &Plain<'_>,
    offers: impl Iterator<Item = usize>,
    actions: &'static [&'static str],
    place: Option<&Address>,
) -> Option<Grounds> {
    let mut conditional = None;
    for grounds in offers.cartesian_product(actions).filter_map(|(offer, action)| right(plain, offer, action, place)) {
        if grounds.doubts.is_empty() {
            return Some(grounds);
        }
        conditional.get_or_insert(grounds);
    }
    conditional
}

fn right(plain: &Plain<'_>, offer: usize, action: &'static str, place: Option<&Address>) -> Option<Grounds> {
    let made = &plain.holder.offers[offer];
    let granted = made.address.filter(|address| !directory::has(address) && allows(made.permit, action))?;
    let question = &Question { address: place, action: Some(action), ..Question::default() };
    let offered = plain.offered(offer, question).filter(|offered| offered.part.is_none())?;
    let plane = (!has_wildcard(action)).then(|| plane_of(action));
    let left = rbac::rule(plain, &offered, granted, &Request { question, plane }).left;
    let share = left.into_iter().min_by_key(|share| share.doubt.is_some())?;
    let limits = share.limits.iter().filter(|limit| limit.parts.is_empty()).map(|limit| limit.entity_id).collect();
    Some(Grounds { doubts: Vec::from_iter(share.doubt), rights: vec![action], offers: vec![offer], limits })
}

/// Before any limit.
pub(crate) fn allows(permit: &Permit, action: &str) -> bool {
    let has = |patterns: &[String]| patterns.iter().any(|pattern| covers(pattern, action));
    let is_on_data = plane_of(action) == Plane::Data;
    let mut halves = planes::halves(permit).iter().filter(|half| half.is_on_data == is_on_data);
    halves.any(|half| has(&half.list.actions) && !has(&half.list.not_actions))
}

/// Every data action that is asked about here is among the listed ones.
fn plane_of(action: &str) -> Plane {
    if planes::of_pattern(action) == Plane::Data { Plane::Data } else { Plane::Control }
}

impl Grounds {
    pub(crate) fn doubt(&self) -> Option<String> {
        Some(self.doubts.iter().unique().join("; ")).filter(|doubt| !doubt.is_empty())
    }
}
