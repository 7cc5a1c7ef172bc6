//! Derives authority paths from a graph, in two halves: routes from workloads to holders, and grants from holders to
//! destinations. Their product is never built.
//!
//! This crate must not know about a store, the clock, or how a link was found.

mod access;
mod changes;
mod cover;
mod estate;
mod facts;
mod grants;
mod graph;
mod halves;
mod ledger;
mod materializer;
mod path;
mod probe;
mod rights;
mod search;
mod step;

pub use access::Access;
pub use changes::{Change, HolderSize, PathChanges};
pub use cover::{Cover, InvalidTarget, Target};
pub use estate::Estate;
pub use graph::Leg;
pub use ledger::{Ending, Moment, Overlap, PathStatus, Spans};
pub use materializer::{Materializer, Revisited};
pub use path::{Grant, InvalidPathId, Path, PathId, Route};
pub use probe::Probe;
pub use step::{CorrelationEvidence, Evidence, Step};
