//! How many entities each selector of an assertion picks, so that a typo cannot pass for compliance.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::assertion::{picks, picks_target};
use super::{Assertion, Known};
use crate::profile::Actor;
use crate::{Assessor, Selector, Traits};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AssertionMatches {
    /// What all the selectors of each side pick together.
    pub from: u64,
    pub to: u64,
    pub selectors: Vec<SelectorMatches>,
    /// One sentence for each selector or side that picks nothing.
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SelectorMatches {
    /// `from`, `to`, `allow` or `exception`.
    pub side: String,
    pub selector: Selector,
    pub entities: u64,
}

impl Assessor {
    /// One for each assertion of its settings, as of the last settling.
    #[doc(hidden)]
    pub fn assertion_matches(&self) -> Vec<AssertionMatches> {
        let known = &self.rulebook.known;
        let is_start = |id| self.profiles.get(id).and_then(|it| it.actor).is_some_and(|it| it != Actor::Credential);
        let starts = known.keys().filter(|&id| is_start(id)).filter_map(|&id| self.traits_of(id)).collect_vec();
        let targets = known.values().flat_map(as_targets).collect_vec();
        self.rulebook.guards.iter().map(|guard| matches(&guard.assertion, &starts, &targets)).collect()
    }
}

/// A scope is also something to administer.
fn as_targets(known: &Known) -> impl Iterator<Item = Traits> {
    let address = known.mark.as_ref().and_then(|mark| mark.target.as_ref()).map(|target| target.address());
    let scope = address.and_then(|address| address.system.scope(address));
    [known.traits.clone()].into_iter().chain(scope.map(|_| Traits { is_admin: true, ..known.traits.clone() }))
}

fn matches(assertion: &Assertion, starts: &[Traits], targets: &[Traits]) -> AssertionMatches {
    let count =
        |all: &[Traits], is_picked: &dyn Fn(&Traits) -> bool| all.iter().filter(|it| is_picked(it)).count() as u64;
    let mut sides =
        vec![("from", &assertion.from, starts), ("to", &assertion.to, targets), ("allow", &assertion.allow, starts)];
    for exception in &assertion.exceptions {
        sides.extend([("exception", &exception.from, starts), ("exception", &exception.to, targets)]);
    }
    let mut selectors = Vec::new();
    for (side, own, all) in sides {
        selectors.extend(own.iter().map(|selector| SelectorMatches {
            side: side.to_owned(),
            selector: selector.clone(),
            entities: count(all, &|it| it.is_admin == (*selector == Selector::Admin) && selector.matches(it)),
        }));
    }
    let from = count(starts, &|it| picks(assertion.from.iter(), it));
    let to =
        count(targets, &|it| (!it.is_admin || assertion.guards_administration()) && picks_target(&assertion.to, it));

    // These two cannot be misspelt, and none is often the very point.
    let can_be_typo = |it: &Selector| !matches!(it, Selector::Admin | Selector::Exposure(_));
    let (name, idle) = (&assertion.name, selectors.iter().filter(|it| it.entities == 0 && can_be_typo(&it.selector)));
    let mut warnings =
        idle.map(|it| format!("In the assertion `{name}`, `{}` matches nothing.", it.selector)).unique().collect_vec();
    for (side, own, together) in [("from", &assertion.from, from), ("to", &assertion.to, to)] {
        let each_matches = selectors.iter().filter(|it| it.side == side).all(|it| it.entities > 0);
        if together == 0 && each_matches && own.iter().all(can_be_typo) {
            warnings.push(format!("In the assertion `{name}`, nothing matches all the kinds of selector in `{side}`."));
        }
    }
    AssertionMatches { from, to, selectors, warnings }
}
