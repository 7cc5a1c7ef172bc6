//! Keeps each tenant's engine warm between runs, which is what makes a small change cheap in a large tenant.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use selvage_domain::{Digest, Revision, TenantId};
use selvage_path_materializer::PathChanges;
use selvage_revisions::error::Result;
use selvage_rows::journal;
use selvage_rows::stitch_runs::StitchMode;
use selvage_rows::stored::Snapshot;
use selvage_rows::task::Task;

use crate::causes::{Causes, Extent};
use crate::stitch::engine::{Basis, Derived, Engine};
use crate::stitch::window;
use crate::stitch::window::Window;

/// Past this many entities in all, the tenants that were stitched longest ago are dropped from memory.
const WARM_ENTITIES: u64 = 2_000_000;

/// Whether it is warm or cold changes how long a run takes, and nothing that the run writes.
pub struct Stitcher {
    rules_enabled: bool,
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
    pub fn cold(rules_enabled: bool) -> Self {
        Self { rules_enabled, warm: None }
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
        let engine = match warm {
            Some(warm) => warm.catch_up(&snapshot.at(window.state.through)).await?,
            None if is_incremental && window.state.through == Revision(0) => {
                Some(Engine::empty(&snapshot.tenant, basis))
            }
            None => None,
        };
        tracing::debug!(warm = engine.is_some(), "stitching");
        let (mut engine, causes) = match engine {
            Some(mut engine) => {
                let causes = window.causes(snapshot, Some(&mut engine)).await?;
                (engine, causes)
            }
            None => (Engine::load(snapshot, basis).await?, window.causes(snapshot, None).await?),
        };
        let derived = engine.settle();
        self.warm =
            Some(Warm { engine, basis: basis.hash(), revision: snapshot.revision, entities: derived.census.live });
        Ok((derived, causes))
    }
}

impl Warm {
    /// Takes in what other workers have stitched meanwhile. A purge or a prune leaves no rows to catch up from.
    async fn catch_up(mut self, stitched: &Snapshot) -> Result<Option<Engine>> {
        let entries = journal::entries_since(stitched, self.revision).await?;
        let is_whole = self.revision.0 + entries.len() as u64 == stitched.revision.0;
        if !is_whole || entries.iter().any(window::is_purge) {
            return Ok(None);
        }
        for entry in &entries {
            window::stage_revision(stitched, entry, &mut self.engine).await?;
        }
        self.engine.settle();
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
        Stitcher { rules_enabled, warm: position.and_then(|at| all.remove(at)).map(|(_, warm)| warm) }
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
