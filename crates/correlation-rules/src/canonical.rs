//! The one identity that a class of records describes, and where each part of it came from.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use selvage_domain::{Claim, ConnectorId, Entity, EntityId, EntityType, Field, Properties, Time};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{CorrelationSettings, SURVIVORSHIP_VERSION, Survivorship};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CanonicalView {
    /// The lowest of `entity_ids`.
    pub id: EntityId,
    pub entity_ids: Vec<EntityId>,
    pub entity_type: EntityType,
    pub display_name: String,
    pub source_systems: Vec<String>,
    pub properties: Properties,
    pub property_provenance: BTreeMap<String, PropertyLineage>,
    /// The properties on which the records disagree.
    pub conflicts: Vec<String>,
    pub survivorship_version: u32,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PropertyLineage {
    /// The value that the policy ranks first.
    #[serde(flatten)]
    pub source: Contribution,
    pub policy: Survivorship,
    pub conflict: bool,
    /// What the other claims say, best first.
    pub others: Vec<Contribution>,
}

/// What one claim says of one property.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Contribution {
    pub value: Value,
    pub connector_id: ConnectorId,
    pub source_system: String,
    /// The lineage record that lists the property under `fields`, or else the entity's source id.
    pub source_record_id: String,
    pub observed_at: Time,
    pub contributing_entity_id: EntityId,
}

impl CanonicalView {
    /// Merges the claims on all the members of a class, given in any order. It is nothing when there are none.
    pub fn of(claims: &[&Claim], settings: &CorrelationSettings) -> Option<Self> {
        let by_entity = claims.iter().copied().into_group_map_by(|claim| claim.entity_id);
        let members: Vec<_> =
            by_entity.values().filter_map(|claims| Entity::fold(claims)).sorted_by_key(|one| one.id).collect();
        let first = members.first()?;
        let named = claims.iter().filter_map(|claim| Some((claim, claim.display_name.as_ref()?)));
        let name = named.filter(|(_, name)| !name.trim().is_empty()).min_by_key(|(claim, _)| {
            (Reverse(claim.changed_at(Field::DisplayName)), claim.entity_id, &claim.connector_id)
        });
        let lineage: BTreeMap<_, _> =
            (claims.iter().flat_map(|claim| contributions(claim)).into_group_map().into_iter())
                .filter_map(|(property, said)| {
                    Some((property.clone(), PropertyLineage::rank(&property, said, settings)?))
                })
                .collect();

        Some(Self {
            id: first.id,
            entity_ids: members.iter().map(|member| member.id).collect(),
            entity_type: members.iter().map(|member| member.entity_type).min()?,
            display_name: name.map_or(&first.display_name, |(_, name)| name).clone(),
            source_systems: members.iter().map(|member| member.source_system.clone()).sorted().dedup().collect(),
            properties: lineage.iter().filter_map(|(property, one)| Some((property, one.surviving_value()?))).collect(),
            conflicts: lineage.iter().filter(|(_, one)| one.conflict).map(|(property, _)| property.clone()).collect(),
            property_provenance: lineage,
            survivorship_version: SURVIVORSHIP_VERSION,
        })
    }
}

impl PropertyLineage {
    fn rank(property: &str, said: Vec<Contribution>, settings: &CorrelationSettings) -> Option<Self> {
        let (policy, preferred) = Survivorship::of(property, settings);
        let mut ranked = said.into_iter().sorted_by_cached_key(|one| {
            let authority = preferred.iter().position(|&system| system == one.source_system).unwrap_or(usize::MAX);
            let lowest_id = (policy == Survivorship::First).then_some(one.contributing_entity_id);
            (authority, lowest_id, Reverse(one.observed_at), one.contributing_entity_id, one.connector_id.clone())
        });
        let (source, others) = (ranked.next()?, ranked.collect_vec());
        let agrees = |other: &Contribution| match (policy, source.value.as_str().zip(other.value.as_str())) {
            (Survivorship::SourceOnly | Survivorship::Union, _) => true,
            // These are ids and addresses, which source systems write in either case.
            (Survivorship::AuthoritativeSource, Some((ours, theirs))) => ours.eq_ignore_ascii_case(theirs),
            _ => Properties::same_value(&source.value, &other.value),
        };
        Some(Self { conflict: !others.iter().all(agrees), source, policy, others })
    }

    fn surviving_value(&self) -> Option<Value> {
        match self.policy {
            Survivorship::SourceOnly => None,
            Survivorship::Union => {
                Some(union(self.others.iter().chain([&self.source]).map(|one| &one.value).collect()))
            }
            _ => Some(self.source.value.clone()),
        }
    }
}

fn contributions(claim: &Claim) -> impl Iterator<Item = (String, Contribution)> {
    let records: Vec<_> = claim.lineage_records.iter().map(Properties::to_map).collect();
    claim.properties.to_map().into_iter().filter(|(_, value)| !value.is_null()).map(move |(property, value)| {
        let lists_it =
            |fields: &Value| fields.as_array().is_some_and(|fields| fields.iter().any(|field| *field == *property));
        let record = records.iter().find(|record| record.get("fields").is_some_and(lists_it));
        let record_id =
            record.and_then(|record| record.get("source_record_id").or(record.get("sourceRecordId"))?.as_str());
        let contribution = Contribution {
            value,
            connector_id: claim.connector_id.clone(),
            source_system: claim.source_system.clone(),
            source_record_id: record_id.unwrap_or(&claim.source_id).to_owned(),
            observed_at: claim.changed_at(Field::Property(&property)),
            contributing_entity_id: claim.entity_id,
        };
        (property, contribution)
    })
}

/// Loses no tag. Maps merge by key, and a key with several values holds a list of them.
fn union(values: Vec<&Value>) -> Value {
    if values.iter().all(|value| value.is_object()) {
        let by_key = values.into_iter().filter_map(Value::as_object).flatten().into_group_map();
        let merge = |values: Vec<&Value>| if values.iter().all_equal() { values[0].clone() } else { union(values) };
        return by_key.into_iter().map(|(key, values)| (key.clone(), merge(values))).collect();
    }
    let items =
        values.into_iter().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    items.sorted_by_cached_key(|item| item.to_string()).dedup().cloned().collect()
}
