//! What leaves as a file: CSV, JSON Lines, SARIF, DOT, OpenGraph, evidence packs and the audit bundle.
//!
//! This crate must not know how a job decides. It is internal: use it through `selvage-pipeline`.

pub mod bundle;
pub mod check;
pub mod checkpoint_rows;
pub mod csv;
mod dot;
mod json_lines;
mod markdown;
mod opengraph;
pub mod pack;
mod sarif;
pub mod snapshot_rows;
mod source;
pub mod stream;
mod writer;
