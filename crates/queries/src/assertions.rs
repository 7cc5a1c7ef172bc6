//! The tenant's assertions, with what their selectors pick and how often each is broken.

use schemars::JsonSchema;
use selvage_domain::{Edge, Entity};
use selvage_findings::{Assertion, AssertionMatches, Assessor, Detail, FindingType, Selector};
use selvage_path_materializer::Materializer;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_revisions::page::{AsOf, Cursor};
use selvage_rows::findings::{FindingRow, FindingStatus, of_types};
use selvage_rows::stored::Snapshot;
use selvage_rows::{finding_settings, journal};
use selvage_storage::Select;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AssertionList {
    pub items: Vec<AssertionStatus>,
    /// Always null: they are one page.
    pub next_cursor: Option<Cursor>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AssertionStatus {
    pub name: String,
    /// As the settings have it.
    pub assertion: Assertion,
    pub matches: AssertionMatches,
    /// Its open findings.
    pub breaches: u64,
    /// Those that an exception covers, or that someone has accepted.
    pub accepted: u64,
}

fn asks_exposure(assertion: &Assertion) -> bool {
    assertion.from.iter().chain(&assertion.allow).any(|it| matches!(it, Selector::Exposure(_)))
}

/// It reads every entity, unless there are no assertions.
#[boxed]
pub async fn assertions(latest: &Snapshot, as_of: Option<AsOf>) -> Result<AssertionList> {
    let snapshot = journal::snapshot_for(latest, as_of, None).await?;
    let settings = finding_settings::load(&snapshot).await?.settings;
    if settings.assertions.is_empty() {
        return Ok(AssertionList { items: Vec::new(), next_cursor: None });
    }
    let (mut assessor, mut entities) = (Assessor::new(&settings), snapshot.batches::<Entity>(Select::All));
    while let Some(batch) = entities.next().await? {
        batch.iter().for_each(|entity| assessor.stage_entity(entity));
    }
    // Only a group's exposure rests on edges.
    let (needs_edges, mut edges) =
        (settings.assertions.iter().any(asks_exposure), snapshot.batches::<Edge>(Select::All));
    while needs_edges && let Some(batch) = edges.next().await? {
        batch.iter().for_each(|edge| assessor.stage_edge(edge));
    }
    assessor.settle(&Materializer::default());
    let matches = assessor.assertion_matches();

    let findings = of_types(&snapshot, &[FindingType::AssertionViolated]).await?;
    let describe = |(assertion, matches): (Assertion, AssertionMatches)| {
        let is_its = |row: &&FindingRow| matches!(&*row.observation.detail, Detail::Breach { assertion: name, .. } if *name == assertion.name);
        let count = |status| findings.iter().filter(is_its).filter(|row| row.status == status).count() as u64;
        let [breaches, accepted] = [FindingStatus::Open, FindingStatus::Accepted].map(count);
        AssertionStatus { name: assertion.name.clone(), assertion, matches, breaches, accepted }
    };
    Ok(AssertionList { items: settings.assertions.into_iter().zip(matches).map(describe).collect(), next_cursor: None })
}
