//! Starts an engine from the indexes that another saved, so that it derives only what has changed since.

use selvage_domain::{Digest, Hasher, Revision};
use selvage_path_materializer::{Materializer, PathIndexes};
use selvage_revisions::error::{Error, Result};
use selvage_rows::journal::JournalEntry;
use selvage_rows::manifests::StoredManifest;
use selvage_rows::stitch_indexes::{IndexLabel, SavedIndexes};
use selvage_rows::stored::Snapshot;
use selvage_rows::{checkpoint, journal};
use serde::de::DeserializeOwned;

use crate::epoch;
use crate::stitch::engine::{Basis, Depth, Engine};
use crate::stitch::window;

const PATHS: &str = "paths";
const FINDINGS: &str = "findings";
/// Deriving one entity again takes about as long as saving the indexes of this many.
const SAVING_RATIO: u64 = 32;

impl Engine {
    /// An engine that has settled on the graph. `None` if no saved indexes lead there.
    pub(crate) async fn resume(graph: &Snapshot, basis: &Basis, depth: Depth) -> Result<Option<Self>> {
        let Some(paths) = SavedIndexes::load(graph, PATHS).await? else { return Ok(None) };
        let (label, Snapshot { store, tenant, .. }) = (paths.label, graph);
        let horizon =
            checkpoint::horizon(&Snapshot::new(store.clone(), tenant.clone(), store.head(tenant).await?)).await?;
        let indexed = graph.at(label.revision);
        if label.revision < horizon || label != label_of(&indexed, basis.hash()).await? {
            return Ok(None);
        }
        let Some(entries) = changes_since(graph, label.revision).await? else { return Ok(None) };
        let findings = match depth {
            Depth::Paths => None,
            Depth::Findings => {
                let saved = SavedIndexes::load(graph, FINDINGS).await?.filter(|saved| saved.label == label);
                let Some(findings) = saved.and_then(unpack) else { return Ok(None) };
                Some(findings)
            }
        };
        let Some(paths) = unpack::<PathIndexes<'_>>(paths) else { return Ok(None) };

        let mut engine = Self::empty(tenant, basis, depth);
        engine.materializer = Materializer::awaiting(&paths);
        engine.stage_all(&indexed).await?;
        let Some(mut engine) = engine.take_up(paths, findings) else {
            tracing::warn!("the saved indexes do not fit the graph, so all of it is derived");
            return Ok(None);
        };
        engine.catch_up(graph, &entries).await?;
        tracing::debug!(from = %label.revision, "resumed from the saved indexes");
        Ok(Some(engine))
    }

    pub(crate) async fn catch_up(&mut self, graph: &Snapshot, entries: &[JournalEntry]) -> Result<()> {
        for entry in entries {
            window::stage_revision(graph, entry, self).await?;
        }
        self.settle();
        Ok(())
    }

    /// None until the work that the next engine would have to do again outweighs saving them.
    pub(crate) async fn indexes_to_save(&mut self, graph: &Snapshot, basis: Digest) -> Result<Vec<SavedIndexes>> {
        if self.unsaved_work.is_some_and(|work| work * SAVING_RATIO < self.census.live) {
            return Ok(Vec::new());
        }
        self.unsaved_work = Some(0);
        let label = label_of(graph, basis).await?;
        let findings = SavedIndexes::pack(FINDINGS, label, &self.assessor.indexes(&self.materializer));
        let both = [SavedIndexes::pack(PATHS, label, &self.materializer.indexes()), findings];
        both.into_iter().map(|saved| saved.map_err(|error| Error::internal("pack the indexes", error))).collect()
    }
}

/// The jobs after a revision. `None` if a purge or a prune has left no rows to catch up from.
pub(crate) async fn changes_since(graph: &Snapshot, since: Revision) -> Result<Option<Vec<JournalEntry>>> {
    let entries = journal::entries_since(graph, since).await?;
    let is_whole = since.0 + entries.len() as u64 == graph.revision.0;
    Ok((is_whole && !entries.iter().any(window::is_purge)).then_some(entries))
}

fn unpack<T: DeserializeOwned>(saved: SavedIndexes) -> Option<T> {
    saved.unpack().inspect_err(|error| tracing::warn!(%error, "could not read the saved indexes")).ok()
}

/// Their layout is no stored format, so only the release that saved them reads them. The manifest tells the revision
/// from one of the same number that a restore has lost.
async fn label_of(graph: &Snapshot, basis: Digest) -> Result<IndexLabel> {
    let manifest: Option<StoredManifest> = graph.get(graph.revision.sort_key()).await?;
    let digests = [epoch::current_hash(), basis].into_iter().chain(manifest.map(|it| it.sha256));
    let hasher =
        digests.fold(Hasher::new("indexes").part(env!("CARGO_PKG_VERSION")), |all, it| all.part(it.as_bytes()));
    Ok(IndexLabel { revision: graph.revision, basis: Digest::from_hash(hasher) })
}
