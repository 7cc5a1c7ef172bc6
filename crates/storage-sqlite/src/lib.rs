//! The embedded store: one SQLite database in a directory, which several processes may share.
//!
//! This crate must not know what a row means.

mod blobs;
mod claim;
mod database;
mod failure;
mod fill;
mod holders;
mod lease;
mod packing;
mod queue;
mod read;
mod repack;
mod schema;
mod store;
mod write;

pub use store::SqliteStore;
