//! Authority paths: how their halves are stored, what a stitch run writes, and the questions that they answer.

mod counts;
mod delta;
mod reconcile;
pub(crate) mod rows;
mod transition;

pub use counts::{PathCounts, SyncPathCounts};
pub(crate) use reconcile::{PathPlan, PathPolicy, reconcile};
