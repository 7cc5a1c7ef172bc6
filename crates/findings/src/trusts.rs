//! `broad_trust` and `unresolved_trust`: whom an entity lets in, beyond the callers that we can see.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;
use selvage_authority::{Exposure, Openness, Party, Trust};
use selvage_domain::EntityId;

use crate::profile::Profile;
use crate::{Assessor, Cause, Detail, Edit, EditKind, Observation, RiskId, Severity};

/// A party that a role trusts, by its least guarded statement.
pub(crate) struct Stranger<'a> {
    pub trust: &'a Trust,
    pub exposure: Exposure,
    /// The outsiders that stand for it. With none, only the role's own trust tells of it.
    pub outsider_ids: Vec<EntityId>,
}

impl Assessor {
    pub(crate) fn strangers<'a>(&self, role: EntityId, profile: &'a Profile) -> Vec<Stranger<'a>> {
        let unknown = profile.trusts.iter().filter(|trust| !trust.places.iter().any(|it| self.territory.has(it)));
        let worst_first = unknown.sorted_by_key(|&trust| (&trust.party, Reverse(severity(trust)), trust));
        let stranger = |trust: &'a Trust| {
            let stands_for_it = |id: &EntityId| self.party_of(*id).is_some_and(|it| name(it) == name(&trust.party));
            let (outsider_ids, barred): (Vec<_>, Vec<_>) =
                self.admissions.sources(role).filter(stands_for_it).partition(|&id| !self.barred.contains(&(id, role)));
            let exposure = outsider_ids.iter().map(|&id| self.exposure_of(id)).max().unwrap_or(exposure(trust));
            (barred.is_empty() || !outsider_ids.is_empty()).then_some(Stranger { trust, exposure, outsider_ids })
        };
        worst_first.dedup_by(|a, b| a.party == b.party).filter_map(stranger).collect()
    }

    pub(crate) fn party_of(&self, outsider: EntityId) -> Option<&Party> {
        self.profiles.get(&outsider)?.outsider.as_ref()?.party.as_ref()
    }

    /// An outsider that turns out to be the tenant's own is only broad.
    pub(crate) fn exposure_of(&self, id: EntityId) -> Exposure {
        let Some(profile) = self.profiles.get(&id) else { return Exposure::Single };
        let is_own = profile.outsider.as_ref().is_some_and(|outsider| {
            outsider.own_place.as_ref().is_some_and(|place| self.territory.has(place))
                || outsider.telling_place.as_ref().is_some_and(|place| !self.territory.has(place))
        });
        if is_own { Exposure::Broad } else { profile.exposure }
    }
}

impl Stranger<'_> {
    pub(crate) fn observation(&self, role: EntityId) -> Observation {
        let detail = Detail::Trust { party: self.trust.party.clone(), condition_keys: self.trust.guards.clone() };
        let cause = Some(Arc::new(self.cause(role)));
        Observation { exposure: self.exposure, cause, ..Observation::new(role, severity(self.trust), detail) }
    }

    pub(crate) fn cause(&self, role: EntityId) -> Cause {
        let edits = match &self.outsider_ids[..] {
            [] => vec![Edit::new(EditKind::Restrict, role, role)],
            outsiders => outsiders.iter().map(|&id| Edit::new(EditKind::Distrust, id, role)).collect(),
        };
        Cause::of(risk_id(role, &self.trust.party), edits, role)
    }
}

/// A trust, and all that its party gets by it, are one risk.
pub(crate) fn risk_id(role: EntityId, party: &Party) -> RiskId {
    RiskId::of(role, &format!("trust in {}", name(party)))
}

/// An issuer's name is spelt in more than one way.
fn name(party: &Party) -> String {
    party.key().iter().map(|part| part.trim_end_matches('/').to_lowercase()).join(" ")
}

fn exposure(trust: &Trust) -> Exposure {
    match trust.openness {
        Openness::Public if trust.guards.is_empty() => Exposure::Public,
        Openness::Public | Openness::Wide => Exposure::Broad,
        Openness::Named => Exposure::External,
        Openness::Dead => Exposure::Single,
    }
}

fn severity(trust: &Trust) -> Severity {
    match (trust.openness, trust.guards.is_empty()) {
        (Openness::Public, true) => Severity::Critical,
        (Openness::Wide, true) => Severity::High,
        (Openness::Public | Openness::Wide, false) | (Openness::Named, true) => Severity::Medium,
        (Openness::Named, false) | (Openness::Dead, _) => Severity::Low,
    }
}
