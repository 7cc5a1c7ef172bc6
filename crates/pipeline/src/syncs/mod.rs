//! A scan's life: accepted, judged and applied, then read back as a sync.

mod accept;
pub(crate) mod alerts;
pub(crate) mod apply;
mod document;
mod impact;
mod queries;

pub use accept::IngestOptions;
pub(crate) use accept::{Receipt, Submission};
pub use document::{
    BreakerDetails, ConnectorSync, Decision, DecisionKind, ReviewState, ReviewSubject, SyncMetrics, SyncReview,
    SyncStatus,
};
pub use impact::SyncImpact;
pub use queries::SyncQuery;
pub(crate) use queries::{find, find_many, queued, waiting};
