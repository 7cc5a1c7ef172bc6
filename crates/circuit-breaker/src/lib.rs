//! Decides how far a scan is believed, and what may be removed.
//!
//! Every change to a claim or edge leaves this crate as a [`Permitted`], which nothing outside it can build. So no
//! removal can be committed unless a trusted scan, an expired grace period or an operator stands behind it.
//!
//! This crate must not know about a store, the clock or paths.

mod grace;
mod guards;
mod health;
mod history;
mod permitted;
mod reason;
mod review;
mod rollback;
mod settings;

pub use grace::{clear_stale_marks, confirm_removal, expire};
pub use guards::{path_breaker, stitch_breaker};
pub use health::{ConnectorReported, Deviations, HealthMetrics, HealthReport, HealthStatus};
pub use history::History;
pub use permitted::Permitted;
pub use reason::{Guard, Reason};
pub use review::{Review, Verdict, review};
pub use rollback::{Rollback, RollbackCounts, Undo, rollback};
pub use settings::{InvalidSettings, SafetySettings};
