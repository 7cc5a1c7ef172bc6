//! Accepting findings until a date, and taking that back: one, a whole risk, or all that some selectors pick.

use schemars::JsonSchema;
use selvage_credentials::caller::{Caller, acting};
use selvage_domain::Time;
use selvage_findings::{FindingId, FindingType, Selector};
use selvage_jobs::findings::accept::standing;
use selvage_queries::findings::documents::Finding;
use selvage_queries::findings::list::describe_one;
use selvage_queries::findings::risks::risk_among;
use selvage_queries::findings::selection::{Selection, selected};
use selvage_revisions::boxed;
use selvage_revisions::error::{Error, Result};
use selvage_rows::actor::Action;
use selvage_rows::findings::{FindingStatus, find};
use selvage_rows::task::Task;
use serde::{Deserialize, Serialize};

use crate::service::Service;

/// Their ids are one job in the queue, and one entry in the journal.
const MAX_FINDINGS: usize = 100_000;
const MAX_SELECTORS: usize = 20;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AcceptRequest {
    /// The finding opens again at this time.
    pub until: Time,
    pub reason: String,
}

/// It picks among the findings that there are now. All that it gives must hold.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SelectionRequest {
    /// Each fits where a finding starts, or what it reaches.
    pub selectors: Vec<Selector>,
    /// Each fits where it starts.
    pub from: Vec<Selector>,
    /// Each fits what it reaches.
    pub to: Vec<Selector>,
    pub finding_type: Option<FindingType>,
    /// Needed to accept, as is a reason.
    pub until: Option<Time>,
    pub reason: Option<String>,
    /// Say which findings it picks, and change none.
    pub dry_run: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AcceptanceReport {
    pub finding_ids: Vec<FindingId>,
    /// Null when they were reopened.
    pub until: Option<Time>,
    pub dry_run: bool,
}

impl AcceptRequest {
    pub fn new(until: Time, reason: impl Into<String>) -> Self {
        Self { until, reason: reason.into() }
    }
}

/// Until when, and who decided it. With no date, an acceptance ends.
struct Decision(Option<Time>, Action);

impl Service {
    /// Replaces any acceptance that the finding has.
    pub async fn accept_finding(&self, caller: &Caller, id: &str, request: AcceptRequest) -> Result<Finding> {
        self.decide_on_finding(caller, id, self.accepting(caller, request)?).await
    }

    /// Ends an acceptance before its date.
    pub async fn reopen_finding(&self, caller: &Caller, id: &str) -> Result<Finding> {
        self.decide_on_finding(caller, id, Decision(None, acting(caller, None)?)).await
    }

    /// Accepts the findings that the risk has now. One that joins it later is open.
    pub async fn accept_risk(&self, caller: &Caller, id: &str, request: AcceptRequest) -> Result<AcceptanceReport> {
        self.decide_on_risk(caller, id, self.accepting(caller, request)?).await
    }

    pub async fn reopen_risk(&self, caller: &Caller, id: &str) -> Result<AcceptanceReport> {
        self.decide_on_risk(caller, id, Decision(None, acting(caller, None)?)).await
    }

    pub async fn accept_findings(&self, caller: &Caller, mut request: SelectionRequest) -> Result<AcceptanceReport> {
        let until = request.until.ok_or_else(|| Error::BadRequest("until: say when they open again".to_owned()))?;
        let decision = self.accepting(caller, AcceptRequest::new(until, request.reason.take().unwrap_or_default()))?;
        self.decide_on_selection(caller, request, decision).await
    }

    pub async fn reopen_findings(&self, caller: &Caller, mut request: SelectionRequest) -> Result<AcceptanceReport> {
        if request.until.is_some() {
            return Err(Error::BadRequest("until: findings are reopened at once".to_owned()));
        }
        let decision = Decision(None, acting(caller, request.reason.take())?);
        self.decide_on_selection(caller, request, decision).await
    }

    fn accepting(&self, caller: &Caller, request: AcceptRequest) -> Result<Decision> {
        let until = Time::from_millis(request.until.millis());
        if request.reason.trim().is_empty() {
            return Err(Error::BadRequest("reason: say why the risk is accepted".to_owned()));
        }
        if until <= self.now() {
            return Err(Error::BadRequest(format!("until: {until} has passed")));
        }
        Ok(Decision(Some(until), acting(caller, Some(request.reason))?))
    }

    #[boxed]
    async fn decide_on_finding(&self, caller: &Caller, id: &str, Decision(until, action): Decision) -> Result<Finding> {
        let finding_id = standing(&self.latest(&caller.tenant).await?, id).await?.id;
        let entry = self.perform(caller, Task::AcceptFinding { finding_id, until, action }).await?;
        let snapshot = self.latest(&caller.tenant).await?.at(entry.revision);
        describe_one(&snapshot, find(&snapshot, &finding_id.to_string()).await?).await
    }

    #[boxed]
    async fn decide_on_risk(&self, caller: &Caller, id: &str, decision: Decision) -> Result<AcceptanceReport> {
        let statuses = [FindingStatus::Open, FindingStatus::Accepted];
        let statuses = &statuses[usize::from(decision.0.is_none())..];
        let risk = risk_among(&self.latest(&caller.tenant).await?, id, statuses).await?;
        self.decide_on_many(caller, risk.finding_ids, decision, false).await
    }

    #[boxed]
    async fn decide_on_selection(
        &self,
        caller: &Caller,
        request: SelectionRequest,
        decision: Decision,
    ) -> Result<AcceptanceReport> {
        let SelectionRequest { selectors: either, from, to, finding_type, dry_run, .. } = &request;
        let count = either.len() + from.len() + to.len() + usize::from(finding_type.is_some());
        if !(1..=MAX_SELECTORS).contains(&count) {
            return Err(Error::BadRequest(format!("selectors: give from 1 to {MAX_SELECTORS}, such as `account:dev`")));
        }
        let selection = Selection { either, from, to, finding_type: *finding_type };
        let ids = selected(&self.latest(&caller.tenant).await?, &selection, decision.0.is_none()).await?;
        if ids.is_empty() && !dry_run {
            let which = if decision.0.is_some() { "open or accepted" } else { "accepted" };
            return Err(Error::NotFound(format!("no {which} finding fits those selectors")));
        }
        self.decide_on_many(caller, ids, decision, *dry_run).await
    }

    async fn decide_on_many(
        &self,
        caller: &Caller,
        finding_ids: Vec<FindingId>,
        Decision(until, action): Decision,
        dry_run: bool,
    ) -> Result<AcceptanceReport> {
        if finding_ids.len() > MAX_FINDINGS {
            let count = finding_ids.len();
            return Err(Error::BadRequest(format!("that is {count} findings; pick at most {MAX_FINDINGS} at a time")));
        }
        if !dry_run {
            self.perform(caller, Task::AcceptFindings { finding_ids: finding_ids.clone(), until, action }).await?;
        }
        Ok(AcceptanceReport { finding_ids, until, dry_run })
    }
}
