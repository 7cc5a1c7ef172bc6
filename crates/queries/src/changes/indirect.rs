//! What people, groups and roles gained or lost by a step that came or went.
//!
//! Only workloads have stored routes, so these are searched for at both revisions. A change is told once, for the
//! entity whose own step it is: the members of a group that joined another are not listed again.

use itertools::{EitherOrBoth, Itertools as _};
use selvage_domain::EntityId;
use selvage_domain::{Entity, EntityType};
use selvage_path_materializer::Access;
use selvage_path_materializer::Estate;
use selvage_revisions::error::Result;
use selvage_rows::stored::Snapshot;
use std::collections::HashSet;

use crate::changes::comparison::Comparison;
use crate::changes::documents::{AccessChange, AccessChangeKind, AccessKind};
use crate::changes::page::ChangePage;
use crate::paths::closure::Closure;

/// The origins of one batch share one read of the graph.
const ORIGINS_PER_BATCH: usize = 200;

/// The graph after the change.
#[derive(Clone, Copy)]
pub(crate) enum After<'a> {
    Stored(&'a Snapshot),

    OnPaper(&'a Estate),
}

pub(crate) async fn list(
    before: &Snapshot,
    after: After<'_>,
    comparison: &Comparison,
    page: &mut ChangePage,
) -> Result<()> {
    let Some(start) = page.start(AccessKind::Indirect).filter(|_| !page.is_full()) else { return Ok(()) };
    let mut rest = comparison.steps.range(start..).map(|(&origin, _)| origin);
    let origins = rest.by_ref().take(page.left.origins).collect_vec();
    let highest = EntityId::from([u8::MAX; 16]);
    for batch in origins.chunks(ORIGINS_PER_BATCH) {
        let known: Vec<Entity> =
            if let After::Stored(after) = after { after } else { before }.get_many(batch.to_vec()).await?;
        let is_told_otherwise = |it: &&Entity| matches!(it.entity_type, EntityType::Workload | EntityType::Resource);
        let others: HashSet<_> = known.iter().filter(is_told_otherwise).map(|it| it.id).collect();
        let origins = batch.iter().copied().filter(|id| !others.contains(id)).collect_vec();
        let mut old = Graph::Stored(Box::new(Closure::below(before, &origins).await?));
        let mut new = match after {
            After::OnPaper(estate) => Graph::OnPaper(estate),
            After::Stored(after) => Graph::Stored(Box::new(Closure::below(after, &origins).await?)),
        };
        for origin in origins {
            let (old_next, new_next) = (old.next(origin), new.next(origin));
            if old_next == new_next && comparison.steps[&origin].is_empty() {
                continue;
            }
            let (old, new) = (old.side(origin, old_next).await?, new.side(origin, new_next).await?);
            let pairs = old.access.iter().merge_join_by(&new.access, |old, new| old.key().cmp(&new.key()));
            pairs.filter_map(|pair| item(pair, [&old, &new], comparison)).for_each(|item| page.offer(item));
            page.compared(old.access.len() + new.access.len(), AccessKind::Indirect, [origin, highest, highest]);
            if page.is_full() {
                return Ok(());
            }
        }
    }
    if let Some((&last, _)) = origins.last().zip(rest.next()) {
        page.compared(usize::MAX, AccessKind::Indirect, [last, highest, highest]);
    }
    Ok(())
}

/// What lies below a batch of origins, at one of the two moments.
enum Graph<'a> {
    Stored(Box<Closure<'a>>),
    OnPaper(&'a Estate),
}

/// One origin at one of the two moments.
struct Side {
    next: HashSet<EntityId>,
    access: Vec<Access>,
}

impl Graph<'_> {
    fn next(&self, origin: EntityId) -> HashSet<EntityId> {
        let estate = match self {
            Self::Stored(closure) => &closure.estate,
            Self::OnPaper(estate) => estate,
        };
        estate.steps_from(origin).iter().map(|step| step.to_id).collect()
    }

    async fn side(&mut self, origin: EntityId, next: HashSet<EntityId>) -> Result<Side> {
        let access = match self {
            _ if next.is_empty() => Vec::new(),
            Self::Stored(closure) => closure.ask(|estate| estate.reach(origin)).await?,
            Self::OnPaper(estate) => estate.reach(origin),
        };
        Ok(Side { next, access })
    }
}

fn item(pair: EitherOrBoth<&Access>, [old, new]: [&Side; 2], comparison: &Comparison) -> Option<AccessChange> {
    let (change, access, other) = match pair {
        EitherOrBoth::Left(access) => (AccessChangeKind::Closed, access, new),
        EitherOrBoth::Right(access) => (AccessChangeKind::Opened, access, old),
        EitherOrBoth::Both(..) => return None,
    };
    let origin = access.route.origin_id;
    let next = access.route.steps.first()?.to_id;
    let by_own_grants = comparison.regranted.get(&origin).filter(|_| !other.next.contains(&next));
    let sync_id = comparison.steps.get(&origin)?.get(&next).or(by_own_grants)?.clone();
    comparison.covers(sync_id.as_ref()).then_some(())?;
    let by_upgrade = sync_id.is_none() && comparison.upgraded.contains(&(origin, next));
    let item = AccessChange::new(change, AccessKind::Indirect, origin, access.grant.as_ref()?);
    Some(AccessChange { sync_id, by_upgrade, assurance: access.assurance(), ..item.along(&access.route) })
}
