//! Checks an export with nothing but its folder: the files, then the chain and its signers, then a replay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use selvage_attestation::{Attested, Chain, Envelope, Flaw, KeyId, Manifest, Signers, layout};
use selvage_domain::{Digest, Revision};
use selvage_pipeline::{Replayer, Store, TABLES};
use selvage_storage_sqlite::SqliteStore;

use crate::export::Folder;
use crate::{Difference, Error, Report, Verdict};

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
    let store = SqliteStore::in_memory(TABLES).await.map_err(|error| Error::could_not("start the replay", error))?;
    let mut report = Report::default();
    report.difference = check(folder, pins, Arc::new(store), &mut report).await.err();
    Ok(report)
}

async fn check(root: &Path, pins: &Pins, store: Arc<dyn Store>, report: &mut Report) -> Result<(), Difference> {
    let folder = Folder::open(root)?;
    let index = &folder.index;
    (report.tenant_id, report.from, report.head) = (Some(index.tenant_id.clone()), Some(index.from), Some(index.head));
    (report.selvage_version, report.files) = (Some(index.selvage_version.clone()), folder.file_count());

    let (chain, replayer) = (Chain::new(index.tenant_id.clone()), Replayer::new(store, index.tenant_id.clone()));
    let mut verifier = Verifier { folder: &folder, report, chain, replayer, head_wanted: pins.head };
    verifier.restore_snapshot().await?;
    verifier.check_chain(&pins.keys)?;
    verifier.replay().await?;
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
}

impl Verifier<'_> {
    async fn restore_snapshot(&mut self) -> Result<(), Difference> {
        // The first revision that lacks rows of each table, until a later purge accounts for them.
        let mut unexplained = BTreeMap::new();
        let mut incomplete = BTreeSet::new();
        for revision in (1..self.folder.index.from.0).map(Revision) {
            let prefix = layout::snapshot_prefix(revision);
            let at_fault = |problem: String| Difference::new(format!("{prefix}*"), problem);
            let files = self.folder.names_under(&prefix).map(|name| self.folder.read(name));
            let restored = self.replayer.restore(files).await.map_err(|error| at_fault(error.to_string()))?;
            self.extend_chain(&restored.manifest).map_err(|flaw| at_fault(flaw.to_string()))?;
            for table in restored.incomplete_tables {
                unexplained.entry(table.clone()).or_insert(revision);
                incomplete.insert(table);
            }
            let Manifest { header, outputs, .. } = &restored.manifest.predicate;
            if matches!(header.kind.as_str(), "purge" | "erase") {
                outputs.iter().for_each(|output| _ = unexplained.remove(&output.table));
            }
        }
        unexplained.retain(|table, _| self.folder.index.later_purges.iter().all(|purge| !purge.tables.contains(table)));
        self.report.purged_from_snapshot = incomplete.into_iter().collect();
        unexplained.into_iter().min_by_key(|&(_, revision)| revision).map_or(Ok(()), |(table, revision)| {
            Err(Difference::new(
                format!("{}*", layout::snapshot_prefix(revision)),
                format!("rows of `{table}` are missing"),
            ))
        })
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
            let problem = format!("no manifest has the hash {head}: the chain was rewritten, or ends before it");
            Err(Difference::new("the pinned head", problem))
        })
    }

    async fn replay(&mut self) -> Result<(), Difference> {
        let mut scans_kept = BTreeSet::new();
        for revision in self.period() {
            let recorded = self.manifest(revision)?;
            let Manifest { header, journal_sha256, .. } = &recorded.predicate;
            for scan in header.scans().filter(|scan| scans_kept.insert(scan.sha256)) {
                self.keep_scan(scan.sha256).await?;
            }
            let name = layout::journal(revision);
            let journal = self.folder.open_file(&name).and_then(std::io::read_to_string);
            let journal = journal.map_err(|error| Difference::new(&name, error))?;
            if Digest::of(&journal) != *journal_sha256 {
                return Err(Difference::new(name, "it is not the entry that its manifest describes"));
            }
            if let Some(problem) =
                self.replayer.replay(&journal, &recorded).await.unwrap_or_else(|error| Some(error.to_string()))
            {
                let run = format!("{} run {}", header.kind, header.run_id);
                return Err(Difference::new(layout::manifest(revision), self.explain(&run, &problem)));
            }
            *self.report.replayed.entry(header.kind.clone()).or_default() += 1;
        }
        let settings = self.replayer.settings().await.map_err(|error| Difference::new("settings", error))?;
        settings
            .iter()
            .try_for_each(|(name, content)| self.expect_file(name, content, "the replay ends with other settings"))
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
        self.head_wanted.take_if(|head| *head == manifest.sha256);
        let header = &manifest.predicate.header;
        if header.kind == "purge" && !manifest.predicate.outputs.is_empty() {
            self.report.purges.push(header.revision);
        }
        Ok(())
    }

    fn manifest(&self, revision: Revision) -> Result<Attested<Manifest>, Difference> {
        let name = layout::manifest(revision);
        let bytes = self.folder.read(&name).map_err(|error| Difference::new(&name, error))?;
        Envelope::from_bytes(&bytes).and_then(Attested::open).map_err(|flaw| Difference::new(&name, flaw))
    }

    fn expect_file(&self, name: &str, expected: &[u8], problem: &str) -> Result<(), Difference> {
        let content = self.folder.read(name).map_err(|error| Difference::new(name, error))?;
        if content == expected { Ok(()) } else { Err(Difference::new(name, problem)) }
    }

    fn period(&self) -> impl Iterator<Item = Revision> + use<> {
        (self.folder.index.from.0..=self.folder.index.head.revision.0).map(Revision)
    }
}
