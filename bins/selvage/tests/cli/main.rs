//! The real binary, as a process.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod answers;
mod apart;
mod audit;
mod check;
mod console;
mod demo;
mod desk;
mod estates;
mod files;
mod findings;
mod folders;
mod kubernetes;
mod mcp;
mod planted;
mod review;
mod server;
mod sources;
mod stitching;
mod terminal;
