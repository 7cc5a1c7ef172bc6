use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Entity, EntityId, EntityStatus, EntityType};

/// Enough of an entity to show it to a person.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EntitySummary {
    pub id: EntityId,
    pub display_name: String,
    pub entity_type: EntityType,
    /// The `subtype` property, such as `iam_role`.
    pub subtype: Option<String>,
    pub source_system: String,
    pub source_id: String,
    pub status: EntityStatus,
    /// The name of the account that it is in, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account_name: Option<String>,
}

impl EntitySummary {
    /// The first of its account, its system, its kind and its source id that no namesake among `others` shares. `None`
    /// if it has no namesake. `words` gives the last three as the caller shows them.
    #[doc(hidden)]
    pub fn distinction<'a>(
        &self,
        others: impl IntoIterator<Item = &'a Self>,
        words: impl Fn(&Self) -> [String; 3],
    ) -> Option<String> {
        let traits = |it: &Self| [it.account_name.clone()].into_iter().chain(words(it).map(Some)).collect::<Vec<_>>();
        let namesakes = others.into_iter().filter(|it| it.id != self.id && it.display_name == self.display_name);
        let theirs: Vec<_> = namesakes.map(traits).collect();
        let mut own = traits(theirs.first().map(|_| self)?).into_iter().enumerate();
        own.find(|(index, own)| own.is_some() && theirs.iter().all(|it| it[*index] != *own))?.1
    }
}

impl From<&Entity> for EntitySummary {
    fn from(entity: &Entity) -> Self {
        Self {
            id: entity.id,
            display_name: entity.display_name.clone(),
            entity_type: entity.entity_type,
            subtype: entity.properties.text("subtype"),
            source_system: entity.source_system.clone(),
            source_id: entity.source_id.clone(),
            status: entity.status,
            account_name: None,
        }
    }
}
