//! The entities that a stolen token, a repository or a person stands for.

use std::collections::BTreeSet;

use selvage_authority::linking::Record;
use selvage_domain::{Entity, EntityId, EntityType};
use selvage_revisions::error::{Error, Result};
use selvage_rows::graph::{name_index, shelved};
use selvage_rows::links::class_of;
use selvage_rows::stored::Snapshot;
use selvage_storage::Select;
use selvage_systems::{EMAIL_LOWER, Repository};

use crate::names::resolve;

const OTHER_TOKENS: &str = "Only github.com's own issuer is followed, and subjects that name the repository or its \
                            owner: not those that name only an id or a workflow, nor Entra's flexible credentials.";
const OTHER_ACCOUNTS: &str = "A person's account counts only if it has this address, or is linked to one that has.";

/// By id, and what was not looked for.
pub(super) async fn of(snapshot: &Snapshot, who: &str) -> Result<(Vec<Entity>, Option<&'static str>)> {
    let who = who.trim();
    if let Some(repository) = Repository::parse(who) {
        let repository = repository.map_err(|expected| Error::BadRequest(format!("who: {expected}")))?;
        let mut subjects = shelved(snapshot, &[repository.key()], None).await?;
        subjects.retain(|it| selvage_systems::read(&Record::new(it)).is_some_and(|it| repository.can_present(&it)));
        subjects.sort_by_key(|subject| subject.id);
        return Ok((subjects, Some(OTHER_TOKENS)));
    }
    let is_email = who.contains('@') && !who.contains([':', '/']);
    let records = if is_email { records_of(snapshot, &who.to_lowercase()).await? } else { Vec::new() };
    Ok(if records.is_empty() { (vec![resolve(snapshot, who).await?], None) } else { (records, Some(OTHER_ACCOUNTS)) })
}

async fn records_of(snapshot: &Snapshot, email: &str) -> Result<Vec<Entity>> {
    let is_theirs = |entity: &Entity| {
        let record = Record::new(entity);
        EMAIL_LOWER.keys(&record).iter().any(|key| *key.value == *email)
            || record.text("upn").is_some_and(|upn| upn.to_lowercase() == email)
    };
    let mut found: Vec<Entity> = Vec::new();
    let mut people = snapshot.batches::<Entity>(Select::Index("type", vec![EntityType::HumanIdentity.to_string()]));
    while let Some(batch) = people.next().await? {
        found.extend(batch.into_iter().filter(is_theirs));
    }
    // An IAM user has no address, but is often named by one.
    for index in ["source_id", "name"] {
        found.extend(snapshot.by_index::<Entity>(index, [name_index(email)]).await?);
    }
    found.retain(|it| it.is_live() && matches!(it.entity_type, EntityType::HumanIdentity | EntityType::Identity));

    let mut ids = BTreeSet::<EntityId>::new();
    for entity in found {
        if !ids.contains(&entity.id) {
            ids.extend(class_of(snapshot, entity.id).await?);
        }
    }
    Ok(snapshot.get_many::<Entity>(ids).await?.into_iter().filter(Entity::is_live).collect())
}
