//! Assuming roles where so many principals can assume so many that no link is kept for each pair.

use selvage_authority::{CROWD, Escalation, Passage, Reading, Surroundings, Targets};
use selvage_aws_policy::ASSUME_ROLE;
use selvage_domain::EdgeType;

use super::asking::{Asker, each};
use super::filing;
use super::table::TRUSTED_ACCOUNT;
use crate::filed::under;
use crate::linking::MESHES;
use crate::principal::Principal;

/// The keys of those who may assume a role as one of a crowd.
pub(crate) fn entrants(role: &Reading, around: &dyn Surroundings) -> Vec<String> {
    crowded(role, 0, around).map(|[_, entering]| entering).collect()
}

/// The keys of the roles and of the callers, for each mesh with a crowd on both sides and the principal on this `side`.
fn crowded<'a>(principal: &'a Reading, side: usize, around: &'a dyn Surroundings) -> impl Iterator<Item = [String; 2]> {
    let account = principal.address.as_ref().and_then(|it| it.realm.as_deref()).filter(|_| principal.is_principal);
    let keys =
        account.into_iter().flat_map(|it| MESHES.map(|mesh| [filing::open_to(it, mesh), filing::entering(it, mesh)]));
    keys.filter(move |keys| {
        principal.keys.contains(&keys[side]) && keys.iter().all(|key| around.under(key).len() > CROWD)
    })
}

impl Principal<'_> {
    pub(crate) fn meshes(&self) -> Vec<(Targets, EdgeType, Passage)> {
        let Some(reading) = self.holder.reading else { return Vec::new() };
        let ways = crowded(reading, 1, self.around).filter_map(|[open, _]| {
            let asker = Asker::of(self)?;
            Some(each(under(self.around, &open), |role| asker.about(&[&[ASSUME_ROLE]], "*", role, None)))
        });
        let passage = |Escalation { targets, doubt, rests_on, offers, .. }| {
            let statements = offers.into_iter().map(|offer| self.holder.offers[offer].permission_id);
            let rests_on = statements.chain(rests_on).collect();
            (targets, EdgeType::TRUSTED_BY, Passage::Open { doubt, is_final: true, by_code: false, rests_on })
        };
        ways.flatten().map(|(targets, allowed)| passage(allowed.by(&TRUSTED_ACCOUNT, targets))).collect()
    }
}
