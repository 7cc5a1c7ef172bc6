//! What becomes of paths, counted from their halves and listed only as far as they are shown.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::{Itertools as _, iproduct};
use selvage_domain::EntityId;
use selvage_path_materializer::{Change, Grant, Materializer, Path, PathChanges, Route};
use selvage_rows::paths::Half;

use crate::what_if::documents::{Counted, PaperPath};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Kept,
    Altered,
    /// A limit on it is gone.
    Widened,
    Opened,
    Closed,
}

/// One holder's routes or grants by fate. A closed one is as it was, and the others as they would be.
type Fates<T> = BTreeMap<Fate, Vec<Arc<T>>>;

/// The paths that close, those that survive another way, and those that open.
pub(crate) fn fates(changes: &PathChanges, after: &Materializer, limit: usize) -> [Counted<PaperPath>; 3] {
    let routes = changes.routes.iter().into_group_map_by(|change| change.key.1);
    let grants = changes.grants.iter().into_group_map_by(|change| change.key.0);
    let [mut closed, mut surviving, mut opened] = [(); 3].map(|()| Counted { count: 0, items: Vec::new() });
    for &holder in changes.holders.keys() {
        let routes: Fates<Route> = sort_out(after.routes_to(holder), routes.get(&holder), |_, _| false);
        let grants: Fates<Grant> =
            sort_out(after.grants_of(holder), grants.get(&holder), |old, new| is_freed(old, new, after));
        for ((&route_fate, routes), (&grant_fate, grants)) in iproduct!(&routes, &grants) {
            let list = match (route_fate.max(grant_fate), route_fate.min(grant_fate)) {
                (Fate::Kept, _) | (Fate::Closed, Fate::Opened) => continue,
                (Fate::Altered, _) => &mut surviving,
                (Fate::Opened | Fate::Widened, _) => &mut opened,
                (Fate::Closed, _) => &mut closed,
            };
            list.count += routes.len() as u64 * grants.len() as u64;
            let room = limit - list.items.len();
            list.items
                .extend(iproduct!(routes, grants).take(room).map(|(route, grant)| on_paper(Path { route, grant })));
        }
    }
    closed.items.iter_mut().for_each(|path| path.still_reached_through = other_holder(after, path));
    [closed, surviving, opened].map(|mut list| {
        list.items.sort_by_key(|path| path.id);
        list
    })
}

/// Whether a limit's own policy is gone, or no longer the holder's.
fn is_freed(old: &Grant, new: &Grant, after: &Materializer) -> bool {
    let is_gone = |id: &EntityId| after.estate().reading(*id).is_none() || old.via_roles == new.via_roles;
    old.terms.limits.iter().any(|limit| !new.terms.limits.contains(limit) && is_gone(&limit.entity_id))
}

fn sort_out<T: Half>(
    standing: Vec<Arc<T>>,
    changes: Option<&Vec<&Change<T>>>,
    is_wider: impl Fn(&T, &T) -> bool,
) -> Fates<T> {
    let changes = changes.map_or(&[][..], Vec::as_slice);
    let existed: HashMap<_, _> = changes.iter().map(|change| (change.key, change.before.as_deref())).collect();
    let mut fates = Fates::new();
    for half in standing {
        let fate = match existed.get(&half.ends()) {
            None => Fate::Kept,
            Some(None) => Fate::Opened,
            Some(Some(before)) if is_wider(before, &half) => Fate::Widened,
            Some(Some(_)) => Fate::Altered,
        };
        fates.entry(fate).or_default().push(half);
    }
    let gone = changes.iter().filter(|change| change.after.is_none()).filter_map(|change| change.before.clone());
    fates.insert(Fate::Closed, gone.collect());
    fates
}

fn on_paper(path: Path<'_>) -> PaperPath {
    PaperPath {
        id: path.id(),
        route: path.entity_ids(),
        via_roles: path.grant.via_roles.clone(),
        assurance: path.assurance(),
        still_reached_through: None,
    }
}

fn other_holder(after: &Materializer, path: &PaperPath) -> Option<EntityId> {
    let routes = after.routes_of(path.id.workload_id);
    let is_reached = |holder: &EntityId| routes.binary_search_by_key(holder, |route| route.holder_id).is_ok();
    after.holders_on(path.id.destination_id).find(is_reached)
}
