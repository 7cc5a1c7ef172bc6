//! Which record's value a linked identity shows for each property.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::CorrelationSettings;
use crate::registry::EMAIL_RULE_ID;

/// Raised whenever this file could pick another value.
pub const SURVIVORSHIP_VERSION: u32 = 1;

const ENTRA: &[&str] = &["entra_id"];
const DIRECTORIES: &[&str] = &["entra_id", "aws_identity_center", "okta"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Survivorship {
    /// The value that changed at the latest `scannedAt`.
    MostRecent,
    /// The value of the system of record.
    AuthoritativeSource,
    /// It means something only in its own system, so the identity has no value for it.
    SourceOnly,
    Union,
    /// The value of the lowest entity id.
    First,
}

impl Survivorship {
    /// The policy for a property, and the source systems that it prefers, best first.
    pub(crate) fn of<'a>(property: &str, settings: &'a CorrelationSettings) -> (Self, Vec<&'a str>) {
        match property {
            "principal_id" | "app_id" | "client_id" => (Self::AuthoritativeSource, ENTRA.to_vec()),
            "email" | "upn" => {
                let chosen =
                    settings.rule_params.get(EMAIL_RULE_ID).into_iter().flat_map(|set| &set.authoritative_sources);
                (Self::AuthoritativeSource, chosen.map(String::as_str).chain(DIRECTORIES.iter().copied()).collect())
            }
            "trust_policy" | "sts_policy" | "boundary_policy" | "deny_policy" => (Self::SourceOnly, Vec::new()),
            "tags" => (Self::Union, Vec::new()),
            "resource_key" => (Self::First, Vec::new()),
            _ => (Self::MostRecent, Vec::new()),
        }
    }
}
