//! What a compromise reaches, by the page.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::{EntityId, Reference};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::List;
use selvage_rows::journal;
use selvage_rows::stored::Snapshot;

use crate::blast::documents::{Blast, BlastEffect, BlastItem, BlastQuery};
use crate::blast::origins;
use crate::blast::ways::{Blaster, Way, counts, worst_first};
use crate::listings::Listings;
use crate::names::summaries;
use crate::paths::gaps;
use crate::paths::reach::describe;
use crate::ranking::page_of;

struct Found {
    origin_ids: Vec<EntityId>,
    ways: Vec<Way>,
    counts: BTreeMap<BlastEffect, usize>,
    unresolved: Vec<Reference>,
    not_evaluated: Vec<String>,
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
    let mut blaster = Blaster::new(snapshot, query.no_escalation != Some(true));
    let (ways, not_evaluated) = blaster.ways(&origins).await?;
    let ways = worst_first(ways);
    Ok(Found {
        origin_ids: origins.iter().map(|origin| origin.id).collect(),
        counts: counts(&ways),
        ways,
        unresolved: blaster.closure.unclaimed(),
        not_evaluated: caveat.map(str::to_owned).into_iter().chain(not_evaluated).collect(),
    })
}

async fn page(snapshot: &Snapshot, found: &Found, query: &BlastQuery) -> Result<Blast> {
    let List { items, next_cursor } = page_of(&found.ways, (query.limit, query.cursor.as_ref()), snapshot.revision)?;
    let described = describe(snapshot, &items.iter().map(|way| &way.row).collect_vec()).await?;
    let items = items.into_iter().zip(described).map(|(way, access)| BlastItem {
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
