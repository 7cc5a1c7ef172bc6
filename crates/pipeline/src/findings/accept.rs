//! Accepting a finding until a date, and taking that back.

use schemars::JsonSchema;
use selvage_domain::Time;
use selvage_findings::FindingId;
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::queries::{describe_one, find};
use super::rows::FindingRow;
use super::{Acceptance, Finding};
use crate::changes::Changes;
use crate::snapshot::Snapshot;
use crate::stitch::stamp::Stamp;
use crate::task::Task;
use crate::{Action, Caller, Error, Result, Service, review};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AcceptRequest {
    /// The finding opens again at this time.
    pub until: Time,
    pub reason: String,
}

impl AcceptRequest {
    pub fn new(until: Time, reason: impl Into<String>) -> Self {
        Self { until, reason: reason.into() }
    }
}

impl Service {
    /// Replaces any acceptance that the finding has.
    pub async fn accept_finding(&self, caller: &Caller, id: &str, request: AcceptRequest) -> Result<Finding> {
        let until = Time::from_millis(request.until.millis());
        if request.reason.trim().is_empty() {
            return Err(Error::BadRequest("reason: say why the risk is accepted".to_owned()));
        }
        if until <= self.now() {
            return Err(Error::BadRequest(format!("until: {until} has passed")));
        }
        self.set_acceptance(caller, id, Some(until), Some(request.reason)).await
    }

    /// Ends an acceptance before its date.
    pub async fn reopen_finding(&self, caller: &Caller, id: &str) -> Result<Finding> {
        self.set_acceptance(caller, id, None, None).await
    }

    async fn set_acceptance(
        &self,
        caller: &Caller,
        id: &str,
        until: Option<Time>,
        reason: Option<String>,
    ) -> Result<Finding> {
        let action = review::acting(caller, reason)?;
        let finding_id = standing(&self.latest(&caller.tenant).await?, id).await?.id;
        let entry = self.perform(caller, Task::AcceptFinding { finding_id, until, action }).await?;
        let snapshot = self.latest(&caller.tenant).await?.at(entry.revision);
        describe_one(&snapshot, find(&snapshot, &finding_id.to_string()).await?).await
    }
}

pub(crate) async fn run(
    snapshot: &Snapshot,
    stamp: &Stamp,
    id: FindingId,
    until: Option<Time>,
    action: &Action,
) -> Result<Changes> {
    let before = standing(snapshot, &id.to_string()).await?;
    let acceptance = until.map(|until| Acceptance {
        until,
        reason: action.reason.clone().unwrap_or_default(),
        accepted_by: action.by.principal_id.clone(),
        accepted_at: stamp.now,
        severity: before.observation.severity,
    });
    let mut changes = Changes::default();
    let mut ledger = Ledger::open(snapshot, &mut changes).await?;
    ledger.write(Some(&before), FindingRow { acceptance, ..before.clone() }.reviewed(stamp.now));
    ledger.finish(stamp);
    Ok(changes)
}

async fn standing(snapshot: &Snapshot, id: &str) -> Result<FindingRow> {
    let row = find(snapshot, id).await?;
    if row.stands() { Ok(row) } else { Err(Error::Conflict(format!("finding {} is already resolved", row.id))) }
}
