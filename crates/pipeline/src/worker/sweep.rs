//! Deletes what a published checkpoint has made needless. It cannot be undone, and can be cut short and run again.

use std::collections::HashSet;

use itertools::Itertools as _;
use selvage_domain::{Digest, Revision};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::payload::Payload;
use selvage_rows::catalogue::checkpointed_tables;
use selvage_rows::checkpoint::Checkpoint;
use selvage_rows::connector::Connector;
use selvage_rows::journal::JournalEntry;
use selvage_rows::manifests::StoredManifest;
use selvage_rows::stitch_runs::StitchRunRow;
use selvage_rows::stored::{Snapshot, Stored, put};
use selvage_rows::submission::Receipt;
use selvage_rows::sweeps::SweepMark;
use selvage_rows::syncs::SyncRow;
use selvage_rows::task::Task;
use selvage_storage::{Boundary, Effect, Expect, Lease, Order, Table, Version, VersionPage};

use crate::service::Service;

const AT_ONCE: usize = 1000;
/// No evidence pack reads these.
const OF_RUNS: [&Table; 3] = [SyncRow::TABLE, StitchRunRow::TABLE, Connector::TABLE];

impl Service {
    /// `prune` is the revision that called for it. The journal goes last, since it says which scans there were.
    #[boxed]
    pub(crate) async fn sweep(&self, lease: &Lease, latest: &Snapshot, prune: Revision) -> Result<()> {
        let (store, tenant) = (&self.db.store, &latest.tenant);
        let missing = || Error::Internal("there is no checkpoint to sweep up to".to_owned());
        let checkpoint = Checkpoint::load(latest).await?.ok_or_else(missing)?;
        let forgotten = latest.at(prune).changed_since::<SyncRow>(Boundary::Closed, prune.previous()).await?;
        for syncs in forgotten.chunks(AT_ONCE) {
            let receipts = syncs.iter().map(|it| Effect::Delete(Receipt::TABLE, it.row.sync_id.to_string()));
            store.commit(tenant, &receipts.collect_vec()).await?;
        }
        for table in checkpointed_tables() {
            self.delete(lease, Needless::closed(latest, &checkpoint, table)).await?;
        }
        self.delete_scans(lease, latest, checkpoint.horizon.revision).await?;
        for table in [StoredManifest::TABLE, JournalEntry::TABLE] {
            self.delete(lease, Needless::earlier(latest, &checkpoint, table)).await?;
        }
        Ok(())
    }

    async fn delete(&self, lease: &Lease, mut needless: Needless<'_>) -> Result<()> {
        while let Some(versions) = needless.next().await? {
            let versions = versions.into_iter().map(|version| (version.key, version.valid_from)).collect();
            self.db.store.delete_versions(lease, needless.table, versions).await?;
        }
        Ok(())
    }

    async fn delete_scans(&self, lease: &Lease, latest: &Snapshot, horizon: Revision) -> Result<()> {
        let (store, tenant) = (&*self.db.store, &latest.tenant);
        let mark = SweepMark::after(SweepMark::last(&self.db, tenant).await?, lease.job.id);
        store.commit(tenant, &[put(&mark, Expect::Absent)?]).await?;

        let (mut old, mut kept) = (Vec::new(), Vec::new());
        for job in store.jobs(Some(tenant)).await? {
            kept.extend(Task::of(&job)?.payload());
        }
        let mut sort =
            |it: JournalEntry| if it.revision < horizon { &mut old } else { &mut kept }.extend(it.task.payload());
        latest.each_row(|version| sort(version.row)).await?;
        let needed: HashSet<Digest> = Payload::blobs_of(&kept, store, tenant).await?.into_iter().collect();
        let mut needless = Payload::blobs_of(&old, store, tenant).await?;
        needless.retain(|digest| !needed.contains(digest));
        for digests in needless.chunks(AT_ONCE) {
            store.delete_blobs(lease, digests.to_vec()).await?;
        }
        Ok(())
    }
}

/// One table's versions that a checkpoint has made needless, in batches.
pub(crate) struct Needless<'a> {
    latest: &'a Snapshot,
    table: &'static Table,
    spared: &'a [Revision],
    page: VersionPage,
}

impl<'a> Needless<'a> {
    /// Those that had been closed by the horizon, and that no evidence pack reads.
    pub(crate) fn closed(latest: &'a Snapshot, checkpoint: &'a Checkpoint, table: &'static Table) -> Self {
        let spared = if OF_RUNS.contains(&table) { &[][..] } else { &checkpoint.pack_revisions };
        Self { latest, table, spared, page: first_page(Boundary::Closed, checkpoint.horizon.revision) }
    }

    /// Those from before the horizon, of a table whose rows are never closed.
    pub(crate) fn earlier(latest: &'a Snapshot, checkpoint: &Checkpoint, table: &'static Table) -> Self {
        Self { latest, table, spared: &[], page: first_page(Boundary::Opened, checkpoint.horizon.revision.previous()) }
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Vec<Version>>> {
        loop {
            let mut versions = self.latest.store.versions(&self.latest.tenant, self.table, &self.page).await?;
            let Some(last) = versions.last() else { return Ok(None) };
            self.page.after = Some((last.valid_to.unwrap_or(last.valid_from), last.key.clone()));
            versions.retain(|version| {
                let next_spared = self.spared.get(self.spared.partition_point(|&it| it < version.valid_from));
                next_spared.zip(version.valid_to).is_none_or(|(&spared, closed)| spared >= closed)
            });
            if !versions.is_empty() {
                return Ok(Some(versions));
            }
        }
    }
}

fn first_page(boundary: Boundary, through: Revision) -> VersionPage {
    VersionPage { boundary, since: Revision(0), through, after: None, limit: AT_ONCE, order: Order::Ascending }
}
