//! Builds a tenant again from its exported record, one revision at a time, in a store of its own.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use selvage_attestation::{Attested, Chain, Head, Manifest};
use selvage_domain::{Digest, Revision, TenantId, Time};
use selvage_exports::{bundle, checkpoint_rows, snapshot_rows};
use selvage_jobs::changes::PendingWrite;
use selvage_jobs::dispatch;
use selvage_jobs::seal::facts::Facts;
use selvage_jobs::seal::manifest::draft;
use selvage_jobs::stitch::stitcher::Stitchers;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::payload::Payload;
use selvage_revisions::random::random;
use selvage_revisions::stamp::Stamp;
use selvage_revisions::tally::Tally;
use selvage_rows::catalogue::{purged_tables, rewrite};
use selvage_rows::connector_keys;
use selvage_rows::journal::JournalEntry;
use selvage_rows::manifests::StoredManifest;
use selvage_rows::reads::read_by;
use selvage_rows::stored::{Snapshot, Stored};
use selvage_rows::task::{FollowUp, Outcome, Task};
use selvage_rows::watermarks::WatermarkRow;
use selvage_storage::{ClaimRequest, Effect, JobId, Lease, Queue, Row, Select, Store, Write};

const BATCH_ROWS: usize = 5000;

/// Its futures compute without yielding, so give them a thread of their own in a process that has other work.
pub struct Replayer {
    store: Arc<dyn Store>,
    tenant: TenantId,
    stitchers: Stitchers,
}

/// One revision of a snapshot.
#[derive(Debug)]
#[non_exhaustive]
pub struct Restored {
    pub manifest: Attested<Manifest>,
    /// The tables of which the snapshot has fewer rows than the manifest counts. Only a purge can explain that.
    pub incomplete_tables: Vec<String>,
    /// For a purge: the tables from which it took history.
    pub purged_tables: Vec<String>,
}

/// A pruned record's checkpoint, once its rows are in the store.
#[derive(Debug)]
#[non_exhaustive]
pub struct Resumed {
    /// It goes on from the horizon.
    pub chain: Chain,
    /// The tables of which there are fewer rows than the checkpoint counts. Only a purge can explain that.
    pub incomplete_tables: Vec<String>,
}

/// A run's journal entry, and the manifest that it has been checked against.
type Run<'a> = (&'a str, &'a Attested<Manifest>);

impl Replayer {
    /// The store must be empty, and opened with [`TABLES`](crate::TABLES).
    pub fn new(store: Arc<dyn Store>, tenant: TenantId) -> Self {
        Self { store, tenant, stitchers: Stitchers::default() }
    }

    /// Makes a scan available to the runs that read it, and gives its hash.
    pub async fn keep_scan(&self, body: impl Read) -> Result<Digest> {
        Ok(Payload::keep(&*self.store, &self.tenant, body).await?.sha256)
    }

    /// Runs the next revision's job with its recorded time, and gives the first way in which the result differs
    /// from its manifest. After a difference the replay cannot go on.
    pub async fn replay(&mut self, journal: &str, recorded: &Attested<Manifest>) -> Result<Option<String>> {
        let mut entry = JournalEntry::from_body(&recorded.predicate.header.revision.sort_key(), journal)?;
        let (lease, snapshot) = self.begin().await?;
        if let Task::Sync(submission) = &entry.task
            && let Some(signer) = &submission.signer
            && (connector_keys::load(&snapshot, &submission.connector_id).await?.keys.iter())
                .all(|key| key.public_key != signer.public_key)
        {
            return Ok(Some(format!("the scan's key, {}, was never registered for its connector", signer.key_id)));
        }

        let stamp = Stamp { run_id: entry.run_id, revision: lease.head.next(), now: entry.now };
        let mut stitcher = self.stitchers.take_for(&entry.task, &self.tenant, entry.stitcher_enabled);
        let changes = dispatch::decide(&snapshot, &stamp, &entry.task, &mut stitcher).await?;
        let facts = Facts::gather(&self.tenant, &entry.task, &changes);
        let mut tally = Tally::default();
        self.write(&lease, changes.writes.into_iter().map(PendingWrite::into_write), |write| tally.add(write)).await?;

        entry.calls_for_stitch = changes.follow_ups.iter().any(FollowUp::is_stitch);
        (entry.revision, entry.outcome, entry.outputs) = (stamp.revision, changes.outcome, tally.finish());
        let replayed = draft(&snapshot, facts, &mut entry, Vec::new()).await?;
        self.store.write(&lease, vec![entry.to_write()?, StoredManifest::of(recorded)?.to_write()?]).await?;
        self.store.publish(&lease, &[]).await?;
        self.stitchers.keep(&self.tenant, stitcher);
        Ok(recorded.predicate.first_difference(&replayed)?)
    }

    /// Writes the next revision from a snapshot's files, and checks its rows against the manifest among them.
    pub async fn restore(&mut self, files: impl Iterator<Item = std::io::Result<Vec<u8>>>) -> Result<Restored> {
        let (lease, _) = self.begin().await?;
        let (mut tally, mut journal, mut manifests) = (Tally::default(), Vec::new(), Vec::new());
        for file in files {
            let file = file.map_err(|error| Error::internal("read the snapshot", error))?;
            let sort = |write: &Write| match write {
                Write::Put(table, row) if *table == JournalEntry::TABLE => journal.push(row.clone()),
                Write::Put(table, row) if *table == StoredManifest::TABLE => manifests.push(row.clone()),
                other => tally.add(other),
            };
            self.write(&lease, snapshot_rows::read(&file), sort).await?;
        }
        self.store.publish(&lease, &[]).await?;

        let ([journal], [manifest]) = (journal.as_slice(), manifests.as_slice()) else {
            return Err(Error::Conflict("it does not hold one journal entry and one manifest".to_owned()));
        };
        check_restored(journal, manifest, tally)
    }

    /// Starts from the rows that stood at the horizon, in place of the runs before it, and checks them against the
    /// checkpoint that `prune` signed. Call it before anything else.
    pub async fn resume(
        &mut self,
        prune: Run<'_>,
        (entry, first): Run<'_>,
        files: impl Iterator<Item = std::io::Result<Vec<u8>>>,
    ) -> Result<Resumed> {
        let refused = |problem: &str| Error::Conflict(problem.to_owned());
        let Outcome::Pruned(checkpoint) = JournalEntry::from_body("prune", prune.0)?.outcome else {
            return Err(refused("its run is no prune"));
        };
        let horizon = Head { revision: first.predicate.header.revision, sha256: first.sha256 };
        if checkpoint.horizon != horizon || prune.1.predicate.header.tenant_id != self.tenant {
            return Err(refused("it does not start with the manifest that the prune signed"));
        }
        let (mut tally, mut revisions) = (Tally::default(), BTreeMap::<Revision, Vec<Write>>::new());
        for file in files {
            for row in checkpoint_rows::read(&file.map_err(|error| Error::internal("read the checkpoint", error))?) {
                let (since, write) = row?;
                if let Write::Put(table, row) = &write {
                    tally.add_version(table, since, &row.key, &row.body);
                }
                revisions.entry(since).or_default().push(write);
            }
        }
        let counts = checkpoint.tables.iter().map(|(table, rows)| (table, rows.written, rows.digest));
        let incomplete_tables = incomplete(counts, tally, "the checkpoint signed")?;

        // Jobs ask when a row was written, so each goes in as the revision that it had.
        let entry = rewrite(JournalEntry::TABLE.name, horizon.revision.sort_key(), Some(entry.to_owned()))?;
        revisions.entry(horizon.revision).or_default().extend([entry, StoredManifest::of(first)?.to_write()?]);
        for revision in (1..=horizon.revision.0).map(Revision) {
            let (lease, _) = self.begin().await?;
            self.write(&lease, revisions.remove(&revision).into_iter().flatten().map(Ok), |_| ()).await?;
            self.store.publish(&lease, &[]).await?;
        }
        let watermarks: Vec<WatermarkRow> = self.latest().await?.all(Select::All).await?;
        let watermarks = watermarks.into_iter().map(|row| (row.connector_id, row.source, row.watermark));
        Ok(Resumed { chain: Chain::resume(self.tenant.clone(), horizon, watermarks), incomplete_tables })
    }

    /// The earliest revision that the next run read. It cannot be replayed if that was pruned.
    pub async fn earliest_read(&self, journal: &str) -> Result<Revision> {
        read_by(&JournalEntry::from_body("next", journal)?, &self.latest().await?).await
    }

    /// The settings in force now, as the files of an export.
    pub async fn settings(&self) -> Result<Vec<(String, Vec<u8>)>> {
        Ok(bundle::settings(&self.latest().await?).await?.into())
    }

    async fn latest(&self) -> Result<Snapshot> {
        Ok(Snapshot::new(self.store.clone(), self.tenant.clone(), self.store.head(&self.tenant).await?))
    }

    /// A store takes writes only under a lease, and gives a lease only for a job, so a stand-in is queued.
    async fn begin(&self) -> Result<(Lease, Snapshot)> {
        let job = Task::Timer.job(JobId::from(random()?), Time::EPOCH)?;
        self.store.commit(&self.tenant, &[Effect::Enqueue(job)]).await?;
        let tenant = Some(self.tenant.clone());
        let request =
            ClaimRequest { queues: vec![Queue::Sync], tenant, now: Time::EPOCH, lease: Duration::from_secs(60) };
        let in_use = || Error::Internal("the store for the replay is in use".to_owned());
        let lease = self.store.claim(&request).await?.ok_or_else(in_use)?;
        let snapshot = Snapshot::new(self.store.clone(), self.tenant.clone(), lease.head);
        Ok((lease, snapshot))
    }

    async fn write(
        &self,
        lease: &Lease,
        mut writes: impl Iterator<Item = Result<Write>>,
        mut note: impl FnMut(&Write),
    ) -> Result<()> {
        loop {
            let batch: Vec<Write> = writes.by_ref().take(BATCH_ROWS).collect::<Result<_>>()?;
            if batch.is_empty() {
                return Ok(());
            }
            batch.iter().for_each(&mut note);
            self.store.write(lease, batch).await?;
        }
    }
}

fn check_restored(journal: &Row, stored: &Row, tally: Tally) -> Result<Restored> {
    let row = StoredManifest::from_body(&stored.key, &stored.body)?;
    let manifest = Attested::<Manifest>::open(row.envelope.clone())?;
    let are_its_own = row == StoredManifest::of(&manifest)?
        && row.key() == stored.key
        && (&journal.key, Digest::of(&journal.body)) == (&stored.key, manifest.predicate.journal_sha256);
    if !are_its_own {
        return Err(Error::Conflict("its journal entry is not the one that its manifest describes".to_owned()));
    }
    let Manifest { header, outputs, .. } = &manifest.predicate;
    let counts = outputs.iter().map(|output| (&output.table, output.written + output.closed, output.sha256));
    let incomplete_tables = incomplete(counts, tally, "the run wrote")?;
    let is_purge = header.kind == "purge" && !outputs.is_empty();
    let purged_tables = purged_tables(outputs.iter().map(|it| it.table.clone())).filter(|_| is_purge).collect();
    Ok(Restored { manifest, incomplete_tables, purged_tables })
}

/// The tables that have fewer rows than were signed. Any other difference is an error.
fn incomplete<'a>(
    signed: impl Iterator<Item = (&'a String, u64, Digest)>,
    tally: Tally,
    by: &str,
) -> Result<Vec<String>> {
    let differs = |table: &str| Error::Conflict(format!("its rows of `{table}` are not those that {by}"));
    let (mut found, mut incomplete) = (tally.finish(), Vec::new());
    for (table, count, digest) in signed {
        match found.remove(table) {
            Some(rows) if rows.digest == digest => {}
            Some(rows) if rows.written + rows.closed >= count => return Err(differs(table)),
            _ => incomplete.push(table.clone()),
        }
    }
    found.keys().next().map_or(Ok(incomplete), |table| Err(differs(table)))
}
