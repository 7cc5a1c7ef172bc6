//! The little that findings need to know about a live entity that is not a destination.

use std::sync::Arc;

use foldhash::HashMap;
use selvage_authority::linking::Record;
use selvage_authority::{Editing, Exposure, Outsider, People, Setup, Trust};
use selvage_domain::{ConnectorId, EntityId, EntityType, Time};

use crate::territory::{Endpoint, Place};

pub(crate) type Profiles = HashMap<EntityId, Arc<Profile>>;

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Profile {
    /// `None` for an entity that findings are never about.
    pub actor: Option<Actor>,
    pub owners_reported: bool,
    /// The connectors whose logs would show that it was used.
    pub watchers: Vec<ConnectorId>,
    pub created_at: Option<Time>,
    pub trusts: Vec<Trust>,
    /// Only on connections.
    pub endpoint: Option<Endpoint>,
    /// The places that it shows to be part of the estate.
    pub places: Vec<Place>,
    pub exposure: Exposure,
    pub people: Option<People>,
    pub is_disabled: bool,
    pub outsider: Option<Box<Outsider>>,
    pub setup: Option<Box<Setup>>,
    pub editing: Editing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Actor {
    Workload,
    Identity,
    Person,
    Outsider,
    /// It can only lack an owner. What it reaches is told of the identity that it signs in as.
    Credential,
}

impl Profile {
    /// `None` when there is nothing to know.
    pub(crate) fn of(record: &Record<'_>, said: selvage_authority::Profile) -> Option<Self> {
        let entity = Some(record.entity).filter(|entity| entity.is_live())?;
        let endpoint = record.text("endpoint_uri").and_then(|uri| Endpoint::parse(&uri));
        let actor = match entity.entity_type {
            EntityType::Connection => return endpoint.map(|it| Self { endpoint: Some(it), ..Self::default() }),
            EntityType::Workload => Some(Actor::Workload),
            EntityType::HumanIdentity => Some(Actor::Person),
            EntityType::Identity if said.outsider.is_some() => Some(Actor::Outsider),
            EntityType::Identity if record.text("subtype").as_deref() != Some("outsider") => Some(Actor::Identity),
            EntityType::Role if record.has("trust_policy") => Some(Actor::Identity),
            EntityType::Credential if record.flag("owners_reported") == Some(true) => Some(Actor::Credential),
            _ => None,
        };
        let mut profile = Self { actor, places: said.places, editing: said.editing, ..Self::default() };
        profile.places.extend(endpoint.map(|endpoint| endpoint.site));
        if actor.is_some() {
            (profile.exposure, profile.people) = (said.exposure, said.people);
            (profile.outsider, profile.setup) = (said.outsider.map(Box::new), said.setup.map(Box::new));
            profile.is_disabled = record.flag("enabled") == Some(false);
        }
        if matches!(actor, Some(Actor::Workload | Actor::Identity | Actor::Credential)) {
            let own_watchers = || (record.flag("usage_tracked") == Some(true)).then(|| entity.connector_owners.clone());
            profile.owners_reported = record.flag("owners_reported") == Some(true);
            profile.watchers = said.watchers.or_else(own_watchers).unwrap_or_default();
            profile.created_at = record.text("created_at").and_then(|text| text.parse().ok());
            profile.trusts = said.trusts;
        }
        Some(profile).filter(|profile| *profile != Self::default())
    }

    /// The places whose being part of the estate decides one of its findings, or one about a route to it.
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = Place> {
        let site = self.endpoint.as_ref().map(|endpoint| &endpoint.site);
        let kin = self.outsider.iter().flat_map(|it| it.own_place.iter().chain(&it.telling_place));
        let managers = self.setup.iter().flat_map(|setup| &setup.manager);
        let managers = managers.flat_map(|it| [&it.scanned_place, &it.confirming_place, &it.telling_place]);
        self.trusts.iter().flat_map(|trust| &trust.places).chain(site).chain(kin).chain(managers).cloned()
    }
}
