//! One person across every system.

mod coverage;
pub mod documents;
mod likeness;
mod owning;
pub mod report;
