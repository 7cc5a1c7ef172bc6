//! Compares a scan with what its connector said before.
//!
//! A [`Plan`] states facts: what is new, what is seen again and what is lacking. It has no way to remove anything. This
//! crate must not know whether a scan deserves trust, nor anything of a store or the clock.

mod census;
mod diff;
mod revise;

pub use census::{Census, Comparison, Share};
pub use diff::{Holdings, Plan, Reported, ReportedEdge, diff};
pub use revise::Keys;
