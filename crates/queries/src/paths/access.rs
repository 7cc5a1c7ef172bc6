//! `reach`, `reachable-by` and `who-can`: searches of the graph as it is, from or to any entity.

use std::collections::HashMap;
use std::slice::from_ref;
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::{EntityId, EntitySummary, Reference};
use selvage_findings::Sensitivity;
use selvage_path_materializer::{self as materializer, Audience, Estate};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{Cursor, List};
use selvage_rows::journal;
use selvage_rows::stored::Snapshot;

use crate::listings::Listings;
use crate::names::{resolve, summary};
use crate::paths::access_documents::{AccessList, ReachQuery, WhoCanQuery};
use crate::paths::closure::Closure;
use crate::paths::reach::{Reached, Row, describe, kind_of};
use crate::paths::subject::{Subject, grants_on};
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
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let question = format!("{search:?} {:?}", (query.assurance, query.level, query.no_escalation));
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
    let Reached { closure, mut rows, not_evaluated } =
        Reached::from(snapshot, from_ref(&origin), query.level, query.no_escalation != Some(true)).await?;
    rows.retain(|row| query.assurance.is_none_or(|wanted| row.access.assurance() == wanted));
    rows.sort_by_key(|row| (rank(row), row.access.key()));
    Ok(Found {
        subject: Some(summary(snapshot, &origin).await?),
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

/// What one entity reaches has those of lower rank first.
fn rank(row: &Row) -> u8 {
    let ranks = [Some(Sensitivity::Restricted), Some(Sensitivity::Confidential), None];
    row.kind as u8 * 3 + ranks.iter().position(|rank| *rank == row.sensitivity).unwrap_or_default() as u8
}

impl Rows {
    /// How many there are in all, and the next few.
    fn after(&self, position: Option<(u8, [EntityId; 3])>, count: usize) -> (usize, Vec<Row>) {
        match self {
            Self::Listed(rows) => {
                let start = rows.partition_point(|row| Some((rank(row), row.access.key())) <= position);
                (rows.len(), rows[start..].iter().take(count).cloned().collect())
            }
            Self::Joined { estate, audience, marks } => {
                let row = |access: materializer::Access| {
                    let (kind, sensitivity) =
                        (kind_of(estate, &access), marks.get(&access.key()[2]).copied().flatten());
                    Row::new(access, kind, sensitivity)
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
    let position = |row: &Row| format!("{}-{}", rank(row), row.access.key().iter().format("-"));
    let List { items, next_cursor } = List::cut(next, limit, snapshot.revision, position);
    let items = describe(snapshot, &items.iter().collect_vec()).await?;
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
