//! Lists of authority paths, joined from their halves as they are read.

use crate::paths::closure::Closure;
use crate::paths::gaps;
use crate::paths::subject::Subject;
use crate::paths::trail::Trail;
use itertools::Itertools as _;
use selvage_domain::EntityId;
use selvage_path_materializer::{Overlap, PathId};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{AsOf, Cursor, List, ListOrder};
use selvage_rows::journal;
use selvage_rows::paths::{GrantRow, RouteRow, half_key};
use selvage_rows::stored::Snapshot;

use crate::paths::documents::{AuthorityPath, PathGroup, PathQuery};
use crate::paths::gravity::Gravity;
use crate::paths::join::{Join, Joined};
use crate::paths::trail::Legend;
use crate::proof::Proofs;
use crate::ranking::Foremost;

const PATHS_PER_GROUP: usize = 100;
const HAS_MORE: &str = "Some of these workloads can call or become so many others that not all their paths are stored. \
    `reach`, `who-can` and findings follow them all.";

/// A workload's first paths, and how many it has.
struct Group {
    workload_id: EntityId,
    count: u64,
    first: Vec<(RouteRow, GrantRow)>,
}

#[boxed]
pub async fn authority_paths(latest: &Snapshot, query: PathQuery) -> Result<List<AuthorityPath>> {
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    if query.order == Some(ListOrder::Importance) {
        let mut page = Foremost::new(query.limit, query.cursor.as_ref())?;
        weigh(&snapshot, &query, &mut |rank, path| page.offer((rank, path.path().id()), || path.to_rows())).await?;
        let List { items, next_cursor } = page.finish(snapshot.revision);
        return Ok(List { items: describe(&snapshot, &items).await?, next_cursor });
    }
    let limit = query.limit.unwrap_or_default().get();
    let mut join = Join::open(&snapshot, &query).await?;
    let mut found = Vec::new();
    while found.len() <= limit
        && let Some(batch) = join.next().await?
    {
        found.extend(batch.paths().take(limit + 1 - found.len()).map(Joined::to_rows));
    }
    let paths = describe(&snapshot, &found).await?;
    Ok(List::cut(paths, limit, snapshot.revision, |path| path.id.to_string()))
}

/// What a page of paths could not take into account.
#[boxed]
pub async fn not_evaluated(latest: &Snapshot, query: &PathQuery, trails: &[&Trail]) -> Result<Vec<String>> {
    let snapshot = &journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let holders = trails.iter().map(|trail| trail.identity_id).unique().collect_vec();
    let mut closure = Closure::new(snapshot);
    closure.complete(holders.clone()).await?;
    let subject = match &query.destination {
        Some(name) => Subject::identify(snapshot, name, None).await.ok(),
        None => None,
    };
    let inquiry = subject.as_ref().map(|subject| subject.inquiry(None, None));
    let crossed =
        trails.iter().flat_map(|trail| &trail.source_systems_traversed).map(String::as_str).unique().collect_vec();
    let starts = trails.iter().filter_map(|trail| Some((*trail.route.first()?, trail.identity_id)));
    let routes: Vec<RouteRow> = snapshot.get_many(starts.unique_by(|ends| ends.0).map(half_key).collect_vec()).await?;
    let more = routes.iter().any(|route| route.value.has_more).then(|| HAS_MORE.to_owned());
    Ok(more.into_iter().chain(gaps::of(snapshot, &mut closure, inquiry.as_ref(), &holders, &crossed).await?).collect())
}

#[boxed]
pub async fn stitched_paths(latest: &Snapshot, query: PathQuery) -> Result<List<AuthorityPath>> {
    authority_paths(latest, PathQuery { stitched: Some(true), ..query }).await
}

#[boxed]
pub async fn authority_path(latest: &Snapshot, id: PathId, as_of: Option<AsOf>) -> Result<AuthorityPath> {
    let snapshot = journal::snapshot_for(latest, as_of, None).await?;
    let route = snapshot.get(half_key((id.workload_id, id.holder_id))).await?;
    let grant = snapshot.get(half_key((id.holder_id, id.destination_id))).await?;
    let path = describe(&snapshot, route.zip(grant).as_slice()).await?.pop();
    path.ok_or_else(|| Error::NotFound(format!("there is no path {id}")))
}

#[boxed]
pub async fn grouped_paths(latest: &Snapshot, query: PathQuery) -> Result<List<PathGroup>> {
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let groups = match query.order {
        Some(ListOrder::Importance) => groups_by_importance(&snapshot, &query).await?,
        _ => groups_by_id(&snapshot, &query).await?,
    };
    let rows = groups.items.iter().flat_map(|group| group.first.iter().cloned()).collect_vec();
    let mut paths = describe(&snapshot, &rows).await?.into_iter();
    Ok(groups.map(|group| group.describe(paths.by_ref().take(group.first.len()).collect(), &snapshot)))
}

/// Shows every path that passes the filters to `see`, with its rank.
#[boxed]
async fn weigh(snapshot: &Snapshot, query: &PathQuery, see: &mut (dyn FnMut(u8, Joined<'_>) + Send)) -> Result<()> {
    let (gravity, whole) = (Gravity::load(snapshot).await?, PathQuery { cursor: None, ..query.clone() });
    let mut join = Join::open(snapshot, &whole).await?;
    while let Some(batch) = join.next().await? {
        batch.paths().for_each(|path| see(gravity.rank(path.path()), path));
    }
    Ok(())
}

/// By the most important path of each.
async fn groups_by_importance(snapshot: &Snapshot, query: &PathQuery) -> Result<List<Group>> {
    let (mut page, mut open, mut best) = (Foremost::new(query.limit, query.cursor.as_ref())?, Vec::new(), u8::MAX);
    let mut see = |rank, path: Joined<'_>| {
        Group::add(&mut open, path);
        if open.len() > 1 {
            let ended = open.remove(0);
            page.offer((std::mem::replace(&mut best, u8::MAX), ended.workload_id), || ended);
        }
        best = best.min(rank);
    };
    weigh(snapshot, query, &mut see).await?;
    open.into_iter().for_each(|last| page.offer((best, last.workload_id), || last));
    Ok(page.finish(snapshot.revision))
}

async fn groups_by_id(snapshot: &Snapshot, query: &PathQuery) -> Result<List<Group>> {
    let limit = query.limit.unwrap_or_default().get();
    let mut join = Join::open(snapshot, query).await?;
    let mut groups = Vec::new();
    while groups.len() <= limit
        && let Some(batch) = join.next().await?
    {
        for path in batch.paths() {
            Group::add(&mut groups, path);
            if groups.len() > limit {
                break;
            }
        }
    }
    Ok(List::cut(groups, limit, snapshot.revision, |group| last_of(group.workload_id).to_string()))
}

impl Group {
    fn add(groups: &mut Vec<Self>, path: Joined<'_>) {
        let workload_id = path.route.value.origin_id;
        match groups.last_mut().filter(|group| group.workload_id == workload_id) {
            Some(group) => {
                group.count += 1;
                group.first.extend((group.first.len() < PATHS_PER_GROUP).then(|| path.to_rows()));
            }
            None => groups.push(Self { workload_id, count: 1, first: vec![path.to_rows()] }),
        }
    }

    fn describe(&self, paths: Vec<AuthorityPath>, snapshot: &Snapshot) -> PathGroup {
        let last = paths.last().filter(|_| self.count > paths.len() as u64);
        PathGroup {
            workload_id: self.workload_id,
            workload: paths.first().and_then(|path| path.trail.entities.get(&self.workload_id).cloned()),
            path_count: self.count,
            more_paths_cursor: last.map(|last| Cursor { revision: snapshot.revision, position: last.id.to_string() }),
            paths,
        }
    }
}

/// A position beyond all of the workload's paths.
fn last_of(workload_id: EntityId) -> PathId {
    let highest = EntityId::from([u8::MAX; 16]);
    PathId { workload_id, holder_id: highest, destination_id: highest }
}

/// Halves that never stood together make no path, and are left out.
pub(crate) async fn describe(snapshot: &Snapshot, rows: &[(RouteRow, GrantRow)]) -> Result<Vec<AuthorityPath>> {
    let halves = rows.iter().map(|(route, grant)| (&*route.value, Some(&*grant.value))).collect_vec();
    let legend = Legend::load(snapshot, &halves).await?;
    let on_routes = rows.iter().flat_map(|(route, grant)| Joined { route, grant }.path().entity_ids());
    let proofs = Proofs::load(snapshot, on_routes.collect()).await?;
    let describe = |(route, grant): &(RouteRow, GrantRow)| {
        let (path, overlap) = (Joined { route, grant }.path(), Overlap::of(&route.spans, &grant.spans)?);
        let ending = |held| overlap.ending.filter(|ending| ending.held == held).map(|ending| &ending.moment);
        Some(AuthorityPath {
            id: path.id(),
            workload_id: path.route.origin_id,
            trail: legend.trail(path.route, Some(path.grant)),
            status: overlap.status(path.is_stale()),
            usage: proofs.along(&path.entity_ids()),
            opened_at: overlap.opened.at,
            opened_by_sync_id: overlap.opened.sync_id.clone(),
            removed_at: ending(false).map(|moment| moment.at),
            removed_by_sync_id: ending(false).and_then(|moment| moment.sync_id.clone()),
            removed_by_stitch_run_id: ending(false).map(|moment| moment.stitch_run_id.clone()),
            held_by_sync_id: ending(true).and_then(|moment| moment.sync_id.clone()),
        })
    };
    Ok(rows.iter().filter_map(describe).collect())
}
