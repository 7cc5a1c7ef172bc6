//! What people, groups and roles gained or lost by a step that came or went.
//!
//! Only workloads have stored routes, so these are searched for at both revisions. A change is told once, for the
//! entity whose own step it is: the members of a group that joined another are not listed again.

use std::collections::HashSet;

use itertools::{EitherOrBoth, Itertools as _, izip};
use selvage_domain::{Entity, EntityId, EntityType};
use selvage_path_materializer::{Access, Estate};
use selvage_revisions::error::Result;
use selvage_rows::stored::Snapshot;

use crate::changes::comparison::Comparison;
use crate::changes::documents::{AccessChange, AccessChangeKind, AccessKind};
use crate::changes::page::ChangePage;
use crate::paths::closure::Closure;

/// The origins of one batch share one read of the graph.
const ORIGINS_PER_BATCH: usize = 200;

/// The graph at the two moments, as far as it has been needed.
pub(crate) struct Graphs<'a> {
    /// It knows each origin's type.
    latest: &'a Snapshot,
    old: Graph<'a>,
    new: Graph<'a>,
}

enum Graph<'a> {
    Stored(Box<Closure<'a>>),
    OnPaper(&'a Estate),
}

/// One origin at one of the two moments.
struct Side {
    next: HashSet<EntityId>,
    access: Vec<Access>,
}

impl<'a> Graphs<'a> {
    pub(crate) fn between(before: &'a Snapshot, after: &'a Snapshot) -> Self {
        Self { latest: after, old: Graph::of(before), new: Graph::of(after) }
    }

    pub(crate) fn on_paper(before: &'a Snapshot, after: &'a Estate) -> Self {
        Self { latest: before, old: Graph::of(before), new: Graph::OnPaper(after) }
    }

    pub(crate) async fn list(&mut self, comparison: &Comparison, page: &mut ChangePage) -> Result<()> {
        let Some(start) = page.start(AccessKind::Indirect).filter(|_| !page.is_full()) else { return Ok(()) };
        let mut rest = comparison.steps.range(start..).map(|(&origin, _)| origin).filter(|id| comparison.tells_of(id));
        let origins = rest.by_ref().take(page.left.origins).collect_vec();
        let highest = EntityId::from([u8::MAX; 16]);
        for batch in origins.chunks(ORIGINS_PER_BATCH) {
            for (origin, old_next, new_next) in self.changed_among(batch, comparison).await? {
                let (old, new) = (self.old.side(origin, old_next).await?, self.new.side(origin, new_next).await?);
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

    /// Those whose own steps differ, with where those led and lead. All that lies below them is loaded.
    async fn changed_among(
        &mut self,
        batch: &[EntityId],
        comparison: &Comparison,
    ) -> Result<Vec<(EntityId, HashSet<EntityId>, HashSet<EntityId>)>> {
        let known: Vec<Entity> = self.latest.get_many(batch.to_vec()).await?;
        let is_told_otherwise = |it: &&Entity| matches!(it.entity_type, EntityType::Workload | EntityType::Resource);
        let others: HashSet<_> = known.iter().filter(is_told_otherwise).map(|it| it.id).collect();
        let origins = batch.iter().copied().filter(|id| !others.contains(id)).collect_vec();
        let all = izip!(origins.clone(), self.old.next(&origins).await?, self.new.next(&origins).await?);
        let changed = all.filter(|(origin, old, new)| old != new || !comparison.steps[origin].is_empty()).collect_vec();
        for graph in [&mut self.old, &mut self.new] {
            if let Graph::Stored(closure) = graph {
                closure.routes_from(changed.iter().map(|(origin, ..)| *origin).collect()).await?;
            }
        }
        Ok(changed)
    }
}

impl<'a> Graph<'a> {
    fn of(snapshot: &'a Snapshot) -> Self {
        Self::Stored(Box::new(Closure::new(snapshot)))
    }

    async fn next(&mut self, origins: &[EntityId]) -> Result<Vec<HashSet<EntityId>>> {
        let next = |estate: &Estate| {
            origins.iter().map(|&id| estate.steps_from(id).iter().map(|it| it.to_id).collect()).collect()
        };
        match self {
            Self::Stored(closure) => {
                closure.own_steps(origins.to_vec()).await?;
                closure.ask(next).await
            }
            Self::OnPaper(estate) => Ok(next(estate)),
        }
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
