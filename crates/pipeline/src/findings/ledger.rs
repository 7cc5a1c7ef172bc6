//! The one place where findings are written. It keeps their deadlines and the posture in step with them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::FindingRow;
use super::{Posture, deadlines};
use crate::Result;
use crate::changes::Changes;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;

/// What one stitch run did to the tenant's findings.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FindingCounts {
    pub opened: u64,
    pub changed: u64,
    pub resolved: u64,
}

pub(super) struct Ledger<'a> {
    changes: &'a mut Changes,
    before: Posture,
    pub(super) posture: Posture,
    counts: FindingCounts,
}

impl<'a> Ledger<'a> {
    pub(super) async fn open(snapshot: &Snapshot, changes: &'a mut Changes) -> Result<Self> {
        let posture = Posture::load(snapshot).await?;
        Ok(Self { changes, before: posture.clone(), posture, counts: FindingCounts::default() })
    }

    pub(super) fn write(&mut self, before: Option<&FindingRow>, after: FindingRow) {
        if before == Some(&after) {
            return;
        }
        *match (before.is_some_and(FindingRow::stands), after.stands()) {
            (false, _) => &mut self.counts.opened,
            (true, true) => &mut self.counts.changed,
            (true, false) => &mut self.counts.resolved,
        } += 1;
        before.iter().for_each(|row| self.posture.count(row, -1));
        self.posture.count(&after, 1);
        deadlines::replace(before.and_then(FindingRow::deadline), after.deadline(), self.changes);
        self.changes.put(after);
    }

    pub(super) fn close(&mut self, row: &FindingRow) {
        self.posture.count(row, -1);
        deadlines::replace(row.deadline(), None, self.changes);
        self.changes.close::<FindingRow>(row.id);
    }

    /// A run that changes no figure shares the posture of the run before it.
    pub(super) fn finish(self, stamp: &Stamp) -> FindingCounts {
        if self.posture != self.before {
            let (revision, run_id, since) = (stamp.revision, Some(stamp.run_id), Some(stamp.now));
            self.changes.put(Posture { revision, run_id, since, ..self.posture });
        }
        self.counts
    }
}
