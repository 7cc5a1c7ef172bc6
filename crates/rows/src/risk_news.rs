//! What one run did to the findings of one risk, as a webhook is told it.

use schemars::JsonSchema;
use selvage_domain::Revision;
use selvage_findings::{Exposure, FindingId, RiskId, Severity};
use serde::{Deserialize, Serialize};

const IDS_LISTED: usize = 50;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RiskNews {
    /// Null on the event that stands for the rest of a run's risks.
    pub risk_id: Option<RiskId>,
    pub severity: Severity,
    pub exposure: Exposure,
    /// The revision that the run published.
    pub revision: Revision,
    pub opened: FindingIds,
    /// They were resolved or accepted before.
    pub reopened: FindingIds,
    pub resolved: FindingIds,
    /// None of its findings is open any longer.
    pub is_closed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FindingIds {
    pub count: u64,
    /// The first 50.
    pub ids: Vec<FindingId>,
}

#[doc(hidden)]
impl RiskNews {
    pub fn new(risk_id: Option<RiskId>, severity: Severity, exposure: Exposure, revision: Revision) -> Self {
        let (opened, reopened, resolved) = Default::default();
        Self { risk_id, severity, exposure, revision, opened, reopened, resolved, is_closed: false }
    }

    pub fn absorb(&mut self, other: &Self) {
        (self.severity, self.exposure) = (self.severity.max(other.severity), self.exposure.max(other.exposure));
        let own = [&mut self.opened, &mut self.reopened, &mut self.resolved];
        for (own, more) in own.into_iter().zip([&other.opened, &other.reopened, &other.resolved]) {
            own.count += more.count;
            own.ids.extend(more.ids.iter().take(IDS_LISTED - own.ids.len()));
        }
    }
}

impl FindingIds {
    #[doc(hidden)]
    pub fn add(&mut self, id: FindingId) {
        self.count += 1;
        self.ids.extend((self.ids.len() < IDS_LISTED).then_some(id));
    }
}
