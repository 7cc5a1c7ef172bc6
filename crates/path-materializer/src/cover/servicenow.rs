//! Covering a ServiceNow table. An administrator's grant is on all the tables of an instance at once.

use selvage_domain::Entity;

use super::Cover;

/// The instance that a table is in.
pub(super) fn instance_of_table(entity: &Entity) -> Option<String> {
    instance(entity, "table")
}

/// The instance whose every table a resource stands for.
pub(super) fn instance_covered(entity: &Entity) -> Option<String> {
    instance(entity, "all_tables")
}

pub(super) fn index_key(instance: &str) -> String {
    format!("servicenow:{instance}")
}

pub(super) fn covers(instance: &str, candidates: &[Entity]) -> Vec<Cover> {
    let covering = candidates.iter().filter(|entity| instance_covered(entity).as_deref() == Some(instance));
    covering.map(|entity| Cover { resource_id: entity.id, condition: None }).collect()
}

fn instance(entity: &Entity, subtype: &str) -> Option<String> {
    entity.properties.text("subtype").filter(|ours| ours == subtype)?;
    entity.properties.text("instance")
}
