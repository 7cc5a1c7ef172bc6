//! The little that findings need to know about a live entity that is not a destination.

use selvage_aws_policy::Arn;
use selvage_domain::{ConnectorId, Entity, EntityType, Time};
use selvage_extractors::{Trust, aws_trusts};
use serde_json::{Map, Value};

use crate::territory::{Endpoint, Place, azure_sites, servicenow_site};
use crate::trusts;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Actor {
    Workload,
    Identity,
}

/// An entity's properties, parsed once.
pub(crate) struct Stated(Map<String, Value>);

impl Stated {
    /// A permission is most of a graph, and says nothing that its grants do not.
    pub(crate) fn by(entity: &Entity) -> Self {
        let matters = entity.is_live() && entity.entity_type != EntityType::Permission;
        Self(if matters { entity.properties.to_map() } else { Map::new() })
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.as_str().filter(|text| !text.trim().is_empty())
    }

    pub(crate) fn flag(&self, key: &str) -> Option<bool> {
        self.0.get(key)?.as_bool()
    }
}

impl Profile {
    /// `None` when there is nothing to know.
    pub(crate) fn of(entity: &Entity, stated: &Stated) -> Option<Self> {
        let is_assumable = stated.0.contains_key("trust_policy");
        let actor = match entity.entity_type {
            EntityType::Workload => Some(Actor::Workload),
            EntityType::Identity => Some(Actor::Identity),
            EntityType::Role if is_assumable => Some(Actor::Identity),
            _ => None,
        };
        let mut profile = Self { actor, places: places(entity, stated, actor), ..Self::default() };
        if entity.entity_type == EntityType::Connection {
            profile.endpoint = stated.text("endpoint_uri").and_then(Endpoint::parse);
        }
        if actor.is_some() {
            profile.owners_reported = stated.flag("owners_reported") == Some(true);
            profile.watchers = watchers(entity, stated);
            profile.created_at = stated.text("created_at").and_then(|text| text.parse().ok());
            profile.trusts = if is_assumable { aws_trusts(entity) } else { Vec::new() };
        }
        Some(profile).filter(|profile| entity.is_live() && *profile != Self::default())
    }

    /// The places whose being part of the estate decides one of its findings, or one about a route to it.
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = Place> {
        let site = self.endpoint.as_ref().map(|endpoint| endpoint.site.clone());
        self.trusts.iter().flat_map(trusts::places).chain(site)
    }
}

fn places(entity: &Entity, stated: &Stated, actor: Option<Actor>) -> Vec<Place> {
    let mut places = Vec::new();
    if actor == Some(Actor::Identity) {
        let arn = stated.text("arn").and_then(|arn| arn.parse::<Arn>().ok());
        places.extend(arn.map(|arn| Place::AwsAccount(arn.account)));
        let is_principal = ["principal_id", "object_id", "app_id"].iter().any(|key| stated.text(key).is_some());
        if entity.source_system == "entra_id" && is_principal {
            places.push(Place::EntraTenant(stated.text("tenant_id").map(str::to_lowercase)));
        }
    }
    if entity.entity_type != EntityType::Connection {
        places.extend(stated.text("endpoint_uri").and_then(Endpoint::parse).map(|endpoint| endpoint.site));
        places.extend(stated.text("arm_id").into_iter().flat_map(azure_sites));
        places.extend(stated.text("instance").filter(|_| entity.source_system == "servicenow").map(servicenow_site));
    }
    places
}

fn watchers(entity: &Entity, stated: &Stated) -> Vec<ConnectorId> {
    // AWS makes service-linked roles for its own use, and their owners cannot take their access away.
    if stated.text("arn").is_some_and(|arn| arn.contains(":role/aws-service-role/")) {
        return Vec::new();
    }
    if stated.flag("usage_tracked") == Some(true) {
        return entity.connector_owners.clone();
    }
    // The log of service principals' sign-ins leaves managed identities out.
    let is_application = stated.text("service_principal_type").is_some_and(|it| it.eq_ignore_ascii_case("application"));
    let tenant = stated.text("tenant_id").filter(|_| entity.source_system == "entra_id" && is_application);
    tenant.and_then(|id| format!("entra-{}-sign-ins", id.to_lowercase()).parse().ok()).into_iter().collect()
}
