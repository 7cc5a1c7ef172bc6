//! What is remembered of each connector between its scans.

use selvage_circuit_breaker::History;
use selvage_domain::scan::ScanScope;
use selvage_domain::{ConnectorId, Sighting, SyncId};
use selvage_storage::{Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::tables::Stored;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Connector {
    pub(crate) connector_id: ConnectorId,
    /// Its newest scan, whatever the verdict on it.
    pub(crate) latest: Sighting,
    /// Its scans that wait for an operator. While there is one, no grace period of this connector ends.
    pub(crate) under_review: Vec<HeldScan>,
    pub(crate) history: History,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct HeldScan {
    pub(crate) sync_id: SyncId,
    pub(crate) scope: ScanScope,
}

impl Connector {
    pub(crate) fn is_under_review(&self, sync_id: &SyncId) -> bool {
        self.under_review.iter().any(|held| held.sync_id == *sync_id)
    }

    pub(crate) fn end_review(&mut self, sync_id: &SyncId) {
        self.under_review.retain(|held| held.sync_id != *sync_id);
    }
}

impl Stored for Connector {
    const TABLE: &Table = &Table { name: "connectors", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        self.connector_id.to_string()
    }
}
