//! An entity, and the fold that makes it from claims.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::scan::CorrelationKey;
use crate::{Claim, ConnectorId, EntityId, Field, Properties, SyncId, Time};

/// One record of a source system, as all its connectors together describe it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entity {
    pub id: EntityId,
    pub entity_type: EntityType,
    pub source_system: String,
    pub source_id: String,
    /// The source id, when no connector gives a name.
    pub display_name: String,
    pub properties: Properties,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub correlation_keys: Vec<CorrelationKey>,
    pub status: EntityStatus,
    /// The connectors with a live claim on it, sorted.
    pub connector_owners: Vec<ConnectorId>,
    /// How many trusted scans in a row have missed it, at the connector that has missed it least.
    pub consecutive_absences: u32,
    /// When it went stale.
    pub absence_since: Option<Time>,
    pub removed_at: Option<Time>,
    pub removed_by_sync_id: Option<SyncId>,
}

/// Declared in the order of rank: a linked identity takes the first type among its members.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EntityType {
    Identity,
    HumanIdentity,
    Workload,
    Connection,
    Credential,
    Owner,
    Role,
    Permission,
    Resource,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EntityStatus {
    Active,
    /// Missing from its connectors' latest scans. It keeps its edges, links and paths.
    Stale,
    Removed,
}

/// Where a property's value came from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Provenance {
    pub connector_id: ConnectorId,
    /// The `scannedAt` at which the connector first reported this value.
    pub observed_at: Time,
}

impl Entity {
    /// Folds all the claims on one record, in any order. Each field comes from the claim whose value for it changed
    /// last, with ties to the lowest connector id. A removed entity shows what was last said of it.
    pub fn fold(claims: &[&Claim]) -> Option<Self> {
        let speakers = speakers(claims);
        let typed = latest(speakers.iter().copied(), Field::Type)?;
        let named = latest(speakers.iter().copied().filter(|claim| claim.display_name.is_some()), Field::DisplayName);
        let is_person = speakers.iter().any(|claim| claim.entity_type == EntityType::HumanIdentity);
        let removal = speakers.first().and_then(|claim| claim.removal.as_ref());
        let absences: Option<Vec<_>> = speakers.iter().map(|claim| claim.absence.as_ref()).collect();
        let keys: BTreeSet<_> = speakers.iter().flat_map(|claim| &claim.correlation_keys).cloned().collect();
        let owners = speakers.iter().filter(|claim| claim.is_live()).map(|claim| claim.connector_id.clone());

        Some(Self {
            id: typed.entity_id,
            entity_type: if is_person { EntityType::HumanIdentity } else { typed.entity_type },
            source_system: typed.source_system.clone(),
            source_id: typed.source_id.clone(),
            display_name: named.and_then(|claim| claim.display_name.clone()).unwrap_or_else(|| typed.source_id.clone()),
            properties: match speakers.as_slice() {
                [only] => only.properties.clone(),
                several => winning_properties(several).into_iter().map(|(key, (value, _))| (key, value)).collect(),
            },
            correlation_keys: keys.into_iter().collect(),
            status: match (removal, &absences) {
                (Some(_), _) => EntityStatus::Removed,
                (None, Some(_)) => EntityStatus::Stale,
                (None, None) => EntityStatus::Active,
            },
            connector_owners: owners.collect(),
            consecutive_absences: absences.iter().flatten().map(|absence| absence.counted).min().unwrap_or(0),
            absence_since: absences.iter().flatten().map(|absence| absence.since).max(),
            removed_at: removal.map(|removal| removal.at),
            removed_by_sync_id: removal.map(|removal| removal.sync_id.clone()),
        })
    }

    /// Which claim gave each property of the fold of `claims`.
    pub fn provenance(claims: &[&Claim]) -> BTreeMap<String, Provenance> {
        winning_properties(&speakers(claims))
            .into_iter()
            .map(|(key, (_, claim))| {
                let observed_at = claim.changed_at(Field::Property(&key));
                (key, Provenance { connector_id: claim.connector_id.clone(), observed_at })
            })
            .collect()
    }

    pub fn is_live(&self) -> bool {
        self.status != EntityStatus::Removed
    }
}

/// The claims that shape the entity, by connector: the live ones, or else the one removed last.
fn speakers<'a>(claims: &[&'a Claim]) -> Vec<&'a Claim> {
    let mut live: Vec<_> = claims.iter().copied().filter(|claim| claim.is_live()).collect();
    live.sort_by_key(|claim| &claim.connector_id);
    if live.is_empty() {
        let removed_at = |claim: &Claim| claim.removal.as_ref().map(|removal| removal.at);
        live.extend(claims.iter().copied().max_by_key(|claim| (removed_at(claim), Reverse(&claim.connector_id))));
    }
    live
}

fn latest<'a>(claims: impl Iterator<Item = &'a Claim>, field: Field<'_>) -> Option<&'a Claim> {
    claims.max_by_key(|claim| (claim.changed_at(field), Reverse(&claim.connector_id)))
}

/// `speakers` are sorted by connector, so the first to reach a time keeps it.
fn winning_properties<'a>(speakers: &[&'a Claim]) -> BTreeMap<String, (Value, &'a Claim)> {
    let mut winners: BTreeMap<String, (Value, &Claim)> = BTreeMap::new();
    for &claim in speakers {
        for (key, value) in claim.properties.to_map() {
            let field = Field::Property(&key);
            if winners.get(&key).is_none_or(|(_, holder)| claim.changed_at(field) > holder.changed_at(field)) {
                winners.insert(key, (value, claim));
            }
        }
    }
    winners
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::scan::Node;
    use crate::{Absence, Removal, Sighting};

    fn claim(connector: &str, scanned_at: i64, properties: Value) -> Claim {
        let mut node = Node::new(EntityType::Identity, "entra_id", "sp");
        node.properties = serde_json::from_value(properties).unwrap();
        let seen = Sighting { sync_id: "s".parse().unwrap(), scanned_at: Time::from_millis(scanned_at) };
        Claim::new(EntityId::from([1; 16]), connector.parse().unwrap(), &node, seen, true)
    }

    #[test]
    fn each_property_comes_from_its_latest_change_then_the_lowest_connector() {
        let mut a = claim("a", 1, json!({"tied": "a", "revised": "a", "own": "a"}));
        a.mark_changed(Field::Property("revised"), Time::from_millis(9));
        a.mark_changed(Field::Property("tied"), Time::from_millis(5));
        let b = claim("b", 5, json!({"tied": "b", "revised": "b", "own": "b"}));

        let entity = Entity::fold(&[&b, &a]).unwrap();

        assert_eq!(entity.properties.as_json(), r#"{"own":"b","revised":"a","tied":"a"}"#);
        assert_eq!(Entity::provenance(&[&b, &a])["own"].connector_id.as_str(), "b");
        assert_eq!(Entity::fold(&[&a, &b]), Some(entity));
    }

    #[test]
    fn an_entity_is_as_alive_as_its_liveliest_claim() {
        let active = claim("a", 1, json!({}));
        let (sync_id, at) = (active.observed.sync_id.clone(), Time::EPOCH);
        let absence = Absence { sync_id: sync_id.clone(), since: at, counted: 1, last_seen: active.observed.clone() };
        let stale = Claim { absence: Some(absence), ..claim("b", 1, json!({})) };
        let removed = Claim { removal: Some(Removal { sync_id, at, undone: false }), ..claim("c", 1, json!({})) };
        let status = |claims: &[&Claim]| Entity::fold(claims).unwrap().status;

        assert_eq!(status(&[&active, &stale, &removed]), EntityStatus::Active);
        assert_eq!(status(&[&stale, &removed]), EntityStatus::Stale);
        assert_eq!(status(&[&removed]), EntityStatus::Removed);
    }

    #[test]
    fn a_person_is_never_retyped() {
        let person = Claim { entity_type: EntityType::HumanIdentity, ..claim("a", 1, json!({})) };
        let owner = Claim { entity_type: EntityType::Owner, ..claim("b", 2, json!({})) };
        assert_eq!(Entity::fold(&[&person, &owner]).unwrap().entity_type, EntityType::HumanIdentity);
    }
}
