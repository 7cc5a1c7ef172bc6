//! Takes edges, entities or links away on simulation, and tells what closes and what survives. Nothing is written.

use crate::preview::access_changes;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::Time;
use selvage_findings::{Change, FindingType, without_regrouping};
use selvage_queries::findings::documents::{Finding, describe};
use selvage_queries::names::summaries;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::stamp::Stamp;
use selvage_rows::findings::FindingRow;
use selvage_rows::paths::moment;
use selvage_rows::stored::Snapshot;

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

/// The findings that would close, as they are, and those that would survive or open, as they would be.
pub(crate) async fn finding_fates(
    snapshot: &Snapshot,
    changes: Vec<Change>,
    now: Time,
) -> Result<[Vec<FindingRow>; 3]> {
    let stored: Vec<FindingRow> = snapshot.get_many(changes.iter().map(|change| change.id).collect_vec()).await?;
    let stored: BTreeMap<_, _> = stored.into_iter().filter(FindingRow::stands).map(|row| (row.id, row)).collect();
    let moment = moment(&Stamp::on_paper(snapshot, now), None);

    let [mut closed, mut surviving, mut opened] = [const { Vec::new() }; 3];
    for Change { id, before, after } in without_regrouping(changes) {
        let (fate, mut observation) = match (before, after) {
            (Some(_), Some(after)) => (&mut surviving, after),
            (None, Some(after)) => (&mut opened, after),
            (Some(before), None) => (&mut closed, before),
            (None, None) => continue,
        };
        // The graph says only that an entity could be dormant. Whether it is, and since when, is in the store.
        if observation.finding_type() == FindingType::DormantAuthority {
            let Some(row) = stored.get(&id) else { continue };
            Arc::make_mut(&mut observation).detail = row.observation.detail.clone();
        }
        fate.push(FindingRow::observed(stored.get(&id), (id, observation), moment.clone()));
    }
    Ok([closed, surviving, opened])
}

async fn worst(snapshot: &Snapshot, mut rows: Vec<FindingRow>, limit: usize) -> Result<Counted<Finding>> {
    let count = rows.len() as u64;
    rows.sort_by_key(|row| (Reverse(row.observation.severity), row.observation.finding_type(), row.id));
    rows.truncate(limit);
    Ok(Counted { count, items: describe(snapshot, &rows).await? })
}
