//! Keeps a scan that is being accepted from resting on chunks that a sweep is deleting.
//!
//! A sweep writes its mark, and then spares the chunks of every queued scan. A scan is queued only if no mark has come
//! since the last sweep that it saw end. So either the sweep sees the scan, or the scan is kept again after the sweep.

use selvage_domain::{Revision, TenantId};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_storage::{Effect, Expect, JobId, Order, Page, Select, Table, TableKind};
use serde::{Deserialize, Serialize};

use crate::stored::{Database, Stored, put};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct SweepMark {
    number: u64,
    pub job_id: JobId,
}

impl Stored for SweepMark {
    const TABLE: &Table = &Table { name: "sweep_marks", kind: TableKind::Records, indexes: &[] };

    fn key(&self) -> String {
        Revision(self.number).sort_key()
    }
}

impl SweepMark {
    #[boxed]
    pub async fn last(db: &Database, tenant: &TenantId) -> Result<Option<Self>> {
        Ok(db.read_records(tenant, &Select::All, &Page { order: Order::Descending, ..Page::first(1) }).await?.pop())
    }

    pub fn after(last: Option<Self>, job_id: JobId) -> Self {
        Self { number: last.map_or(1, |last| last.number + 1), job_id }
    }

    /// Effects that leave nothing behind, and fail their transaction if this mark has been written.
    pub fn expect_absent(&self) -> Result<[Effect; 2]> {
        Ok([put(self, Expect::Absent)?, Effect::Delete(Self::TABLE, self.key())])
    }
}
