//! The entities that a stolen token, a repository or a person stands for.

use selvage_authority::linking::Record;
use selvage_domain::{Entity, EntityType};
use selvage_revisions::error::{Error, Result};
use selvage_rows::graph::{name_index, shelved, with_handles};
use selvage_rows::stored::Snapshot;
use selvage_systems::Repository;

use crate::names::{classes, is_email, records};

const OTHER_TOKENS: &str = "Only github.com's own issuer is followed, and subjects that name the repository or its \
                            owner: not those that name only an id or a workflow, nor Entra's flexible credentials.";
const OTHER_ACCOUNTS: &str = "A person's account counts only if it has this address, or is linked to one that has.";

/// With what was not looked for.
pub(super) async fn of(snapshot: &Snapshot, who: &str) -> Result<(Vec<Entity>, Option<&'static str>)> {
    let who = who.trim();
    if let Some(repository) = Repository::parse(who) {
        let repository = repository.map_err(|expected| Error::BadRequest(format!("who: {expected}")))?;
        let mut subjects = shelved(snapshot, &[repository.key()], None).await?;
        subjects.retain(|it| selvage_systems::read(&Record::new(it)).is_some_and(|it| repository.can_present(&it)));
        subjects.sort_by_key(|subject| subject.id);
        return Ok((subjects, Some(OTHER_TOKENS)));
    }
    if !is_email(who) {
        return Ok((records(snapshot, who).await?, None));
    }
    // Accounts that share the address count though nothing has linked them.
    let mut accounts: Vec<Entity> = snapshot.by_index("name", [name_index(who)]).await?;
    accounts.extend(snapshot.by_index::<Entity>("source_id", [name_index(who)]).await?);
    accounts.retain(|it| it.entity_type == EntityType::Identity);
    accounts.extend(with_handles(snapshot, &[who.to_lowercase()]).await?);
    let linked = classes(snapshot, accounts.iter().filter(|it| it.is_live()).map(|it| it.id).collect()).await?;
    Ok(if linked.is_empty() { (records(snapshot, who).await?, None) } else { (linked, Some(OTHER_ACCOUNTS)) })
}
