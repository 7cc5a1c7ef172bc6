//! A tenant's standing in figures, and how it has moved.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use selvage_domain::{Revision, TenantId, Time};
use selvage_findings::{FindingType, Severity};
use selvage_storage::{JobId, Order, Page, Select, Table, TableKind};
use serde::{Deserialize, Serialize};
use strum::VariantArray as _;

use super::FindingStatus;
use super::rows::FindingRow;
use crate::snapshot::Snapshot;
use crate::tables::Stored;
use crate::{AsOf, Cursor, Limit, List, Result, Service};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Posture {
    /// The revision from which these figures have held.
    pub revision: Revision,
    /// Null before the first stitch run.
    pub run_id: Option<JobId>,
    pub since: Option<Time>,
    /// Active or stale.
    pub entities: u64,
    pub paths: u64,
    /// The paths that lead to something sensitive, or make their workload an administrator.
    pub sensitive_paths: u64,
    pub open_findings: u64,
    pub accepted_findings: u64,
    pub open_by_severity: BTreeMap<Severity, u64>,
    /// The most severe first. Pairs of a type and a severity that have no finding are left out.
    pub findings: Vec<FindingTally>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FindingTally {
    pub finding_type: FindingType,
    pub severity: Severity,
    pub open: u64,
    pub accepted: u64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct PostureQuery {
    pub as_of: Option<AsOf>,
    pub limit: Option<Limit>,
    pub cursor: Option<Cursor>,
}

impl Service {
    /// For the posture after one stitch run, ask as of that run's revision.
    pub async fn posture(&self, tenant: &TenantId, as_of: Option<AsOf>) -> Result<Posture> {
        Posture::load(&self.findings_snapshot(tenant, as_of, None).await?).await
    }

    /// Each posture that differs from the one before it, newest first.
    pub async fn posture_history(&self, tenant: &TenantId, query: PostureQuery) -> Result<List<Posture>> {
        let snapshot = self.findings_snapshot(tenant, query.as_of, query.cursor.as_ref()).await?;
        snapshot.list(&Select::All, Order::Descending, (query.limit, query.cursor.as_ref()), |_| true).await
    }
}

impl Posture {
    pub(crate) async fn load(snapshot: &Snapshot) -> Result<Self> {
        let latest = snapshot.read(&Select::All, &Page { order: Order::Descending, ..Page::first(1) }).await?.pop();
        let open_by_severity = Severity::VARIANTS.iter().map(|&severity| (severity, 0)).collect();
        Ok(latest.unwrap_or(Self { open_by_severity, ..Self::default() }))
    }

    pub(super) fn count(&mut self, row: &FindingRow, by: i64) {
        let (finding_type, severity) = (row.observation.finding_type(), row.observation.severity);
        let place = |tally: &FindingTally| (Reverse(tally.severity), tally.finding_type);
        let index =
            self.findings.binary_search_by_key(&(Reverse(severity), finding_type), place).unwrap_or_else(|index| {
                self.findings.insert(index, FindingTally { finding_type, severity, open: 0, accepted: 0 });
                index
            });
        let add = |count: &mut u64| *count = count.saturating_add_signed(by);
        match row.status {
            FindingStatus::Open => {
                let by_severity = self.open_by_severity.entry(severity).or_default();
                [&mut self.findings[index].open, &mut self.open_findings, by_severity].into_iter().for_each(add);
            }
            FindingStatus::Accepted => {
                [&mut self.findings[index].accepted, &mut self.accepted_findings].into_iter().for_each(add);
            }
            FindingStatus::Resolved => {}
        }
        self.findings.retain(|tally| tally.open + tally.accepted > 0);
    }
}

impl Stored for Posture {
    const TABLE: &Table = &Table { name: "posture_snapshots", kind: TableKind::Revisioned, indexes: &[] };

    fn key(&self) -> String {
        self.revision.sort_key()
    }
}
