//! Turns each system's own exports into scans, and collects the same data from live systems.
//!
//! This crate must not know about a store or a server. [`import`] reads its inputs and nothing else.

mod aws;
mod azure;
pub mod collect;
mod eligibility;
mod endpoint;
mod entra;
mod federation;
mod guid;
mod import;
mod kubernetes;
mod okta;
mod roster;
mod servicenow;
#[doc(hidden)]
pub mod terraform;

pub use import::{
    Import, ImportError, ImportOptions, ImportedScan, Input, Receipt, SHAPE_BYTES, import, is_scan, origin_of,
};
