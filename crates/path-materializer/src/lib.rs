//! Derives authority paths from a graph, in two halves: routes from workloads to holders, and grants from holders to
//! destinations. Their product is never built.
//!
//! This crate must not know about a store, the clock, how a link was found, or any one system.

mod access;
mod audience;
mod changes;
mod cores;
mod decision;
mod derive;
mod estate;
mod facts;
mod grants;
mod graph;
mod halves;
mod hubs;
mod judging;
mod ledger;
mod loading;
mod lookups;
mod materializer;
mod network;
mod offers;
mod passages;
mod path;
mod probe;
mod reached;
mod resume;
mod search;
mod spokes;
mod step;
mod stored;
mod supports;
mod surplus;
mod target;
mod upstream;

pub use access::Access;
pub use changes::{Change, HolderSize, PathChanges};
pub use estate::Estate;
pub use graph::Leg;
pub use ledger::{Ending, Moment, Overlap, PathStatus, Spans};
pub use materializer::{Materializer, Revisited};
pub use path::{Grant, InvalidPathId, Path, PathId, Route};
pub use probe::Probe;
pub use step::{CorrelationEvidence, Evidence, Step};
pub use target::{Cover, InvalidTarget, Target};
#[doc(hidden)]
pub use {
    access::Inquiry,
    audience::{Audience, Origin, Position},
    cores::on_all_cores,
    decision::Decided,
    loading::shelves,
    lookups::{Need, Readers},
    resume::{PathIndexes, Salt},
    step::{Escalated, Judgement},
    supports::Support,
};
