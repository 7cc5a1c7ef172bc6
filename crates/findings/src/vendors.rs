//! Whether a finding says only that something is as a vendor sets it up.

use selvage_authority::{Editing, People, Setup, SetupRights};
use selvage_domain::EntityId;

use crate::profile::Actor;
use crate::{Assessor, Detail, Observation, Presumption, Vendor};

impl Assessor {
    pub(crate) fn vendor_of(&self, observation: &Observation) -> Option<Vendor> {
        let id = observation.entrance_id.unwrap_or(observation.entity_id);
        let setup = self.setup_of(id).filter(|_| observation.people == 0)?;
        let route = observation.witness.iter().flat_map(|witness| &witness.route);
        let next = route.skip_while(|&&other| other != id).nth(1);
        let is_as_meant = match setup.rights {
            SetupRights::Sealed | SetupRights::Administrator => true,
            SetupRights::Limited => next.is_none_or(|&next| self.setup_of(next).is_some()),
            // What a customer chose is shown once: for the people who have it, or else for the role.
            SetupRights::Chosen => {
                let is_admin = |id| self.holdings.get(id).is_some_and(|holding| holding.admin().is_some());
                matches!(*observation.detail, Detail::Dormant { .. })
                    || self.served.contains_key(&id)
                    || self.groups.heads(id).is_known
                    || [&id].into_iter().chain(next.filter(|_| self.is_permission_set(id))).any(is_admin)
            }
        };
        let unconfirmed = setup.manager.as_ref().filter(|manager| !self.territory.has(&manager.confirming_place));
        let presumption = unconfirmed.map(|manager| Presumption {
            part: manager.part.to_owned(),
            account: manager.account.clone(),
            is_scanned: self.territory.has(&manager.scanned_place),
        });
        is_as_meant.then(|| Vendor { name: setup.name.to_owned(), presumption })
    }

    /// `None` for one that has the name and the trust, but other policies or another manager.
    fn setup_of(&self, id: EntityId) -> Option<&Setup> {
        let setup = self.profiles.get(&id).filter(|it| it.actor == Some(Actor::Identity))?.setup.as_deref()?;
        let stakes = || self.holdings.get(&id).into_iter().flat_map(|holding| &holding.stakes);
        let is_admin = stakes().any(|stake| stake.is_admin());
        let mut supports = stakes().flat_map(|stake| &stake.supports).filter(|(it, _)| it.granter_id.is_some());
        let is_vendors = supports.all(|(_, editing)| *editing == Editing::Fixed);
        let has_own_policies = match setup.rights {
            SetupRights::Sealed | SetupRights::Chosen => true,
            // A template may spell out an administrator's policy, and another beside it adds nothing.
            SetupRights::Administrator => is_admin || is_vendors,
            SetupRights::Limited => !is_admin && is_vendors,
        };
        let is_refuted = setup.manager.as_ref().is_some_and(|manager| {
            self.territory.has(&manager.telling_place) && !self.territory.has(&manager.confirming_place)
        });
        (has_own_policies && !is_refuted).then_some(setup)
    }

    pub(crate) fn is_permission_set(&self, id: EntityId) -> bool {
        self.profiles.get(&id).is_some_and(|it| it.people == Some(People::PermissionSet))
    }
}
