//! The access that opened and closed between two revisions.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, OnceLock};

use selvage_domain::{EntityId, EntitySummary, Revision, SyncId};
use selvage_path_materializer::Materializer;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::path_deltas::HolderDeltas;
use selvage_rows::paths::{GrantRow, RouteRow};
use selvage_rows::stored::Snapshot;

use crate::changes::comparison::Comparison;
use crate::changes::documents::{AccessChanges, AccessTotals, ChangesQuery};
use crate::changes::indirect::Graphs;
use crate::changes::page::{ChangePage, Effort, Totals};
use crate::changes::period::Period;
use crate::changes::stored;
use crate::listings::Listings;

/// A comparison, with the totals that all its pages share.
struct Totalled {
    comparison: Comparison,
    stored: (AccessTotals, AccessTotals),
    indirect: OnceLock<(AccessTotals, bool)>,
}

#[boxed]
pub async fn changes(latest: &Snapshot, listings: &Listings, query: &ChangesQuery) -> Result<AccessChanges> {
    let Period { before, until, outside, resumes_at } = Period::of(latest, query).await?;
    let question = format!("changes since {}, without {:?}", before.revision, BTreeSet::from_iter(&outside));
    let whole = match listings.resume(&until, &question, query.cursor.as_ref()) {
        Some(whole) => whole,
        None => Arc::new(Totalled::new(Comparison { outside, ..Comparison::between(&before, &until).await? })),
    };
    let changes = whole.page(&before, &until, query, Effort::PAGE).await?;
    listings.keep(&until, &question, whole, changes.next_cursor.as_ref());
    Ok(AccessChanges { until: resumes_at, ..changes })
}

/// The first page from `since` to the snapshot's revision, as full as it can be. Only the filter is taken from `query`.
/// What the syncs `outside` caused is not in the totals.
pub(crate) async fn changes_between(
    until: &Snapshot,
    since: Revision,
    query: &ChangesQuery,
    outside: HashSet<SyncId>,
) -> Result<AccessChanges> {
    let before = until.at(since);
    let whole = Totalled::new(Comparison { outside, ..Comparison::between(&before, until).await? });
    whole.page(&before, until, query, Effort::UNLIMITED).await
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
    let whole = Totalled::new(Comparison { holders, steps, regranted, ..Comparison::default() });
    let mut page = ChangePage::new(&ChangesQuery::default(), Effort { pairs: usize::MAX, ..Effort::PAGE })?;
    let totals = whole.fill(Graphs::on_paper(snapshot, paths.estate()), &mut page).await?;
    Ok(AccessChanges { next_cursor: None, ..page.finish(totals, snapshot.revision, snapshot, names).await? })
}

impl Totalled {
    fn new(comparison: Comparison) -> Self {
        Self { stored: stored::totals(&comparison), comparison, indirect: OnceLock::new() }
    }

    async fn fill(&self, mut graphs: Graphs<'_>, page: &mut ChangePage) -> Result<Totals> {
        stored::list(&self.comparison, page);
        graphs.list(&self.comparison, page).await?;
        let counted = match (self.indirect.get(), page.counted()) {
            (Some(&counted), _) | (None, counted @ (_, false)) => counted,
            (None, _) => {
                let mut counting = ChangePage::counting();
                graphs.list(&self.comparison, &mut counting).await?;
                counting.counted()
            }
        };
        Ok(Totals { stored: self.stored, indirect: *self.indirect.get_or_init(|| counted) })
    }

    async fn page(
        &self,
        before: &Snapshot,
        until: &Snapshot,
        query: &ChangesQuery,
        effort: Effort,
    ) -> Result<AccessChanges> {
        let mut page = ChangePage::new(query, effort)?;
        let totals = self.fill(Graphs::between(before, until), &mut page).await?;
        page.finish(totals, before.revision, until, BTreeMap::new()).await
    }
}
