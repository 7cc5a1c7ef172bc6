//! The answer of `blast` as the API gives it, and how it is asked for.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_authority::Level;
use selvage_domain::{Assurance, EntityId, EntitySummary, Reference};
use selvage_revisions::page::{AsOf, Cursor, Limit};
use serde::{Deserialize, Serialize};

use crate::paths::access_documents::Access;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BlastQuery {
    /// An entity's name or id, an email for all of that person's records, or `github:OWNER/REPO` for every token that
    /// the repository can get.
    pub who: String,
    /// Leaves out the access that takes an escalation.
    pub no_escalation: Option<bool>,
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

/// What is administered comes first. Then it goes by sensitivity, by level and by assurance.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Blast {
    /// What `who` stands for. Empty for a repository that no trust admits.
    pub origin_ids: Vec<EntityId>,
    /// The origins, by id.
    pub entities: BTreeMap<EntityId, EntitySummary>,
    /// How many destinations have each effect as their worst, on all pages together.
    pub counts: BTreeMap<BlastEffect, usize>,
    /// The best way to each destination, and any other that gives more.
    pub items: Vec<BlastItem>,
    pub next_cursor: Option<Cursor>,
    /// On all pages together.
    pub total: usize,
    /// Entities that the search met and that no connector claims. Scan their source to see what lies beyond them.
    pub unresolved: Vec<Reference>,
    /// What this answer could not take into account, the most particular first.
    pub not_evaluated: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BlastItem {
    pub effect: BlastEffect,
    /// The highest of `levels`.
    pub level: Option<Level>,
    /// How sure the effect is. `assurance` is that of the surest action, which may do less.
    pub effect_assurance: Assurance,
    /// A sensitive resource that the settings name and no scan has. The destination is then what covers it.
    pub resource: Option<String>,
    #[serde(flatten)]
    pub access: Access,
}

/// The worst first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum BlastEffect {
    /// As in an `admin_access` finding.
    Administers,
    /// It reads or changes a sensitive resource.
    Sensitive,
    Changes,
    Reads,
    /// It only sees that the resource exists, and how it is set up.
    Lists,
}
