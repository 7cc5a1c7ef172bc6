//! From a task to the function that decides it.

use crate::audit::{connector_keys, receipts, watermarks};
use crate::changes::Changes;
use crate::snapshot::Snapshot;
use crate::stitch::Stitcher;
use crate::stitch::stamp::Stamp;
use crate::task::Task;
use crate::{Error, Result, findings, review, safety, stitch, syncs, timer};

/// Reads and computes, and writes nothing. The same snapshot, stamp and task always give the same changes.
pub(crate) async fn decide(
    snapshot: &Snapshot,
    stamp: &Stamp,
    task: &Task,
    stitcher: &mut Stitcher,
) -> Result<Changes> {
    let decided = match task {
        Task::Sync(submission) => syncs::apply::run(snapshot, stamp, submission).await,
        Task::Stitch(task) => stitch::run(snapshot, stamp, task, stitcher).await,
        Task::Timer => timer::run(snapshot, stamp).await,
        Task::Review { sync_id, kind, action } => review::decide_on_sync(snapshot, stamp, sync_id, *kind, action).await,
        Task::ConfirmRemoval { entity_id, .. } => review::confirm(snapshot, stamp, *entity_id).await,
        Task::Purge { entity_ids, .. } => review::purge(snapshot, stamp, entity_ids).await,
        Task::Erase { purge } => review::erase(snapshot, *purge).await,
        Task::SetCorrelationSettings { settings, action } => {
            crate::linking::settings::replace(snapshot, stamp, settings, action).await
        }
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
        Task::AcceptFinding { finding_id, until, action } => {
            findings::accept::run(snapshot, stamp, *finding_id, *until, action).await
        }
        Task::SetFindingSettings { settings, action } => Ok(findings::settings::replace(stamp, settings, action)),
        Task::SetSafetySettings { settings, action } => Ok(safety::replace(stamp, settings, action)),
    };
    match decided {
        // The state moved between the request and its job. That is an answer for the operator, not a reason to retry.
        Err(Error::Conflict(reason) | Error::NotFound(reason)) if task.action().is_some() => {
            Ok(Changes::refused(reason))
        }
        other => other,
    }
}
