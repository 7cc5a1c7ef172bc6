//! Authority paths: how their halves are stored, what a stitch run writes, and the questions that they answer.

mod access;
mod changes;
mod closure;
mod counts;
mod delta;
mod documents;
mod join;
mod list;
mod lookup;
pub(crate) mod purge;
mod reconcile;
pub(crate) mod rows;
mod trail;
mod transition;

pub use access::{Access, AccessList, ReachQuery, WhoCanQuery};
pub use changes::{AccessChange, AccessChangeKind, AccessChanges, AccessKind, AccessTotals, ChangesQuery};
pub(crate) use changes::{changes_between, preview_changes};
pub use counts::{PathCounts, SyncPathCounts};
pub use documents::{AuthorityPath, PathGroup, PathQuery, PathStatusFilter};
pub(crate) use lookup::{by_ids, hops_along};
pub(crate) use reconcile::{PathPlan, PathPolicy, reconcile};
pub use trail::{Hop, Trail};
