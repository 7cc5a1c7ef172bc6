//! A run's stages. Each takes in what the one before gave out, and holds that one's hash.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_domain::{Digest, Time};
use serde::{Deserialize, Serialize};

use crate::{Flaw, Manifest};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Stage {
    #[serde(flatten)]
    pub report: StageReport,
    pub input_sha256: Digest,
    /// Of the stage before or, for the first, of the header.
    pub previous_sha256: Digest,
}

/// What a stage says of itself.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct StageReport {
    pub name: String,
    pub status: String,
    pub finished_at: Time,
    pub counts: BTreeMap<String, u64>,
    pub output_sha256: Digest,
}

impl Stage {
    /// Links the reports, starting from the header's hash and the hash of the run's input.
    pub fn chain(
        header_sha256: Digest,
        input_sha256: Digest,
        reports: impl IntoIterator<Item = StageReport>,
    ) -> Result<Vec<Self>, Flaw> {
        let (mut stages, mut previous_sha256, mut input_sha256) = (Vec::new(), header_sha256, input_sha256);
        for report in reports {
            let stage = Self { report, input_sha256, previous_sha256 };
            previous_sha256 = serde_json::to_vec(&stage).map(Digest::of).map_err(Flaw::new)?;
            input_sha256 = stage.report.output_sha256;
            stages.push(stage);
        }
        Ok(stages)
    }
}

pub(crate) fn check(manifest: &Manifest) -> Result<(), Flaw> {
    let Manifest { stages, header_sha256, journal_sha256, .. } = manifest;
    let first = stages.first().ok_or_else(|| Flaw::new("it has no stages"))?;
    let linked = Stage::chain(*header_sha256, first.input_sha256, stages.iter().map(|stage| stage.report.clone()))?;
    if let Some((stage, _)) = stages.iter().zip(&linked).find(|(stage, linked)| stage != linked) {
        return Err(Flaw::new(format!("its stage `{}` does not follow from what came before", stage.report.name)));
    }
    let ends_in_journal = stages.last().is_some_and(|last| last.report.output_sha256 == *journal_sha256);
    Flaw::unless(ends_in_journal, || "its last stage does not give its journal entry".to_owned())
}
