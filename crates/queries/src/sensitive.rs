//! How much is marked sensitive, and the patterns that would mark what probably is.

use std::collections::BTreeMap;

use itertools::Itertools as _;
use schemars::JsonSchema;
use selvage_domain::{Entity, EntityId, EntitySummary, EntityType};
use selvage_findings::{Guess, Marked, Sensitivity, Survey};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::AsOf;
use selvage_rows::stored::Snapshot;
use selvage_rows::{finding_settings, journal};
use selvage_storage::Select;
use serde::{Deserialize, Serialize};

use crate::names::summaries;

const EXAMPLES: usize = 3;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SensitivityQuery {
    /// Suggest only if nothing is marked. The search then stops early, so `marked` may be too low, but never 0.
    #[serde(default)]
    pub if_unmarked: bool,
    pub as_of: Option<AsOf>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SensitivitySuggestions {
    /// How many resources are sensitive now, by their own source or by the settings.
    pub marked: usize,
    /// The surest first. Each would mark something that is not marked yet. None opens a finding until it is applied.
    pub items: Vec<SensitivitySuggestion>,
    /// A sentence for each of the settings' patterns that fits no resource. None with `if_unmarked`.
    #[serde(default)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SensitivitySuggestion {
    pub pattern: String,
    /// The list of the finding settings to add it to.
    pub setting: String,
    pub sensitivity: Sensitivity,
    pub reason: String,
    /// How many resources it matches. A bucket and its objects are one.
    pub resources: usize,
    /// How many of the wildcards in grants it matches besides, such as `secret:prod/*`.
    pub wildcards: usize,
    pub example_ids: Vec<EntityId>,
    /// The examples, by id.
    pub entities: BTreeMap<EntityId, EntitySummary>,
    /// What applies it, in a POSIX shell.
    pub command: String,
}

#[boxed]
pub async fn suggestions(latest: &Snapshot, query: &SensitivityQuery) -> Result<SensitivitySuggestions> {
    let snapshot = journal::snapshot_for(latest, query.as_of, None).await?;
    let survey = go_through(&snapshot, true, query.if_unmarked).await?;
    let (marked, warnings) = (survey.marked(), if query.if_unmarked { Vec::new() } else { survey.warnings() });
    let guesses = if query.if_unmarked && marked > 0 { Vec::new() } else { survey.into_guesses() };
    let mut items = guesses.into_iter().map(suggestion).collect_vec();
    let names = summaries(&snapshot, items.iter().flat_map(|item| item.example_ids.clone()).collect_vec()).await?;
    for item in &mut items {
        item.entities = item.example_ids.iter().filter_map(|id| Some((*id, names.get(id)?.clone()))).collect();
    }
    Ok(SensitivitySuggestions { marked, items, warnings })
}

pub(crate) async fn marked(snapshot: &Snapshot) -> Result<Vec<Marked>> {
    Ok(go_through(snapshot, false, false).await?.into_marked())
}

async fn go_through(snapshot: &Snapshot, is_guessing: bool, stops_at_a_mark: bool) -> Result<Survey> {
    let mut survey = Survey::new(&finding_settings::load(snapshot).await?.settings, is_guessing);
    let is_over = |survey: &Survey| stops_at_a_mark && survey.marked() > 0;
    let mut resources = snapshot.batches::<Entity>(Select::Index("type", vec![EntityType::Resource.to_string()]));
    while !is_over(&survey)
        && let Some(batch) = resources.next().await?
    {
        batch.iter().for_each(|entity| survey.add(entity));
    }
    Ok(survey)
}

fn suggestion(Guess { pattern, sensitivity, reason, matches, .. }: Guess) -> SensitivitySuggestion {
    let setting = match sensitivity {
        Sensitivity::Restricted => "restricted_patterns",
        Sensitivity::Confidential => "sensitive_patterns",
    };
    let wildcards = matches.values().filter(|(_, is_wide)| *is_wide).count();
    SensitivitySuggestion {
        command: format!("selvage settings set finding '{setting}+={}'", pattern.replace('\'', r"'\''")),
        pattern,
        setting: setting.to_owned(),
        sensitivity,
        reason: reason.to_owned(),
        resources: matches.len() - wildcards,
        wildcards,
        example_ids: matches.values().sorted_by_key(|(_, is_wide)| is_wide).take(EXAMPLES).map(|(id, _)| *id).collect(),
        entities: BTreeMap::new(),
    }
}
