//! How much history can go, and when.

use std::time::Duration;

use selvage_domain::{Revision, Time};
use selvage_revisions::boxed;
use selvage_revisions::error::Result;
use selvage_rows::checkpoint::Checkpoint;
use selvage_rows::journal::{self, JournalEntry};
use selvage_rows::manifests::StoredManifest;
use selvage_rows::stitch_runs::stitched_through;
use selvage_rows::stored::Snapshot;
use selvage_rows::task::{FollowUp, Outcome, Task};
use selvage_rows::{safety_settings, syncs};

/// Short of a day, so that a daily import that comes a little early still brings its prune.
const BETWEEN_PRUNES: Duration = Duration::from_hours(20);

pub struct Horizon {
    pub revision: Revision,
    /// Why it is earlier than was asked for.
    pub held_back_by: Option<String>,
}

impl Horizon {
    /// The latest that is not after `wish`, and leaves every job to come the history that it will read.
    #[boxed]
    pub async fn up_to(snapshot: &Snapshot, wish: Revision) -> Result<Self> {
        let mut horizon = Self { revision: wish, held_back_by: None };
        horizon.stay_at(stitched_through(snapshot).await?, "the last stitch run".to_owned());
        for sync in syncs::waiting(snapshot).await? {
            let reason = format!("sync `{}`, which waits for review", sync.sync_id);
            horizon.stay_at(sync.revision.unwrap_or_default().previous(), reason);
        }
        let runs: Vec<StoredManifest> = snapshot.by_index("kind", ["purge", "erase"]).await?;
        let runs: Vec<JournalEntry> =
            snapshot.get_many(Vec::from_iter(runs.iter().map(|it| it.revision.sort_key()))).await?;
        for purge in runs.iter().rev().filter(|entry| matches!(entry.outcome, Outcome::Purged(_))) {
            let is_its_erase =
                |it: &&JournalEntry| matches!(it.task, Task::Erase { purge: of } if of == purge.revision);
            if runs.iter().find(is_its_erase).is_none_or(|erase| erase.revision > horizon.revision) {
                horizon.stay_at(purge.revision.previous(), format!("the purge of revision {}", purge.revision));
            }
        }
        Ok(horizon)
    }

    fn stay_at(&mut self, revision: Revision, reason: String) {
        if revision < self.revision {
            *self = Self { revision, held_back_by: Some(reason) };
        }
    }
}

/// The prune that the tenant's retention setting calls for, if one is due.
#[boxed]
pub async fn by_retention(snapshot: &Snapshot, now: Time) -> Result<Option<FollowUp>> {
    let Some(days) = safety_settings::load(snapshot).await?.retention_days else { return Ok(None) };
    let (cutoff, last) = (now.minus(Duration::from_hours(24) * days), Checkpoint::load(snapshot).await?);
    if last.as_ref().is_some_and(|last| now.since(last.made_at) < BETWEEN_PRUNES || cutoff < last.horizon_at) {
        return Ok(None);
    }
    let before = Horizon::up_to(snapshot, journal::revision_at(snapshot, cutoff).await?).await?.revision;
    Ok((before > last.map(|it| it.horizon.revision).unwrap_or_default()).then_some(FollowUp::Prune { before }))
}
