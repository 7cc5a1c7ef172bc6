//! What a proposed change would open and close, as the API gives it.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_domain::proposal::NotChecked;
use selvage_domain::{Entity, EntityId, Revision};
use selvage_findings::{Labels, Severity};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::findings::FindingRow;
use selvage_rows::stored::Snapshot;
use serde::{Deserialize, Serialize};

use crate::changes::documents::{AccessChange, AccessTotals};
use crate::findings::documents::{Finding, document};
use crate::findings::labels::Directory;
use crate::paths::gaps;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CheckReport {
    /// The state that it was laid over.
    pub revision: Revision,
    /// Of the findings that would open or widen, and that nothing accepts. It is what a gate goes by.
    pub worst_new_severity: Option<Severity>,
    /// On all of `items` together, also those that are left out.
    pub counts: BTreeMap<FindingChange, u64>,
    /// The first 200 findings: the new ones, the worst first, and then those that would close.
    pub items: Vec<CheckedFinding>,
    pub paths: AccessTotals,
    pub grants: AccessTotals,
    /// Up to 100 changes to access.
    pub access: Vec<CheckedAccess>,
    /// The parts of the change that could not be laid over the graph. They may open anything.
    pub not_checked: Vec<NotChecked>,
    pub not_evaluated: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum FindingChange {
    Opened,
    /// It is open already, and would gain a level, an action, a target, people or severity.
    Widened,
    Closed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckedFinding {
    pub change: FindingChange,
    /// The Terraform addresses, or the files, that cause it.
    pub causes: Vec<String>,
    /// From where it starts to what it reaches.
    pub route_names: Vec<String>,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CheckedAccess {
    pub causes: Vec<String>,
    #[serde(flatten)]
    pub access: AccessChange,
}

impl CheckReport {
    /// Such as `It would open 2 findings and close 1.`
    pub fn headline(&self) -> String {
        let verbs =
            [(FindingChange::Opened, "open"), (FindingChange::Widened, "widen"), (FindingChange::Closed, "close")];
        let counted = verbs.into_iter().filter_map(|(change, verb)| Some((verb, *self.counts.get(&change)?)));
        let phrases = counted.enumerate().map(|(index, (verb, count))| match (index, count) {
            (0, 1) => format!("{verb} 1 finding"),
            (0, _) => format!("{verb} {count} findings"),
            _ => format!("{verb} {count}"),
        });
        let told = Some(phrases.format(" and ").to_string()).filter(|it| !it.is_empty());
        let but = match self.not_checked.len() {
            0 => String::new(),
            1 => " One change was not checked.".to_owned(),
            count => format!(" {count} changes were not checked."),
        };
        format!("It would {}.{but}", told.unwrap_or_else(|| "open no finding".to_owned()))
    }
}

/// Each row comes with its causes. `planned` are the entities as they would be.
#[boxed]
pub async fn describe(
    snapshot: &Snapshot,
    rows: Vec<(FindingChange, FindingRow, Vec<String>)>,
    planned: &BTreeMap<EntityId, Entity>,
) -> Result<Vec<CheckedFinding>> {
    let ids = rows.iter().flat_map(|(_, row, _)| row.observation.worded_ids()).collect_vec();
    let directory = Directory::load_with(snapshot, ids, planned).await?;
    let describe = |(change, row, causes): (_, FindingRow, _)| {
        let route_names = Labels(&|id| directory.label(id)).route(&row.observation);
        CheckedFinding { change, causes, route_names, finding: document(&row, &directory) }
    };
    Ok(rows.into_iter().map(describe).collect())
}

/// Why a check against this tenant may find less than there is.
#[boxed]
pub async fn blind_spots(snapshot: &Snapshot) -> Result<Vec<String>> {
    const ALONE: &str = "Nothing has been scanned, so the change was checked by itself.";
    Ok(Vec::from_iter(gaps::is_empty(snapshot).await?.then(|| ALONE.to_owned())))
}
