//! Findings that take only a way that is open to anyone.
//!
//! Every principal of the estate can read a public bucket, or assume a role that trusts `*`. That is no news about any
//! of them, and must not take over the title, the rank or the fix of its other risks.

use std::collections::BTreeMap;

use itertools::Itertools;
use selvage_authority::Exposure;
use selvage_domain::{EntityId, Hasher};

use crate::{Detail, FindingId, Observation, RiskId};

pub(crate) type ByRisk<'a> = BTreeMap<RiskId, Vec<(FindingId, &'a Observation)>>;

/// Takes them out of their risks, but for those that the public risk has already.
pub(crate) fn set_aside<'a>(by_id: &mut ByRisk<'a>) -> ByRisk<'a> {
    let all = by_id.values().flatten().map(|(_, observation)| *observation);
    let doors = |it: &'a Observation| {
        let resource = it.detail.target_id().filter(|_| door(it).is_some() && it.entrance_id.is_none());
        door(it).into_iter().chain(resource).map(move |id| ((id, &*it.detail), it))
    };
    let public: BTreeMap<(EntityId, &Detail), _> = all.flat_map(doors).collect();
    let is_incidental = |(_, own): &mut (FindingId, &Observation)| {
        // What a stranger's own role leads to is that role's risk, whichever other role it passes through.
        let route =
            own.witness.iter().filter(|_| own.exposure < Exposure::Public).flat_map(|it| it.route.iter().skip(1));
        let mut same = own.admitted_by.iter().chain(route).filter_map(|&id| public.get(&(id, &*own.detail)));
        same.any(|anyone| {
            let is_closed_with_it = own.risk_id() == anyone.risk_id()
                && own.cause().edits.iter().all(|edit| Some(edit.to_id) == door(anyone));
            !is_closed_with_it && own.severity <= anyone.severity && !own.levels.exceeds(anyone.levels)
        })
    };
    let mut aside = ByRisk::new();
    by_id.retain(|&id, findings| {
        let incidental = findings.extract_if(.., is_incidental).collect_vec();
        if !incidental.is_empty() {
            let own = RiskId::from_hash(Hasher::new("incidental").part(id.as_bytes()));
            aside.insert(if findings.is_empty() { id } else { own }, incidental);
        }
        !findings.is_empty()
    });
    aside
}

/// The role, or else the resource's policy, by which a finding lets anyone in.
fn door(observation: &Observation) -> Option<EntityId> {
    let direct = observation.admitted_by.filter(|_| observation.party.is_none());
    observation.entrance_id.or(direct).filter(|_| observation.exposure == Exposure::Public)
}
