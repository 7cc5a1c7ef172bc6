//! Changes to paths and grants, read from two versions of their halves.

use itertools::Itertools as _;
use selvage_domain::{EntityId, SyncId};
use selvage_path_materializer::{Grant, Overlap, Path, Route};
use selvage_rows::path_deltas::{Delta, HolderDeltas};

use crate::changes::comparison::Comparison;
use crate::changes::documents::{AccessChange, AccessChangeKind, AccessKind, AccessTotals};
use crate::changes::page::ChangePage;

/// What happened, and which sync caused it.
type Verdict<'a> = (AccessChangeKind, Option<&'a SyncId>);

pub(crate) fn list(comparison: &Comparison, page: &mut ChangePage) {
    let from = |start: Option<EntityId>| start.into_iter().flat_map(|start| comparison.holders.range(start..));
    for (&holder, deltas) in from(page.start(AccessKind::Path)) {
        list_paths(holder, deltas, comparison, page);
        if page.is_full() {
            return;
        }
    }
    for (&holder, deltas) in from(page.start(AccessKind::Grant)) {
        for grant in &deltas.grants {
            if page.is_full() {
                return;
            }
            if let Some(verdict) = grant_verdict(grant).filter(|it| comparison.covers(it.1)) {
                page.offer(item(verdict, AccessKind::Grant, holder, grant, comparison));
            }
        }
    }
}

fn list_paths(holder: EntityId, deltas: &HolderDeltas, comparison: &Comparison, page: &mut ChangePage) {
    let every_grant = deltas.grants.iter().collect_vec();
    let changed_grants = deltas
        .grants
        .iter()
        .filter(|grant| grant.spans_differ() || rights_differ(grant) || went_stale(grant.staleness()))
        .collect_vec();
    for route in &deltas.routes {
        let origin = route.after.value.origin_id;
        let is_changed = route.spans_differ()
            || went_stale(route.staleness())
            || !route.assurances(|route| route.assurance).iter().all_equal();
        for grant in if is_changed { &every_grant } else { &changed_grants } {
            if !page.wants(AccessKind::Path, &[holder, origin]) {
                break;
            }
            if let Some(verdict) = path_verdict(route, grant).filter(|it| comparison.covers(it.1)) {
                let path = Path { route: &route.after.value, grant: &grant.after.value };
                let item = item(verdict, AccessKind::Path, origin, grant, comparison);
                page.offer(AccessChange {
                    path_id: Some(path.id()),
                    assurance: path.assurance(),
                    ..item.along(path.route)
                });
            }
            page.compared(1, AccessKind::Path, [holder, origin, grant.after.value.destination_id]);
        }
    }
}

/// For paths, and for grants.
pub(crate) fn totals(comparison: &Comparison) -> (AccessTotals, AccessTotals) {
    let (mut paths, mut grants) = <(AccessTotals, AccessTotals)>::default();
    let add = |totals: &mut AccessTotals, verdict: Option<Verdict<'_>>, count| {
        verdict.into_iter().filter(|it| comparison.covers(it.1)).for_each(|(change, _)| totals.add(change, count));
    };
    for deltas in comparison.holders.values() {
        for (route, grant, count) in deltas.kinds_of_path() {
            add(&mut paths, path_verdict(route, grant), count);
        }
        deltas.grants.iter().for_each(|grant| add(&mut grants, grant_verdict(grant), 1));
    }
    (paths, grants)
}

fn went_stale([before, after]: [bool; 2]) -> bool {
    after && !before
}

fn path_verdict<'a>(route: &'a Delta<Route>, grant: &'a Delta<Grant>) -> Option<Verdict<'a>> {
    let (routed, granted) = (route.assurances(|route| route.assurance), grant.assurances(|grant| grant.assurance));
    let differs = grant.actions_differ() || routed[0].min(granted[0]) != routed[1].min(granted[1]);
    let is_going = went_stale([0, 1].map(|at| route.staleness()[at] || grant.staleness()[at]));
    let difference = difference(grant, differs).or(is_going.then_some(AccessChangeKind::Stale));
    let is_by_grant = rights_differ(grant) || went_stale(grant.staleness());
    let changed_by = if is_by_grant { &grant.after.changed_by } else { &route.after.changed_by };
    verdict(route.overlaps(grant), difference.map(|kind| (kind, changed_by.as_ref())))
}

fn grant_verdict(grant: &Delta<Grant>) -> Option<Verdict<'_>> {
    // A resource gains nothing by holding what its controller may do. That is told of the controller.
    (!grant.after.value.is_control()).then_some(())?;
    let spans = [grant.before.as_ref(), Some(&grant.after)].map(|row| row?.spans.latest());
    let differs = grant.actions_differ() || !grant.assurances(|grant| grant.assurance).iter().all_equal();
    let difference = difference(grant, differs).or(went_stale(grant.staleness()).then_some(AccessChangeKind::Stale));
    verdict(spans, difference.map(|kind| (kind, grant.after.changed_by.as_ref())))
}

/// What became of access that stands before and after. Where only its limits differ, a part of it opened or closed.
fn difference(grant: &Delta<Grant>, differs_otherwise: bool) -> Option<AccessChangeKind> {
    match (differs_otherwise, grant.recut().map(|parts| !parts.is_empty())) {
        (false, [false, false]) => None,
        (false, [true, false]) => Some(AccessChangeKind::Opened),
        (false, [false, true]) => Some(AccessChangeKind::Closed),
        _ => Some(AccessChangeKind::Changed),
    }
}

/// `difference` is set when the rights differ.
fn verdict<'a>([before, after]: [Option<Overlap<'a>>; 2], difference: Option<Verdict<'a>>) -> Option<Verdict<'a>> {
    let ended_by = after.and_then(|after| after.ending?.moment.sync_id.as_ref());
    match [before, after].map(|overlap| overlap.filter(|overlap| overlap.stands())) {
        [None, None] => None,
        [None, Some(after)] => Some((AccessChangeKind::Opened, after.opened.sync_id.as_ref())),
        [Some(_), None] => Some((AccessChangeKind::Closed, ended_by)),
        [Some(Overlap { ending: None, .. }), Some(Overlap { ending: Some(_), .. })] => {
            Some((AccessChangeKind::Held, ended_by))
        }
        [Some(_), Some(_)] => difference,
    }
}

fn rights_differ(grant: &Delta<Grant>) -> bool {
    let differs = grant.actions_differ() || !grant.assurances(|grant| grant.assurance).iter().all_equal();
    difference(grant, differs).is_some()
}

fn item(
    (change, sync_id): Verdict<'_>,
    kind: AccessKind,
    origin: EntityId,
    grant: &Delta<Grant>,
    comparison: &Comparison,
) -> AccessChange {
    let (holder, destination) = (grant.after.value.holder_id, grant.after.value.destination_id);
    let was_upgraded = [(origin, holder), (holder, destination)].iter().any(|ends| comparison.upgraded.contains(ends));
    let before = grant.before.as_ref().filter(|_| change == AccessChangeKind::Changed && grant.actions_differ());
    let stood = grant.before.as_ref().is_some_and(|before| before.spans.is_open() && grant.after.spans.is_open());
    let [opened, closed] = if stood { grant.recut() } else { Default::default() };
    let mut item = AccessChange {
        previous_actions: before.map(|before| before.value.actions.to_vec()),
        previous_not_actions: before.map(|before| before.value.not_actions.clone()),
        opened_parts: opened.iter().map(|(part, _)| (*part).clone()).unique().collect(),
        closed_parts: closed.iter().map(|(part, _)| (*part).clone()).unique().collect(),
        sync_id: sync_id.cloned(),
        by_upgrade: was_upgraded && sync_id.is_none(),
        ..AccessChange::new(change, kind, origin, &grant.after.value)
    };
    let at_stake = opened.iter().chain(&closed).map(|(_, actions)| *actions).collect_vec();
    let is_named = |actions: &&[String]| !actions.is_empty() && !actions.iter().any(|action| action.contains('*'));
    if change != AccessChangeKind::Changed && !at_stake.is_empty() && at_stake.iter().all(is_named) {
        item.actions = at_stake.into_iter().flatten().cloned().sorted().dedup().collect();
    }
    item
}
