//! The five things that must be true of every run.

use schemars::JsonSchema;
use selvage_domain::Digest;
use serde::{Deserialize, Serialize};

use crate::{Flaw, Manifest};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Invariant {
    /// Every id follows from the input alone.
    DeterministicIds,
    /// Every evidence row is about an entity of its scan.
    EvidenceHasEntity,
    /// What the run says it did equals the rows that it wrote.
    CountsReconcile,
    /// No watermark moves back, except in an admin's replay.
    WatermarksMonotonic,
    /// Every output carries the run id and the hash of the header.
    OutputsTagged,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct InvariantCheck {
    pub invariant: Invariant,
    pub holds: bool,
    /// The first breach.
    pub breach: Option<String>,
}

/// What only a look at the run's rows can show.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Evidence {
    /// The key of a row whose id does not follow from its source system and source id.
    pub underived_id: Option<String>,
    /// The key of an evidence row that is about no entity of the scan.
    pub orphan_evidence: Option<String>,
    /// The run id and the header's hash in the journal entry, through which each row leads to its run.
    pub journal_tag: Option<(String, Digest)>,
}

impl Manifest {
    /// Checks all five. The result belongs in [`Manifest::invariants`].
    pub fn check_invariants(&self, rows: &Evidence) -> Result<Vec<InvariantCheck>, Flaw> {
        let tag = (self.header.run_id.clone(), self.header.sha256()?);
        let untagged_journal = (rows.journal_tag.as_ref() != Some(&tag)).then(|| "the journal entry".to_owned());
        let untagged_output = || {
            let untagged = self.outputs.iter().find(|it| (&it.run_id, it.header_sha256) != (&tag.0, tag.1));
            untagged.map(|output| format!("`{}`", output.table))
        };
        let untagged = untagged_journal.or_else(untagged_output);
        let breaches = [
            (
                Invariant::DeterministicIds,
                rows.underived_id.as_ref().map(|key| format!("the id of {key} is not its own")),
            ),
            (Invariant::EvidenceHasEntity, rows.orphan_evidence.as_ref().map(|key| format!("{key} has no entity"))),
            (Invariant::CountsReconcile, self.unbalanced_equation()),
            (Invariant::WatermarksMonotonic, self.retreating_watermark()),
            (Invariant::OutputsTagged, untagged.map(|what| format!("{what} lacks the run id or the header's hash"))),
        ];
        Ok(breaches.map(|(invariant, breach)| InvariantCheck { invariant, holds: breach.is_none(), breach }).into())
    }

    /// Fails if the run reported a breach, or the manifest itself shows one. The rest takes a replay.
    pub(crate) fn confirm_invariants(&self) -> Result<(), Flaw> {
        let rows =
            Evidence { journal_tag: Some((self.header.run_id.clone(), self.header_sha256)), ..Evidence::default() };
        let again = self.check_invariants(&rows)?;
        if let Some(check) = self.invariants.iter().chain(&again).find(|check| !check.holds) {
            let breach = check.breach.as_deref().unwrap_or("no detail was recorded");
            return Err(Flaw::new(format!("the invariant {:?} does not hold: {breach}", check.invariant)));
        }
        Flaw::unless(self.invariants == again, || "it does not report on every invariant".to_owned())
    }

    fn unbalanced_equation(&self) -> Option<String> {
        let equation = self.equations.iter().find(|equation| equation.decided != equation.written)?;
        Some(format!("{}: {} decided and {} written", equation.name, equation.decided, equation.written))
    }

    fn retreating_watermark(&self) -> Option<String> {
        let Self { header, .. } = self;
        let moved = header.windows.iter().find(|it| it.watermark_after < it.watermark_before && !header.replay_mode)?;
        Some(format!("the watermark of `{}` moved back", moved.source))
    }
}
