//! Takes edges, entities or links away on simulation, and tells what closes and what survives. Nothing is written.

use crate::preview::access_changes;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools as _;
use selvage_queries::findings::documents::{Finding, describe};
use selvage_queries::names::summaries;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::findings::FindingRow;
use selvage_rows::stored::Snapshot;

use crate::fates::finding_fates;
use crate::premise::Premise;
use crate::what_if;
use crate::what_if::documents::{Counted, WhatIf, WhatIfRequest};
use crate::what_if::removal::{Removals, Simulation};

const MAX_CUTS: usize = 100;

#[boxed(?Send)]
pub async fn what_if(premise: &Premise, request: &WhatIfRequest) -> Result<WhatIf> {
    if !(1..=MAX_CUTS).contains(&request.remove.len()) {
        return Err(Error::BadRequest(format!("remove: give from 1 to {MAX_CUTS} edges, entities or links")));
    }
    let &Premise { ref snapshot, now, rules_enabled } = premise;
    let removals = Removals::of(snapshot, &request.remove, now).await?;
    let mut simulation = Simulation::load(snapshot, rules_enabled).await?;
    let sensitive_paths_before = simulation.sensitive_paths();
    let derived = simulation.erase(&removals);

    let limit = request.limit.unwrap_or_default().get();
    let [paths_closed, paths_surviving, paths_opened] =
        what_if::paths::fates(&derived.paths, simulation.paths(), limit);
    let [closed, surviving, opened] = finding_fates(snapshot, derived.findings.changes, now).await?;
    let shown = [&paths_closed, &paths_surviving, &paths_opened].into_iter().flat_map(|paths| &paths.items);
    let ids = shown.flat_map(|path| path.route.iter().chain(&path.via_roles).chain(&path.still_reached_through));
    Ok(WhatIf {
        revision: snapshot.revision,
        access_changes: Some(access_changes(premise, simulation.paths(), &derived.paths, BTreeMap::new()).await?),
        sensitive_paths_before,
        sensitive_paths_after: simulation.sensitive_paths(),
        entities: summaries(snapshot, ids.copied().collect_vec()).await?,
        findings_closed: worst(snapshot, closed, limit).await?,
        findings_surviving: worst(snapshot, surviving, limit).await?,
        findings_opened: worst(snapshot, opened, limit).await?,
        paths_closed,
        paths_surviving,
        paths_opened,
    })
}

async fn worst(snapshot: &Snapshot, mut rows: Vec<FindingRow>, limit: usize) -> Result<Counted<Finding>> {
    let count = rows.len() as u64;
    rows.sort_by_key(|row| (Reverse(row.observation.severity), row.observation.finding_type(), row.id));
    rows.truncate(limit);
    Ok(Counted { count, items: describe(snapshot, &rows).await? })
}
