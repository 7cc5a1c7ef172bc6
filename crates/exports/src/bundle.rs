//! Exports the record as a tar stream. The index comes last, so a stream that was cut short has none.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use futures::stream::{BoxStream, StreamExt as _};
use schemars::JsonSchema;
use selvage_attestation::{Attested, Epoch, Head, Index, LaterPurge, Manifest, PublicKey, SigningKey, Subject, layout};
use selvage_domain::{Digest, Revision, Time};
use selvage_revisions::blocking::on_own_thread;
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::page::AsOf;
use selvage_rows::actor::Principal;
use selvage_rows::catalogue::purged_tables;
use selvage_rows::checkpoint::Checkpoint;
use selvage_rows::journal::JournalEntry;
use selvage_rows::manifests::StoredManifest;
use selvage_rows::reads::read_by;
use selvage_rows::stored::{Snapshot, Stored};
use selvage_rows::task::{Outcome, Task};
use selvage_rows::{finding_settings, journal, link_settings, safety_settings, syncs};
use selvage_storage::{Page, Select};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use tokio::sync::mpsc;

use crate::{checkpoint_rows, snapshot_rows};

const TAR_BLOCK: usize = 512;
const CHUNK_BYTES: u64 = 256 * 1024;
const CHUNKS_AHEAD: usize = 16;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct BundleQuery {
    /// The period's first revision, or the time at which it starts. The state before it goes in a snapshot.
    pub from: Option<AsOf>,
    /// The period's last revision, or the time at which it ends.
    pub to: Option<AsOf>,
}

#[boxed]
pub async fn export_record(
    latest: Snapshot,
    query: BundleQuery,
    (by, now): (&Principal, Time),
    (keys, epoch): (Vec<SigningKey>, &'static Epoch),
) -> Result<BoxStream<'static, Result<Vec<u8>>>> {
    let to = journal::snapshot_for(&latest, query.to, None).await?.revision;
    let checkpoint = Checkpoint::load(&latest).await?;
    let from = match query.from.map(AsOf::revision_or_time) {
        None if let Some(checkpoint) = &checkpoint => first_to_replay(&latest.at(to), checkpoint).await?,
        None => Revision(1),
        Some(Ok(revision)) => revision.max(Revision(1)),
        Some(Err(time)) => journal::revision_at(&latest, Time::from_millis(time.millis() - 1)).await?.next(),
    };
    if let Some(checkpoint) = checkpoint.as_ref().filter(|it| from <= it.horizon.revision) {
        return Err(checkpoint.refusal("the period starts at or"));
    }
    if from > to {
        let (tenant, revisions) = (&latest.tenant, latest.revision);
        return Err(Error::NotFound(format!("nothing is recorded in that period; {tenant} has {revisions} revisions")));
    }
    let index = Index {
        tenant_id: latest.tenant.clone(),
        from,
        head: Head { revision: to, sha256: StoredManifest::at(&latest, to).await?.sha256 },
        latest: latest.revision,
        later_purges: Vec::new(),
        exported_at: now,
        exported_by: by.principal_id.clone(),
        selvage_version: env!("CARGO_PKG_VERSION").to_owned(),
        signers: keys.iter().map(SigningKey::public).collect(),
    };
    let (chunks, mut received) = mpsc::channel(CHUNKS_AHEAD);

    tokio::spawn(async move {
        let tar = Tar { chunks: chunks.clone(), files: BTreeMap::new(), modified: index.exported_at };
        if let Err(error) =
            on_own_thread(async move || write((&latest, checkpoint), index, (&keys, epoch), tar).await).await
        {
            tracing::warn!(%error, "an export of the record was cut short");
            _ = chunks.send(Err(error)).await;
        }
    });
    Ok(futures::stream::poll_fn(move |context| received.poll_recv(context)).boxed())
}

/// A purge takes rows from the checkpoint too, so no run before it could be replayed from there.
async fn first_to_replay(end: &Snapshot, checkpoint: &Checkpoint) -> Result<Revision> {
    let purges: Vec<StoredManifest> = end.by_index("kind", ["purge", "erase"]).await?;
    let after_purges = purges.last().map(|last| last.revision.next().min(end.revision));
    Ok(after_purges.unwrap_or_default().max(checkpoint.horizon.revision.next()))
}

async fn write(
    (latest, checkpoint): (&Snapshot, Option<Checkpoint>),
    mut index: Index,
    (keys, epoch): (&[SigningKey], &Epoch),
    mut tar: Tar,
) -> Result<()> {
    let mut public_keys = BTreeSet::from_iter(index.signers.clone());
    let horizon = checkpoint.as_ref().map(|it| it.horizon.revision).unwrap_or_default();
    if let Some(checkpoint) = &checkpoint {
        public_keys.extend(write_checkpoint(latest, checkpoint, &mut tar).await?);
    }
    let mut entries = latest.batches::<JournalEntry>(Select::All);
    while let Some(batch) = entries.next().await? {
        for entry in batch.into_iter().filter(|entry| entry.revision > horizon) {
            let JournalEntry { revision, task, outcome, outputs, .. } = &entry;
            if *revision < index.from {
                write_rows(latest, &entry, &mut tar).await?;
                continue;
            }
            if *revision <= index.head.revision
                && let Some(manifest) = write_run((latest, horizon), &entry, &mut tar).await?
            {
                // This build cannot replay another epoch's run, nor one that read what is pruned. Its rows stand in for it.
                if manifest.epoch.as_ref() != Some(epoch)
                    || (checkpoint.is_some() && read_by(&entry, &latest.at(revision.previous())).await? < horizon)
                {
                    write_rows(latest, &entry, &mut tar).await?;
                }
                public_keys.extend(manifest.predicate.recorder.signers);
            }
            let written = match (task, outcome) {
                (Task::Erase { purge }, _) => journal::entry(latest, *purge).await?.outputs,
                (_, Outcome::Purged(_)) => outputs.clone(),
                _ => continue,
            };
            let tables = purged_tables(written.into_keys()).collect();
            index.later_purges.push(LaterPurge { revision: *revision, tables });
        }
    }
    for key in public_keys {
        tar.add(layout::public_key(key.id()), key.to_pem().as_bytes()).await?;
    }
    for (name, content) in settings(&latest.at(index.head.revision)).await? {
        tar.add(name, &content).await?;
    }
    let now = Snapshot::new(latest.store.clone(), latest.tenant.clone(), latest.store.head(&latest.tenant).await?);
    if Checkpoint::load(&now).await? != checkpoint {
        return Err(Error::Conflict("the record was pruned during the export; export it again".to_owned()));
    }
    let subjects = tar.files.iter().map(|(name, &sha256)| Subject::new(name.clone(), sha256)).collect();
    tar.add(layout::INDEX.to_owned(), &Attested::sign(subjects, index, keys)?.envelope.to_bytes()?).await?;
    tar.send(vec![0; 2 * TAR_BLOCK]).await
}

/// Gives the keys that signed it.
async fn write_checkpoint(latest: &Snapshot, checkpoint: &Checkpoint, tar: &mut Tar) -> Result<Vec<PublicKey>> {
    let (horizon, mut part) = (checkpoint.horizon.revision, 0);
    write_statements(latest, horizon, layout::HORIZON_RUN.map(str::to_owned), tar).await?;
    let prune = write_statements(latest, checkpoint.revision, layout::CHECKPOINT_RUN.map(str::to_owned), tar).await?;
    let add = async |file: Vec<u8>| {
        part += 1;
        tar.add(format!("{}{part:06}.jsonl", layout::CHECKPOINT_ROWS), &file).await
    };
    checkpoint_rows::write(&latest.at(horizon), add).await?;
    Ok(prune.map(|manifest| manifest.predicate.recorder.signers).unwrap_or_default())
}

/// Writes a run's manifest and journal entry as the store has them, sound or not, and gives a sound manifest.
async fn write_statements(
    latest: &Snapshot,
    revision: Revision,
    [manifest, journal]: [String; 2],
    tar: &mut Tar,
) -> Result<Option<Attested<Manifest>>> {
    let envelope = StoredManifest::at(latest, revision).await?.envelope;
    tar.add(manifest, &envelope.to_bytes()?).await?;
    let select = Select::Keys(vec![revision.sort_key()]);
    if let Some(row) =
        latest.store.rows(&latest.tenant, JournalEntry::TABLE, revision, &select, &Page::first(1)).await?.pop()
    {
        tar.add(journal, row.body.as_bytes()).await?;
    }
    Ok(Attested::open(envelope).ok())
}

async fn write_rows(latest: &Snapshot, entry: &JournalEntry, tar: &mut Tar) -> Result<()> {
    let (mut parts, revision) = (0.., entry.revision);
    let name = move |part: Option<usize>| layout::snapshot(revision, part.unwrap_or_default());
    snapshot_rows::write(latest, entry, async |file| tar.add(name(parts.next()), &file).await).await
}

/// Writes a run's statements and its scan, and gives its manifest if that is sound.
async fn write_run(
    (latest, horizon): (&Snapshot, Revision),
    entry: &JournalEntry,
    tar: &mut Tar,
) -> Result<Option<Attested<Manifest>>> {
    let (revision, tenant) = (entry.revision, &latest.tenant);
    let names = [layout::manifest(revision), layout::journal(revision)];
    let Some(manifest) = write_statements(latest, revision, names, tar).await? else { return Ok(None) };

    // An approval reads the scan of an earlier run, which may lie before the period.
    if let (Some(scan), Some(sync_id)) = (manifest.predicate.header.scans().next(), entry.task.sync_id())
        && !tar.files.contains_key(&scan.uri)
        && let Some(sent) =
            journal::entry_of_run(latest, syncs::find(&latest.at(revision), sync_id).await?.run_id).await?
        && let Some(payload) = sent.task.payload().filter(|_| sent.revision >= horizon)
    {
        tar.stream(layout::payload(payload.sha256), payload.bytes, payload.open(&*latest.store, tenant).await?).await?;
    }
    Ok(Some(manifest))
}

/// The settings in force, for reading. Each change to them is in the journal.
#[boxed]
pub async fn settings(snapshot: &Snapshot) -> Result<[(String, Vec<u8>); 3]> {
    let failed = |error| Error::internal("write the settings", error);
    let safety = serde_json::to_vec_pretty(&safety_settings::load(snapshot).await?).map_err(failed)?;
    let correlation = serde_json::to_vec_pretty(&link_settings::load(snapshot).await?).map_err(failed)?;
    let findings = serde_json::to_vec_pretty(&finding_settings::load(snapshot).await?).map_err(failed)?;
    let kinds = [("safety", safety), ("correlation", correlation), ("findings", findings)];
    Ok(kinds.map(|(kind, content)| (layout::settings(kind), content)))
}

struct Tar {
    chunks: mpsc::Sender<Result<Vec<u8>>>,
    files: BTreeMap<String, Digest>,
    modified: Time,
}

impl Tar {
    async fn add(&mut self, name: String, content: &[u8]) -> Result<()> {
        self.stream(name, content.len() as u64, content).await
    }

    async fn stream(&mut self, name: String, bytes: u64, mut content: impl Read) -> Result<()> {
        let failed = |error| Error::internal(&format!("export {name}"), error);
        let mut header = tar::Header::new_ustar();
        header.set_path(&name).map_err(failed)?;
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(bytes);
        header.set_mode(0o600);
        header.set_mtime(self.modified.since(Time::EPOCH).as_secs());
        header.set_cksum();
        self.send(header.as_bytes().to_vec()).await?;

        let mut hash = Sha256::new();
        loop {
            let mut chunk = Vec::new();
            if content.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk).map_err(failed)? == 0 {
                break;
            }
            hash.update(&chunk);
            chunk.resize(chunk.len().next_multiple_of(TAR_BLOCK), 0);
            self.send(chunk).await?;
        }
        self.files.insert(name, <[u8; 32]>::from(hash.finalize()).into());
        Ok(())
    }

    async fn send(&self, chunk: Vec<u8>) -> Result<()> {
        self.chunks.send(Ok(chunk)).await.map_err(|_| Error::Internal("its reader went away".to_owned()))
    }
}
