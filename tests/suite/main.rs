//! Selvage through its public interface, on both stores. One binary keeps the build short.

#![expect(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking, in its harness too")]

#[macro_use]
mod harness;

mod alerts;
mod audit;
mod authority;
mod console;
mod faults;
mod findings;
mod formats;
mod ingest;
mod kubernetes;
mod limits;
mod okta;
mod paths;
mod released_names;
mod retention;
mod risks;
mod safety;
mod servicenow;
mod services;
mod settings;
mod stitching;
mod store_copy;
mod subjects;
