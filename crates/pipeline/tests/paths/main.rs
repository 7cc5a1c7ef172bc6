//! The stored paths and the questions about them, through the service on the embedded store.

#![expect(clippy::unwrap_used, reason = "a test's set-up may panic")]

mod changes;
mod holds;
mod lists;
mod searches;
mod tenant;
