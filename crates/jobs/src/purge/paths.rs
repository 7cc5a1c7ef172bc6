//! The routes and grants that start or end at a purged entity go with it. One that only passed through it stays, with
//! an id that no longer has a name, and without the keys on which that entity was linked.

use std::collections::BTreeSet;
use std::sync::Arc;

use selvage_domain::{EntityId, Revision};
use selvage_path_materializer::{Evidence, Grant, Route};
use selvage_revisions::error::Result;
use selvage_rows::paths::{Half, HalfRow, RouteRow};
use selvage_rows::stored::{Snapshot, Stored};
use selvage_storage::Boundary;

use crate::changes::Changes;

pub(crate) async fn close_rows_about(snapshot: &Snapshot, ids: &[EntityId], changes: &mut Changes) -> Result<()> {
    close::<Route>(snapshot, ids, "holder", changes).await?;
    close::<Grant>(snapshot, ids, "destination", changes).await
}

async fn close<T: Half>(
    snapshot: &Snapshot,
    ids: &[EntityId],
    by_end: &'static str,
    changes: &mut Changes,
) -> Result<()>
where
    HalfRow<T>: Stored,
{
    let mut rows: Vec<HalfRow<T>> = snapshot.by_prefix(ids).await?;
    rows.extend(snapshot.by_index(by_end, ids).await?);
    let keys: BTreeSet<_> = rows.iter().map(Stored::key).collect();
    keys.into_iter().for_each(|key| changes.close::<HalfRow<T>>(key));
    Ok(())
}

/// Writes each route again that was ever linked through one of these entities. That closes its earlier versions, which
/// the erase job then deletes. No index leads to a route's middle or to its past, so this reads every version.
pub(crate) async fn scrub_routes_through(snapshot: &Snapshot, ids: &[EntityId], changes: &mut Changes) -> Result<()> {
    let (purged, mut keys) = (BTreeSet::from_iter(ids.iter().copied()), BTreeSet::new());
    let mut note = |mut row: RouteRow| {
        let is_closed_anyway = purged.contains(&row.value.origin_id) || purged.contains(&row.value.holder_id);
        if !is_closed_anyway && scrub(&mut row.value, &purged) {
            keys.insert(row.key());
        }
    };
    snapshot.each_version(Boundary::Opened, Revision(0), |version| note(version.row)).await?;
    for mut row in snapshot.get_many::<RouteRow>(keys).await? {
        scrub(&mut row.value, &purged);
        changes.put(row);
    }
    Ok(())
}

/// Whether the route had a link to or from a purged entity.
fn scrub(route: &mut Arc<Route>, purged: &BTreeSet<EntityId>) -> bool {
    let route = Arc::make_mut(route);
    let mut had_link = route.without_escalation.as_mut().is_some_and(|plain| scrub(plain, purged));
    let mut from_id = route.origin_id;
    for step in &mut route.steps {
        if purged.contains(&from_id) || purged.contains(&step.to_id) {
            for evidence in &mut Arc::make_mut(step).evidence {
                if let Evidence::Correlation(link) = evidence {
                    (link.match_key_value, link.reason) = (String::new(), "one end was purged".to_owned());
                    had_link = true;
                }
            }
        }
        from_id = step.to_id;
    }
    had_link
}
