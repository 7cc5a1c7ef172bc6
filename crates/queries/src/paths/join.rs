//! Walks the routes that a query can match, in key order, and pairs each with its holder's grants.

use crate::paths::closure::Closure;
use crate::paths::subject::{Subject, grants_on};
use selvage_path_materializer::Grant;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::EntityId;
use selvage_path_materializer::{Overlap, Path, PathId};
use selvage_revisions::error::{Error, Result};
use selvage_rows::links::class_of;
use selvage_rows::paths::{GrantRow, Half, RouteRow, half_key};
use selvage_rows::stored::{Snapshot, Stored};
use selvage_storage::{Page, Select};

use crate::names::resolve_id;
use crate::paths::documents::PathQuery;
use crate::paths::upstream::upstream_of;

/// One route can fill a page, so the first read is small.
const FIRST_BATCH: usize = 16;

pub(crate) struct Join<'a> {
    snapshot: &'a Snapshot,
    query: &'a PathQuery,
    /// Together they have every route that can match.
    selects: Vec<Select>,
    /// `None` after the last batch.
    page: Option<Page>,
    after: Option<PathId>,
    members: Option<BTreeSet<EntityId>>,
    destination: Option<Destination>,
    /// The grants of the present batch's holders.
    grants: HashMap<EntityId, Vec<GrantRow>>,
    routes: Vec<RouteRow>,
}

/// The resource that the paths must lead to.
struct Destination {
    /// Its own entity, whose paths count whatever has become of them.
    id: Option<EntityId>,
    /// By holder, the live grants that give something on it, narrowed to it.
    narrowed: HashMap<EntityId, Vec<Grant>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Joined<'a> {
    pub(crate) route: &'a RouteRow,
    pub(crate) grant: &'a GrantRow,
}

impl<'a> Join<'a> {
    pub(crate) async fn open(snapshot: &'a Snapshot, query: &'a PathQuery) -> Result<Self> {
        let after = query.cursor.as_ref().map(|cursor| cursor.position.parse::<PathId>()).transpose();
        let after = after.map_err(|_| crate::ranking::foreign_cursor())?;
        let workload = resolve_id(snapshot, query.workload.as_deref()).await?;
        let destination = match &query.destination {
            Some(name) => Some(Destination::find(snapshot, name).await?),
            None => None,
        };
        let members = match resolve_id(snapshot, query.identity.as_deref()).await? {
            Some(identity) => Some(BTreeSet::from_iter(class_of(snapshot, identity).await?)),
            None => None,
        };
        let selects = match (workload, &destination, &members) {
            (Some(workload), ..) => in_chunks([workload], Select::Prefixes),
            (_, Some(destination), _) => {
                let grants: Vec<GrantRow> = snapshot.by_index("destination", destination.id).await?;
                let holders =
                    grants.iter().map(|grant| grant.value.holder_id).chain(destination.narrowed.keys().copied());
                in_chunks(holders.unique(), |holders| Select::Index("holder", holders))
            }
            (.., Some(members)) => in_chunks(upstream_of(snapshot, members).await?, Select::Prefixes),
            _ => vec![Select::All],
        };
        // The cursor's own route may have more paths, and a key without its last digit comes just before it.
        let start =
            after.map(|after| half_key((after.workload_id, after.holder_id)).chars().dropping_back(1).collect());
        let page = Some(Page { after: start, ..Page::first(FIRST_BATCH) });
        Ok(Self { snapshot, query, selects, page, after, members, destination, grants: HashMap::new(), routes: vec![] })
    }

    /// Moves on to the next routes. [`Join::paths`] then gives their paths.
    pub(crate) async fn next(&mut self) -> Result<Option<&Self>> {
        let Some(page) = self.page.take() else { return Ok(None) };
        let mut routes: Vec<RouteRow> = Vec::new();
        for select in &self.selects {
            routes.extend(self.snapshot.read(select, &page).await?);
        }
        routes.sort_unstable_by_key(|route| route.value.ends());
        routes.truncate(page.limit);
        if routes.len() == page.limit {
            let limit = (page.limit * 4).min(Select::MAX_VALUES);
            self.page = Some(Page { after: routes.last().map(Stored::key), limit, ..page });
        }
        if self.query.no_escalation == Some(true) {
            routes.retain_mut(|route| {
                route.value = route.value.without_escalation.as_ref().unwrap_or(&route.value).clone();
                !route.value.escalates()
            });
        }
        routes.retain(|route| self.may_match(route));
        self.load_grants(routes.iter().map(|route| route.value.holder_id).collect()).await?;
        self.routes = routes;
        Ok(Some(self))
    }

    /// Those of the present batch that pass the filters, in order.
    pub(crate) fn paths(&self) -> impl Iterator<Item = Joined<'_>> {
        let paths = self.routes.iter().flat_map(|route| {
            self.grants.get(&route.value.holder_id).into_iter().flatten().map(move |grant| Joined { route, grant })
        });
        paths.filter(|joined| self.matches(*joined))
    }

    async fn load_grants(&mut self, holders: BTreeSet<EntityId>) -> Result<()> {
        self.grants.retain(|holder, _| holders.contains(holder));
        let missing = holders.into_iter().filter(|holder| !self.grants.contains_key(holder)).collect_vec();
        let grants: Vec<GrantRow> = match &self.destination {
            Some(destination) => destination.grants_of(self.snapshot, &missing).await?,
            None => self.snapshot.by_prefix(missing).await?,
        };
        self.grants.extend(grants.into_iter().into_group_map_by(|grant| grant.value.holder_id));
        Ok(())
    }

    fn may_match(&self, route: &RouteRow) -> bool {
        self.query.assurance.is_none_or(|wanted| route.value.assurance >= wanted)
            && self.members.as_ref().is_none_or(|members| route.value.entity_ids().any(|id| members.contains(&id)))
    }

    fn matches(&self, joined: Joined<'_>) -> bool {
        let path = joined.path();
        self.after.is_none_or(|after| path.id() > after)
            && self.query.assurance.is_none_or(|wanted| path.assurance() == wanted)
            && self.query.level.is_none_or(|level| path.grant.terms.levels.reaches(level))
            && self.query.stitched.is_none_or(|wanted| path.is_stitched() == wanted)
            && Overlap::of(&joined.route.spans, &joined.grant.spans)
                .is_some_and(|overlap| self.query.admits(overlap.status(path.is_stale())))
    }
}

impl Destination {
    async fn find(snapshot: &Snapshot, name: &str) -> Result<Self> {
        let id = match resolve_id(snapshot, Some(name)).await {
            Err(Error::NotFound(_) | Error::Ambiguous { .. }) if selvage_systems::parse(name.trim(), None).is_ok() => {
                None
            }
            id => id?,
        };
        let subject = match Subject::identify(snapshot, name, None).await {
            Err(Error::NotFound(_)) => None,
            subject => Some(subject?),
        };
        // A wildcard's own entity stands for its own paths, and not for all that it covers.
        let is_one = |it: &Subject| {
            it.target.as_ref().is_some_and(|it| id.is_none() || !it.address().system.is_wide(it.address()))
        };
        let grants = match subject.filter(is_one) {
            Some(subject) => grants_on(&mut Closure::new(snapshot), &subject.inquiry(None, None)).await?,
            None => Vec::new(),
        };
        Ok(Self { id, narrowed: grants.into_iter().into_group_map_by(|grant| grant.holder_id) })
    }

    /// Sorted by key.
    async fn grants_of(&self, snapshot: &Snapshot, holders: &[EntityId]) -> Result<Vec<GrantRow>> {
        let narrowed = |holder| self.narrowed.get(&holder).into_iter().flatten();
        let ends =
            |&holder| narrowed(holder).map(|grant| grant.destination_id).chain(self.id).map(move |id| (holder, id));
        let mut rows: Vec<GrantRow> =
            snapshot.get_many(holders.iter().flat_map(ends).map(half_key).collect_vec()).await?;
        for row in rows.iter_mut().filter(|row| Some(row.value.destination_id) != self.id) {
            if let Some(grant) = narrowed(row.value.holder_id).find(|grant| grant.ends() == row.value.ends()) {
                row.value = Arc::new(grant.clone());
            }
        }
        rows.sort_by_key(|row| row.value.ends());
        Ok(rows)
    }
}

impl<'a> Joined<'a> {
    pub(crate) fn path(self) -> Path<'a> {
        Path { route: &self.route.value, grant: &self.grant.value }
    }

    pub(crate) fn to_rows(self) -> (RouteRow, GrantRow) {
        (self.route.clone(), self.grant.clone())
    }
}

fn in_chunks(ids: impl IntoIterator<Item = EntityId>, select: impl Fn(Vec<String>) -> Select) -> Vec<Select> {
    let ids = ids.into_iter().map(|id| id.to_string()).collect_vec();
    ids.chunks(Select::MAX_VALUES).map(|chunk| select(chunk.to_vec())).collect()
}
