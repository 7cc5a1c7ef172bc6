//! Matches that did not become the link they could have been.

use schemars::JsonSchema;
use selvage_domain::{EntityId, Hasher, TenantId};
use serde::{Deserialize, Serialize};

use crate::matched::Origin;

selvage_domain::hex_id!(
    /// Stays the same for as long as the same match fails in the same way.
    SetbackId,
    16
);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Setback {
    pub id: SetbackId,
    pub rule_id: String,
    pub cause: Cause,
    /// Sorted, and never more than a class can hold: a larger group is reported in parts.
    pub entity_ids: Vec<EntityId>,
    pub match_key_value: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
#[schemars(rename = "SetbackCause")]
pub enum Cause {
    Ambiguous,
    LostCollision,
    Blocked,
    BlockedClass,
    ClassTooLarge,
    /// It names no entity.
    RuleDisabled,
}

impl Setback {
    pub(crate) fn new(
        tenant: &TenantId,
        origin: Origin,
        cause: Cause,
        mut entity_ids: Vec<EntityId>,
        key: &str,
    ) -> Self {
        entity_ids.sort();
        let hasher =
            Hasher::new("setback").part(tenant.as_str()).part(origin.rule_id()).part(cause.to_string()).part(key);
        let id = SetbackId::from_hash(entity_ids.iter().fold(hasher, |hasher, id| hasher.part(id.as_bytes())));
        Self { id, rule_id: origin.rule_id().to_owned(), cause, entity_ids, match_key_value: key.to_owned() }
    }
}

impl Cause {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Ambiguous => "the key is ambiguous: too many records share it, so none was linked",
            Self::LostCollision => {
                "one of the two was already paired with another record, so they stay apart and the access is a bridge"
            }
            Self::Blocked => "the pair is on the blocklist",
            Self::BlockedClass => "the link would make one identity of a pair that is on the blocklist",
            Self::ClassTooLarge => "the link would make one identity of too many records",
            Self::RuleDisabled => "the rule is disabled for this tenant",
        }
    }
}
