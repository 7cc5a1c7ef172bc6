//! Things that an operator should look at: raised by a job or the monitor, then acknowledged or resolved.
//!
//! Alerts stand outside a tenant's history. Every change is a compare-and-swap, so any number of processes may make
//! one, and none needs the tenant's lease.

mod digest;
mod document;
mod escalation;
mod monitor;
mod queries;
mod raising;
mod resolution;
mod symptoms;

pub use document::{Alert, AlertCause, AlertDetails, AlertEvent, AlertId, AlertSeverity, AlertStatus, AlertTier};
pub(crate) use monitor::MonitorState;
pub use queries::{AlertQuery, AlertSummary};
pub(crate) use raising::StandingCause;
