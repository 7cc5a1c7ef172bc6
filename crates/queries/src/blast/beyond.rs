//! The sensitive resources under a scope or pattern that `reach` gives no item of their own, and findings do.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::EntityId;
use selvage_findings::{Marked, Sensitivity};
use selvage_path_materializer::{Access, Estate, Grant, Target};
use selvage_revisions::error::Result;
use selvage_rows::stored::Snapshot;

use crate::paths::closure::Closure;
use crate::sensitive;

pub(super) struct Covered {
    /// With its grant narrowed to the resource, which is its destination if a scan has it.
    pub(super) access: Access,
    pub(super) sensitivity: Sensitivity,
    /// Its address, if no scan has it.
    pub(super) resource: Option<String>,
}

/// `marked` keeps the tenant's sensitive resources once they are read.
pub(super) async fn covered(
    snapshot: &Snapshot,
    closure: &mut Closure<'_>,
    marked: &mut Option<Vec<Marked>>,
    found: &[Access],
) -> Result<Vec<Covered>> {
    let grants = || found.iter().filter_map(|access| access.grant.as_deref());
    if !grants().any(|grant| closure.estate.reading(grant.destination_id).is_some_and(|it| it.address.is_some())) {
        return Ok(Vec::new());
    }
    // Where an evaluator lists a resource for one holder, it lists it for all that have something on it.
    let listed: HashSet<_> = grants().filter(|grant| grant.is_merged).map(|grant| grant.destination_id).collect();
    if marked.is_none() {
        *marked = Some(sensitive::marked(snapshot).await?);
    }
    let marked = marked.iter().flatten().filter(|it| !it.entity_ids.iter().any(|id| listed.contains(id))).collect_vec();

    let holders = grants().map(|grant| (grant.destination_id, grant.holder_id)).unique().into_group_map();
    let narrowed = closure.ask(|estate| narrow(estate, &marked, &holders)).await?;
    let routes = found.iter().unique_by(|it| (it.route.origin_id, it.route.holder_id));
    let covered = routes.flat_map(|access| {
        narrowed.get(&access.route.holder_id).into_iter().flatten().map(|(marked, grant)| Covered {
            access: Access { grant: Some(Arc::clone(grant)), ..access.clone() },
            sensitivity: marked.sensitivity,
            resource: marked.entity_ids.is_empty().then(|| marked.name.clone()),
        })
    });
    Ok(covered.collect())
}

/// By holder, what it has on each resource through something other than the resource and its parts.
fn narrow<'a>(
    estate: &Estate,
    marked: &[&'a Marked],
    holders: &HashMap<EntityId, Vec<EntityId>>,
) -> BTreeMap<EntityId, Vec<(&'a Marked, Arc<Grant>)>> {
    let mut asked: BTreeMap<EntityId, Vec<(&Marked, &Target)>> = BTreeMap::new();
    for (marked, target) in marked.iter().filter_map(|&it| Some((it, it.target.as_ref()?))) {
        let covers = estate.bearing_on(target).0.into_iter().filter(|(id, _)| !marked.entity_ids.contains(id));
        let holders = covers.filter_map(|(id, _)| holders.get(&id)).flatten().unique();
        holders.for_each(|&holder| asked.entry(holder).or_default().push((marked, target)));
    }
    let probe = |(holder, asked): (EntityId, Vec<(&'a Marked, &Target)>)| {
        let answers = estate.probe_each(holder, &asked.iter().map(|(_, target)| *target).collect_vec());
        let grants = asked.into_iter().zip(answers).flat_map(|((marked, _), grants)| {
            let wider = grants.into_iter().filter(|grant| !marked.entity_ids.contains(&grant.destination_id));
            wider.map(move |mut grant| {
                grant.destination_id = marked.entity_ids.first().copied().unwrap_or(grant.destination_id);
                (marked, Arc::new(grant))
            })
        });
        (holder, grants.collect())
    };
    asked.into_iter().map(probe).collect()
}
