//! Checks an export with nothing but its folder: the files, then the chain with its signers and epochs, then a
//! replay of this build's epoch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use futures::future::{FutureExt as _, LocalBoxFuture};
use selvage_attestation::{Attested, Chain, Flaw, KeyId, Manifest, Signers, layout};
use selvage_domain::{Digest, Revision};
use selvage_pipeline::{KnownEpoch, Replayer, Store, TABLES};
use selvage_storage_sqlite::SqliteStore;

use crate::checkpoint::{self, Start};
use crate::export::Folder;
use crate::{Difference, Error, NotReplayed, Report, Verdict};

/// What the auditor knows from elsewhere. Without it, an export can only be shown to agree with itself.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Pins {
    /// Everything must be signed by one of these, or by a key that a rotation joins to one.
    pub keys: BTreeSet<KeyId>,
    /// The chain must hold the manifest with this hash.
    pub head: Option<Digest>,
}

/// Blocks while it reads and replays. It uses no network, and no store but one of its own in memory.
pub async fn verify(folder: &Path, pins: &Pins) -> Result<Report, Error> {
    if !folder.is_dir() {
        return Err(Error::BadInput(format!("there is no folder {}", folder.display())));
    }
    report(folder, pins).await
}

/// Boxed, so that it is compiled here and not in every crate that verifies.
fn report<'a>(folder: &'a Path, pins: &'a Pins) -> LocalBoxFuture<'a, Result<Report, Error>> {
    async move {
        let store =
            SqliteStore::in_memory(TABLES).await.map_err(|error| Error::could_not("start the replay", error))?;
        let mut report = Report::default();
        report.difference = check(folder, pins, Arc::new(store), &mut report).await.err();
        Ok(report)
    }
    .boxed_local()
}

async fn check(root: &Path, pins: &Pins, store: Arc<dyn Store>, report: &mut Report) -> Result<(), Difference> {
    let folder = Folder::open(root)?;
    let index = &folder.index;
    (report.tenant_id, report.from, report.head) = (Some(index.tenant_id.clone()), Some(index.from), Some(index.head));
    (report.selvage_version, report.files) = (Some(index.selvage_version.clone()), folder.file_count());

    let (chain, replayer) = (Chain::new(index.tenant_id.clone()), Replayer::new(store, index.tenant_id.clone()));
    let (epoch, unexplained, purged, scans_seen) = Default::default();
    let mut verifier = Verifier {
        folder: &folder,
        report,
        chain,
        replayer,
        head_wanted: pins.head,
        epoch,
        unexplained,
        purged,
        scans_seen,
        prune: None,
    };
    verifier.restore_checkpoint().await?;
    verifier.restore_snapshot().await?;
    verifier.check_chain(&pins.keys)?;
    verifier.check_runs().await?;
    verifier.report.result = Verdict::Verified;
    Ok(())
}

struct Verifier<'a> {
    folder: &'a Folder,
    report: &'a mut Report,
    chain: Chain,
    replayer: Replayer,
    /// The pinned head, until the chain has been seen to hold it.
    head_wanted: Option<Digest>,
    /// That of the last manifest in the chain.
    epoch: usize,
    /// The first revision that lacks rows of each table, until a later purge accounts for them.
    unexplained: BTreeMap<String, Revision>,
    /// The tables from which the restored purges took history.
    purged: BTreeSet<String>,
    scans_seen: BTreeSet<Digest>,
    /// The manifest that signs the checkpoint, until the chain has been seen to hold it.
    prune: Option<Attested<Manifest>>,
}

impl Verifier<'_> {
    async fn restore_checkpoint(&mut self) -> Result<(), Difference> {
        let Some(Start { signed_by, first, resumed }) = checkpoint::restore(self.folder, &mut self.replayer).await?
        else {
            return Ok(());
        };
        self.epoch = known_epoch(&first).map_err(|flaw| Difference::new(layout::HORIZON_RUN[0], flaw))?.number;
        self.head_wanted.take_if(|head| *head == first.sha256);
        self.note_incomplete(resumed.incomplete_tables, first.predicate.header.revision);
        (self.report.horizon, self.chain, self.prune) = (resumed.chain.head(), resumed.chain, Some(signed_by));
        Ok(())
    }

    fn horizon(&self) -> Revision {
        self.report.horizon.map(|head| head.revision).unwrap_or_default()
    }

    async fn restore_snapshot(&mut self) -> Result<(), Difference> {
        for revision in (self.horizon().0 + 1..self.folder.index.from.0).map(Revision) {
            let manifest = self.restore(revision).await?;
            self.extend_chain(&manifest).map_err(|flaw| Difference::new(rows_of(revision), flaw))?;
        }
        self.check_no_rows_are_missing()
    }

    /// Takes a revision's rows in place of its run, and gives the manifest that they were checked against.
    async fn restore(&mut self, revision: Revision) -> Result<Attested<Manifest>, Difference> {
        let prefix = layout::snapshot_prefix(revision);
        let files = self.folder.names_under(&prefix).map(|name| self.folder.read(name));
        let restored = self.replayer.restore(files).await.map_err(|error| Difference::new(rows_of(revision), error))?;
        self.note_incomplete(restored.incomplete_tables, revision);
        self.purged.extend(restored.purged_tables);
        if matches!(restored.manifest.predicate.header.kind.as_str(), "purge" | "erase") {
            self.unexplained.retain(|table, _| !self.purged.contains(table));
        }
        Ok(restored.manifest)
    }

    fn note_incomplete(&mut self, tables: Vec<String>, revision: Revision) {
        for table in tables {
            self.unexplained.entry(table.clone()).or_insert(revision);
            if let Err(at) = self.report.purged_from_snapshot.binary_search(&table) {
                self.report.purged_from_snapshot.insert(at, table);
            }
        }
    }

    fn check_no_rows_are_missing(&self) -> Result<(), Difference> {
        let is_purged =
            |table: &String| self.folder.index.later_purges.iter().any(|purge| purge.tables.contains(table));
        match self.unexplained.iter().filter(|(table, _)| !is_purged(table)).min_by_key(|&(_, revision)| revision) {
            Some((table, &revision)) => {
                Err(Difference::new(rows_of(revision), format!("rows of `{table}` are missing")))
            }
            None => Ok(()),
        }
    }

    fn check_chain(&mut self, trusted: &BTreeSet<KeyId>) -> Result<(), Difference> {
        let (index, mut signers, mut public_keys) = (&self.folder.index, Signers::default(), BTreeSet::new());
        for revision in self.period() {
            let manifest = self.manifest(revision)?;
            self.extend_chain(&manifest).map_err(|flaw| Difference::new(layout::manifest(revision), flaw))?;
            self.report.signed_scans += u64::from(manifest.predicate.header.scan_signer.is_some());
            signers.note(revision, &manifest.predicate.recorder.signers);
            public_keys.extend(manifest.predicate.recorder.signers);
        }
        if self.chain.head() != Some(index.head) {
            return Err(Difference::new(layout::INDEX, "its head is not the end of the chain"));
        }
        // A period that ends before the prune has only the prune's own signatures for its checkpoint.
        if let Some(Manifest { header, recorder, .. }) = self.prune.as_ref().map(|prune| &prune.predicate) {
            if header.revision <= index.head.revision {
                return Err(Difference::new(layout::CHECKPOINT_RUN[0], "it is not in the chain"));
            }
            signers.note(header.revision, &recorder.signers);
        }
        signers.note(index.head.revision, &index.signers);
        for key in public_keys.iter().chain(&index.signers) {
            self.expect_file(&layout::public_key(key.id()), key.to_pem().as_bytes(), "it is not the key that signed")?;
        }

        self.report.signers = signers.runs().to_vec();
        self.report.signed = signers.runs().iter().all(|run| !run.key_ids.is_empty());
        if !trusted.is_empty() {
            signers.check_trusted(trusted).map_err(|flaw| Difference::new("the pinned key", flaw))?;
            self.report.keys_pinned = true;
        }
        self.head_wanted.map_or(Ok(()), |head| {
            let pruned = if self.report.horizon.is_some() { ", or was pruned past it" } else { "" };
            let problem =
                format!("no manifest has the hash {head}: the chain was rewritten, or ends before it{pruned}");
            Err(Difference::new("the pinned head", problem))
        })
    }

    async fn check_runs(&mut self) -> Result<(), Difference> {
        for revision in self.period() {
            let recorded = self.manifest(revision)?;
            let epoch = known_epoch(&recorded).map_err(|flaw| Difference::new(layout::manifest(revision), flaw))?;
            let name = layout::journal(revision);
            let journal = self.folder.journal(&name, &recorded.predicate)?;
            if self.report.horizon.is_some()
                && self.replayer.earliest_read(&journal).await.map_err(|error| Difference::new(&name, error))?
                    < self.horizon()
            {
                self.restore_in_place_of(&recorded).await?;
                self.report.read_pruned_history.push(revision);
                continue;
            }
            for scan in recorded.predicate.header.scans() {
                if self.scans_seen.insert(scan.sha256) {
                    self.keep_scan(scan.sha256).await?;
                }
            }
            if epoch.is_current {
                self.replay(&journal, &recorded).await?
            } else {
                self.pass_over(&recorded, epoch).await?
            }
        }
        self.check_no_rows_are_missing()?;
        // Another epoch may write the same settings differently. The index's signature still covers them.
        if self.report.replayed.is_empty() {
            return Ok(());
        }
        let settings = self.replayer.settings().await.map_err(|error| Difference::new("settings", error))?;
        settings
            .iter()
            .try_for_each(|(name, content)| self.expect_file(name, content, "the replay ends with other settings"))
    }

    async fn restore_in_place_of(&mut self, recorded: &Attested<Manifest>) -> Result<(), Difference> {
        let revision = recorded.predicate.header.revision;
        match self.restore(revision).await?.sha256 == recorded.sha256 {
            true => Ok(()),
            false => Err(Difference::new(rows_of(revision), "they are the rows of another manifest")),
        }
    }

    /// Checks what can be checked of a run that another epoch made. An export from its own epoch has no rows for it.
    async fn pass_over(&mut self, recorded: &Attested<Manifest>, epoch: KnownEpoch) -> Result<(), Difference> {
        let revision = recorded.predicate.header.revision;
        let rows_checked = self.folder.names_under(&layout::snapshot_prefix(revision)).next().is_some();
        if rows_checked {
            self.restore_in_place_of(recorded).await?;
        }
        match self
            .report
            .not_replayed
            .last_mut()
            .filter(|it| (it.epoch, it.rows_checked) == (epoch.number, rows_checked))
        {
            Some(runs) => runs.to = revision,
            None => {
                let (epoch, release) = (epoch.number, epoch.release.to_owned());
                self.report.not_replayed.push(NotReplayed {
                    from: revision,
                    to: revision,
                    epoch,
                    release,
                    rows_checked,
                });
            }
        }
        Ok(())
    }

    async fn replay(&mut self, journal: &str, recorded: &Attested<Manifest>) -> Result<(), Difference> {
        // Otherwise leaving rows out would be a way round the replay.
        if let Some(runs) = self.report.not_replayed.iter().find(|runs| !runs.rows_checked) {
            return Err(Difference::new(rows_of(runs.from), "they are missing, and the later runs rest on them"));
        }
        self.check_no_rows_are_missing()?;
        let header = &recorded.predicate.header;
        if let Some(problem) =
            self.replayer.replay(journal, recorded).await.unwrap_or_else(|error| Some(error.to_string()))
        {
            let run = format!("{} run {}", header.kind, header.run_id);
            return Err(Difference::new(layout::manifest(header.revision), self.explain(&run, &problem)));
        }
        *self.report.replayed.entry(header.kind.clone()).or_default() += 1;
        Ok(())
    }

    /// A purge excuses a difference only if it came after the snapshot's revision and took rows out of it.
    fn explain(&mut self, run: &str, problem: &str) -> String {
        let is_short = |table| self.report.purged_from_snapshot.contains(table);
        match self.folder.index.later_purges.iter().find(|purge| purge.tables.iter().any(is_short)) {
            None => format!("replaying {run} gives another result: {problem}"),
            Some(purge) => {
                self.report.result = Verdict::Purged;
                let revision = purge.revision;
                format!("{run} cannot be replayed from this snapshot, because revision {revision} purged rows from it")
            }
        }
    }

    async fn keep_scan(&self, sha256: Digest) -> Result<(), Difference> {
        let name = layout::payload(sha256);
        let file = self.folder.open_file(&name).map_err(|error| Difference::new(&name, error))?;
        match self.replayer.keep_scan(file).await.map_err(|error| Difference::new(&name, error))? {
            actual if actual == sha256 => Ok(()),
            actual => Err(Difference::new(name, format!("it is not the scan that was sent: its hash is {actual}"))),
        }
    }

    fn extend_chain(&mut self, manifest: &Attested<Manifest>) -> Result<(), Flaw> {
        self.chain.extend(manifest)?;
        let (before, epoch) = (self.epoch, known_epoch(manifest)?.number);
        Flaw::unless(epoch >= before, || {
            format!("it claims epoch {epoch} after epoch {before}, and epochs only rise")
        })?;
        self.epoch = epoch;
        self.head_wanted.take_if(|head| *head == manifest.sha256);
        self.prune.take_if(|prune| prune.sha256 == manifest.sha256);
        let header = &manifest.predicate.header;
        self.report.keys_lost.extend((header.kind == "declare_key_lost").then_some(header.revision));
        if header.kind == "purge" && !manifest.predicate.outputs.is_empty() {
            self.report.purges.push(header.revision);
        }
        Ok(())
    }

    fn manifest(&self, revision: Revision) -> Result<Attested<Manifest>, Difference> {
        self.folder.manifest(&layout::manifest(revision))
    }

    fn expect_file(&self, name: &str, expected: &[u8], problem: &str) -> Result<(), Difference> {
        let content = self.folder.read(name).map_err(|error| Difference::new(name, error))?;
        if content == expected { Ok(()) } else { Err(Difference::new(name, problem)) }
    }

    fn period(&self) -> impl Iterator<Item = Revision> + use<> {
        (self.folder.index.from.0..=self.folder.index.head.revision.0).map(Revision)
    }
}

fn known_epoch(manifest: &Attested<Manifest>) -> Result<KnownEpoch, Flaw> {
    let (ours, theirs) = (env!("CARGO_PKG_VERSION"), &manifest.predicate.recorder.selvage_version);
    KnownEpoch::of(manifest.epoch.as_ref()).ok_or_else(|| {
        Flaw::new(format!("its epoch is unknown to Selvage {ours}; it says that Selvage {theirs} made it"))
    })
}

fn rows_of(revision: Revision) -> String {
    format!("{}*", layout::snapshot_prefix(revision))
}
