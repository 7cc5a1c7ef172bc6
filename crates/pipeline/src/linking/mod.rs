//! Correlations, linked identities and the stitch audit: how they are stored, what a stitch run writes, and the
//! questions that they answer.

mod audit;
mod correlations;
mod explain;
mod filing;
mod identities;
pub(crate) mod purge;
mod reconcile;
pub(crate) mod rows;
mod rules;
pub(crate) mod settings;

pub use audit::{ReviewItem, ReviewQuery, StitchAuditEntry, StitchAuditQuery, StitchDecision};
pub use correlations::{Correlation, CorrelationQuery, CorrelationSource, CorrelationStatus, CorrelationStatusFilter};
pub use explain::LinkExplanation;
pub use identities::{
    CorrelationEvent, CorrelationHistory, CorrelationHistoryQuery, Lineage, RuleFiring, SourceRecord,
};
pub use reconcile::LinkCounts;
pub(crate) use reconcile::{LinkPlan, Unchanged, reconcile};
pub(crate) use rows::{canonical_ids, links_touching, members};
pub use rules::{CorrelationRule, RuleSide};
