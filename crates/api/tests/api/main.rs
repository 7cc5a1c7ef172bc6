//! The API through its router, on the embedded store.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking, in its harness too")]

mod access;
mod harness;
mod jwt;
mod requests;
mod uploads;
