//! Every read of a tenant, as a function of a snapshot, and the documents that the API gives.
//!
//! This crate must not know how anything is written. It is internal: use it through `selvage-pipeline`.

pub mod agents;
pub mod assertions;
pub mod blast;
pub mod changes;
pub mod check;
pub mod custody;
mod document;
pub mod entities;
pub mod evidence;
pub mod findings;
pub mod impact;
pub mod jobs;
pub mod links;
pub mod listings;
pub mod manifests;
pub mod names;
pub mod paths;
pub mod people;
pub mod proof;
mod ranking;
pub mod recording;
pub mod roster;
pub mod sensitive;
pub mod settings;
mod spelling;
pub mod status;
pub mod stitch_runs;
pub mod surroundings;
pub mod syncs;
