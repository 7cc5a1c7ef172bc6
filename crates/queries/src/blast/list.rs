//! What `reach` finds from each origin, judged as findings judge it, and ranked.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_authority::{Level, Levels};
use selvage_domain::{Assurance, EntityId, Reference};
use selvage_findings::{Sensitivity, administration};
use selvage_path_materializer::{Access, Estate, Probe, Route};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::{Cursor, List};
use selvage_rows::journal;
use selvage_rows::stored::Snapshot;

use crate::blast::beyond::{Covered, covered};
use crate::blast::documents::{Blast, BlastEffect, BlastItem, BlastQuery};
use crate::blast::origins;
use crate::listings::Listings;
use crate::names::summaries;
use crate::paths::access_documents::DestinationKind;
use crate::paths::gaps;
use crate::paths::reach::{Reached, Row, describe};

struct Found {
    origin_ids: Vec<EntityId>,
    ways: Vec<Way>,
    counts: BTreeMap<BlastEffect, usize>,
    unresolved: Vec<Reference>,
    not_evaluated: Vec<String>,
}

struct Way {
    row: Row,
    effect: BlastEffect,
    assurance: Assurance,
    resource: Option<String>,
}

#[boxed]
pub async fn blast(latest: &Snapshot, listings: &Listings, query: &BlastQuery) -> Result<Blast> {
    let snapshot = journal::snapshot_for(latest, query.as_of, query.cursor.as_ref()).await?;
    let question = format!("blast {:?}", (&query.who, query.no_escalation));
    let found = match listings.resume(&snapshot, &question, query.cursor.as_ref()) {
        Some(found) => found,
        None => Arc::new(gaps::or_no_data(&snapshot, find(&snapshot, query).await).await?),
    };
    let blast = page(&snapshot, &found, query).await?;
    listings.keep(&snapshot, &question, found, blast.next_cursor.as_ref());
    Ok(blast)
}

async fn find(snapshot: &Snapshot, query: &BlastQuery) -> Result<Found> {
    let (origins, caveat) = origins::of(snapshot, &query.who).await?;
    let Reached { mut closure, rows, not_evaluated } =
        Reached::from(snapshot, &origins, None, query.no_escalation != Some(true)).await?;
    let access = rows.iter().map(|row| row.access.clone()).collect_vec();
    let administered = closure.ask(|estate| administered(estate, &access)).await?;
    let covered = covered(snapshot, &mut closure, &access).await?;

    let mut ways = Vec::new();
    for (row, administered) in rows.into_iter().zip(administered) {
        ways.extend(administered.map(|(route, assurance)| {
            let row = Row { access: Access { route, ..row.access.clone() }, ..row.clone() };
            Way { row, effect: BlastEffect::Administers, assurance, resource: None }
        }));
        // Another item has all that the holder may do to the whole, but a part can be more sensitive than that.
        ways.extend(
            (row.kind != DestinationKind::Part || row.is_more_sensitive_than_whole).then(|| Way::new(row, None)),
        );
    }
    ways.extend(covered.into_iter().map(|Covered { access, sensitivity, resource }| {
        Way::new(Row::new(access, DestinationKind::Named, Some(sensitivity)), resource)
    }));
    let ways = worst_first(ways);
    let worst = ways.iter().unique_by(|way| way.destination()).map(|way| way.effect);
    Ok(Found {
        origin_ids: origins.iter().map(|origin| origin.id).collect(),
        counts: worst.counts().into_iter().collect(),
        ways,
        unresolved: closure.unclaimed(),
        not_evaluated: caveat.map(str::to_owned).into_iter().chain(not_evaluated).collect(),
    })
}

/// For each, the route by which it makes its origin an administrator, and how surely.
fn administered(estate: &Estate, found: &[Access]) -> Vec<Option<(Arc<Route>, Assurance)>> {
    let (mut marked, mut own_routes) = (HashMap::new(), HashMap::new());
    let judge = |access: &Access| {
        let (route, grant) = (&access.route, access.grant.as_ref()?);
        let marked = marked.entry(grant.holder_id).or_insert_with(|| estate.probe(grant.holder_id, Probe::Admin));
        let assurance = administration(estate, grant, marked)?;
        // Calling a function does not make its caller an administrator, but there may be another way to the holder.
        let route = match is_by_code(route) {
            true => {
                let own = own_routes
                    .entry(route.origin_id)
                    .or_insert_with(|| estate.own_routes_from(route.origin_id, |_| true));
                Arc::new(own.iter().find(|own| own.holder_id == route.holder_id)?.clone())
            }
            false => Arc::clone(route),
        };
        Some((Arc::clone(&route), assurance.min(route.assurance)))
    };
    found.iter().map(judge).collect()
}

fn is_by_code(route: &Route) -> bool {
    route.steps.iter().any(|step| step.is_by_code())
}

/// Leaves out each way that a better one to the same destination stands for.
fn worst_first(mut ways: Vec<Way>) -> Vec<Way> {
    ways.sort_by_cached_key(|way| {
        let (Row { access, kind, .. }, route) = (&way.row, &way.row.access.route);
        let harm = (way.effect, Reverse(way.sensitivity()), Reverse(way.levels().highest()), Reverse(way.assurance));
        (harm, route.escalates(), *kind, is_by_code(route), route.steps.len(), access.key(), way.resource.clone())
    });
    let mut places: HashMap<_, Vec<usize>> = HashMap::new();
    let mut kept: Vec<Way> = Vec::new();
    for way in ways {
        let better = places.entry(way.destination()).or_default();
        if !better.iter().any(|&place| kept[place].stands_for(&way)) {
            better.push(kept.len());
            kept.push(way);
        }
    }
    kept
}

impl Way {
    fn new(row: Row, resource: Option<String>) -> Self {
        let terms = row.access.grant.as_ref().map(|grant| &grant.terms);
        let level = terms.and_then(|terms| terms.levels.highest());
        let effect = match level {
            Some(Level::List) => BlastEffect::Lists,
            _ if row.sensitivity.is_some() => BlastEffect::Sensitive,
            Some(Level::Write | Level::Manage) => BlastEffect::Changes,
            Some(Level::Read) | None => BlastEffect::Reads,
        };
        let is_sure = terms.is_none_or(|terms| terms.sure_levels.highest() == level);
        let assurance =
            row.access.assurance().min(if is_sure { Assurance::Configured } else { Assurance::Conditional });
        Self { row, effect, assurance, resource }
    }

    fn destination(&self) -> (Option<EntityId>, Option<String>) {
        (self.resource.is_none().then(|| self.row.access.key()[2]), self.resource.clone())
    }

    fn levels(&self) -> Levels {
        self.row.access.grant.as_ref().map(|grant| grant.terms.levels).unwrap_or_default()
    }

    /// Seeing that a resource exists exposes none of its data.
    fn sensitivity(&self) -> Option<Sensitivity> {
        self.row.sensitivity.filter(|_| self.effect != BlastEffect::Lists)
    }

    /// `other` ranks lower, and has the same destination.
    fn stands_for(&self, other: &Self) -> bool {
        let parts =
            |way: &Self| way.row.access.grant.as_ref().map(|grant| grant.terms.parts.clone()).unwrap_or_default();
        let has_all = !other.levels().exceeds(self.levels()) && (parts(self).is_empty() || parts(self) == parts(other));
        let is_as_plain = !self.row.access.route.escalates() || other.row.access.route.escalates();
        (has_all || self.effect == BlastEffect::Administers) && self.assurance >= other.assurance && is_as_plain
    }
}

async fn page(snapshot: &Snapshot, found: &Found, query: &BlastQuery) -> Result<Blast> {
    let foreign = |_| Error::BadRequest("the cursor is from another list".to_owned());
    let after = |cursor: &Cursor| cursor.position.parse::<usize>().map_err(foreign);
    let (start, limit) = (query.cursor.as_ref().map_or(Ok(0), after)?, query.limit.unwrap_or_default().get());
    let next = found.ways.iter().zip(1usize..).skip(start).take(limit + 1).collect();
    let List { items, next_cursor } = List::cut(next, limit, snapshot.revision, |(_, count)| count.to_string());
    let described = describe(snapshot, &items.iter().map(|(way, _)| &way.row).collect_vec()).await?;
    let items = items.into_iter().zip(described).map(|((way, _), access)| BlastItem {
        effect: way.effect,
        level: way.levels().highest(),
        effect_assurance: way.assurance,
        resource: way.resource.clone(),
        access,
    });
    Ok(Blast {
        entities: summaries(snapshot, found.origin_ids.clone()).await?,
        origin_ids: found.origin_ids.clone(),
        counts: found.counts.clone(),
        items: items.collect(),
        next_cursor,
        total: found.ways.len(),
        unresolved: found.unresolved.clone(),
        not_evaluated: found.not_evaluated.clone(),
    })
}
