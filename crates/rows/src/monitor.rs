//! What one look at a tenant leaves for the next.

use std::collections::BTreeSet;

use selvage_domain::{Revision, Time};
use selvage_storage::{Job, JobId, JobState, Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::stored::Stored;

pub const KEY: &str = "state";

/// What one look leaves for the next.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MonitorState {
    pub checked_at: Option<Time>,
    /// The queue does not say when a job started, so this is when it was first seen running.
    pub running: Option<(JobId, Time)>,
    /// The midnight at which the next digest begins.
    pub digest_from: Option<Time>,
    /// The types of finding that a digest has announced.
    pub finding_types: BTreeSet<String>,
    /// The last run whose findings the webhooks have been told of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub told_through: Option<Revision>,
}

impl MonitorState {
    pub fn observe(&mut self, jobs: &[Job], now: Time) {
        let running = jobs.iter().find(|job| job.state == JobState::Running);
        self.running = running.map(|job| self.running.filter(|&(id, _)| id == job.id).unwrap_or((job.id, now)));
        self.checked_at = Some(now);
    }
}

impl Stored for MonitorState {
    const TABLE: &Table = &Table { name: "monitor_state", kind: TableKind::Records, indexes: &[] };

    fn key(&self) -> String {
        KEY.to_owned()
    }
}
