//! From a task to the function that decides it.

use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_revisions::stamp::Stamp;
use selvage_rows::settings_row::{SettingsSection, check_version};
use selvage_rows::stored::Snapshot;
use selvage_rows::task::Task;

use crate::changes::Changes;
use crate::findings::accept;
use crate::purge::plan;
use crate::review::decide;
use crate::stitch::stitcher::Stitcher;
use crate::{apply, connector_keys, prune, receipts, settings, stitch, timer, watermarks};

/// Reads and computes, and writes nothing. The same snapshot, stamp and task always give the same changes.
#[boxed(?Send)]
pub async fn decide(snapshot: &Snapshot, stamp: &Stamp, task: &Task, stitcher: &mut Stitcher) -> Result<Changes> {
    match run(snapshot, stamp, task, stitcher).await {
        // The state moved between the request and its job. That is an answer for the operator, not a reason to retry.
        Err(Error::Conflict(reason) | Error::NotFound(reason)) if task.action().is_some() => {
            Ok(Changes::refused(reason))
        }
        other => other,
    }
}

async fn run(snapshot: &Snapshot, stamp: &Stamp, task: &Task, stitcher: &mut Stitcher) -> Result<Changes> {
    match task {
        Task::Sync(submission) => apply::run(snapshot, stamp, submission).await,
        Task::Stitch(task) => stitch::run::run(snapshot, stamp, task, stitcher).await,
        Task::Timer => timer::run(snapshot, stamp).await,
        Task::Review { sync_id, kind, action } => decide::decide_on_sync(snapshot, stamp, sync_id, *kind, action).await,
        Task::ConfirmRemoval { entity_id, .. } => decide::confirm(snapshot, stamp, *entity_id).await,
        Task::Purge { entity_ids, .. } => plan::purge(snapshot, stamp, entity_ids).await,
        Task::Erase { purge } => plan::erase(snapshot, *purge).await,
        Task::Prune { before, forget_ended, .. } => prune::run::run(snapshot, stamp, *before, *forget_ended).await,
        // Its worker deletes. What is left to delete depends on earlier attempts, so the record has none of it.
        Task::Sweep { .. } => Ok(Changes::default()),
        Task::RegisterConnectorKey { connector_id, public_key, action } => {
            connector_keys::register(snapshot, stamp, connector_id, *public_key, action).await
        }
        Task::RevokeConnectorKey { connector_id, key_id, allow_unsigned, .. } => {
            connector_keys::revoke(snapshot, stamp, connector_id, *key_id, *allow_unsigned).await
        }
        Task::RewindWatermark { connector_id, source, to, .. } => {
            watermarks::rewind(snapshot, stamp, connector_id, source, *to).await
        }
        Task::Receipt { receipt, action } => Ok(receipts::record(stamp, receipt, action)),
        // Its manifest, which says who and why, is all that it is for.
        Task::DeclareKeyLost { .. } => Ok(Changes::default()),
        Task::AcceptFinding { finding_id, until, action } => {
            accept::run(snapshot, stamp, &[*finding_id], *until, action).await
        }
        Task::AcceptFindings { finding_ids, until, action } => {
            accept::run(snapshot, stamp, finding_ids, *until, action).await
        }
        Task::SetCorrelationSettings { settings, action, replaces } => {
            check_version(snapshot, SettingsSection::Correlation, *replaces).await?;
            settings::replace_links(snapshot, stamp, settings, action).await
        }
        Task::SetFindingSettings { settings, action, replaces } => {
            check_version(snapshot, SettingsSection::Finding, *replaces).await?;
            Ok(settings::replace_findings(stamp, settings, action))
        }
        Task::SetSafetySettings { settings, action, replaces } => {
            check_version(snapshot, SettingsSection::Safety, *replaces).await?;
            Ok(settings::replace_safety(stamp, settings, action))
        }
    }
}
