//! The way that shows a part of a bundle to be true. It is not stored, and is found when the part is read.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::Entity;
use selvage_findings::{Assessor, Observation};
use selvage_path_materializer::Estate;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::finding_settings;
use selvage_rows::findings::FindingRow;
use selvage_rows::stored::Snapshot;

use crate::paths::closure::Closure;

/// A part whose way the graph no longer has is left without one.
#[boxed]
pub(crate) async fn with_witnesses(snapshot: &Snapshot, mut rows: Vec<FindingRow>) -> Result<Vec<FindingRow>> {
    let parts = || rows.iter().filter(|row| row.part_of.is_some() && row.stands()).map(|row| &row.observation);
    let origins = parts().map(|part| part.entity_id).unique().collect_vec();
    if origins.is_empty() {
        return Ok(rows);
    }
    let mut closure = Closure::below(snapshot, &origins).await?;
    let met = |estate: &Estate| {
        let routes = origins.iter().flat_map(|&id| estate.routes_from(id, |_| true));
        let holders = routes.map(|route| route.holder_id).unique().collect_vec();
        let roles = holders.iter().flat_map(|&id| estate.own_grants(id)).flat_map(|grant| grant.via_roles);
        roles.chain(holders.iter().copied()).collect_vec()
    };
    let mut ids = closure.ask(met).await?;
    ids.extend(parts().filter_map(|part| part.detail.target_id()));
    let entities: Vec<Entity> = snapshot.get_many(ids).await?;
    let settings = finding_settings::load(snapshot).await?.settings;
    let observe = |estate: &Estate| {
        let mut assessor = Assessor::new(&settings);
        entities.iter().for_each(|entity| assessor.stage_entity(entity));
        assessor.observe_apart(estate, &origins)
    };
    let mut found: HashMap<_, _> = closure.ask(observe).await?.into_iter().map(|it| (it.id(), it)).collect();
    for row in rows.iter_mut().filter(|row| row.part_of.is_some()) {
        if let Some(Observation { witness, path_ids, path_count, cause, .. }) = found.remove(&row.id) {
            let part = Arc::make_mut(&mut row.observation);
            // Its risk is its bundle's, though fewer edits may close it alone.
            let risk_id = part.risk_id();
            (part.witness, part.path_ids, part.path_count, part.cause) = (witness, path_ids, path_count, cause);
            part.cause.iter_mut().for_each(|cause| Arc::make_mut(cause).risk_id = risk_id);
        }
    }
    Ok(rows)
}
