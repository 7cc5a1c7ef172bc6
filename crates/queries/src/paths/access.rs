//! `reach`, `reachable-by` and `who-can`: searches of the graph as it is, from or to any entity.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::{Entity, EntityId, EntitySummary, Reference};
use selvage_findings::Sensitivity;
use selvage_path_materializer::{self as materializer, Audience, Estate};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{Cursor, List};
use selvage_rows::journal;
use selvage_rows::stored::Snapshot;

use crate::listings::Listings;
use crate::names::{resolve, summary};
use crate::paths::access_documents::{Access, AccessList, DestinationKind, ReachQuery, WhoCanQuery};
use crate::paths::closure::Closure;
use crate::paths::subject::{Subject, grants_on};
use crate::paths::trail::Legend;
use crate::paths::{gaps, sensitivity};

/// What is searched for.
#[derive(Debug)]
pub enum Search {
    /// All that an entity can get to.
    From(String),
    /// All that can get to a grant on a resource or on what covers it, or act as it.
    To { resource: String, action: Option<String>, account: Option<String> },
}

impl Search {
    /// How to ask for less.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::From(_) => "ask about one of the roles that it gets to, or ask who can get to one resource",
            Self::To { .. } => "name one resource, its `account` or an `action`",
        }
    }
}

/// The whole answer to a search, of which a page names and explains a part.
struct Found {
    subject: Option<EntitySummary>,
    rows: Rows,
    unresolved: Vec<Reference>,
    assumed_account: Option<String>,
    not_evaluated: Vec<String>,
}

enum Rows {
    /// By position.
    Listed(Vec<Row>),
    /// Origins times grants can be millions, so these are made a page at a time.
    Joined { estate: Box<Estate>, audience: Audience, marks: HashMap<EntityId, Option<Sensitivity>> },
}

#[derive(Clone)]
struct Row {
    access: materializer::Access,
    kind: DestinationKind,
    sensitivity: Option<Sensitivity>,
    /// Those of lower rank come first.
    rank: u8,
}

impl WhoCanQuery {
    #[doc(hidden)]
    pub fn into_search(self) -> (Search, ReachQuery) {
        let Self { resource, action, account, assurance, level, as_of, limit, cursor } = self;
        (Search::To { resource, action, account }, ReachQuery { assurance, level, as_of, limit, cursor })
    }
}

#[boxed]
pub async fn search(latest: &Snapshot, listings: &Listings, search: &Search, query: &ReachQuery) -> Result<AccessList> {
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let question = format!("{search:?} {:?} {:?}", query.assurance, query.level);
    let found = match listings.resume(&snapshot, &question, query.cursor.as_ref()) {
        Some(found) => found,
        None => Arc::new(gaps::or_no_data(&snapshot, find(&snapshot, search, query).await).await?),
    };
    let list = page(&snapshot, &found, query).await?;
    listings.keep(&snapshot, &question, found, list.next_cursor.as_ref());
    Ok(list)
}

async fn find(snapshot: &Snapshot, search: &Search, query: &ReachQuery) -> Result<Found> {
    match search {
        Search::From(who) => reach(snapshot, who, query).await,
        Search::To { resource, action, account } => {
            let subject = Subject::identify(snapshot, resource, account.as_deref()).await?;
            who_can(snapshot, &subject, action.as_deref().map(str::trim), query).await
        }
    }
}

async fn reach(snapshot: &Snapshot, who: &str, query: &ReachQuery) -> Result<Found> {
    let origin = resolve(snapshot, who).await?;
    let mut closure = Closure::below(snapshot, &[origin.id]).await?;
    let access = closure.ask(|estate| estate.reach_resources(origin.id, query.level)).await?;
    let holders = access.iter().map(|it| it.route.holder_id).chain([origin.id]).unique().collect_vec();
    let marks = sensitivity::of_entities(snapshot, access.iter().map(|it| it.key()[2]).collect()).await?;
    let not_evaluated = gaps::of(snapshot, &mut closure, None, &holders, &crossed(&access, [&origin])).await?;
    let kinds = kinds(&closure.estate, &access);
    let is_wanted = |access: &materializer::Access| query.assurance.is_none_or(|wanted| access.assurance() == wanted);
    let rows = access.into_iter().zip(kinds).filter(|(access, _)| is_wanted(access)).map(|(access, kind)| {
        let sensitivity = marks.get(&access.key()[2]).copied();
        let ranks = [Some(Sensitivity::Restricted), Some(Sensitivity::Confidential), None];
        let rank = kind as u8 * 3 + ranks.iter().position(|rank| *rank == sensitivity).unwrap_or_default() as u8;
        Row { access, kind, sensitivity, rank }
    });
    Ok(Found {
        subject: Some(summary(snapshot, &origin).await?),
        rows: Rows::Listed(rows.sorted_by_key(|row| (row.rank, row.access.key())).collect()),
        not_evaluated,
        unresolved: closure.unclaimed(),
        assumed_account: None,
    })
}

async fn who_can(snapshot: &Snapshot, subject: &Subject, action: Option<&str>, query: &ReachQuery) -> Result<Found> {
    let (inquiry, mut closure) = (subject.inquiry(action, query.level), Closure::new(snapshot));
    let grants = grants_on(&mut closure, &inquiry).await?;
    closure.routes_to(grants.iter().map(|grant| grant.holder_id).chain(inquiry.entered()).unique().collect()).await?;
    let destinations = grants.iter().map(|grant| grant.destination_id).chain(inquiry.entered()).unique().collect_vec();
    let granting = grants.iter().map(|grant| grant.destination_system.clone()).unique().collect_vec();
    let audience = Audience::of(&closure.estate, &inquiry, grants, query.assurance);
    let systems = audience.source_systems.iter().chain(&granting).map(AsRef::as_ref);
    let systems = systems.chain(subject.entity.iter().map(|entity| entity.source_system.as_str())).collect_vec();
    let not_evaluated = gaps::of(snapshot, &mut closure, Some(&inquiry), &[], &systems).await?;
    let own = sensitivity::of_each(snapshot, &[(subject.entity.as_ref(), subject.target.clone())]).await?[0];
    let parts = sensitivity::of_entities(snapshot, destinations.clone()).await?;
    let marks = destinations.into_iter().map(|id| (id, own.max(parts.get(&id).copied()))).collect();
    Ok(Found {
        subject: match &subject.entity {
            Some(entity) => Some(summary(snapshot, entity).await?),
            None => None,
        },
        assumed_account: subject.target.as_ref().and_then(|target| closure.estate.assumed_account(target)),
        not_evaluated,
        unresolved: closure.unclaimed(),
        rows: Rows::Joined { estate: Box::new(closure.estate), audience, marks },
    })
}

/// The source systems that an answer goes through.
fn crossed<'a>(access: &'a [materializer::Access], subject: impl IntoIterator<Item = &'a Entity>) -> Vec<&'a str> {
    let systems = access
        .iter()
        .flat_map(|it| it.route.source_systems.iter().chain(it.grant.iter().map(|it| &it.destination_system)));
    systems.map(AsRef::as_ref).chain(subject.into_iter().map(|entity| entity.source_system.as_str())).unique().collect()
}

fn kinds(estate: &Estate, access: &[materializer::Access]) -> Vec<DestinationKind> {
    let address = |it: &materializer::Access| estate.reading(it.key()[2])?.address.as_ref();
    let wholes = |it: &materializer::Access| address(it).map(|address| address.system.enclosing(address));
    let mut real: HashMap<_, HashSet<_>> = HashMap::new();
    for it in access.iter().filter(|it| it.grant.as_ref().is_some_and(|grant| grant.is_merged)) {
        real.entry(it.route.holder_id).or_default().insert(wholes(it));
    }
    let kind = |it: &materializer::Access| match () {
        () if it.grant.as_ref().is_some_and(|grant| grant.is_merged) => DestinationKind::Named,
        () if is_wildcard(estate, it) => DestinationKind::Wildcard,
        () if real.get(&it.route.holder_id).is_some_and(|real| real.contains(&wholes(it))) => DestinationKind::Part,
        () => DestinationKind::Named,
    };
    access.iter().map(kind).collect()
}

fn is_wildcard(estate: &Estate, access: &materializer::Access) -> bool {
    let address = estate.reading(access.key()[2]).and_then(|reading| reading.address.as_ref());
    address.is_some_and(|address| address.system.is_wide(address))
}

impl Rows {
    /// How many there are in all, and the next few.
    fn after(&self, position: Option<(u8, [EntityId; 3])>, count: usize) -> (usize, Vec<Row>) {
        match self {
            Self::Listed(rows) => {
                let start = rows.partition_point(|row| Some((row.rank, row.access.key())) <= position);
                (rows.len(), rows[start..].iter().take(count).cloned().collect())
            }
            Self::Joined { estate, audience, marks } => {
                let row = |access: materializer::Access| {
                    let kind =
                        if is_wildcard(estate, &access) { DestinationKind::Wildcard } else { DestinationKind::Named };
                    Row { sensitivity: marks.get(&access.key()[2]).copied().flatten(), access, kind, rank: 0 }
                };
                let page = audience.page(estate, position.map(|(_, key)| key), count);
                (audience.total, page.into_iter().map(row).collect())
            }
        }
    }
}

fn position(cursor: &Cursor) -> Result<(u8, [EntityId; 3])> {
    let parse = || {
        let (rank, a, b, c) = cursor.position.split('-').collect_tuple()?;
        Some((rank.parse().ok()?, [a.parse().ok()?, b.parse().ok()?, c.parse().ok()?]))
    };
    parse().ok_or_else(|| Error::BadRequest("the cursor is from another list".to_owned()))
}

async fn page(snapshot: &Snapshot, whole: &Found, query: &ReachQuery) -> Result<AccessList> {
    let Found { subject, rows, unresolved, assumed_account, not_evaluated } = whole;
    let limit = query.limit.unwrap_or_default().get();
    let (total, next) = rows.after(query.cursor.as_ref().map(position).transpose()?, limit + 1);
    let shown =
        List::cut(next, limit, snapshot.revision, |it| format!("{}-{}", it.rank, it.access.key().iter().format("-")));

    let halves = shown.items.iter().map(|row| (&*row.access.route, row.access.grant.as_deref())).collect_vec();
    let legend = Legend::unmarked(snapshot, &halves).await?;
    let List { items, next_cursor } = shown.map(|Row { access, kind, sensitivity, .. }| {
        let mut trail = legend.trail(&access.route, access.grant.as_deref());
        trail.sensitivity = sensitivity;
        let stale = access.route.stale || access.grant.as_ref().is_some_and(|grant| grant.stale);
        Access {
            origin_id: access.route.origin_id,
            unresolved: access.unresolved,
            stale,
            destination_kind: kind,
            trail,
        }
    });
    let (subject, unresolved, assumed_account) = (subject.clone(), unresolved.clone(), assumed_account.clone());
    Ok(AccessList {
        subject,
        items,
        next_cursor,
        total,
        unresolved,
        assumed_account,
        not_evaluated: not_evaluated.clone(),
    })
}
