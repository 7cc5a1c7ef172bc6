//! Leaves out the escalations that gain nothing. Whoever can become one role can often become dozens.

use std::cmp::Reverse;

use itertools::Itertools;
use selvage_domain::{Assurance, EntityId};
use selvage_wildcards::{glob_covers, globs_overlap};

use crate::{Access, Grant};

/// What decides whether one origin's way to one thing is worth listing.
#[derive(Clone, Copy)]
pub(crate) struct Way<'a> {
    /// `None` stands for acting as the thing.
    pub(crate) grant: Option<&'a Grant>,
    pub(crate) assurance: Assurance,
    pub(crate) escalates: bool,
    pub(crate) is_by_code: bool,
}

/// The list without its surplus. Items with one `key` are one origin's ways to one thing.
pub(crate) fn without_surplus(mut found: Vec<Access>, key: impl Fn(&Access) -> EntityId) -> Vec<Access> {
    if !found.iter().any(|access| access.route.escalates()) {
        return found;
    }
    found.sort_by_key(|access| (key(access), access.key()));
    let groups = found.chunk_by(|a, b| key(a) == key(b));
    let kept =
        groups.flat_map(|all| worth_listing(&all.iter().map(Way::of).collect_vec()).map(|place| all[place].clone()));
    kept.collect()
}

/// The places of the ways to list, in order. An escalation is listed only if no better way gives all that it does.
pub(crate) fn worth_listing(ways: &[Way<'_>]) -> impl Iterator<Item = usize> + use<> {
    let (escalating, mut kept): (Vec<_>, Vec<_>) = (0..ways.len()).partition(|&place| ways[place].escalates);
    let breadth = |way: &Way<'_>| way.grant.map(|it| (it.terms.levels.highest(), it.actions.contains(&"*".to_owned())));
    let rank =
        |&place: &usize| (Reverse(ways[place].assurance), ways[place].is_by_code, Reverse(breadth(&ways[place])));
    for place in escalating.into_iter().sorted_by_cached_key(rank) {
        if !kept.iter().any(|&better| ways[better].gives_all(&ways[place])) {
            kept.push(place);
        }
    }
    kept.into_iter().sorted_unstable()
}

impl<'a> Way<'a> {
    fn of(access: &'a Access) -> Self {
        let (escalates, is_by_code) = (access.route.escalates(), access.route.steps.iter().any(|it| it.is_by_code()));
        Self { grant: access.grant.as_deref(), assurance: access.assurance(), escalates, is_by_code }
    }

    fn gives_all(&self, other: &Self) -> bool {
        // Code that chooses what to do is no stand-in for a way to do anything.
        self.assurance >= other.assurance
            && (other.is_by_code || !self.is_by_code)
            && match (self.grant, other.grant) {
                (Some(own), Some(other)) => covers(own, other),
                (own, other) => own.is_none() && other.is_none(),
            }
    }
}

fn covers(better: &Grant, other: &Grant) -> bool {
    let fits = |test: fn(&str, &str) -> bool, a: &str, b: &str| a == b || test(&a.to_lowercase(), &b.to_lowercase());
    let has = |action: &String| {
        let takes = |excluded: &String| fits(globs_overlap, excluded, action) && !other.not_actions.contains(excluded);
        better.actions.iter().any(|own| fits(glob_covers, own, action)) && !better.not_actions.iter().any(takes)
    };
    let (ours, theirs) = (&better.terms, &other.terms);
    // Levels tell apart what one `*` spells in two ways, such as Azure's planes.
    theirs.levels.iter().all(|level| ours.levels.iter().contains(&level))
        && (ours.conditional.is_empty() || ours.sure == theirs.sure || !theirs.is_sure())
        && (ours.parts.is_empty() || ours.parts == theirs.parts)
        && ours.carved().all(|part| theirs.carved().contains(&part))
        && other.actions.iter().all(has)
}
