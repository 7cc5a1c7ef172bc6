//! How a finding is stored, and how it moves from one status to another.

use std::sync::Arc;

use selvage_domain::{SyncId, Time};
use selvage_findings::{FindingId, FindingType, Observation, Severity};
use selvage_path_materializer::Moment;
use selvage_storage::{Table, TableKind};
use serde::{Deserialize, Serialize};

use super::deadlines::{Deadline, Matter};
use super::{Acceptance, FindingStatus};
use crate::paths::rows::HELD;
use crate::stitch::stamp::Stamp;
use crate::tables::Stored;

/// A resolved finding stays, with what was observed last, so that it returns with its history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FindingRow {
    pub(crate) id: FindingId,
    pub(crate) observation: Arc<Observation>,
    pub(crate) status: FindingStatus,
    /// It is no longer observed, but a path that it rests on waits for review.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) held: bool,
    pub(super) opened: Moment,
    /// The run that last changed or resolved it, if one has since it opened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) changed: Option<Moment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) acceptance: Option<Acceptance>,
}

impl FindingRow {
    /// The finding once this has been observed.
    pub(crate) fn observed(
        before: Option<&Self>,
        (id, observation): (FindingId, Arc<Observation>),
        moment: Moment,
    ) -> Self {
        let now = moment.at;
        let (opened, changed) = match before.filter(|row| row.stands()) {
            Some(row) if row.observation == observation && !row.held => (row.opened.clone(), row.changed.clone()),
            Some(row) => (row.opened.clone(), Some(moment)),
            None => (moment, None),
        };
        let acceptance = before.and_then(|row| row.acceptance.clone());
        Self { id, observation, status: FindingStatus::Open, held: false, opened, changed, acceptance }.reviewed(now)
    }

    /// The finding once it is no longer observed.
    pub(super) fn unobserved(&self, is_held: bool, moment: Moment) -> Self {
        match is_held {
            true if self.held => self.clone().reviewed(moment.at),
            true => Self { held: true, changed: Some(moment.clone()), ..self.clone() }.reviewed(moment.at),
            false => Self { status: FindingStatus::Resolved, held: false, changed: Some(moment), ..self.clone() },
        }
    }

    /// An acceptance ends on its date, or when the finding becomes worse than what was accepted.
    pub(super) fn reviewed(mut self, now: Time) -> Self {
        let severity = self.observation.severity;
        self.acceptance.take_if(|acceptance| acceptance.until <= now || acceptance.severity < severity);
        self.status = if self.acceptance.is_some() { FindingStatus::Accepted } else { FindingStatus::Open };
        self
    }

    pub(crate) fn stands(&self) -> bool {
        self.status != FindingStatus::Resolved
    }

    pub(super) fn last_change(&self) -> &Moment {
        self.changed.as_ref().unwrap_or(&self.opened)
    }

    pub(super) fn deadline(&self) -> Option<Deadline> {
        let acceptance = self.acceptance.as_ref().filter(|_| self.status == FindingStatus::Accepted)?;
        Some(Deadline { at: acceptance.until, id: self.id, matter: Matter::Acceptance })
    }
}

impl Stored for FindingRow {
    const TABLE: &Table =
        &Table { name: "findings", kind: TableKind::Revisioned, indexes: &["standing", "entity", "target", "held"] };

    fn key(&self) -> String {
        self.id.to_string()
    }

    fn index_values(&self) -> Vec<Option<String>> {
        vec![
            Some(standing(self.status, self.observation.severity, self.observation.finding_type())),
            Some(self.observation.entity_id.to_string()),
            self.observation.target_id().map(|id| id.to_string()),
            self.held.then(|| HELD.to_owned()),
        ]
    }
}

/// A value of the `standing` index.
pub(super) fn standing(status: FindingStatus, severity: Severity, finding_type: FindingType) -> String {
    format!("{status}/{severity}/{finding_type}")
}

impl Stamp {
    pub(crate) fn moment(&self, sync_id: Option<SyncId>) -> Moment {
        Moment { revision: self.revision, at: self.now, stitch_run_id: self.run_id.to_string(), sync_id }
    }
}
