//! Paths and hops that are known by their ids, as a finding knows them.

use crate::paths::closure::Closure;
use crate::paths::trail;
use selvage_path_materializer::Step;
use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools as _;
use selvage_domain::{EdgeType, EntityId};
use selvage_findings::Witness;
use selvage_path_materializer::{Estate, PathId};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::paths::{GrantRow, Half, RouteRow, half_key};
use selvage_rows::stored::Snapshot;

use crate::paths::documents::AuthorityPath;
use crate::paths::list::describe;
use crate::paths::trail::{Hop, Legend};

/// In the order of the ids. Those that name no path are left out.
#[boxed]
pub async fn by_ids(snapshot: &Snapshot, ids: &[PathId]) -> Result<Vec<AuthorityPath>> {
    let ends = ids.iter().map(|id| ((id.workload_id, id.holder_id), (id.holder_id, id.destination_id))).collect_vec();
    let routes: Vec<RouteRow> = snapshot.get_many(ends.iter().map(|ends| half_key(ends.0)).collect_vec()).await?;
    let grants: Vec<GrantRow> = snapshot.get_many(ends.iter().map(|ends| half_key(ends.1)).collect_vec()).await?;
    let routes: HashMap<_, _> = routes.into_iter().map(|row| (row.value.ends(), row)).collect();
    let grants: HashMap<_, _> = grants.into_iter().map(|row| (row.value.ends(), row)).collect();
    let rows = ends.iter().filter_map(|(route, grant)| routes.get(route).cloned().zip(grants.get(grant).cloned()));
    describe(snapshot, &rows.collect_vec()).await
}

/// The hops of a witness, or of a like way through its holder. Empty if the graph has no such way.
#[boxed]
pub async fn hops_along(snapshot: &Snapshot, witness: &Witness) -> Result<Vec<Hop>> {
    let ids = witness.entity_ids().collect_vec();
    let (Some(&first), Some(&last)) = (ids.first(), ids.last()) else { return Ok(Vec::new()) };
    if !witness.escalations.is_empty()
        && let Some(hops) = own_hops(snapshot, witness).await?
    {
        return Ok(hops);
    }
    let mut closure = Closure::below(snapshot, &[first]).await?;
    let mut access = closure.ask(|estate| estate.reach(first)).await?;
    access.retain(|access| access.key()[2] == last && Some(access.route.holder_id) == witness.holder_id());
    let estate = &closure.estate;

    let access = access
        .into_iter()
        .max_by_key(|access| (access.assurance(), access.route.entity_ids().all(|id| ids.contains(&id))));
    let (route, grant) = match (access, estate.routes_from(first, |id| id == last).pop()) {
        (Some(access), _) => (access.route, access.grant),
        (None, Some(route)) => (route.into(), None),
        (None, None) => return Ok(Vec::new()),
    };
    let mut trail = Legend::load(snapshot, &[(&route, grant.as_deref())]).await?.trail(&route, grant.as_deref());
    trail.hops.truncate(route.steps.len());
    Ok([trail.hops, trail.grant_chain].concat())
}

/// `None` unless each of its steps can be told from its two ends. What escalates may lead on to the whole estate, and
/// this reads none of that.
async fn own_hops(snapshot: &Snapshot, witness: &Witness) -> Result<Option<Vec<Hop>>> {
    let pairs = witness.route.iter().tuple_windows().map(|(&from, &to)| [from, to]).collect_vec();
    let mut closure = Closure::new(snapshot);
    closure.steps(&pairs).await?;
    closure.complete(witness.entity_ids().collect()).await?;
    let tell = |estate: &Estate| {
        let steps: Vec<_> = open_steps(estate, &pairs).into_iter().collect::<Option<_>>()?;
        let (holder, mut hops) = (witness.holder_id()?, trail::hops(*witness.route.first()?, &steps));
        if let Some(destination) = witness.destination_id() {
            let grant = estate.own_grants(holder).into_iter().find(|grant| grant.destination_id == destination)?;
            hops.extend(trail::hops(holder, &grant.chain));
        }
        Some(hops)
    };
    closure.ask(tell).await
}

/// The type of a step that an evaluator gives, whether or not an edge or a link offers it.
#[boxed]
pub async fn derived_step(snapshot: &Snapshot, from: EntityId, to: EntityId) -> Result<Option<EdgeType>> {
    let step = judged_steps(snapshot, &[[from, to]]).await?.pop().flatten().filter(|step| step.judgement.is_some());
    Ok(step.and_then(|step| step.evidence.first()?.edge_type().cloned()))
}

/// Each step of a route as its system judges it. `None` for one that is closed.
#[boxed]
pub async fn judged_steps(snapshot: &Snapshot, steps: &[[EntityId; 2]]) -> Result<Vec<Option<Arc<Step>>>> {
    let mut closure = Closure::new(snapshot);
    closure.steps(steps).await?;
    // A resource has steps only once somebody is known to take control of it.
    let controlled = steps.iter().map(|[from, _]| *from).filter(|&id| closure.estate.is_controllable(id)).collect();
    closure.routes_to(controlled).await?;
    closure.ask(|estate| open_steps(estate, steps)).await
}

fn open_steps(estate: &Estate, steps: &[[EntityId; 2]]) -> Vec<Option<Arc<Step>>> {
    let starts = steps.iter().map(|[from, _]| *from).unique();
    let leaving: HashMap<_, _> = starts.map(|id| (id, estate.steps_from(id))).collect();
    steps.iter().map(|[from, to]| leaving[from].iter().find(|step| step.to_id == *to).cloned()).collect()
}
