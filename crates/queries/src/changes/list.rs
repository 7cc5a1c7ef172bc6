//! The access that opened and closed between two revisions.

use crate::changes::indirect::After;
use selvage_path_materializer::Materializer;
use std::collections::BTreeMap;
use std::sync::Arc;

use selvage_domain::{EntityId, EntitySummary, Revision};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::journal;
use selvage_rows::path_deltas::HolderDeltas;
use selvage_rows::paths::{GrantRow, RouteRow};
use selvage_rows::stored::Snapshot;

use crate::changes::comparison::Comparison;
use crate::changes::documents::{AccessChanges, AccessTotals, ChangesQuery};
use crate::changes::page::{ChangePage, Effort};
use crate::changes::{indirect, stored};
use crate::listings::Listings;

/// A comparison with its totals, for paths and for grants.
struct Totalled(Comparison, (AccessTotals, AccessTotals));

#[boxed]
pub async fn changes(latest: &Snapshot, listings: &Listings, query: &ChangesQuery) -> Result<AccessChanges> {
    let until = journal::snapshot_for(latest, query.until, query.cursor.as_ref()).await?;
    let before = journal::snapshot_since(latest, query.since).await?;
    if before.revision > until.revision {
        return Err(Error::BadRequest("`since` is later than `until`".to_owned()));
    }
    let question = format!("changes since {}", before.revision);
    let whole = match listings.resume(&until, &question, query.cursor.as_ref()) {
        Some(whole) => whole,
        None => Arc::new(Totalled::new(Comparison::between(&before, &until).await?)),
    };
    let changes = whole.page(&before, &until, query, Effort::PAGE).await?;
    listings.keep(&until, &question, whole, changes.next_cursor.as_ref());
    Ok(changes)
}

/// The first page from `since` to the snapshot's revision, as full as it can be. Only the filter is taken from `query`.
pub(crate) async fn changes_between(until: &Snapshot, since: Revision, query: &ChangesQuery) -> Result<AccessChanges> {
    let before = until.at(since);
    Totalled::new(Comparison::between(&before, until).await?).page(&before, until, query, Effort::UNLIMITED).await
}

/// The first page of what these halves would change, were they written. `names` are those of the entities that the
/// store does not have yet, and `paths` has just settled on the change.
#[boxed]
pub async fn changes_by(
    snapshot: &Snapshot,
    routes: Vec<RouteRow>,
    grants: Vec<GrantRow>,
    names: BTreeMap<EntityId, EntitySummary>,
    paths: &Materializer,
) -> Result<AccessChanges> {
    let holders = HolderDeltas::load(snapshot, routes, grants).await?;
    let origins = || paths.revisited().stepping.iter().copied();
    let (steps, regranted) =
        (origins().map(|id| (id, Default::default())).collect(), origins().map(|id| (id, None)).collect());
    let Totalled(comparison, totals) = Totalled::new(Comparison { holders, steps, regranted, ..Comparison::default() });
    let mut page = ChangePage::new(&ChangesQuery::default(), Effort { pairs: usize::MAX, ..Effort::PAGE })?;
    stored::list(&comparison, &mut page);
    indirect::list(snapshot, After::OnPaper(paths.estate()), &comparison, &mut page).await?;
    Ok(AccessChanges { next_cursor: None, ..page.finish(totals, snapshot.revision, snapshot, names).await? })
}

impl Totalled {
    fn new(comparison: Comparison) -> Self {
        let totals = stored::totals(&comparison.holders);
        Self(comparison, totals)
    }

    async fn page(
        &self,
        before: &Snapshot,
        until: &Snapshot,
        query: &ChangesQuery,
        effort: Effort,
    ) -> Result<AccessChanges> {
        let (Self(comparison, totals), mut page) = (self, ChangePage::new(query, effort)?);
        stored::list(comparison, &mut page);
        indirect::list(before, After::Stored(until), comparison, &mut page).await?;
        page.finish(*totals, before.revision, until, BTreeMap::new()).await
    }
}
