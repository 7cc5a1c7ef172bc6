//! Typed reads of a tenant's revisions and records, its stored scans, and the clock.
//!
//! This crate must not know any row type. It is internal: use it through `selvage-pipeline`.

mod allowance;
pub mod blocking;
pub mod clock;
pub mod codec;
pub mod database;
pub mod error;
pub mod page;
pub mod payload;
pub mod random;
pub mod snapshot;
pub mod stamp;
pub mod tally;

/// Makes an `async fn` return a boxed future. A plain one is compiled again in every crate that awaits it, with all that
/// it awaits in turn. A boxed one is compiled once, where it is written.
pub use async_recursion::async_recursion as boxed;
