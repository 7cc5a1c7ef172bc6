//! Which record's value a linked identity shows for each property.

use itertools::Itertools;
use schemars::JsonSchema;
use selvage_systems::SYSTEMS;
use serde::{Deserialize, Serialize};

use crate::CorrelationSettings;

/// Raised whenever this file could pick another value.
pub const SURVIVORSHIP_VERSION: u32 = 1;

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
        let systems = || SYSTEMS.iter().map(|system| system.about());
        if let Some(owner) = systems().find(|about| about.record_of.1.contains(&property)) {
            return (Self::AuthoritativeSource, vec![owner.record_of.0]);
        }
        match property {
            "email" | "upn" => {
                let chosen = settings.authoritative_sources().iter();
                let directories = systems().flat_map(|about| about.directory).sorted().map(|(_, directory)| directory);
                let mut preferred = chosen.map(String::as_str).collect_vec();
                directories.for_each(|directory| preferred.push(directory));
                (Self::AuthoritativeSource, preferred)
            }
            _ if systems().any(|about| about.own_properties.contains(&property)) => (Self::SourceOnly, Vec::new()),
            "tags" => (Self::Union, Vec::new()),
            "resource_key" => (Self::First, Vec::new()),
            _ => (Self::MostRecent, Vec::new()),
        }
    }
}
