//! Collects one page of changes.

use std::collections::{BTreeMap, HashSet};
use std::fmt;
use std::str::FromStr;

use itertools::Itertools as _;
use selvage_domain::{Entity, EntityId, EntitySummary, Revision, SyncId};
use selvage_path_materializer::Target;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{Cursor, List};
use selvage_rows::stored::Snapshot;

use crate::changes::documents::{AccessChange, AccessChanges, AccessKind, AccessTotals, ChangesQuery};
use crate::names::summaries;
use crate::paths::sensitivity;

/// How much one page looks through, however little of it is listed.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// The people, groups and roles that it searches from.
    pub(crate) origins: usize,
    /// The pairs of a route and a grant that it compares.
    pub(crate) pairs: usize,
}

impl Effort {
    pub(crate) const PAGE: Self = Self { origins: 1000, pairs: 50_000 };
    /// For the totals of indirect access, which can only be searched for.
    const COUNT: Self = Self { origins: 200, pairs: 20_000 };
    pub(crate) const UNLIMITED: Self = Self { origins: usize::MAX, pairs: usize::MAX };
}

/// Collects one page, and one item more to show that there is a next.
pub(crate) struct ChangePage {
    /// Where the search stopped, if that was before the page was full.
    stopped_at: Option<Position>,
    pub(crate) left: Effort,
    after: Option<Position>,
    sync_id: Option<SyncId>,
    limit: usize,
    items: Vec<AccessChange>,
    /// Of all that was offered, listed or not.
    indirect: AccessTotals,
}

/// Of the whole list.
#[derive(Clone, Copy)]
pub(crate) struct Totals {
    pub(crate) stored: (AccessTotals, AccessTotals),
    /// With whether there is more.
    pub(crate) indirect: (AccessTotals, bool),
}

/// The kind, and then the ids in the order in which that kind is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position(AccessKind, [EntityId; 3]);

impl ChangePage {
    pub(crate) fn new(query: &ChangesQuery, left: Effort) -> Result<Self> {
        let after = query.cursor.as_ref().map(|cursor| cursor.position.parse()).transpose()?;
        let limit = query.limit.unwrap_or_default().get();
        Ok(Self { left, after, sync_id: query.sync_id.clone(), limit, ..Self::counting() })
    }

    /// One that is never full, and so counts as far as its effort goes.
    pub(crate) fn counting() -> Self {
        let (stopped_at, after, sync_id, items, indirect) = Default::default();
        Self { stopped_at, left: Effort::COUNT, after, sync_id, limit: usize::MAX, items, indirect }
    }

    /// The indirect access that it has met, and whether there may be more.
    pub(crate) fn counted(&self) -> (AccessTotals, bool) {
        (self.indirect, self.is_full() || self.after.is_some())
    }

    pub(crate) fn is_full(&self) -> bool {
        self.items.len() > self.limit || self.stopped_at.is_some()
    }

    /// Whether an item whose position starts with these ids could still be on the page.
    pub(crate) fn wants(&self, kind: AccessKind, ids: &[EntityId]) -> bool {
        !self.is_full() && self.after.is_none_or(|Position(at, after)| (kind, ids) >= (at, &after[..ids.len()]))
    }

    /// The first id that an item of this kind could have on the page. `None` once that kind is over.
    pub(crate) fn start(&self, kind: AccessKind) -> Option<EntityId> {
        match self.after {
            Some(Position(at, [first, ..])) if at == kind => Some(first),
            Some(Position(at, _)) if at > kind => None,
            _ => Some(EntityId::from([0; 16])),
        }
    }

    /// Counts the pairs that were compared up to a position. With none left the page ends short, and the next goes on
    /// from there.
    pub(crate) fn compared(&mut self, pairs: usize, kind: AccessKind, ids: [EntityId; 3]) {
        let position = Some(Position(kind, ids));
        if position > self.after {
            self.left.pairs = self.left.pairs.saturating_sub(pairs);
            self.stopped_at = position.filter(|_| self.left.pairs == 0);
        }
    }

    pub(crate) fn offer(&mut self, item: AccessChange) {
        self.indirect.add(item.change, (item.kind == AccessKind::Indirect).into());
        if !self.is_full()
            && Some(position(&item)) > self.after
            && (self.sync_id.is_none() || item.sync_id == self.sync_id)
        {
            self.items.push(item);
        }
    }

    pub(crate) async fn finish(
        self,
        Totals { stored: (paths, grants), indirect: (indirect, has_more_indirect) }: Totals,
        since: Revision,
        until: &Snapshot,
        mut names: BTreeMap<EntityId, EntitySummary>,
    ) -> Result<AccessChanges> {
        let List { mut items, next_cursor } =
            List::cut(self.items, self.limit, until.revision, |item| position(item).to_string());
        let unnamed = items.iter().flat_map(|item| position(item).1).filter(|id| !names.contains_key(id)).collect_vec();
        names.extend(summaries(until, unnamed).await?);
        let destinations: Vec<Entity> = until.get_many(items.iter().map(|it| it.destination_id).collect_vec()).await?;
        let marks = sensitivity::of_entities(until, destinations.iter().map(|entity| entity.id).collect()).await?;
        let is_scope =
            |it: &&Entity| Target::named_by(it).is_some_and(|it| it.address().system.scope(it.address()).is_some());
        let scopes: HashSet<_> = destinations.iter().filter(is_scope).map(|entity| entity.id).collect();
        for item in &mut items {
            (item.sensitivity, item.is_scope) =
                (marks.get(&item.destination_id).copied(), scopes.contains(&item.destination_id));
            item.entities = position(item).1.iter().filter_map(|id| Some((*id, names.get(id)?.clone()))).collect();
        }
        let resumed =
            self.stopped_at.map(|position| Cursor { revision: until.revision, position: position.to_string() });
        let next_cursor = next_cursor.or(resumed);
        Ok(AccessChanges {
            since,
            until: until.revision,
            paths,
            grants,
            indirect,
            has_more_indirect,
            items,
            next_cursor,
        })
    }
}

fn position(change: &AccessChange) -> Position {
    match change.kind {
        AccessKind::Indirect => Position(change.kind, [change.origin_id, change.identity_id, change.destination_id]),
        _ => Position(change.kind, [change.identity_id, change.origin_id, change.destination_id]),
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.0, self.1.iter().format("/"))
    }
}

impl FromStr for Position {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let (kind, a, b, c) = text.split('/').collect_tuple()?;
            Some(Self(kind.parse().ok()?, [a.parse().ok()?, b.parse().ok()?, c.parse().ok()?]))
        };
        parse().ok_or_else(crate::ranking::foreign_cursor)
    }
}
