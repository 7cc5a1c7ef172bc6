//! Keeps each tenant's engine warm between runs, which is what makes a small change cheap in a large tenant.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use selvage_domain::{Digest, Revision, TenantId};
use selvage_path_materializer::PathChanges;
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::stitch_indexes::SavedIndexes;
use selvage_rows::stitch_runs::StitchMode;
use selvage_rows::stored::Snapshot;
use selvage_rows::task::Task;

use crate::causes::{Causes, Extent};
use crate::stitch::engine::{Basis, Depth, Derived, Engine};
use crate::stitch::resume::changes_since;
use crate::stitch::window::Window;

/// Past this many entities in all, the tenants that were stitched longest ago are dropped from memory.
const WARM_ENTITIES: u64 = 2_000_000;

/// Whether it is warm, resumes or is cold changes how long a run takes, and nothing that the run writes.
pub struct Stitcher {
    rules_enabled: bool,
    may_resume: bool,
    warm: Option<Warm>,
}

struct Warm {
    engine: Engine,
    basis: Digest,
    /// The graph that the engine has settled on.
    revision: Revision,
    entities: u64,
}

impl Stitcher {
    /// One that derives the whole tenant, and so rests on nothing outside the record.
    pub fn cold(rules_enabled: bool) -> Self {
        Self { rules_enabled, may_resume: false, warm: None }
    }

    #[boxed(?Send)]
    pub async fn indexes_to_save(&mut self, latest: &Snapshot) -> Result<Vec<SavedIndexes>> {
        let Some(warm) = &mut self.warm else { return Ok(Vec::new()) };
        warm.engine.indexes_to_save(&latest.at(warm.revision), warm.basis).await
    }

    pub fn rules_enabled(&self) -> bool {
        self.rules_enabled
    }

    /// For when the engine has moved past what is stored.
    pub(crate) fn forget(&mut self) {
        self.warm = None;
    }

    /// Brings the engine up to the snapshot, and gives what differs from the stored links and paths, and why.
    pub(crate) async fn derive(
        &mut self,
        snapshot: &Snapshot,
        window: &Window,
        basis: &Basis,
        mode: StitchMode,
    ) -> Result<(Derived, Causes)> {
        let is_incremental = mode == StitchMode::Incremental && !window.has_purge();
        if is_incremental && window.changes() == (0, 0) {
            let paths = PathChanges { live_paths: window.state.live_paths, ..PathChanges::default() };
            let (links, findings) = Default::default();
            let derived = Derived { links, paths, findings, extent: Extent::Changed, census: window.state.census };
            return Ok((derived, window.causes(snapshot, None).await?));
        }

        let warm = self.warm.take().filter(|warm| is_incremental && warm.basis == basis.hash());
        let (stitched, empty) =
            (snapshot.at(window.state.through), || Engine::empty(&snapshot.tenant, basis, Depth::Findings));
        let mut engine = match warm {
            Some(warm) => warm.catch_up(&stitched).await?,
            None => (is_incremental && stitched.revision == Revision(0)).then(empty),
        };
        if engine.is_none() && is_incremental && self.may_resume {
            engine = Engine::resume(&stitched, basis, Depth::Findings).await?;
        }
        tracing::debug!(warm = engine.is_some(), "stitching");
        let (mut engine, causes) = match engine {
            Some(mut engine) => {
                let causes = window.causes(snapshot, Some(&mut engine)).await?;
                (engine, causes)
            }
            None => {
                let mut engine = empty();
                engine.stage_all(snapshot).await?;
                (engine, window.causes(snapshot, None).await?)
            }
        };
        let derived = engine.settle();
        self.warm =
            Some(Warm { engine, basis: basis.hash(), revision: snapshot.revision, entities: derived.census.live });
        Ok((derived, causes))
    }
}

impl Warm {
    /// Takes in what other workers have stitched meanwhile.
    async fn catch_up(mut self, stitched: &Snapshot) -> Result<Option<Engine>> {
        let Some(entries) = changes_since(stitched, self.revision).await? else { return Ok(None) };
        self.engine.catch_up(stitched, &entries).await?;
        Ok(Some(self.engine))
    }
}

/// The warm engines of one process, the one used last at the back.
#[derive(Default)]
pub struct Stitchers(Mutex<VecDeque<(TenantId, Warm)>>);

impl Stitchers {
    pub fn take_for(&self, task: &Task, tenant: &TenantId, rules_enabled: bool) -> Stitcher {
        let mut all = self.lock();
        let position = all.iter().position(|(owner, _)| owner == tenant).filter(|_| matches!(task, Task::Stitch(_)));
        Stitcher { rules_enabled, may_resume: true, warm: position.and_then(|at| all.remove(at)).map(|(_, warm)| warm) }
    }

    pub fn keep(&self, tenant: &TenantId, stitcher: Stitcher) {
        let Some(warm) = stitcher.warm else { return };
        let mut all = self.lock();
        all.retain(|(owner, _)| owner != tenant);
        all.push_back((tenant.clone(), warm));
        while all.len() > 1 && all.iter().map(|(_, warm)| warm.entities).sum::<u64>() > WARM_ENTITIES {
            all.pop_front();
        }
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(TenantId, Warm)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
