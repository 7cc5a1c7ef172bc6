//! `reach`, `reachable-by` and `who-can`: searches of the graph as it is, from or to any entity.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::{EntityId, EntitySummary, Reference};
use selvage_findings::Sensitivity;
use selvage_path_materializer::{self as materializer, Audience, Estate, Position};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::{Cursor, List};
use selvage_rows::journal;
use selvage_rows::stored::Snapshot;

use crate::listings::Listings;
use crate::manifests::RunTag;
use crate::names::{self, records};
use crate::paths::access_documents::{AccessList, DestinationKind, ReachQuery, WhoCanQuery};
use crate::paths::closure::Closure;
use crate::paths::parties::{self, Party};
use crate::paths::reach::{Reached, Row, describe, kind_of};
use crate::paths::subject::{Subject, grants_on};
use crate::paths::summary::{self, AccessSummary, Digested};
use crate::paths::{gaps, sensitivity};
use crate::ranking::{foreign_cursor, page_of};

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

impl WhoCanQuery {
    #[doc(hidden)]
    pub fn into_search(self) -> (Search, ReachQuery) {
        let Self { resource, action, account, no_escalation, assurance, level, as_of, limit, cursor, format } = self;
        (
            Search::To { resource, action, account },
            ReachQuery { no_escalation, assurance, level, as_of, limit, cursor, format },
        )
    }
}

#[boxed]
pub async fn search(latest: &Snapshot, listings: &Listings, search: &Search, query: &ReachQuery) -> Result<AccessList> {
    let (snapshot, question, found) = resume(latest, listings, search, query).await?;
    let list = page(&snapshot, &found, query).await?;
    listings.keep(&snapshot, &question, found, list.next_cursor.as_ref());
    Ok(list)
}

#[boxed]
pub async fn summarise(
    latest: &Snapshot,
    listings: &Listings,
    search: &Search,
    query: &ReachQuery,
) -> Result<AccessSummary> {
    let (snapshot, question, found) = resume(latest, listings, search, query).await?;
    let (total, List { items, next_cursor }) = found.rows.digested(&snapshot, query).await?;
    let list = AccessSummary {
        subject: found.subject.clone(),
        items: summary::describe(&snapshot, items, &found.unresolved).await?,
        next_cursor,
        total,
        revision: snapshot.revision,
        manifest_sha256: RunTag::of(&snapshot).await?.map(|tag| tag.manifest_sha256),
        unresolved: found.unresolved.clone(),
        assumed_account: found.assumed_account.clone(),
        not_evaluated: found.not_evaluated.clone(),
    };
    listings.keep(&snapshot, &question, found, list.next_cursor.as_ref());
    Ok(list)
}

#[boxed]
async fn resume(
    latest: &Snapshot,
    listings: &Listings,
    search: &Search,
    query: &ReachQuery,
) -> Result<(Snapshot, String, Arc<Found>)> {
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let question = format!("{search:?} {:?}", (query.assurance, query.level, query.no_escalation));
    let found = match listings.resume(&snapshot, &question, query.cursor.as_ref()) {
        Some(found) => found,
        None => Arc::new(gaps::or_no_data(&snapshot, find(&snapshot, search, query).await).await?),
    };
    Ok((snapshot, question, found))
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
    let (origins, mut closure) =
        (records(snapshot, who).await?, Closure::following(snapshot, query.no_escalation != Some(true)));
    let Reached { rows, not_evaluated } = Reached::from(snapshot, &mut closure, &origins, query.level).await?;
    // Each of an identity's records gets to what the others do, and the one that has it itself tells of it.
    let best_first = rows.into_iter().sorted_by_key(|it| (Reverse(it.access.assurance()), it.access.route.steps.len()));
    let mut rows = best_first.unique_by(|row| (row.access.key()[1], row.access.key()[2])).collect_vec();
    rows.retain(|row| query.assurance.is_none_or(|wanted| row.access.assurance() == wanted));
    rows.sort_by_key(|row| (row.rank(), row.access.key()));
    Ok(Found {
        subject: names::summarise(snapshot, &origins).await?.into_iter().next(),
        rows: Rows::Listed(rows),
        not_evaluated,
        unresolved: closure.unclaimed(),
        assumed_account: None,
    })
}

async fn who_can(snapshot: &Snapshot, subject: &Subject, action: Option<&str>, query: &ReachQuery) -> Result<Found> {
    let inquiry = subject.inquiry(action, query.level);
    let mut closure = Closure::following(snapshot, query.no_escalation != Some(true));
    let grants = grants_on(&mut closure, &inquiry).await?;
    let destinations = grants.iter().map(|grant| grant.destination_id).chain(inquiry.entered()).unique().collect_vec();
    let granting = grants.iter().map(|grant| grant.destination_system.clone()).unique().collect_vec();
    let audience = parties::audience(&mut closure, &inquiry, grants, query.assurance).await?;
    let systems = audience.source_systems.iter().chain(&granting).map(AsRef::as_ref);
    let systems = systems.chain(subject.entity.iter().map(|entity| entity.source_system.as_str())).collect_vec();
    let not_evaluated = gaps::of(snapshot, &mut closure, Some(&inquiry), &[], &systems).await?;
    let own = sensitivity::of_each(snapshot, &[(subject.entity.as_ref(), subject.target.clone())]).await?[0];
    let parts = sensitivity::of_entities(snapshot, destinations.clone()).await?;
    let marks = destinations.into_iter().map(|id| (id, own.max(parts.get(&id).copied()))).collect();
    Ok(Found {
        subject: match &subject.entity {
            Some(entity) => Some(names::summary(snapshot, entity).await?),
            None => None,
        },
        assumed_account: subject.target.as_ref().and_then(|target| closure.estate.assumed_account(target)),
        not_evaluated,
        unresolved: closure.unclaimed(),
        rows: Rows::Joined { estate: Box::new(closure.estate), audience, marks },
    })
}

impl Rows {
    /// How many there are in all, and the next few with their ranks.
    fn after(&self, position: Option<Position>, count: usize) -> (usize, Vec<(u8, Row)>) {
        match self {
            Self::Listed(rows) => {
                let start = rows.partition_point(|row| Some((row.rank(), row.access.key())) <= position);
                (rows.len(), rows[start..].iter().take(count).map(|row| (row.rank(), row.clone())).collect())
            }
            Self::Joined { estate, audience, marks } => {
                let page = audience.page(estate, position, count).into_iter();
                (audience.total, page.map(|(rank, access)| (rank, marked(estate, marks, access))).collect())
            }
        }
    }

    /// How many destinations or parties there are in all, and one page of them.
    async fn digested(&self, snapshot: &Snapshot, query: &ReachQuery) -> Result<(usize, List<Digested>)> {
        let wanted = (query.limit, query.cursor.as_ref());
        match self {
            Self::Listed(rows) => {
                let whole =
                    rows.iter().filter(|row| row.kind != DestinationKind::Part || row.is_more_sensitive_than_whole);
                let by_destination = whole.into_group_map_by(|row| row.access.key()[2]).into_values();
                let all = by_destination.sorted_by_key(|rows| (rows[0].rank(), rows[0].access.key())).collect_vec();
                Ok((all.len(), page_of(&all, wanted, snapshot.revision)?.map(|rows| Digested::of(rows))))
            }
            Self::Joined { estate, audience, marks } => {
                let mut all = Party::all(snapshot, audience).await?;
                all.retain(|party| !party.is_intermediate(audience));
                let List { items, next_cursor } = page_of(&all, wanted, snapshot.revision)?;
                let best = audience.best_ways(estate, &items.iter().map(|party| party.best(audience)).collect_vec());
                let items = items.into_iter().zip(best).map(|(party, access)| Digested {
                    row: marked(estate, marks, access),
                    record_ids: party.records(audience).map(|origin| origin.id).collect(),
                    ways: party.records(audience).map(|origin| origin.ways).max().unwrap_or_default(),
                    sure_level: party.records(audience).filter_map(|origin| origin.sure_level).max(),
                });
                Ok((all.len(), List { items: items.collect(), next_cursor }))
            }
        }
    }
}

fn marked(estate: &Estate, marks: &HashMap<EntityId, Option<Sensitivity>>, access: materializer::Access) -> Row {
    let (kind, sensitivity) = (kind_of(estate, &access), marks.get(&access.key()[2]).copied().flatten());
    Row::new(access, kind, sensitivity)
}

fn position(cursor: &Cursor) -> Result<Position> {
    let parse = || {
        let (rank, a, b, c) = cursor.position.split('-').collect_tuple()?;
        Some((rank.parse().ok()?, [a.parse().ok()?, b.parse().ok()?, c.parse().ok()?]))
    };
    parse().ok_or_else(foreign_cursor)
}

async fn page(snapshot: &Snapshot, whole: &Found, query: &ReachQuery) -> Result<AccessList> {
    let Found { subject, rows, unresolved, assumed_account, not_evaluated } = whole;
    let limit = query.limit.unwrap_or_default().get();
    let (total, next) = rows.after(query.cursor.as_ref().map(position).transpose()?, limit + 1);
    let position = |(rank, row): &(u8, Row)| format!("{rank}-{}", row.access.key().iter().format("-"));
    let List { items, next_cursor } = List::cut(next, limit, snapshot.revision, position);
    let items = describe(snapshot, &items.iter().map(|(_, row)| row).collect_vec()).await?;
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
